//! Roots that any thread can use. Their slots have cards, so a young collection visits only those lately written.

use std::ops::Range;

use lanner_classfile::Type;
use parking_lot::Mutex;

use super::{Local, RawRef, load, store};
use crate::memory::{Arena, STRONG_ROOTS, WEAK_ROOTS};

struct Area {
    range: Range<usize>,
    top: usize,
    free: Vec<u32>,
    /// By slot: whether a full collection starts from it only if its owner is alive.
    is_conditional: Vec<bool>,
}

impl Area {
    fn is_conditional(&mut self, slot: u32) -> &mut bool {
        &mut self.is_conditional[(slot as usize - self.range.start) / 8]
    }
}

const fn area(range: Range<usize>) -> Mutex<Area> {
    Mutex::new(Area { top: range.start, range, free: Vec::new(), is_conditional: Vec::new() })
}

static AREAS: [Mutex<Area>; 2] = [area(STRONG_ROOTS), area(WEAK_ROOTS)];

/// The address of a slot that it owns.
#[repr(transparent)]
pub struct Root<const WEAK: bool>(u32);

pub type Global = Root<false>;
/// Becomes null once its object is not even phantom reachable.
pub type Weak = Root<true>;

impl<const WEAK: bool> Root<WEAK> {
    pub fn new(object: Option<&Local>) -> Self {
        Self::of_raw(object.map(Local::raw))
    }

    pub fn of_raw(object: Option<RawRef>) -> Self {
        let mut area = AREAS[usize::from(WEAK)].lock();
        let root = Root(area.free.pop().unwrap_or_else(|| {
            if area.top == area.range.end {
                crate::fatal("there are over four million global references");
            }
            area.top += 8;
            area.is_conditional.push(false);
            area.top as u32 - 8
        }));
        root.set_raw(object);
        root
    }

    /// Every slot that has been given out. Those given back hold null.
    pub(super) fn slots() -> Range<usize> {
        let area = AREAS[usize::from(WEAK)].lock();
        area.range.start..area.top
    }

    pub fn address(&self) -> u32 {
        self.0
    }

    /// Leaves the slot allocated, for `from_address` to take back.
    pub fn into_address(self) -> u32 {
        std::mem::ManuallyDrop::new(self).0
    }

    /// # Safety
    /// `address` came from `into_address`, and is not used again.
    pub unsafe fn from_address(address: u32) -> Self {
        Root(address)
    }

    pub fn raw(&self) -> Option<RawRef> {
        // SAFETY: the slot holds a reference, which the collector keeps current.
        unsafe { RawRef::new(load(self.0 as usize, Type::Ref)) }
    }

    pub fn get(&self) -> Option<Local> {
        self.raw().map(Local::of)
    }

    pub fn set(&self, object: Option<&Local>) {
        self.set_raw(object.map(Local::raw));
    }

    pub(super) fn set_raw(&self, object: Option<RawRef>) {
        // SAFETY: the slot is a global root.
        unsafe { store(self.0 as usize, Type::Ref, object.map_or(0, RawRef::bits)) }
    }
}

impl Global {
    /// A root that keeps its object alive as long as `arena` lives. It is kept in a value of that arena.
    pub fn for_arena(arena: &Arena, object: Option<&Local>) -> Global {
        let root = Global::new(object);
        if !arena.is_permanent() {
            root.make_conditional();
            arena.add_root(root.0);
        }
        root
    }

    /// From now on, a full collection clears the slot unless its owner or something else keeps the object alive.
    pub fn make_conditional(&self) {
        *AREAS[0].lock().is_conditional(self.0) = true;
    }

    /// The slots that a full collection always starts from.
    pub(super) fn unconditional_slots() -> Vec<usize> {
        let area = AREAS[0].lock();
        let slots = (area.range.start..area.top).step_by(8).zip(&area.is_conditional);
        slots.filter_map(|(slot, &is_conditional)| (!is_conditional).then_some(slot)).collect()
    }
}

impl Arena {
    /// The address of a slot that lasts, and keeps its object alive, as long as the arena.
    pub fn root(&self, object: Option<&Local>) -> u32 {
        let root = Global::for_arena(self, object);
        if self.is_permanent() { root.into_address() } else { self.add(root).get().address() }
    }
}

/// A thread that is not a Java thread drops a root only while it excludes safepoints.
impl<const WEAK: bool> Drop for Root<WEAK> {
    fn drop(&mut self) {
        self.set_raw(None);
        let mut area = AREAS[usize::from(WEAK)].lock();
        *area.is_conditional(self.0) = false;
        area.free.push(self.0);
    }
}
