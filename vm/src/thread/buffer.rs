//! The part of eden in which one thread allocates.

use std::cell::Cell;

/// Zeroed memory in eden that belongs to one thread.
#[derive(Default)]
#[repr(C)]
pub struct Buffer {
    pub(crate) top: Cell<usize>,
    pub(crate) end: Cell<usize>,
    /// All bytes that the thread has taken, the buffer's unused ones included.
    pub(crate) taken: Cell<usize>,
    /// The address of the class of the object for which level 4 asks for a new buffer.
    pub(crate) wanted_class: Cell<u32>,
    pub(crate) debt: Cell<Option<Debt>>,
    pub(crate) has_rebuilt_on_credit: Cell<bool>,
}

impl Buffer {
    /// A fiber allocates in its carrier's buffer.
    #[inline]
    pub(super) fn take_from(&self, other: &Buffer) {
        self.top.set(other.top.take());
        self.end.set(other.end.take());
        self.taken.set(other.taken.take());
        self.debt.set(other.debt.take());
        self.has_rebuilt_on_credit.set(other.has_rebuilt_on_credit.take());
    }

    pub fn retire(&self) {
        self.taken.set(self.allocated_bytes());
        self.end.set(self.top.get());
    }

    #[inline(always)]
    pub(crate) fn take(&self, size: usize) -> Option<usize> {
        let top = self.top.get();
        if size > self.end.get() - top {
            return None;
        }
        self.top.set(top + size);
        Some(top)
    }

    pub fn allocated_bytes(&self) -> usize {
        self.taken.get() - (self.end.get() - self.top.get())
    }
}

/// Memory that compiled code has taken beyond eden, for which its thread owes a collection.
#[derive(Clone, Copy)]
pub struct Debt {
    /// The count of collections at the time.
    pub seen: u64,
    /// An address in the code that has allocated.
    pub code: usize,
}
