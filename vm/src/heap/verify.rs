//! The heap verifier. After a collection:
//!
//! - the old generation and the survivors are whole objects, end to end, each with a class and not forwarded;
//! - every root and every reference slot holds null or the start of one of them;
//! - a slot outside the young generation that points into it has a dirty card.

use std::fmt::Display;

use lanner_bytecode::BitSet;

use super::spaces::{Heap, Spaces};
use crate::base::{Global, HEAP_START, fatal};
use crate::object::{HeapSlot, RawRef, ReferenceSlot, Strong, Weak, global_slots, is_dirty};
use crate::thread::World;

pub(super) fn check(heap: &Heap, spaces: &Spaces, world: &World) {
    let token = world.token();
    let firsts = [HEAP_START, spaces.survivors.start];
    let mut starts = [BitSet::default(), BitSet::default()];
    for (space, objects) in spaces.objects(token).into_iter().enumerate() {
        for object in objects {
            starts[space].insert((object.address() - firsts[space]) / 8);
        }
    }
    let check_object = |object: RawRef, holder: &dyn Display| {
        let address = object.address();
        let starts_there =
            |(first, starts): (&usize, &BitSet)| address >= *first && starts.contains((address - first) / 8);
        if !address.is_multiple_of(8) || !firsts.iter().zip(&starts).any(starts_there) {
            fatal(format!("heap verification: {holder} holds {address:#x}, which is no object"));
        }
    };
    let check_slot = |slot: usize, target: Option<RawRef>, holder: &dyn Display| {
        let Some(target) = target else { return };
        check_object(target, &format_args!("{holder}, at {slot:#x},"));
        if target.address() >= heap.young_start && slot < heap.young_start && !is_dirty(slot) {
            fatal(format!("heap verification: {holder} points to a young object from a clean card at {slot:#x}"));
        }
    };
    for slot in global_slots(token, Global::slots()) {
        check_slot(slot.address(), slot.load(), &"a global root");
    }
    for object in spaces.objects(token).into_iter().flatten() {
        let check = |slot: HeapSlot| check_slot(slot.address(), slot.load(), &object.class());
        object.for_each_slot(check);
        object.referent_slot().into_iter().for_each(check);
    }
    let check_root = |object, holder: &str| {
        check_object(object, &holder);
        object
    };
    world.visit_roots(&mut |object| check_root(object, "a thread"));
    Strong::update_all(token, |object| Some(check_root(object, "a handle")));
    Weak::update_all(token, |object| Some(check_root(object, "a weak handle")));
}
