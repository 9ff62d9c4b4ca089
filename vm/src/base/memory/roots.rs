//! Global roots: slots at low addresses, which machine code can name. They have cards, so a young collection visits only
//! those lately written.
//!
//! This file says who owns a slot. Reading or writing the object in one takes a `Mutator` or a `NoCollection`.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

use super::arena::Arena;
use super::mapping::root_word;
use super::{ROOTS, reserve_roots};
use crate::base::failure::fatal;
use crate::base::header::has_narrow_references;

/// The low half of a slot whose high half is a static field with a narrow reference. No address is odd.
pub const STATIC_TAG: u64 = 1;

const COMMIT_STEP: usize = 64 << 10;

struct Area {
    top: usize,
    free: Vec<u32>,
    /// By slot: whether a marking starts from it only if its owner is alive.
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
    /// It holds null.
    pub(crate) fn new() -> Self {
        let mut area = AREA.lock();
        if let Some(address) = area.free.pop() {
            return Global(address);
        }
        if area.top == ROOTS.end {
            fatal("classes and compiled code hold over sixteen million references");
        }
        area.top += 8;
        if reserve_roots()
            .and_then(|roots| roots.commit((area.top - ROOTS.start).next_multiple_of(COMMIT_STEP)))
            .is_err()
        {
            fatal("out of memory: the system has none for the references that classes and compiled code hold");
        }
        area.is_conditional.push(false);
        Global(area.top as u32 - 8)
    }

    /// Every slot that has been given out. Those given back hold null.
    pub fn slots() -> Range<usize> {
        ROOTS.start..AREA.lock().top
    }

    pub fn address(&self) -> u32 {
        self.0
    }

    /// Leaves the slot allocated for good.
    fn into_address(self) -> u32 {
        std::mem::ManuallyDrop::new(self).0
    }

    /// A root that keeps its object alive as long as `arena` lives. It is kept in a value of that arena.
    pub fn for_arena(arena: &Arena) -> Global {
        let root = Global::new();
        if !arena.is_permanent() {
            root.make_conditional();
            arena.add_root(root.0);
        }
        root
    }

    /// From now on, a marking clears the slot unless its owner or something else keeps the object alive.
    pub fn make_conditional(&self) {
        *AREA.lock().is_conditional(self.0) = true;
    }

    /// The slots that a marking always starts from.
    pub fn unconditional_slots() -> Vec<u32> {
        let area = AREA.lock();
        let slots = (ROOTS.start..area.top).step_by(8).zip(&area.is_conditional);
        slots.filter_map(|(slot, &is_conditional)| (!is_conditional).then_some(slot as u32)).collect()
    }

    pub fn is_null(&self) -> bool {
        root_word(self.0).load(Acquire) == 0
    }

    pub fn clear(&self) {
        root_word(self.0).store(0, Release);
    }
}

impl Arena {
    /// The address of a null slot that lasts, and keeps its object alive, as long as the arena.
    pub fn new_root(&self) -> u32 {
        let root = Global::for_arena(self);
        if self.is_permanent() { root.into_address() } else { Global::address(&self.add(root)) }
    }

    /// The same for a static field. `Unsafe` reaches one as it does any other field, so it has the same width.
    pub fn new_static_root(&self) -> u32 {
        let root = self.new_root();
        if !has_narrow_references() {
            return root;
        }
        root_word(root).store(STATIC_TAG, Release);
        root + 4
    }
}

/// A thread that is not a Java thread drops a root only while it excludes safepoints.
impl Drop for Global {
    fn drop(&mut self) {
        self.clear();
        let mut area = AREA.lock();
        *area.is_conditional(self.0) = false;
        area.free.push(self.0);
    }
}
