//! What the VM does, as one stream of typed events. Each log and recording is a reader of it.

mod logs;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

pub use logs::print;

use crate::class::ClassRef;
use crate::jit::{Task, Trap};

/// Why code stopped being entrant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retirement {
    Replaced,
    Trapped,
    AssumptionBroken,
}

pub enum Event<'a> {
    /// The process is about to end in an orderly way.
    Exiting,
    ClassLoaded {
        class: ClassRef,
    },
    ClassInitializing {
        class: ClassRef,
    },
    /// Sizes are the bytes in use, and the heap's capacity afterwards. The world is stopped.
    Collected {
        is_full: bool,
        cause: &'static str,
        before: usize,
        after: usize,
        capacity: usize,
        time: Duration,
    },
    Compiling {
        task: &'a Task,
    },
    Compiled {
        time: Duration,
    },
    Skipped {
        task: &'a Task,
        reason: &'a str,
    },
    Retired {
        task: &'a Task,
        cause: Retirement,
    },
    Trapped {
        task: &'a Task,
        trap: Trap,
    },
}

/// Nanoseconds spent in successful compiles.
pub static COMPILE_TIME: AtomicU64 = AtomicU64::new(0);

pub fn emit(event: Event) {
    if let Event::Compiled { time } = event {
        COMPILE_TIME.fetch_add(time.as_nanos() as u64, Relaxed);
    }
    logs::read(&event);
}
