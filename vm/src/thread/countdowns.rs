//! A thread's part in the stress modes.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use super::state::Thread;
use crate::base::{FORCED_DEOPTIMIZATIONS, flags, next_interval};

/// What a thread has left to do until its next forced event.
pub struct Countdowns {
    pub guards: Cell<u32>,
    pub allocations: Cell<u32>,
}

impl Default for Countdowns {
    fn default() -> Self {
        Countdowns { guards: 1.into(), allocations: 100.into() }
    }
}

/// Whether the guard that has just failed did so only because its turn had come. If so, sets the next turn.
pub fn take_forced_failure(thread: &Thread) -> bool {
    let countdown = &thread.countdowns.guards;
    let is_forced = countdown.get() == 0;
    if is_forced {
        let events = FORCED_DEOPTIMIZATIONS.fetch_add(1, Relaxed);
        countdown.set(next_interval(flags().stress.deoptimize_a_lot_interval, events));
    }
    is_forced
}
