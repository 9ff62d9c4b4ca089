//! What the VM keeps for each Java thread.

use std::cell::{Cell, RefCell};
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::time::Duration;

use super::buffer::Buffer;
use super::burst::Burst;
use super::control::Suspension;
use super::countdowns::Countdowns;
use super::fiber::Fiber;
use super::local_references::LocalReferences;
use super::monitor::{Contender, LockStack};
use super::pause_times::PauseClock;
use super::samples::{AllocationCountdown, Leaf};
use super::stack::critical::may_pass_limit;
use super::stack::frame::{FrameImage, FrameStack};
use super::stack::walk::visit_frames;
use super::upcalls::upcalls;
use super::view::ThreadView;
use super::waker::Waker;
use crate::base::{CURRENT_THREAD, CpuClock, PAGE};
use crate::model::{Admission, ClassRef, known};
use crate::object::{Local, Mutator, NoCollection, RootCell, Visitor};

/// Native stack below the limit, for natives, deoptimization and the making of a `StackOverflowError`.
pub const STACK_RESERVE: usize = 256 << 10;

/// Only its own thread uses it, or another that has stopped the world.
#[repr(C)]
pub struct Thread {
    jni_functions: *const jni_sys::JNINativeInterface_,
    pub(crate) stack_limit: AtomicUsize,
    pub(crate) poll: std::sync::atomic::AtomicU8,
    /// Whether the thread may touch objects. If not, a safepoint need not wait for it.
    pub(crate) is_running: AtomicBool,
    pub(crate) buffer: Buffer,
    pub(crate) pending: RootCell,
    /// What `Thread.currentThread` gives, which may be a virtual thread.
    pub(crate) java_thread: RootCell,
    pub(crate) platform_thread: RootCell,
    pub(crate) scoped_value_cache: RootCell,
    pub(crate) locks: LockStack,
    pub(crate) osr_locals: Cell<*const u64>,
    /// The frame of the stub through which compiled code last called the VM.
    pub(crate) exit_frame: Cell<usize>,
    pub(crate) leaf: Leaf,

    /// `stack_limit`, when no safepoint is asked for.
    pub(crate) true_stack_limit: usize,
    pub(super) stack_size: usize,
    pub(super) serial: u64,
    pub(super) java_id: Cell<Option<i64>>,
    pub(crate) frames: FrameStack,
    mutator: Mutator,
    pub(crate) jni: LocalReferences,
    /// A fiber borrows its carrier's.
    pub(crate) waker: Cell<&'static Waker>,
    /// The fiber that runs in its place. It changes only while this thread counts as running.
    pub(super) mounted: AtomicPtr<Thread>,
    /// What it is part of, unless it is an OS thread's own.
    pub(super) fiber: Option<NonNull<Fiber>>,
    /// That fiber's `Continuation`. A root.
    pub(super) continuation: RootCell,
    /// The calls of `Continuation.pin` that `unpin` has yet to undo.
    pub(crate) pins: Cell<u32>,
    /// The calls of Java code that the VM or native code is making. A fiber cannot yield within one.
    pub(super) native_calls: Cell<u32>,
    /// Its `JNIEnv`: the address of the OS thread's own `Thread`, so that native code may keep it.
    pub(crate) environment: Cell<usize>,
    pub(super) contender: Contender,
    /// The place and the true value of each return address that was replaced, to deoptimize its frame.
    pub(crate) patched_returns: RefCell<rustc_hash::FxHashMap<usize, usize>>,
    /// Between a deoptimization and the interpreter's taking over. No safepoint comes in between.
    pub(crate) deoptimized: Cell<Vec<FrameImage>>,
    /// What the security manager is being asked about.
    pub(crate) admitting: RefCell<Vec<Admission>>,
    pub(crate) is_out_of_memory: Cell<bool>,
    /// Compiled code has met a lost page of a mapped file, and the error has yet to be thrown.
    pub(crate) has_lost_page: Cell<bool>,
    /// What `Thread.stop` wants it to throw. A root.
    pub(super) stop_request: RootCell,
    pub(super) suspension: Suspension,
    /// The object whose monitor the thread wants, or on which it waits. A root.
    pub(crate) awaited: RootCell,
    /// The class that it waits for another thread to initialize.
    pub(crate) awaited_class: Cell<Option<ClassRef>>,
    /// A thread that notifies this one counts too.
    pub(crate) blocked_count: AtomicU64,
    pub(crate) waited_count: Cell<u64>,
    pub(crate) pause_clock: PauseClock,
    pub(crate) cpu_clock: CpuClock,
    osr_buffer: RefCell<Vec<u64>>,
    pub(crate) countdowns: Countdowns,
    /// The ticker wants to know which code it runs.
    pub(crate) is_ticked: AtomicBool,
    pub(crate) burst: Burst,
    pub(super) allocation_countdown: AllocationCountdown,
}

