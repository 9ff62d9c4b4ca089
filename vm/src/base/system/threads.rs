//! The operating system's threads.
//!
//! `std::thread` would do, but it maps a stack for signals from inside the new thread, and aborts if that fails.

use std::ffi::{CString, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU32;
use std::time::Duration;

use once_cell::sync::{Lazy, OnceCell};

use crate::base::signals::timers;

/// A thread's stack, its guard page and its frame stack.
const MAPPINGS_OF_A_THREAD: usize = 3;
/// What threads leave of the system's limit to the rest of the VM and to the program.
const SPARE_MAPPINGS: usize = 4096;

pub fn spawn_thread<F: FnOnce() + Send + 'static>(stack_size: usize, body: F) -> io::Result<()> {
    extern "C" fn run<F: FnOnce()>(body: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn_thread` has given up the box.
        unsafe { Box::from_raw(body.cast::<F>())() };
        std::ptr::null_mut()
    }
    let (mut attributes, mut id, body) = (MaybeUninit::uninit(), 0, Box::into_raw(Box::new(body)));
    // SAFETY: the attributes are used only while they are initialized, and the box is freed only if no thread has it.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        let failure = match libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_size) {
            0 => libc::pthread_create(&mut id, attributes.as_ptr(), run::<F>, body.cast()),
            failure => failure,
        };
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if failure != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(failure));
        }
    }
    Ok(())
}

/// Whether so many threads leave enough mappings for what must not fail, such as the allocator's.
pub fn has_mappings_for(threads: usize) -> bool {
    static LIMIT: Lazy<Option<usize>> =
        Lazy::new(|| std::fs::read_to_string("/proc/sys/vm/max_map_count").ok()?.trim().parse().ok());
    let wanted = threads * MAPPINGS_OF_A_THREAD;
    wanted < SPARE_MAPPINGS || LIMIT.is_none_or(|limit| wanted + SPARE_MAPPINGS <= limit)
}

/// What `top` and debuggers show, up to 15 bytes. A thread with a name is also sampled.
pub fn set_own_name(name: &str) {
    timers::enrol(name);
    let name = CString::new(name.replace('\0', " ")).unwrap_or_default();
    // SAFETY: the name is a C string.
    unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
}

/// The lowest address of this thread's stack.
pub fn own_stack_end() -> Option<usize> {
    let (mut attributes, mut end, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are initialized.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut end, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(end as usize)
}

/// The CPU time of one thread. Unlike a `pthread_t` it may outlive the thread, and then reads 0.
#[derive(Clone, Copy)]
pub struct CpuClock(libc::clockid_t);

impl CpuClock {
    pub fn of_this_thread() -> CpuClock {
        let mut clock = 0;
        // SAFETY: the thread is alive, and the pointer is to a local.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        CpuClock(clock)
    }

    pub fn of_process() -> CpuClock {
        CpuClock(libc::CLOCK_PROCESS_CPUTIME_ID)
    }

    pub(in crate::base) fn id(self) -> libc::clockid_t {
        self.0
    }

    /// Linux numbers a thread's clock of user time one below that of all its time.
    pub fn in_user_mode(self) -> CpuClock {
        CpuClock(self.0 - 1)
    }

    pub fn read(self) -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a local.
        unsafe { libc::clock_gettime(self.0, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}

pub fn own_thread_id() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}

#[inline(always)]
pub fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: this only reads a register.
    unsafe { std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// The C library runs a thread's destructors in up to four rounds. This asks for one call of `on_round`, which is given
/// `round`, in the next. All callers pass the same function.
pub fn call_at_thread_end(on_round: extern "C" fn(*mut c_void), round: usize) {
    static KEY: OnceCell<Option<libc::pthread_key_t>> = OnceCell::new();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: the pointer is to a local.
        (unsafe { libc::pthread_key_create(&mut key, Some(on_round)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key exists, and its value is only a number.
        unsafe { libc::pthread_setspecific(key, round as *const c_void) };
    }
}

/// Sleeps until `wake_sleeper` or the timeout, unless the word has another value. It may also return for no reason.
pub fn sleep_while_equal(word: &AtomicU32, value: u32, timeout: Option<Duration>) {
    let timeout = timeout.map(|timeout| libc::timespec {
        tv_sec: timeout.as_secs().try_into().unwrap_or(libc::time_t::MAX),
        tv_nsec: timeout.subsec_nanos().into(),
    });
    let timeout = timeout.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: the kernel only reads the word and the timeout.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, value, timeout) };
}

pub fn wake_sleeper(word: &AtomicU32) {
    // SAFETY: the kernel uses only the word's address.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, 1) };
}
