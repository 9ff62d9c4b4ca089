//! The readers that report on the policy, the compilers' times and the code cache, in HotSpot's formats.

mod tiered;
mod times;

use super::logs::stable;
use super::{Event, print};
use crate::jit::status;
use crate::vm;

pub(super) fn read(event: &Event) {
    crate::crash::recent::read(event);
    crate::stress::world::read(event);
    let flags = &vm().flags;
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
