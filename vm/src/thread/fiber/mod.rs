//! Fibers: the VM's side of `jdk.internal.vm.Continuation`, on which virtual threads run. See `docs/virtual-threads.md`.
//!
//! A fiber is a whole `Thread` with stacks of its own. So its frames stay where they are while it is parked, its lock stack
//! goes with it, and each `&Thread` in its frames stays true. It borrows the rest from the thread that it is *mounted* on.

mod continuation;
mod pinning;
mod registry;
mod scanning;
mod stacks;
mod switch;
pub mod virtual_thread;

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Instant;

pub use self::continuation::{CONTINUATIONS, ContinuationClass};
pub use self::pinning::Pinned;
pub use self::registry::drop_spares;
pub use self::scanning::{Unscanned, continuation_of, end_unreachable, parked, visit_recent};
use self::stacks::Slot;
use super::stack::frame::FrameStack;
use super::stack::walk::{PhysicalFrame, follow_copy, physical_frames};
use super::state::Thread;
use super::upcalls::upcalls;
use super::waker::Waker;
use super::{World, monitor};
use crate::base::flags;
use crate::model::{FieldRef, MethodRef};
use crate::object::{Local, args};

/// How often code has been withdrawn. A fiber that has slept through that dooms its own frames when it wakes.
static WITHDRAWALS: AtomicU64 = AtomicU64::new(0);

pub fn note_withdrawal(_: &World) {
    WITHDRAWALS.fetch_add(1, Relaxed);
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// It has no frames, and may serve another continuation.
    Spare,
    Mounted,
    Parked,
    /// It was parked, and its continuation has died.
    Abandoned,
}

/// The cells are for whoever has claimed it, or has stopped the world.
pub struct Fiber {
    thread: Thread,
    slot: Slot,
    /// While it is mounted, and while a running thread does something with its stacks.
    is_claimed: AtomicBool,
    stage: Cell<Stage>,
    /// What it becomes once the carrier has taken over, which a safepoint may delay.
    next_stage: Cell<Stage>,
    is_virtual_thread: Cell<bool>,
    /// What it runs first.
    entry: Cell<Option<MethodRef>>,
    carrier: Cell<Option<NonNull<Thread>>>,
    /// Where each of the two goes on.
    own_rsp: Cell<usize>,
    carrier_rsp: Cell<usize>,
    /// Whether the slot has pages. If not, `copy` has the frames.
    is_resident: Cell<bool>,
    copy: Cell<Option<Box<[u64]>>>,
    /// Whether it has run since the registry last looked for one to pack.
    has_run: Cell<bool>,
    /// Whether its continuation has had to be unpacked.
    has_woken_packed: Cell<bool>,
    /// Whether it is among those that may hold young objects.
    is_recent: Cell<bool>,
    /// The marking that has scanned its frames, unless it has run since.
    scanned_by: AtomicU32,
    withdrawals_seen: Cell<u64>,
    failed_yield: Cell<Option<(Pinned, Instant)>>,
    is_in_reported_wait: Cell<bool>,
}

impl Fiber {
    fn new(slot: Slot, waker: &'static Waker) -> &'static Fiber {
        // SAFETY: the slot is this fiber's until it is dropped.
        let frames = unsafe { FrameStack::within(slot.frame_stack()) };
        let fiber = Box::leak(Box::new(Fiber {
            thread: Thread::new(slot.native_stack(), frames, waker),
            slot,
            is_claimed: true.into(),
            stage: Stage::Spare.into(),
            next_stage: Stage::Spare.into(),
            is_virtual_thread: false.into(),
            entry: None.into(),
            carrier: None.into(),
            own_rsp: 0.into(),
            carrier_rsp: 0.into(),
            is_resident: false.into(),
            copy: None.into(),
            has_run: false.into(),
            has_woken_packed: false.into(),
            is_recent: false.into(),
            scanned_by: 0.into(),
            withdrawals_seen: 0.into(),
            failed_yield: None.into(),
            is_in_reported_wait: false.into(),
        }));
        fiber.thread.fiber = Some(NonNull::from(&*fiber));
        fiber
    }

    /// `link` is the field that the VM has added to a `Continuation`.
    fn of(continuation: &Local, link: FieldRef) -> Option<&'static Fiber> {
        // SAFETY: only `ContinuationClass::run` writes the field, and a fiber lives for as long as a live object leads to it.
        unsafe { (continuation.get::<i64>(link) as *const Fiber).as_ref() }
    }

