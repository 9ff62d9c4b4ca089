//! `-XX:+VerifyAfterGC`. After each pause:
//!
//! - what the old generation uses is whole objects, each with a live class, whose starts are listed and no others;
//! - every root and every slot of those holds null, one of them, or a young object of which the same is true;
//! - a slot outside the young generation that points into it has a dirty card.
//!
//! And at the end of each marking, a plain one of its own, on one thread with the world stopped, finds nothing more.

use std::fmt::Display;

use lanner_bytecode::BitSet;
use rustc_hash::FxHashSet;

use super::references::{Discovered, SoftPolicy};
use super::roots::{Reach, visit_fiber, visit_metadata, visit_roots};
use crate::base::{Arena, Global, HEAP_START, fatal};
use crate::heap::spaces::{Heap, checked_object};
use crate::object::{HeapSlot, NoCollection, ReferenceSlot, Strong, Weak, global_slots, is_dirty};
use crate::thread::World;
use crate::thread::fiber::Unscanned;

struct Verifier<'a> {
    heap: &'a Heap,
    obstacles: Vec<usize>,
    young: FxHashSet<usize>,
    pending: Vec<usize>,
}

pub fn check(heap: &Heap, world: &World) {
    let (token, starts) = (world.token(), heap.old.starts());
    let obstacles = heap.young.spaces().into_iter().flat_map(|space| space.obstacles()).map(|it| it.start).collect();
    let mut verifier = Verifier { heap, obstacles, young: FxHashSet::default(), pending: Vec::new() };
    let mut total = 0;
    for object in heap.old.objects(token) {
        let (start, end) = (object.address(), object.address() + object.size());
        let is_whole = heap.old.used_words().find(false, start..end) == end;
        if !is_whole || !starts.has(start) || starts.find(true, start + 8..end) != end {
            fatal(format!("heap verification: the bitmaps do not fit the object at {start:#x}"));
        }
        total += end - start;
        verifier.check_slots(token, start);
    }
    if total != heap.old.used() {
        fatal(format!("heap verification: the old objects have {total} bytes, not {}", heap.old.used()));
    }
    global_slots(token, Global::slots()).for_each(|slot| verifier.check_slot(slot, &"a global root"));
    world.visit_roots(&mut |object| {
        verifier.check_target(object.address(), &"a thread");
        object
    });
    Strong::update_all(token, |it| Some(it).inspect(|it| verifier.check_target(it.address(), &"a handle")));
    Weak::update_all(token, |it| Some(it).inspect(|it| verifier.check_target(it.address(), &"a weak handle")));
    while let Some(young) = verifier.pending.pop() {
        verifier.check_slots(token, young);
    }
}

impl Verifier<'_> {
    fn check_target(&mut self, address: usize, holder: &dyn Display) {
        let Heap { old, young, young_start, .. } = self.heap;
        let is_object = match (HEAP_START..*young_start).contains(&address) {
            true => old.used_words().has(address) && old.starts().has(address),
            false => young.survivors().filled().contains(&address) || self.obstacles.contains(&address),
        };
        if !address.is_multiple_of(8) || !is_object {
            fatal(format!("heap verification: {holder} holds {address:#x}, which is no object"));
        }
        if address >= *young_start && self.young.insert(address) {
            self.pending.push(address);
        }
    }

    fn check_slot<'n>(&mut self, slot: impl ReferenceSlot<'n>, holder: &dyn Display) {
        let (Some(target), slot, young_start) = (slot.load(), slot.address(), self.heap.young_start) else { return };
        self.check_target(target.address(), &format_args!("{holder}, at {slot:#x},"));
        if target.address() >= young_start && slot < young_start && !is_dirty(slot) {
            fatal(format!("heap verification: {holder} points to a young object from a clean card at {slot:#x}"));
        }
    }

    fn check_slots(&mut self, token: &NoCollection, address: usize) {
        let object = checked_object(token, address);
        if !object.class().is_live() {
            fatal(format!("heap verification: the class of the object at {address:#x} is dead"));
        }
        let mut check = |slot: HeapSlot| self.check_slot(slot, &object.class());
        object.for_each_slot(&mut check);
        object.referent_slot().into_iter().for_each(check);
    }
}

struct Proof<'a> {
    heap: &'a Heap,
    token: &'a NoCollection,
    objects: BitSet,
    arenas: FxHashSet<*const Arena>,
    pending: Vec<usize>,
}

/// Before references are processed.
pub fn prove_marking(heap: &Heap, world: &World, soft: SoftPolicy) {
    let token = world.token();
    let mut proof =
        Proof { heap, token, objects: BitSet::default(), arenas: FxHashSet::default(), pending: Vec::new() };
    let mut discovered = Discovered::new(soft);
    visit_roots(world, &mut proof);
    while let Some(address) = proof.pending.pop() {
        let object = checked_object(token, address);
        if !heap.old.marks().has(address) {
            fatal(format!("heap verification: the marking has missed a {} at {address:#x}", object.class()));
        }
        visit_metadata(object, &mut proof);
        object.for_each_slot(|slot| proof.object(slot.peek()));
        discovered.add(object).into_iter().for_each(|slot| proof.object(slot.peek()));
    }
}

impl Reach for Proof<'_> {
    fn object(&mut self, address: usize) {
        if (HEAP_START..self.heap.young_start).contains(&address) && self.objects.insert((address - HEAP_START) / 8) {
            self.pending.push(address);
        }
    }

    fn fiber(&mut self, link: u64) {
        // SAFETY: the proof is made in a pause, and follows live objects.
        if let Some(fiber) = unsafe { Unscanned::at(link, 0) } {
            visit_fiber(self.token, fiber, self);
        }
    }

    fn arena(&mut self, arena: &Arena) {
        if !arena.is_live() {
            fatal("heap verification: the marking has missed the metadata of a live class");
        }
        if !arena.is_permanent() && self.arenas.insert(arena) {
            self.globals(self.token, arena.roots());
        }
    }
}