impl Thread {
    /// `native_stack` is the part that is Java's to use.
    pub(super) fn new(native_stack: Range<usize>, frames: FrameStack, waker: &'static Waker) -> Thread {
        static MADE: AtomicU64 = AtomicU64::new(0);
        // SAFETY: `visit_roots` visits these, and a `Thread` is lent out only as `Mutator::new` asks.
        let (mutator, root) = unsafe { (Mutator::new(), || RootCell::new()) };
        let (true_stack_limit, stack_size) = (native_stack.start, native_stack.len());
        Thread {
            jni_functions: (upcalls().jni_functions)(),
            stack_limit: true_stack_limit.into(),
            poll: 0.into(),
            is_running: false.into(),
            buffer: Buffer::default(),
            pending: root(),
            java_thread: root(),
            platform_thread: root(),
            scoped_value_cache: root(),
            locks: LockStack::default(),
            osr_locals: Cell::new(std::ptr::null()),
            exit_frame: 0.into(),
            leaf: Leaf::default(),
            true_stack_limit,
            stack_size,
            serial: MADE.fetch_add(1, Relaxed),
            java_id: None.into(),
            frames,
            mutator,
            jni: LocalReferences::default(),
            waker: Cell::new(waker),
            mounted: AtomicPtr::default(),
            fiber: None,
            continuation: root(),
            pins: 0.into(),
            native_calls: 0.into(),
            environment: 0.into(),
            contender: Contender::default(),
            patched_returns: RefCell::default(),
            deoptimized: Cell::default(),
            admitting: RefCell::default(),
            is_out_of_memory: false.into(),
            has_lost_page: false.into(),
            stop_request: root(),
            suspension: Suspension::default(),
            awaited: root(),
            awaited_class: None.into(),
            blocked_count: 0.into(),
            waited_count: 0.into(),
            pause_clock: PauseClock::default(),
            cpu_clock: CpuClock::of_this_thread(),
            osr_buffer: RefCell::default(),
            countdowns: Default::default(),
            is_ticked: false.into(),
            burst: Burst::default(),
            allocation_countdown: Default::default(),
        }
    }

