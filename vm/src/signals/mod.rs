//! The signals that the VM needs for itself. Those that Java code handles are in `natives/jvm/signals.rs`.
//!
//! A fault is the VM's own if compiled code has planned it in place of a test for null, or if a mapped file has lost the
//! page. Any other goes to native code's handler, if there is one, and is otherwise a crash.

mod chain;
pub(crate) mod lost_pages;

use std::ffi::c_int;
use std::ops::Range;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGTRAP, SIGXFSZ, siginfo_t, ucontext_t};

use crate::memory::PAGE;
use crate::{crash, vm};

/// The kernel kills a thread that has blocked the one that it causes.
const FAULTS: [c_int; 4] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE];
/// The write that causes one fails too. They are caught, since a child process would inherit their being ignored.
const FAILED_WRITES: [c_int; 2] = [SIGPIPE, SIGXFSZ];
/// The VM needs these only for its crash report, so it leaves them to any library that wants them.
const ABORTS: [c_int; 2] = [SIGTRAP, SIGABRT];
/// What an operator sends.
const REQUESTS: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM, libc::SIGQUIT];

type Handler = unsafe extern "C" fn(c_int, &mut siginfo_t, &mut ucontext_t);

/// Before the first Java thread starts.
pub fn prepare() {
    chain::take_over(FAULTS.into_iter().chain(FAILED_WRITES), |signal| install(signal, on_signal));
    ABORTS.into_iter().filter(|&signal| !chain::is_handled(signal)).for_each(|signal| install(signal, on_signal));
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
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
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

unsafe extern "C" fn on_signal(signal: c_int, information: &mut siginfo_t, context: &mut ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    // SAFETY: the kernel passes the state of the thread that it has interrupted. Its own signals have an address.
    unsafe {
        let is_repaired = match signal {
            SIGSEGV if information.si_code > 0 => (information.si_addr() as usize) < PAGE && take_null_path(registers),
            SIGBUS if information.si_code == libc::BUS_ADRERR => lost_pages::recover(registers),
            _ => false,
        };
        if !is_repaired && !chain::pass_on(signal, information, context) && !FAILED_WRITES.contains(&signal) {
            crash::report(signal, information, context);
        }
    }
}

fn take_null_path(registers: &mut [i64; 23]) -> bool {
    let pc = &mut registers[libc::REG_RIP as usize];
    let next = vm().code_cache.find(*pc as usize).and_then(|code| code.after_null_fault(*pc as usize));
    next.map(|next| *pc = next as i64).is_some()
}
