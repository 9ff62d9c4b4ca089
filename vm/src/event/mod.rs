//! What the VM does, as one stream of typed events. Each log and recording is a reader of it.
//!
//! It must not name a reader: the boot hands them over.

mod collection;
mod kinds;
mod sample;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use once_cell::sync::OnceCell;

pub use self::collection::{Collection, Pause, Usage, Usages, total_used};
pub use self::kinds::{CacheOutcome, DropReason, Event, Retirement};
pub use self::sample::{Sample, SampledFrame, Weight};
use crate::code::{Task, Wanted};

/// An event may come with the world stopped, or from a compiler thread, so a reader neither runs Java nor stops the
/// world. It keeps no class or method beyond the event, since that may be unloaded.
pub trait Reader: Send + Sync {
    fn read(&self, event: &Event);

    /// Adds what it needs the compiler to note.
    fn want(&self, _: &Task, _: &mut Wanted) {}
}

impl<F: Fn(&Event) + Send + Sync> Reader for F {
    fn read(&self, event: &Event) {
        self(event);
    }
}

static READERS: OnceCell<Vec<Box<dyn Reader>>> = OnceCell::new();
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Once, at start. Each event goes to them in this order.
pub fn set_readers(readers: Vec<Box<dyn Reader>>) {
    READERS.get_or_init(|| readers);
}

pub fn emit(event: Event) {
    if !IS_CLOSED.load(Relaxed) {
        READERS.get().into_iter().flatten().for_each(|reader| reader.read(&event));
    }
}

/// The readers have finished their logs, and hear of nothing more.
pub fn close() {
    IS_CLOSED.store(true, Relaxed);
}

/// What the readers need the compiler of this task to note.
pub fn wanted(task: &Task) -> Wanted {
    let mut wanted = Wanted::default();
    READERS.get().into_iter().flatten().for_each(|reader| reader.want(task, &mut wanted));
    wanted
}
