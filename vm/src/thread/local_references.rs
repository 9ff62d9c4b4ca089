//! A thread's JNI local references, and whether it is in native code.

use std::cell::{Cell, RefCell};

use super::state::Thread;
use crate::object::{Local, NoCollection, RawRef, RootCell, Visitor};

/// The size of the first chunk of slots. Each later one is twice as large as the last.
const FIRST_CHUNK: usize = 32;

/// The references of one native method, or of one frame that it has pushed.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LocalFrame {
    /// The index of its first slot, and that after its last.
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// How many frames `PushLocalFrame` has put aside.
    depth: usize,
}

#[derive(Default)]
pub struct LocalReferences {
    pub(crate) frame: Cell<LocalFrame>,
    /// The slots below the frame's end are roots. A deleted one holds null.
    chunks: RefCell<Vec<Box<[RootCell]>>>,
    /// The indices of deleted slots, the latest last. Some may have been released or taken since.
    holes: RefCell<Vec<u32>>,
    put_aside: RefCell<Vec<LocalFrame>>,
    /// The arrays of its critical sections. They are roots that no collection moves.
    pinned: RefCell<Vec<RootCell>>,
    /// Whether the thread is in native code, and not in a call that this has made of the VM.
    pub(crate) is_outside: Cell<bool>,
}

fn first_index_in(chunk: usize) -> usize {
    (FIRST_CHUNK << chunk) - FIRST_CHUNK
}

impl LocalReferences {
    fn with_slot<T>(&self, index: u32, work: impl FnOnce(&RootCell) -> T) -> T {
        let (mut chunks, chunk) = (self.chunks.borrow_mut(), (index as usize / FIRST_CHUNK + 1).ilog2() as usize);
        if chunk == chunks.len() {
            // SAFETY: `visit_roots` visits each slot that is in use.
            chunks.push((0..FIRST_CHUNK << chunk).map(|_| unsafe { RootCell::new() }).collect());
        }
        work(&chunks[chunk][index as usize - first_index_in(chunk)])
    }

    /// A deleted slot of the current frame, or else a new one.
    fn take_slot(&self) -> u32 {
        let (frame, mut holes) = (self.frame.get(), self.holes.borrow_mut());
        while let Some(hole) = holes.pop_if(|hole| *hole >= frame.start) {
            if hole < frame.end && self.with_slot(hole, RootCell::is_null) {
                return hole;
            }
        }
        self.frame.set(LocalFrame { end: frame.end + 1, ..frame });
        frame.end
    }

    /// Gives the reference.
    pub(crate) fn add(&self, object: Option<Local>) -> usize {
        let Some(object) = object else { return 0 };
        self.with_slot(self.take_slot(), |slot| {
            slot.set(&object);
            std::ptr::from_ref(slot) as usize
        })
    }

    /// Leaves any other kind of reference alone, a method's argument too.
    pub(crate) fn delete(&self, reference: usize) {
        for (chunk, slots) in self.chunks.borrow().iter().enumerate() {
            let position = reference.wrapping_sub(slots.as_ptr() as usize) / size_of::<RootCell>();
            if let Some(slot) = slots.get(position).filter(|slot| !slot.is_null()) {
                slot.clear();
                return self.holes.borrow_mut().push((first_index_in(chunk) + position) as u32);
            }
        }
    }

    /// Runs `work` with a frame of its own. The native methods' wrappers do the same in machine code.
    pub(crate) fn in_new_frame<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = self.frame.get();
        self.frame.set(LocalFrame { start: outer.end, ..outer });
        let result = work();
        self.frame.set(outer);
        result
    }

    pub(crate) fn push_frame(&self) {
        let (outer, mut put_aside) = (self.frame.get(), self.put_aside.borrow_mut());
        // A native method may have returned without popping its frames.
        put_aside.truncate(outer.depth);
        put_aside.push(outer);
        self.frame.set(LocalFrame { start: outer.end, end: outer.end, depth: put_aside.len() });
    }

    pub(crate) fn pop_frame(&self) {
        let (frame, put_aside) = (self.frame.get(), self.put_aside.borrow());
        let outer = frame.depth.checked_sub(1).and_then(|index| put_aside.get(index));
        self.frame.set(outer.copied().unwrap_or(frame));
    }

    pub(crate) fn pin(&self, array: &Local) {
        // SAFETY: `visit_roots` visits it.
        let root = unsafe { RootCell::new() };
        root.set(array);
        self.pinned.borrow_mut().push(root);
    }

    pub(crate) fn unpin(&self, array: &Local) {
        let mut pinned = self.pinned.borrow_mut();
        if let Some(index) = pinned.iter().rposition(|root| root.bits() == array.bits()) {
            pinned.remove(index);
        }
    }

    pub(super) fn pinned<'n>(&self, _: &'n NoCollection) -> Vec<RawRef<'n>> {
        // SAFETY: each holds an array, which stays where it is.
        self.pinned.borrow().iter().map(|root| unsafe { RawRef::at(root.bits() as usize) }).collect()
    }

    pub(super) fn visit_roots<'n>(&self, token: &'n NoCollection, visitor: &mut Visitor<'_, 'n>) {
        self.pinned(token).into_iter().for_each(|array| assert!(visitor(array) == array, "a pinned array has moved"));
        for slot in self.chunks.borrow().iter().flatten().take(self.frame.get().end as usize) {
            // SAFETY: the chunks are freed only with their thread, which cannot end while the token is borrowed.
            unsafe { &*std::ptr::from_ref(slot) }.slot(token).visit(visitor);
        }
    }

    /// Runs the VM's side of a call from native code.
    #[inline]
    pub(crate) fn entered<T>(&self, thread: &Thread, operation: impl FnOnce() -> T) -> T {
        if !thread.is_running() {
            thread.resume_running();
        }
        self.is_outside.set(false);
        let result = operation();
        self.is_outside.set(true);
        thread.stop_running();
        result
    }
}
