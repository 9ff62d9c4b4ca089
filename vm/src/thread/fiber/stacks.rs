//! The address space of the fibers' stacks. Each has a *slot* to itself for life, since Rust's frames cannot move.
//!
//! A slot has the native stack and then the frame stack. They grow away from each other, from a point within one page.
//! Stack checks are in software, so there are no guard pages, and thousands of slots count as one mapping.

use std::io;
use std::ops::Range;

use crate::base::{HUGE_PAGE, Mapping, PAGE, prefer_small_pages};
use crate::thread::stack::frame::FrameStack;
use crate::thread::start::default_stack_size;
use crate::thread::state::STACK_RESERVE;

/// So that the address space has room for millions, whatever `-Xss` says.
const LARGEST_STACK: usize = 16 << 20;
/// How much of the shared page is the native stack's.
const NATIVE_SHARE: usize = 3 * PAGE / 4;
const FIRST_SLOTS: usize = 8;
const MOST_SLOTS_AT_ONCE: usize = 4096;

fn native_size() -> usize {
    default_stack_size().min(LARGEST_STACK).next_multiple_of(PAGE)
}

/// Whole page tables, so that those can be freed with it.
fn slot_size() -> usize {
    (STACK_RESERVE + native_size() + PAGE + FrameStack::size_beside(native_size())).next_multiple_of(HUGE_PAGE)
}

/// By its start.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(usize);

impl Slot {
    /// Where both stacks begin.
    pub fn base(self) -> usize {
        self.0 + STACK_RESERVE + native_size() + NATIVE_SHARE
    }

    pub fn native_stack(self) -> Range<usize> {
        self.base() - native_size()..self.base()
    }

    pub fn frame_stack(self) -> Range<usize> {
        self.base()..self.base() + FrameStack::size_beside(native_size())
    }
}

/// The fewest ranges that cover just these.
pub fn ranges_of(mut slots: Vec<Slot>) -> Vec<Range<usize>> {
    slots.sort_unstable();
    let runs = slots.chunk_by(|first, second| first.0 + slot_size() == second.0);
    runs.map(|run| run[0].0..run[0].0 + run.len() * slot_size()).collect()
}

/// Its mappings are never undone.
pub struct Slots {
    /// They have no pages.
    pub free: Vec<Slot>,
    count: usize,
}

impl Slots {
    pub const fn new() -> Slots {
        Slots { free: Vec::new(), count: 0 }
    }

    pub fn take(&mut self) -> io::Result<Slot> {
        if self.free.is_empty() {
            let count = self.count.clamp(FIRST_SLOTS, MOST_SLOTS_AT_ONCE);
            let memory = std::mem::ManuallyDrop::new(Mapping::anywhere(count * slot_size() + HUGE_PAGE)?);
            prefer_small_pages(memory.range());
            let start = memory.range().start.next_multiple_of(HUGE_PAGE);
            self.free.extend((0..count).rev().map(|index| Slot(start + index * slot_size())));
            self.count += count;
        }
        self.free.pop().ok_or_else(|| io::ErrorKind::OutOfMemory.into())
    }
}
