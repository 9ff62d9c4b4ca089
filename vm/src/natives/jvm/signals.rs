//! Signals that Java code handles. The handler writes the number to a pipe, and a daemon thread dispatches it.

use std::ffi::{CStr, c_char, c_int};
use std::io::{PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;

use once_cell::sync::OnceCell;

use crate::java::known::known;
use crate::thread::{Thread, lifecycle, snapshot};
use crate::{Result, args};

/// What `jdk.internal.misc.Signal` passes for a handler in Java, and expects for a refusal.
const JAVA_HANDLER: usize = 2;
const REFUSED: usize = usize::MAX;
/// From signal 1 on.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN \
                     TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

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

extern "C" fn do_nothing(_: c_int) {}

/// SIGPIPE is caught rather than ignored, since a child process would inherit the ignoring.
pub fn prepare() {
    _ = PIPE.get_or_try_init(std::io::pipe);
    // SAFETY: both handlers are safe to run at any time.
    unsafe {
        libc::signal(libc::SIGPIPE, do_nothing as *const () as usize);
        libc::signal(libc::SIGQUIT, forward as *const () as usize);
    }
}

pub fn start_dispatcher(thread: &Thread) -> Result<()> {
    let Some((reader, _)) = PIPE.get() else { return Ok(()) };
    let arguments = args![lifecycle::system_group(), thread.new_string("Signal Dispatcher")?];
    let object = thread.construct(known().thread, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", arguments)?;
    object.set(known().thread_daemon, true);
    lifecycle::start(thread, &object, move |thread, _| {
        let mut signal = [0];
        while thread.blocking(|| { reader }.read_exact(&mut signal)).is_ok() {
            if i32::from(signal[0]) == libc::SIGQUIT {
                if !crate::attach::start_if_asked(thread)? {
                    crate::events::print(&snapshot::dump(thread)?);
                }
                continue;
            }
            thread.call_static(
                thread.boot_class("jdk/internal/misc/Signal")?,
                "dispatch",
                "(I)V",
                args![i32::from(signal[0])],
            )?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const c_char) -> i32 {
    // SAFETY: the caller passes a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    NAMES.split(' ').position(|known| known.as_bytes() == name).map_or(-1, |index| index as i32 + 1)
}

/// Gives the handler that was replaced.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RegisterSignal(signal: c_int, handler: usize) -> usize {
    let ours = forward as *const () as usize;
    if matches!(signal, libc::SIGFPE | libc::SIGILL | libc::SIGSEGV | libc::SIGQUIT) {
        return REFUSED;
    }
    // SAFETY: the handler is ours, or is one that an earlier call gave.
    match unsafe { libc::signal(signal, if handler == JAVA_HANDLER { ours } else { handler }) } {
        // A process started with `nohup` or in the background goes on ignoring these.
        libc::SIG_IGN if matches!(signal, libc::SIGHUP | libc::SIGINT | libc::SIGTERM) => {
            // SAFETY: ignoring a signal has no preconditions.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
            libc::SIG_IGN
        }
        former if former == ours => JAVA_HANDLER,
        former => former,
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: c_int) -> bool {
    // SAFETY: `raise` has no preconditions.
    unsafe { libc::raise(signal) == 0 }
}