    fn try_claim(&self) -> bool {
        self.is_claimed.compare_exchange(false, true, Acquire, Relaxed).is_ok()
    }

    /// For one that is not mounted. Nobody reaches a safepoint with such a claim.
    fn claim(&self) {
        let backoff = crossbeam::utils::Backoff::new();
        while !self.try_claim() {
            backoff.snooze();
        }
    }

    fn let_go(&self) {
        self.is_claimed.store(false, Release);
    }

    /// Copies the frames out of the slot, whose pages may then go.
    fn pack(&self) {
        self.is_resident.set(false);
        if self.stage.get() != Stage::Parked {
            return;
        }
        let start = self.own_rsp.get();
        // SAFETY: the two stacks meet, so that is the used part of both, and the fiber is parked and claimed.
        unsafe {
            let words = self.thread.frames.free().offset_from_unsigned(start as *const u64);
            let copy = Box::<[u64]>::from(std::slice::from_raw_parts(start as *const u64, words));
            let distance = (copy.as_ptr() as usize).wrapping_sub(start) as isize;
            self.copy.set(Some(copy));
            follow_copy(&self.thread, distance);
        }
    }

    fn unpack(&self) {
        self.is_resident.set(true);
        let Some(copy) = self.copy.take() else { return };
        let start = self.own_rsp.get();
        // SAFETY: that is where the words came from.
        unsafe {
            (start as *mut u64).copy_from_nonoverlapping(copy.as_ptr(), copy.len());
            follow_copy(&self.thread, start.wrapping_sub(copy.as_ptr() as usize) as isize);
        }
    }

    /// Makes a spare one ready to call `entry`.
    fn prepare(&self, continuation: &Local, entry: MethodRef, is_virtual_thread: bool) {
        self.thread.continuation.set(continuation);
        self.entry.set(Some(entry));
        self.has_woken_packed.set(false);
        self.is_virtual_thread.set(is_virtual_thread);
        self.withdrawals_seen.set(WITHDRAWALS.load(Relaxed));
        // SAFETY: a spare fiber has no frames.
        self.own_rsp.set(unsafe { switch::prepare(self.slot.base(), Fiber::main, self) });
    }

    extern "C" fn main(&self) -> ! {
        let thread = &self.thread;
        if let Some(entry) = self.entry.get() {
            // An exception stays pending, for the carrier.
            _ = (upcalls().invoke)(thread, entry, args![thread.continuation.get(thread), false]);
        }
        monitor::exit_all_native(thread);
        thread.pins.set(0);
        self.leave(Stage::Spare);
        unreachable!("a fiber that has ended starts anew")
    }

    /// Goes back to the carrier, and returns when the fiber is next mounted.
    #[inline]
    fn leave(&self, stage: Stage) {
        // The requests that the thread has made of itself do not go with the buffer.
        self.thread.poll();
        self.next_stage.set(stage);
        // SAFETY: the carrier waits in `mount_on`.
        unsafe { switch::switch(self.own_rsp.as_ptr(), self.carrier_rsp.get()) };
    }

    #[cold]
    fn doom_withdrawn_frames(&self) {
        self.withdrawals_seen.set(WITHDRAWALS.load(Relaxed));
        for frame in physical_frames(&self.thread) {
            if let PhysicalFrame::Compiled(frame) = frame
                && frame.compiled.is_withdrawn.load(Relaxed)
            {
                frame.doom(&self.thread);
            }
        }
    }

