//! The locks of `java.util.concurrent`. No thread lists those that it holds, so they are looked for in the heap.

use crate::heap;
use crate::model::FieldRef;
use crate::object::Local;
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread};

/// Each one that is held, with its owner.
#[derive(Default)]
pub struct Synchronizers(Vec<(Local, Local)>);

impl Synchronizers {
    pub fn find(thread: &Thread) -> Result<Synchronizers> {
        let owner = owner_field(thread)?;
        let all = heap::instances_of(thread, owner.holder).into_iter();
        Ok(Synchronizers(all.filter_map(|it| it.get_ref(owner).map(|owner| (it, owner))).collect()))
    }

    pub fn owned_by(&self, thread: &Local) -> impl Iterator<Item = &Local> {
        self.0.iter().filter(move |(_, owner)| owner == thread).map(|(synchronizer, _)| synchronizer)
    }
}

pub fn owner_field(thread: &Thread) -> Result<FieldRef> {
    let class = thread.boot_class("java/util/concurrent/locks/AbstractOwnableSynchronizer")?;
    thread.non_null(class.declared_field("exclusiveOwnerThread"))
}
