//! A thread's JNI local references, and whether it is in native code.

use std::cell::{Cell, RefCell};

use super::state::Thread;
use crate::object::Local;

#[derive(Default)]
pub struct LocalReferences {
    /// `None` is a deleted one.
    references: RefCell<Vec<Option<Local>>>,
    /// Where each pushed local frame starts.
    frames: RefCell<Vec<usize>>,
    /// While it is not 0, the thread counts as running even in native code, so that nothing moves.
    pub(crate) critical_sections: Cell<u32>,
    /// Whether the thread is in native code, and not in a call that this has made of the VM.
    pub(crate) is_outside: Cell<bool>,
}

impl LocalReferences {
    pub(crate) fn add(&self, object: Option<Local>) -> usize {
        let handle = object.as_ref().map_or(0, |object| object.root_address());
        self.references.borrow_mut().extend(object.map(Some));
        handle
    }

    pub(crate) fn delete(&self, handle: usize) {
        let mut references = self.references.borrow_mut();
        let is_it = |entry: &Option<Local>| entry.as_ref().is_some_and(|object| object.root_address() == handle);
        match references.iter().rposition(is_it) {
            // Only the last entry is removed, since marks count positions.
            Some(last) if last + 1 == references.len() => drop(references.pop()),
            Some(earlier) => references[earlier] = None,
            None => {}
        }
    }

    pub(crate) fn mark(&self) -> (usize, usize) {
        (self.references.borrow().len(), self.frames.borrow().len())
    }

    pub(crate) fn release_to(&self, (references, frames): (usize, usize)) {
        self.references.borrow_mut().truncate(references);
        self.frames.borrow_mut().truncate(frames);
    }

    /// Runs the VM's side of a call from native code.
    pub(crate) fn entered<T>(&self, thread: &Thread, operation: impl FnOnce() -> T) -> T {
        if !thread.is_running() {
            thread.resume_running();
        }
        self.is_outside.set(false);
        let result = operation();
        self.is_outside.set(true);
        if self.critical_sections.get() == 0 {
            thread.stop_running();
        }
        result
    }

    pub(crate) fn push_frame(&self) {
        self.frames.borrow_mut().push(self.references.borrow().len());
    }

    pub(crate) fn pop_frame(&self) {
        if let Some(start) = self.frames.borrow_mut().pop() {
            self.references.borrow_mut().truncate(start);
        }
    }
}
