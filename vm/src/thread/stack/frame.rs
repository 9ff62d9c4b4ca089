//! The frame stack. A frame is plain data: `[locals | Frame | operand stack]`. A callee's locals start at its
//! arguments on the caller's operand stack, so a call copies nothing.

use std::cell::Cell;
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::compiler_fence;

use lanner_bytecode::Pc;

use crate::base::Mapping;
use crate::model::{BodyRef, FRAME_HEADER_SIZE, MethodRef, Op};
use crate::thread::pending::{Result, Thrown};

/// Room past the limit for the largest frame of all, or for those of a deoptimization.
const RESERVE: usize = 4 << 20;
/// The end of the mapping is the stack of signal handlers, which saves each thread a mapping.
const HANDLER_STACK: usize = 128 << 10;
const FRAME_SLOTS: usize = size_of::<Frame>() / 8;
const _: () = assert!(size_of::<Frame>() == FRAME_HEADER_SIZE);

/// The tag of `Role::Native`, for machine code. It takes 32 bits, and the method follows.
pub const NATIVE_ROLE: u32 = 1;

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Role {
    Interpreted(BodyRef),
    /// Its locals are the method's arguments.
    Native(MethodRef) = NATIVE_ROLE,
    /// Marks a run of compiled frames, and keeps the thread's `exit_frame` from before them.
    Compiled {
        earlier_exit: usize,
    },
}

pub struct Frame {
    pub caller: Option<&'static Frame>,
    pub role: Role,
    pub locals: *mut u64,
    /// Just above the operands that are this frame's. Like `pc`, it is saved before any safepoint.
    pub sp: Cell<*mut u64>,
    pub pc: Cell<Pc>,
    /// How many entries of the thread's lock stack are this frame's.
    pub locks: Cell<u32>,
    /// The caller's next op, if the interpreter made the call without leaving its loop.
    pub return_to: Cell<Option<&'static Op>>,
}

impl Frame {
    #[inline(always)]
    pub fn operands(&self) -> *mut u64 {
        (std::ptr::from_ref(self) as usize + size_of::<Frame>()) as *mut u64
    }

    /// Past the last slot that it may use. One more than `max_stack` leaves room for a call's appendix.
    fn end(&self) -> *mut u64 {
        self.operands().wrapping_add(if let Role::Interpreted(body) = self.role { body.code.max_stack + 1 } else { 0 })
    }
}

/// An interpreted frame that is not on the stack yet.
pub struct FrameImage {
    pub body: BodyRef,
    pub pc: Pc,
    pub locks: u32,
    /// The locals, then the operands.
    pub slots: Vec<u64>,
    pub resumption: Resumption,
}

pub struct FrameStack {
    pub(crate) top: Cell<Option<&'static Frame>>,
    limit: usize,
    range: Range<usize>,
    /// A fiber's is part of a larger one.
    _memory: Option<Mapping>,
}

impl FrameStack {
    /// Our frames are larger than HotSpot's, and a program should get as deep as it does there.
    pub fn size_beside(native_size: usize) -> usize {
        native_size.saturating_mul(2).saturating_add(RESERVE)
    }

    pub fn reserve(native_size: usize) -> io::Result<Mapping> {
        Mapping::anywhere(Self::size_beside(native_size).saturating_add(HANDLER_STACK))
    }

    /// `memory` comes from `reserve`.
    pub fn new(memory: Mapping) -> FrameStack {
        let range = memory.range();
        FrameStack { top: Cell::new(None), limit: range.end - HANDLER_STACK - RESERVE, range, _memory: Some(memory) }
    }

    /// # Safety
    /// The range is mapped and is its own for as long as it lives, and has the size that `size_beside` gives.
    pub unsafe fn within(range: Range<usize>) -> FrameStack {
        FrameStack { top: Cell::new(None), limit: range.end - RESERVE, range, _memory: None }
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    pub fn handler_stack(&self) -> Range<usize> {
        self.limit + RESERVE..self.range.end
    }

    /// Valid until it is popped.
    #[inline(always)]
    pub fn top(&self) -> Option<&'static Frame> {
        self.top.get()
    }

    /// The first slot that no frame uses. At least 256 follow it.
    #[inline]
    pub fn free(&self) -> *mut u64 {
        self.top().map_or(self.range.start as *mut u64, Frame::end)
    }

    #[inline(always)]
    pub fn has_room_at(&self, locals: *mut u64) -> bool {
        (locals as usize) < self.limit
    }

    /// In bytes, where there is no room.
    pub fn excess_at(&self, locals: *mut u64) -> usize {
        locals as usize - self.limit
    }

    /// # Safety
    /// `locals` is at or above the top frame's `sp`, and no more than a few frames past the limit.
    #[inline(always)]
    pub unsafe fn push(&self, role: Role, locals: *mut u64, local_count: usize) -> &'static Frame {
        // SAFETY: the caller's promise, and the reserve.
        unsafe {
            let frame = locals.add(local_count).cast::<Frame>();
            let sp = Cell::new(locals.add(local_count + FRAME_SLOTS));
            frame.write(Frame {
                caller: self.top(),
                role,
                locals,
                sp,
                pc: 0.into(),
                locks: 0.into(),
                return_to: None.into(),
            });
            // A sample may be taken at any instruction, and follows `top`.
            compiler_fence(SeqCst);
            self.top.set(Some(&*frame));
            &*frame
        }
    }

    #[inline(always)]
    pub fn pop(&self, frame: &Frame) {
        self.top.set(frame.caller);
        compiler_fence(SeqCst);
    }

    /// # Safety
    /// As for `push`, and the image's references are current.
    pub unsafe fn push_image(&self, image: &FrameImage, locals: *mut u64) -> &'static Frame {
        let (image_locals, operands) = image.slots.split_at(image.body.code.max_locals);
        let end = locals as usize + 8 * (image.slots.len() + image.body.code.max_stack);
        assert!(end <= self.limit + RESERVE - RESERVE / 4, "level 4 inlines no more frames than the reserve holds");
        // SAFETY: the caller's promise, and the check above.
        unsafe {
            let frame = self.push(Role::Interpreted(image.body), locals, image_locals.len());
            locals.copy_from_nonoverlapping(image_locals.as_ptr(), image_locals.len());
            frame.operands().copy_from_nonoverlapping(operands.as_ptr(), operands.len());
            frame.sp.set(frame.operands().add(operands.len()));
            frame.pc.set(image.pc);
            frame.locks.set(image.locks);
            frame
        }
    }
}

/// What happens next to the frame on top of the stack.
#[derive(Clone, Copy)]
pub enum Resumption {
    /// It runs from its `pc`.
    Run,
    /// It has just been pushed, and must take its monitor.
    Enter,
    /// Its instruction has completed, with this result if it has one.
    Returned(u64),
    /// Its instruction has thrown the pending exception.
    Threw,
}

impl From<Result<u64>> for Resumption {
    #[inline(always)]
    fn from(result: Result<u64>) -> Self {
        result.map_or(Resumption::Threw, Resumption::Returned)
    }
}

impl From<Thrown> for Resumption {
    fn from(_: Thrown) -> Self {
        Resumption::Threw
    }
}
