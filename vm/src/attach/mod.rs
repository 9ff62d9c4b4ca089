//! What lets the JDK's tools reach a running VM: `jps` finds it by its file of counters, and `jcmd`, `jstack` and
//! `jconsole` send it requests through a socket.

mod commands;
mod counters;
mod listener;
mod request;

pub use commands::start_recording;
pub use counters::file_of as counters_file_of;
pub use listener::start_if_asked;

use crate::thread::Thread;
use crate::{Result, vm};

/// The tools look here, whatever `java.io.tmpdir` is.
const TEMPORARY_FOLDER: &str = "/tmp";

fn own_user() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// Once the class library runs.
pub fn announce(thread: &Thread) -> Result<()> {
    let flags = &vm().flags.runtime;
    if flags.use_perf_data {
        // A VM that cannot be listed can still be attached to, and runs its program.
        _ = counters::publish();
    }
    if flags.disable_attach_mechanism {
        return Ok(());
    }
    listener::remove_socket();
    if flags.start_attach_listener { listener::start(thread) } else { Ok(()) }
}

/// At exit.
pub fn withdraw() {
    counters::remove();
    listener::stop();
}
