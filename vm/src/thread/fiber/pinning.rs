//! When a fiber must keep its carrier, and the event that says so.

use std::time::Instant;

use crate::base::release;
use crate::event::{self, Event};
use crate::thread::state::Thread;

/// Why a fiber cannot yield, by the class library's numbers.
#[derive(Clone, Copy)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
    Monitor = 4,
}

impl Pinned {
    fn report(self, operation: &str, since: Instant) {
        let reason = match self {
            Pinned::CriticalSection => "In critical section",
            Pinned::Native => "Native or VM frame on stack",
            Pinned::Monitor => "Monitor held",
        };
        event::emit(Event::Pinned { operation, reason, time: since.elapsed() });
    }
}

impl Thread {
    /// `None` too if it is no fiber.
    #[inline]
    pub(crate) fn why_pinned(&self) -> Option<Pinned> {
        match () {
            _ if !self.is_fiber() => None,
            _ if self.pins.get() > 0 => Some(Pinned::CriticalSection),
            _ if self.locks.holds_any_from_native() => Some(Pinned::Monitor),
            // Otherwise all carriers could block on a monitor whose owner has none.
            _ if self.locks.holds_any() && !release().unmounts_with_monitors => Some(Pinned::Monitor),
            _ if self.native_calls.get() > 0 => Some(Pinned::Native),
            _ => None,
        }
    }

    /// Runs `wait`, and reports it if a virtual thread is pinned meanwhile, unless it is part of a longer wait. A library
    /// that cannot unmount with monitors has an event of its own.
    pub(crate) fn reporting_pin<T>(&self, operation: &str, wait: impl FnOnce() -> T) -> T {
        let reason = self.why_pinned().filter(|_| self.is_virtual_thread() && release().unmounts_with_monitors);
        let (Some(reason), Some(fiber)) = (reason, self.fiber()) else { return wait() };
        if fiber.is_in_reported_wait.replace(true) {
            return wait();
        }
        let since = Instant::now();
        let result = wait();
        fiber.is_in_reported_wait.set(false);
        reason.report(operation, since);
        result
    }

    /// After the class library has waited on the carrier, since a yield had failed.
    pub(crate) fn report_failed_yield(&self, operation: &str) {
        if let Some((reason, since)) = self.fiber().and_then(|fiber| fiber.failed_yield.take()) {
            reason.report(operation, since);
        }
    }
}
