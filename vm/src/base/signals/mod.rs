//! The system's signals: masks, handlers and their stacks. What a fault means is decided in `execute/faults.rs`.

pub mod chain;
pub mod lost_pages;
pub mod timers;

use std::ffi::c_int;
use std::io::{PipeReader, PipeWriter};
use std::ops::Range;
use std::os::fd::AsRawFd;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGTRAP, SIGXFSZ, siginfo_t, ucontext_t};
use once_cell::sync::OnceCell;

/// The kernel kills a thread that has blocked the one that it causes.
const FAULTS: [c_int; 4] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE];
/// The write that causes one fails too. They are caught, since a child process would inherit their being ignored.
pub const FAILED_WRITES: [c_int; 2] = [SIGPIPE, SIGXFSZ];
/// The VM needs these only for its crash report, so it leaves them to any library that wants them.
const ABORTS: [c_int; 2] = [SIGTRAP, SIGABRT];
/// What an operator sends.
const REQUESTS: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM, libc::SIGQUIT];

pub type Handler = unsafe extern "C" fn(c_int, &mut siginfo_t, &mut ucontext_t);

/// Before the first Java thread starts.
pub fn take_over(handler: Handler) {
    chain::take_over(FAULTS.into_iter().chain(FAILED_WRITES), |signal| install(signal, handler));
    ABORTS.into_iter().filter(|&signal| !chain::is_handled(signal)).for_each(|signal| install(signal, handler));
    unblock(&REQUESTS);
}

/// For a thread that is about to run Java code. Its mask comes from the parent process, or from native code.
pub fn unblock_faults() {
    unblock(&FAULTS);
}

pub fn unblock(signals: &[c_int]) {
    // SAFETY: zeros are an empty set, and the pointers are to it.
    unsafe {
        let mut set = std::mem::zeroed();
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
}

pub fn action_of(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid action, and the pointer is to it.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    }
}

pub fn install(signal: c_int, handler: Handler) {
    // SAFETY: zeros are a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER | libc::SA_RESTART;
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}

/// Runs `body` with a stack for the handlers, so that an overflow of the thread's own can be reported.
///
/// # Safety
/// Nothing else uses the memory meanwhile.
pub unsafe fn with_handler_stack(memory: Range<usize>, body: impl FnOnce()) {
    let stack = libc::stack_t { ss_sp: memory.start as *mut _, ss_flags: 0, ss_size: memory.len() };
    // SAFETY: the caller's promise.
    unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) };
    body();
    // SAFETY: disabling it has no preconditions.
    unsafe { libc::sigaltstack(&libc::stack_t { ss_flags: libc::SS_DISABLE, ..stack }, std::ptr::null_mut()) };
}

static PIPE: OnceCell<(PipeReader, PipeWriter)> = OnceCell::new();

/// A handler that writes the signal's number to a pipe.
pub extern "C" fn forward(signal: c_int) {
    if let Some((_, writer)) = PIPE.get() {
        // SAFETY: `write` may be called in a handler, and `errno` is put back.
        unsafe {
            let errno = *libc::__errno_location();
            libc::write(writer.as_raw_fd(), [signal as u8].as_ptr().cast(), 1);
            *libc::__errno_location() = errno;
        }
    }
}

/// Gives the end to read, which is the same for every signal.
pub fn open_pipe() -> Option<&'static PipeReader> {
    PIPE.get_or_try_init(std::io::pipe).ok().map(|(reader, _)| reader)
}

/// Installs `forward` for a signal.
pub fn forward_to_pipe(signal: c_int) {
    // SAFETY: the handler is safe to run at any time.
    unsafe { libc::signal(signal, forward as *const () as usize) };
}

pub fn raise(signal: c_int) -> bool {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) == 0 }
}