    /// The thread that calls it, if that is a Java thread.
    ///
    /// # Safety
    /// The caller reaches no safepoint if a `NoCollection` may be in use, and touches no object unless the thread is running.
    #[inline]
    pub(crate) unsafe fn current() -> Option<&'static Thread> {
        // SAFETY: the pointer is set only while the thread is attached.
        unsafe { Thread::current_address().as_ref() }
    }

    /// Null if the OS thread is no Java thread.
    #[inline]
    pub(crate) fn current_address() -> *const Thread {
        CURRENT_THREAD.get() as *const Thread
    }

    /// The current thread's `JNIEnv`. Null if it is no Java thread.
    pub(crate) fn current_environment() -> *const Thread {
        // SAFETY: it touches no object.
        unsafe { Thread::current() }.map_or(0, |thread| thread.environment.get()) as *const Thread
    }

    /// For a function that native code calls without a `JNIEnv`. `None` unless a Java thread is in native code.
    pub(crate) fn in_native_code<T>(work: impl FnOnce(&Thread) -> T) -> Option<T> {
        // SAFETY: native code is called with no token in use, and enters the VM by `LocalReferences::entered`.
        unsafe { Thread::current() }.filter(|thread| thread.jni.is_outside.get()).map(work)
    }

    /// For a reader of events. `None` unless this is a Java thread that is running.
    pub(crate) fn view_current<T>(work: impl FnOnce(ThreadView) -> T) -> Option<T> {
        // SAFETY: a view reaches no safepoint, and the thread is running.
        unsafe { Thread::current() }.filter(|thread| thread.is_running()).map(|thread| work(thread.view()))
    }

    pub(crate) fn view(&self) -> ThreadView<'_> {
        ThreadView(self)
    }

    /// # Safety
    /// It stays where it is until the next call.
    pub(super) unsafe fn set_current(thread: Option<&Thread>) {
        CURRENT_THREAD.set(thread.map_or(0, |thread| std::ptr::from_ref(thread) as usize));
        // SAFETY: the caller's promise.
        unsafe { Mutator::set_current(thread.map(|thread| &thread.mutator)) };
    }

    /// The `java.lang.Thread` of the OS thread. `None` only early in the boot.
    pub(crate) fn object(&self) -> Option<Local> {
        self.platform_thread.get(self)
    }

    /// What `Thread.currentThread` gives.
    pub(crate) fn current_object(&self) -> Option<Local> {
        self.java_thread.get(self)
    }

    /// It, and each fiber that is mounted on the one before. They are stopped.
    pub(crate) fn with_mounted(&self) -> impl Iterator<Item = &Thread> {
        // SAFETY: a fiber is not freed while it is mounted.
        std::iter::successors(Some(self), |thread| unsafe { thread.mounted.load(Acquire).as_ref() })
    }

    /// Runs `work`, in which a fiber keeps its carrier.
    #[inline]
    pub(crate) fn pinned<T>(&self, work: impl FnOnce() -> T) -> T {
        self.native_calls.update(|count| count + 1);
        let result = work();
        self.native_calls.update(|count| count - 1);
        result
    }

    pub(crate) fn name(&self) -> String {
        self.object().and_then(|object| object.get_ref(known().thread_name)).map(|name| name.text()).unwrap_or_default()
    }

    /// The pages that Java code may use of its native stack, and its stack of interpreted frames.
    pub(crate) fn stacks(&self) -> [Range<usize>; 2] {
        let start = self.true_stack_limit & !(PAGE - 1);
        [start..start + self.stack_size, self.frames.range()]
    }

    /// Whether a call may go on with the native stack at `pointer`.
    pub(crate) fn has_stack_at(&self, pointer: usize) -> bool {
        pointer >= self.true_stack_limit || may_pass_limit(self, self.true_stack_limit - pointer)
    }

    /// The address to which the stub at `exit_frame` returns.
    pub(crate) fn exit_return_address(&self) -> usize {
        assert!(self.exit_frame.get() != 0);
        // SAFETY: a stub's return address follows its saved rbp.
        unsafe { *((self.exit_frame.get() + 8) as *const usize) }
    }
    pub(crate) fn cpu_time(&self) -> Duration {
        self.cpu_clock.read()
    }

    pub(crate) fn stage_osr_locals(&self, locals: &[u64]) {
        let mut buffer = self.osr_buffer.borrow_mut();
        locals.clone_into(&mut buffer);
        self.osr_locals.set(buffer.as_ptr());
    }

    /// # Safety
    /// The world is stopped.
    pub(super) unsafe fn visit_roots<'n>(&'n self, token: &'n NoCollection, visitor: &mut Visitor<'_, 'n>) {
        let objects = [&self.java_thread, &self.platform_thread, &self.scoped_value_cache, &self.continuation];
        for root in objects.into_iter().chain([&self.pending, &self.awaited, &self.stop_request]) {
            root.slot(token).visit(visitor);
        }
        self.mutator.visit_roots(token, visitor);
        self.jni.visit_roots(token, visitor);
        // SAFETY: the caller's promise.
        unsafe {
            self.locks.visit(visitor);
            visit_frames(self, visitor);
        }
    }
}

impl Deref for Thread {
    type Target = Mutator;

    #[inline(always)]
    fn deref(&self) -> &Mutator {
        &self.mutator
    }
}

impl Waker {
    /// That of a `java.lang.Thread`, if it is alive.
    pub fn of(thread: &Local) -> Option<&'static Waker> {
        // SAFETY: `eetop` is 0 or the address of a waker.
        unsafe { (thread.get::<i64>(known().thread_eetop) as *const Waker).as_ref() }
    }
}