    /// Runs a claimed fiber until it parks or ends.
    #[inline]
    fn mount_on(&'static self, carrier: &Thread) {
        let thread = &self.thread;
        self.stage.set(Stage::Mounted);
        if !self.is_resident.get() || !self.is_recent.get() {
            registry::note_mounted(self);
        }
        if self.withdrawals_seen.get() != WITHDRAWALS.load(Relaxed) {
            self.doom_withdrawn_frames();
        }
        self.has_run.set(true);
        self.scanned_by.store(0, Relaxed);
        self.carrier.set(Some(carrier.into()));
        thread.waker.set(carrier.waker.get());
        thread.java_id.set(carrier.java_id.get());
        thread.environment.set(carrier.environment.get());
        thread.platform_thread.take_from(&carrier.platform_thread);
        pass_on(carrier, thread);
        carrier.hand_over_to(thread);
        // SAFETY: the fiber has been prepared or has left, and outlives its time as the current thread.
        unsafe {
            Thread::set_current(Some(thread));
            switch::switch(self.carrier_rsp.as_ptr(), self.own_rsp.get());
            carrier.take_back_from(thread);
            Thread::set_current(Some(carrier));
        }
        self.stage.set(self.next_stage.get());
        pass_on(thread, carrier);
        thread.platform_thread.clear();
        thread.scoped_value_cache.clear();
    }
}

/// What belongs to whichever of the two is running.
#[inline(always)]
fn pass_on(from: &Thread, to: &Thread) {
    to.java_thread.take_from(&from.java_thread);
    to.scoped_value_cache.take_from(&from.scoped_value_cache);
    to.buffer.take_from(&from.buffer);
    to.allocation_countdown.take_from(&from.allocation_countdown);
}

impl Thread {
    #[inline]
    fn fiber(&self) -> Option<&Fiber> {
        // SAFETY: the thread is part of it.
        self.fiber.map(|fiber| unsafe { fiber.as_ref() })
    }

    pub(crate) fn is_fiber(&self) -> bool {
        self.fiber.is_some()
    }

    pub(crate) fn runs(&self, continuation: &Local) -> bool {
        self.continuation.bits() == continuation.bits()
    }

    fn is_mounted(&self) -> bool {
        !self.platform_thread.is_null()
    }

    /// Parks this fiber until it is run again, unless it is pinned.
    #[inline]
    pub(crate) fn yield_to_carrier(&self) -> Result<(), Pinned> {
        let fiber = self.fiber().ok_or(Pinned::Native)?;
        if let Some(reason) =
            self.why_pinned().or_else(|| virtual_thread::may_lack_timer(self).then_some(Pinned::Native))
        {
            fiber.failed_yield.set(Some((reason, Instant::now())));
            return Err(reason);
        }
        fiber.leave(Stage::Parked);
        Ok(())
    }

    /// The ticker cannot ask a fiber, which may be freed at any time. So that asks itself, when it needs a new buffer.
    pub(crate) fn take_over_tick(&self) {
        // SAFETY: the carrier waits for it.
        let carrier = self.fiber().and_then(|fiber| fiber.carrier.get()).map(|carrier| unsafe { carrier.as_ref() });
        if carrier.is_some_and(|carrier| carrier.is_ticked.swap(false, Relaxed)) {
            self.is_ticked.store(true, Relaxed);
            self.ask_to_call_in();
        }
    }

    /// The current thread, and each whose frames come next in its stack traces. A virtual thread's end with its own.
    pub(crate) fn with_enclosing(&self) -> impl Iterator<Item = &Thread> {
        std::iter::successors(Some(self), |thread| {
            let fiber =
                thread.fiber().filter(|it| !it.is_virtual_thread.get() || flags().runtime.show_carrier_frames)?;
            // SAFETY: the carrier waits for it.
            fiber.carrier.get().map(|carrier| unsafe { carrier.as_ref() })
        })
    }

    /// The `ContinuationScope` of a fiber.
    pub(crate) fn scope(&self) -> Option<Local> {
        self.continuation.get(self)?.named_ref("scope")
    }

    pub(crate) fn is_virtual_thread(&self) -> bool {
        self.fiber().is_some_and(|fiber| fiber.is_virtual_thread.get())
    }

    /// Whether it is a parked fiber that nothing but the VM may be able to reach, and that the VM may yet wake.
    pub(crate) fn is_awaiting_monitor(&self) -> bool {
        !self.awaited.is_null()
    }
}
