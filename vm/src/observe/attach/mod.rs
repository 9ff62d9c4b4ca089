//! What lets the JDK's tools reach a running VM: `jps` finds it by its file of counters, and `jcmd`, `jstack` and
//! `jconsole` send it requests through a socket.

mod commands;
pub mod counters;
mod heap_counters;
mod listener;
mod request;

pub use self::commands::start_recording;
pub use self::listener::start_if_asked;
use crate::base::flags;
use crate::thread::{Result, Thread};

/// The tools look here, whatever `java.io.tmpdir` is.
const TEMPORARY_FOLDER: &str = "/tmp";

/// Once the class library runs.
pub fn announce(thread: &Thread) -> Result<()> {
    let flags = &flags().runtime;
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
