//! What shows a running VM to people and tools: logs, the flight recorder, `jcmd`, heap dumps and the crash report.
//!
//! It must not change what the VM decides. The layers below reach it only through events and upcalls.

pub mod attach;
mod caches;
mod compilers;
pub mod crash;
pub mod heap_dump;
mod histogram;
pub mod jfr;
mod logs;
pub mod memory;
pub mod native_memory;
pub mod options;
mod properties;
pub mod sampler;
mod status;

pub use self::attach::counters::counters_file_of;
pub use self::compilers::{COMPILE_TIME, report_on_compilers};
pub use self::crash::recent::remember_for_crash;
pub use self::jfr::recorder::{Recorder, Settings, recorder};
pub use self::jfr::{java_events, record_in_flight};
pub use self::logs::open_logs;
pub use self::logs::trial::{Report, Unwanted, trial_report};
pub use self::logs::unified::options::LogOptions;
pub use self::logs::unified::verbosity::Verbosity;
pub use self::properties::{system_properties, system_property};
use crate::base::{report_stress, uptime};
use crate::event;
use crate::event::Event;
use crate::runtime::class_snapshot;
use crate::thread::exit_handlers;
use crate::tiering::saved;

/// Ends the process once the readers of events have finished their logs.
pub fn exit(status: i32) -> ! {
    saved::report_at_exit();
    event::emit(Event::Exiting);
    report_stress();
    attach::withdraw();
    exit_handlers::run_and_exit(status, |stopped| {
        event::close();
        if let Some(stopped) = stopped {
            saved::finish(stopped, uptime(), || class_snapshot::save_at_exit(stopped));
        }
        caches::print_summary();
    })
}
