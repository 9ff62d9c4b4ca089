//! Signals that Java code handles. The handler writes the number to a pipe, and a daemon thread dispatches it.

use std::ffi::{CStr, c_char, c_int};
use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;

use lanner_host::error_line;
use once_cell::sync::OnceCell;

use crate::thread::{Thread, dump, lifecycle};
use crate::{Result, args, signals};

/// What `jdk.internal.misc.Signal` passes for a handler in Java, and expects for a refusal.
const JAVA_HANDLER: usize = 2;
const REFUSED: usize = usize::MAX;
/// From signal 1 on.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN \
                     TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

/// A process started with `nohup` or in the background goes on ignoring these.
const SHUTDOWNS: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

static PIPE: OnceCell<(PipeReader, PipeWriter)> = OnceCell::new();

extern "C" fn forward(signal: c_int) {
    if let Some((_, writer)) = PIPE.get() {
        // SAFETY: `write` may be called in a handler, and `errno` is put back.
        unsafe {
            let errno = *libc::__errno_location();
            libc::write(writer.as_raw_fd(), [signal as u8].as_ptr().cast(), 1);
            *libc::__errno_location() = errno;
        }
    }
}

pub fn prepare() {
    _ = PIPE.get_or_try_init(std::io::pipe);
    // SAFETY: the handler is safe to run at any time.
    unsafe { libc::signal(libc::SIGQUIT, forward as *const () as usize) };
}

fn dispatch(thread: &Thread, signal: c_int) -> Result<()> {
    if signal != libc::SIGQUIT {
        thread.call_static(thread.boot_class("jdk/internal/misc/Signal")?, "dispatch", "(I)V", args![signal])?;
    } else if !crate::attach::start_if_asked(thread)? {
        crate::events::print(&dump::text(thread)?);
    }
    Ok(())
}

pub fn start_dispatcher(thread: &Thread) -> Result<()> {
    let Some((reader, _)) = PIPE.get() else { return Ok(()) };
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

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const c_char) -> i32 {
    // SAFETY: the caller passes a C string.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"CLD" => libc::SIGCHLD,
        b"POLL" => libc::SIGIO,
        name => NAMES.split(' ').position(|known| known.as_bytes() == name).map_or(-1, |index| index as i32 + 1),
    }
}

/// Gives the handler that was replaced.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RegisterSignal(signal: c_int, handler: usize) -> usize {
    let ours = forward as *const () as usize;
    if matches!(signal, libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT) {
        return REFUSED;
    }
    if is_kept_ignored(signal) {
        return libc::SIG_IGN;
    }
    // SAFETY: the handler is ours, or is one that an earlier call gave.
    let former = unsafe { libc::signal(signal, if handler == JAVA_HANDLER { ours } else { handler }) };
    if former == ours { JAVA_HANDLER } else { former }
}

fn is_kept_ignored(signal: c_int) -> bool {
    SHUTDOWNS.contains(&signal) && signals::action_of(signal).sa_sigaction == libc::SIG_IGN
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: c_int) -> bool {
    // SAFETY: `raise` has no preconditions.
    !is_kept_ignored(signal) && unsafe { libc::raise(signal) == 0 }
}
