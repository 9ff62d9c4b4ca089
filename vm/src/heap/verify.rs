//! The heap verifier. After a collection:
//!
//! - the old generation and the survivors are whole objects, end to end, each with a class and not forwarded;
//! - every root and every reference slot holds null or the start of one of them;
//! - a slot outside the young generation that points into it has a dirty card.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use lanner_bytecode::BitSet;

use super::cards::is_dirty;
use super::references::referent_slot;
use super::spaces::Spaces;
use super::{Global, Heap, RawRef, Strong, Weak};
use crate::fatal;
use crate::layout::object::FORWARDED;
use crate::memory::{HEAP_START, METADATA};
use crate::thread::safepoint::World;

/// As a class, a length or a reference, this faults at once.
const POISON: u8 = 0xDB;

/// # Safety
/// `range` is part of the heap, and nothing lives there.
pub(super) unsafe fn poison(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(POISON, range.len()) }
}

pub(super) fn objects(space: Range<usize>) -> impl Iterator<Item = RawRef> {
    let mut next = space.start;
    std::iter::from_fn(move || {
        // SAFETY: the header is checked before anything follows it.
        let object = space.contains(&next).then(|| unsafe { RawRef::at(next) })?;
        // SAFETY: the address is in the heap.
        let class = unsafe { *(next as *const usize) } >> 32;
        if !METADATA.contains(&class) || object.status().load(Relaxed) & FORWARDED != 0 {
            fatal(format!("heap verification: the object at {next:#x} has a damaged header"));
        }
        next += object.size();
        Some(object)
    })
}

pub(super) fn check(heap: &Heap, spaces: &Spaces, world: &World) {
    let ranges = [HEAP_START..spaces.old.top, spaces.survivors.clone()];
    let starts = ranges.clone().map(|range| {
        let mut starts = BitSet::default();
        objects(range.clone()).for_each(|object| _ = starts.insert((object.address() - range.start) / 8));
        (range, starts)
    });
    let is_object = |address: usize| {
        address.is_multiple_of(8)
            && starts
                .iter()
                .any(|(range, starts)| range.contains(&address) && starts.contains((address - range.start) / 8))
    };
    let check_slot = |slot: usize, holder: &dyn std::fmt::Display| {
        // SAFETY: each caller gives a reference slot in the heap or among the global roots.
        let (target, is_dirty) = unsafe { (*(slot as *const usize), is_dirty(slot)) };
        if target != 0 && !is_object(target) {
            fatal(format!("heap verification: {holder} holds {target:#x} at {slot:#x}, which is no object"));
        }
        if target >= heap.young_start && slot < heap.young_start && !is_dirty {
            fatal(format!("heap verification: {holder} points to a young object from a clean card at {slot:#x}"));
        }
    };
    Global::slots().step_by(8).for_each(|slot| check_slot(slot, &"a global root"));
    for object in ranges.into_iter().flat_map(objects) {
        let check = |slot| check_slot(slot, &object.class());
        object.for_each_slot(check);
        referent_slot(object).map(check);
    }
    let check_root = |object: RawRef, holder: &str| match is_object(object.address()) {
        true => object,
        false => fatal(format!("heap verification: {holder} holds {:#x}, which is no object", object.address())),
    };
    world.visit_roots(&mut |object| check_root(object, "a thread"));
    Strong::update_all(|object| Some(check_root(object, "a handle")));
    Weak::update_all(|object| Some(check_root(object, "a weak handle")));
}
