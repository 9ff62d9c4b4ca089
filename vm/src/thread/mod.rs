//! Java threads, which are OS threads: their state, safepoints, monitors and lifecycle.

pub(crate) mod dump;
pub(crate) mod foreign;
pub(crate) mod lifecycle;
pub(crate) mod monitor;
pub(crate) mod safepoint;
pub(crate) mod snapshot;
pub(crate) mod system;
pub(crate) mod waker;

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::class::ClassRef;
use crate::class::package_access::Admission;
use crate::heap::{self, Buffer, Local, LocalSlots, Visitor};
use crate::java::known::known;
use crate::layout::object::HASH_SHIFT;
use crate::natives::jni;
use crate::stack::{self, FrameImage, FrameStack};
use crate::{Result, Thrown};
use monitor::LockStack;
use waker::Waker;

/// Native stack below the limit, for natives, deoptimization and the making of a `StackOverflowError`.
const STACK_RESERVE: usize = 256 << 10;

/// Only its own thread uses it, or another that has stopped the world. Its address is also its `JNIEnv`.
#[repr(C)]
pub struct Thread {
    jni_functions: *const jni_sys::JNINativeInterface_,
    pub(crate) stack_limit: AtomicUsize,
    pub(crate) poll: std::sync::atomic::AtomicU8,
    /// Whether the thread may touch objects. If not, a safepoint need not wait for it.
    is_running: AtomicBool,
    pub(crate) buffer: Buffer,
    pub(crate) pending: Cell<u64>,
    pub(crate) java_thread: Cell<u64>,
    pub(crate) locks: LockStack,
    pub(crate) osr_locals: Cell<*const u64>,
    /// The frame of the stub through which compiled code last called the VM.
    pub(crate) exit_frame: Cell<usize>,

    /// `stack_limit`, when no safepoint is asked for.
    true_stack_limit: usize,
    pub(crate) frames: FrameStack,
    pub(crate) locals: LocalSlots,
    pub(crate) jni: jni::LocalReferences,
    pub(crate) waker: &'static Waker,
    /// The place and the true value of each return address that was replaced, to deoptimize its frame.
    pub(crate) patched_returns: RefCell<rustc_hash::FxHashMap<usize, usize>>,
    /// Between a deoptimization and the interpreter's taking over. No safepoint comes in between.
    pub(crate) deoptimized: Cell<Vec<FrameImage>>,
    /// What the security manager is being asked about.
    pub(crate) admitting: RefCell<Vec<Admission>>,
    pub(crate) is_out_of_memory: Cell<bool>,
    /// Compiled code has met a lost page of a mapped file, and the error has yet to be thrown.
    pub(crate) has_lost_page: Cell<bool>,
    /// The object whose monitor the thread wants, or on which it waits. A root.
    awaited: Cell<u64>,
    /// The class that it waits for another thread to initialize.
    pub(crate) awaited_class: Cell<Option<ClassRef>>,
    /// A thread that notifies this one counts too.
    blocked_count: AtomicU64,
    waited_count: Cell<u64>,
    cpu_clock: system::CpuClock,
    osr_buffer: RefCell<Vec<u64>>,
    hash_state: Cell<u32>,
    pub(crate) countdowns: crate::stress::Countdowns,
}

thread_local! {
    static CURRENT: Cell<*const Thread> = const { Cell::new(std::ptr::null()) };
}

impl Thread {
    /// `stack_size` is how much of the native stack, from here down, is Java's to use.
    fn new(stack_size: usize, frames: FrameStack, waker: &'static Waker) -> Box<Thread> {
        static SEED: AtomicU32 = AtomicU32::new(0);
        let true_stack_limit = stack_pointer() - stack_size;
        Box::new(Thread {
            jni_functions: jni::function_table(),
            stack_limit: true_stack_limit.into(),
            poll: 0.into(),
            is_running: false.into(),
            buffer: Buffer::default(),
            pending: 0.into(),
            java_thread: 0.into(),
            locks: LockStack::default(),
            osr_locals: Cell::new(std::ptr::null()),
            exit_frame: 0.into(),
            true_stack_limit,
            frames,
            locals: LocalSlots::default(),
            jni: jni::LocalReferences::default(),
            waker,
            patched_returns: RefCell::default(),
            deoptimized: Cell::default(),
            admitting: RefCell::default(),
            is_out_of_memory: false.into(),
            has_lost_page: false.into(),
            awaited: 0.into(),
            awaited_class: None.into(),
            blocked_count: 0.into(),
            waited_count: 0.into(),
            cpu_clock: system::CpuClock::of_this_thread(),
            osr_buffer: RefCell::default(),
            countdowns: Default::default(),
            hash_state: Cell::new((SEED.fetch_add(1, Relaxed) + 1).wrapping_mul(0x9E37_79B9)),
        })
    }

    /// A `Thread` is not `Sync`, so the reference cannot outlive the thread that it describes.
    #[inline]
    pub(crate) fn try_current() -> Option<&'static Thread> {
        // SAFETY: the pointer is set only while the thread is attached.
        unsafe { CURRENT.get().as_ref() }
    }

    #[inline]
    pub(crate) fn current() -> &'static Thread {
        Self::try_current().expect("only a Java thread touches objects")
    }

    /// `None` only early in the boot.
    pub(crate) fn object(&self) -> Option<Local> {
        // SAFETY: the field is a root.
        unsafe { Local::from_bits(self.java_thread.get()) }
    }

    pub(crate) fn name(&self) -> String {
        self.object().and_then(|object| object.get_ref(known().thread_name)).map(|name| name.text()).unwrap_or_default()
    }

    pub(crate) fn throw_object(&self, exception: &Local) -> Thrown {
        self.pending.set(exception.bits());
        Thrown(())
    }

    pub(crate) fn check_pending(&self) -> Result<()> {
        if self.pending.get() == 0 { Ok(()) } else { Err(Thrown(())) }
    }

    pub(crate) fn catch(&self, _: Thrown) -> Local {
        // SAFETY: the field is a root.
        unsafe { Local::from_bits(self.pending.take()) }.expect("`Thrown` means that an exception is pending")
    }

    pub(crate) fn check_stack(&self) -> Result<()> {
        self.check_stack_at(stack_pointer())
    }

    pub(crate) fn check_stack_at(&self, pointer: usize) -> Result<()> {
        if pointer < self.true_stack_limit {
            stack::check_overdraft(self, self.true_stack_limit - pointer)
        } else {
            Ok(())
        }
    }

    pub(crate) fn stage_osr_locals(&self, locals: &[u64]) {
        let mut buffer = self.osr_buffer.borrow_mut();
        locals.clone_into(&mut buffer);
        self.osr_locals.set(buffer.as_ptr());
    }

    /// Makes the hashes to come independent of how many the thread has drawn.
    pub(crate) fn restart_hashes(&self) {
        self.hash_state.set(0x2545_F491);
    }

    /// An identity hash: not 0, and narrow enough for a status word.
    pub(crate) fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        (state >> HASH_SHIFT).max(1)
    }

    /// # Safety
    /// The world is stopped.
    unsafe fn visit_roots(&self, visitor: &mut Visitor) {
        // SAFETY: the caller's promise, and each of these holds references.
        unsafe {
            heap::visit_slot(self.pending.as_ptr(), visitor);
            heap::visit_slot(self.java_thread.as_ptr(), visitor);
            heap::visit_slot(self.awaited.as_ptr(), visitor);
            self.locals.visit(visitor);
            self.locks.visit(visitor);
            stack::visit_roots(self, visitor);
        }
    }
}

#[inline(always)]
fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}
