//! Signals that Java code handles. The handler writes the number to a pipe, and a daemon thread dispatches it.

use std::ffi::c_int;
use std::io::{PipeReader, Read};

use lanner_host::error_line;
use lanner_host::streams::print;
use once_cell::sync::OnceCell;

use crate::base::{flags, signals};
use crate::object::args;
use crate::observe::{attach, memory};
use crate::runtime::{CallJava, lifecycle};
use crate::thread::{Result, Thread};

/// What `jdk.internal.misc.Signal` passes for a handler in Java, and expects for a refusal.
const JAVA_HANDLER: usize = 2;
const REFUSED: usize = usize::MAX;
/// From signal 1 on.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN \
                     TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

/// A process started with `nohup` or in the background goes on ignoring these.
const SHUTDOWNS: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

static READER: OnceCell<Option<&PipeReader>> = OnceCell::new();

pub fn prepare_signals() {
    READER.get_or_init(signals::open_pipe);
    if !is_left_to_system(libc::SIGQUIT) {
        signals::forward_to_pipe(libc::SIGQUIT);
    }
}

fn dispatch(thread: &Thread, signal: c_int) -> Result<()> {
    if signal != libc::SIGQUIT {
        thread.call_static(thread.boot_class("jdk/internal/misc/Signal")?, "dispatch", "(I)V", args![signal])?;
    } else if !attach::start_if_asked(thread)? {
        print(&attach::quit_text(thread)?);
        if flags().runtime.print_heap_at_sigquit {
            print(&format!("Heap\n{}\n", memory::heap_text()));
        }
    }
    Ok(())
}

pub fn start_signal_dispatcher(thread: &Thread) -> Result<()> {
    let Some(&Some(reader)) = READER.get() else { return Ok(()) };
    lifecycle::start_service(thread, "Signal Dispatcher", move |thread| {
        let mut signal = [0];
        while thread.blocking(|| { reader }.read_exact(&mut signal)).is_ok() {
            // The next signal may find memory or a thread again.
            if let Err(thrown) = dispatch(thread, signal[0].into()) {
                error_line!("Warning: signal {} is lost to a {}", signal[0], thread.catch(thrown).class());
            }
        }
    })
}

/// By `-Xrs`.
fn is_left_to_system(signal: c_int) -> bool {
    flags().runtime.reduce_signal_usage && (signal == libc::SIGQUIT || SHUTDOWNS.contains(&signal))
}

fn is_kept_ignored(signal: c_int) -> bool {
    SHUTDOWNS.contains(&signal) && signals::action_of(signal).sa_sigaction == libc::SIG_IGN
}

pub(super) fn signal_named(name: &[u8]) -> Option<c_int> {
    match name {
        b"CLD" => Some(libc::SIGCHLD),
        b"POLL" => Some(libc::SIGIO),
        _ => NAMES.split(' ').position(|known| known.as_bytes() == name).map(|index| index as i32 + 1),
    }
}

/// Gives the handler that was replaced. `install` is C's `signal`.
pub(super) fn register_handler(signal: c_int, handler: usize, install: impl FnOnce(usize) -> usize) -> usize {
    let ours = signals::forward as *const () as usize;
    if matches!(signal, libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT) || is_left_to_system(signal) {
        return REFUSED;
    }
    if is_kept_ignored(signal) {
        return libc::SIG_IGN;
    }
    let former = install(if handler == JAVA_HANDLER { ours } else { handler });
    if former == ours { JAVA_HANDLER } else { former }
}

exported! {
    fn JVM_RaiseSignal(signal: c_int) -> bool {
        !is_left_to_system(signal) && !is_kept_ignored(signal) && signals::raise(signal)
    }
}
