//! Where the methods of all classes lie, to check an address that a program may have made up.

use std::collections::BTreeMap;

use parking_lot::RwLock;

use super::class::ClassRef;
use super::method::{Method, MethodRef};
use crate::base::{Arena, Meta};

/// By the address of the first method.
static TABLES: RwLock<BTreeMap<u32, &'static [Method]>> = RwLock::new(BTreeMap::new());

/// The class must be complete.
pub fn register(class: ClassRef) {
    register_slice(class.methods);
}

pub(super) fn register_slice(methods: &'static [Method]) {
    if let Some(first) = methods.first() {
        TABLES.write().insert(Meta::of(first).address(), methods);
    }
}

pub fn forget_dead() {
    TABLES.write().retain(|&start, _| Arena::containing(start).is_live());
}

pub fn method_at(address: u32) -> Option<MethodRef> {
    let (&start, &methods) = TABLES.read().range(..=address).next_back()?;
    methods.get((address - start) as usize / size_of::<Method>()).map(Meta::of).filter(|it| it.address() == address)
}
