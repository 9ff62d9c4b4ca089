//! Roots at low addresses, which machine code can name. Their slots have cards, so a young collection visits only those
//! lately written.

use std::ops::Range;

use lanner_classfile::Type;
use parking_lot::Mutex;

use super::{Local, RawRef, load, store};
use crate::memory::{Arena, ROOTS};

struct Area {
    top: usize,
    free: Vec<u32>,
    /// By slot: whether a full collection starts from it only if its owner is alive.
    is_conditional: Vec<bool>,
}

impl Area {
    fn is_conditional(&mut self, slot: u32) -> &mut bool {
        &mut self.is_conditional[(slot as usize - ROOTS.start) / 8]
    }
}

static AREA: Mutex<Area> = Mutex::new(Area { top: ROOTS.start, free: Vec::new(), is_conditional: Vec::new() });

/// The address of a slot that it owns. What a program can make without limit is a `Strong` or a `Weak` instead.
#[repr(transparent)]
pub struct Global(u32);

impl Global {
    pub fn new(object: Option<&Local>) -> Self {
        Self::of_raw(object.map(Local::raw))
    }

    pub fn of_raw(object: Option<RawRef>) -> Self {
        let mut area = AREA.lock();
        let root = Global(area.free.pop().unwrap_or_else(|| {
            if area.top == ROOTS.end {
                crate::fatal("classes and compiled code hold over sixteen million references");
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
        ROOTS.start..AREA.lock().top
    }

    pub fn address(&self) -> u32 {
        self.0
    }

    /// Leaves the slot allocated for good.
    fn into_address(self) -> u32 {
        std::mem::ManuallyDrop::new(self).0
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
        *AREA.lock().is_conditional(self.0) = true;
    }

    /// The slots that a full collection always starts from.
    pub(super) fn unconditional_slots() -> Vec<usize> {
        let area = AREA.lock();
        let slots = (ROOTS.start..area.top).step_by(8).zip(&area.is_conditional);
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
impl Drop for Global {
    fn drop(&mut self) {
        self.set_raw(None);
        let mut area = AREA.lock();
        *area.is_conditional(self.0) = false;
        area.free.push(self.0);
    }
}
