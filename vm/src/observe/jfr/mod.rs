//! The VM's half of the Java Flight Recorder: it writes chunks. The class library's `jdk.jfr` module keeps the
//! recordings, their settings and their files, and drives this through `natives/builtin/flight_recorder.rs`.

mod chunk;
mod datum;
mod encode;
pub mod java_events;
mod options;
pub mod recorder;
mod samples;
mod schema;
mod vm_events;

pub use self::chunk::epoch_nanos;
pub use self::options::configure;
pub use self::recorder::is_recording;
use self::recorder::recorder;
pub use self::samples::follow_settings;
pub use self::vm_events::write_periodic;
pub use super::logs::unified::write_line as log;
use crate::base::uptime;
use crate::event::Event;
use crate::model::known;
use crate::object::Local;

#[inline]
pub fn record_in_flight(event: &Event) {
    if is_recording() {
        vm_events::write(event);
    }
}

/// The recording's clock, in nanoseconds.
pub fn ticks() -> u64 {
    uptime().as_nanos() as u64
}

/// The id of a type in the JDK's list.
pub fn type_id(name: &str) -> Option<u64> {
    schema::find(name).map(|ty| ty.id)
}

pub fn is_excluded(java_thread: &Local) -> bool {
    recorder().excluded_threads.contains(&java_thread.get(known().thread_id))
}
