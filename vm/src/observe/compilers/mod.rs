//! The readers that report on the policy, the compilers' times and the code cache, in HotSpot's formats.

mod tiered;
mod times;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use lanner_host::streams::print;

use super::logs::stable;
use super::status;
use crate::base::flags;
use crate::event::Event;

/// Nanoseconds spent in successful compiles.
pub static COMPILE_TIME: AtomicU64 = AtomicU64::new(0);

pub fn report_on_compilers(event: &Event) {
    if let Event::Compiled { time, .. } = event {
        COMPILE_TIME.fetch_add(time.as_nanos() as u64, Relaxed);
    }
    let flags = flags();
    if flags.tiering.print_tiered_events && event.method().is_some_and(stable::shows) {
        tiered::read(event);
    }
    if flags.tiering.ci_time {
        times::read(event);
    }
    if matches!(event, Event::Exiting) && flags.code_cache.print_at_exit {
        print(&status::code_cache_text());
    }
}
