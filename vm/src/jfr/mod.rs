//! The VM's half of the Java Flight Recorder: it writes chunks. The class library's `jdk.jfr` module keeps the
//! recordings, their settings and their files, and drives this through `natives/builtin/flight_recorder.rs`.

mod chunk;
mod datum;
mod encode;
pub mod java_events;
mod recorder;
mod schema;
mod vm_events;

use datum::Datum;
pub use recorder::{Recorder, Settings, is_recording, recorder};
pub use vm_events::write_periodic;

use crate::events::{self, Event};
use crate::heap::Local;
use crate::java::known::known;
use crate::vm;

#[inline]
pub fn read(event: &Event) {
    if is_recording() {
        vm_events::write(event);
    }
}

/// The recording's clock, in nanoseconds.
pub fn ticks() -> u64 {
    vm().start.elapsed().as_nanos() as u64
}

/// The id of a type in the JDK's list.
pub fn type_id(name: &str) -> Option<u64> {
    schema::find(name).map(|ty| ty.id)
}

pub fn is_excluded(java_thread: &Local) -> bool {
    recorder().excluded_threads.contains(&java_thread.get(known().thread_id))
}

/// A line of one of the recorder's logs, as `-Xlog` decorates it.
pub fn log(level: &str, tags: &str, message: &str) {
    events::print(&format!("[{:.3}s][{level}][{tags}] {message}\n", vm().start.elapsed().as_secs_f64()));
}
