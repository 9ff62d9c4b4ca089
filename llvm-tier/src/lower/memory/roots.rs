//! Every access to a reference that is no field or element. The collector finds it without tracing.

use lanner_bytecode::Kind;

use super::Access;
use crate::lower::Lowering;
use crate::lower::emit::Ir;

/// The place of a reference outside the heap.
#[derive(Clone, Copy)]
pub struct Root<'ctx> {
    address: Ir<'ctx>,
    access: Access,
}

impl<'ctx> Root<'ctx> {
    pub fn home(address: Ir<'ctx>) -> Self {
        Root { address, access: Access::Home }
    }

    /// It keeps one object for as long as the code lives: a constant or a mirror.
    pub fn constant(address: Ir<'ctx>) -> Self {
        Root { address, access: Access::Invariant }
    }

    /// A field of the thread, an entry of its lock stack, or a local that it hands to on-stack replacement.
    pub fn of_thread(address: Ir<'ctx>) -> Self {
        Root { address, access: Access::Vm }
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub fn load_root(&self, root: Root<'ctx>) -> Ir<'ctx> {
        let reference = self.load_bare_root(root);
        self.promise_object_or_null(reference);
        reference
    }

    pub fn load_non_null_root(&self, root: Root<'ctx>) -> Ir<'ctx> {
        let object = self.load_root(root);
        self.promise_non_null(object);
        object
    }

    /// For what need not be an object's start: a tagged entry of the lock stack, or a bound of the allocation buffer.
    pub fn load_bare_root(&self, root: Root<'ctx>) -> Ir<'ctx> {
        self.build_load(self.ir.kind_type(Kind::Ref), root.address, root.access)
    }

    pub fn store_root(&self, root: Root<'ctx>, reference: Ir<'ctx>) {
        self.build_store(root.address, reference, root.access);
    }
}
