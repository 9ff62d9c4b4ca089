//! `-XX:+ScavengeALot`: collections at allocations that have no need of one.

use std::sync::atomic::Ordering::Relaxed;

use once_cell::sync::OnceCell;

use super::collector::{Cause, collect, wake_if_needed};
use super::spaces::heap;
use crate::base::{FORCED_COLLECTIONS, flags, next_interval};
use crate::thread::Thread;

/// A program starts with this many collections, one at each allocation, so that the shortest gets them too.
const BURST: u64 = 256;

/// A collection of a heap n times this size is forced n times as rarely. So is a dearer one, under `FullGCALot`.
const SMALL_HEAP: usize = 4 << 20;

/// The count of collections at which `main` was called.
static BEFORE_MAIN: OnceCell<u64> = OnceCell::new();

pub fn collect_from_here_on(thread: &Thread) {
    BEFORE_MAIN.get_or_init(|| FORCED_COLLECTIONS.load(Relaxed));
    thread.countdowns.allocations.set(1);
    wake_if_needed();
}

/// Before each allocation under `ScavengeALot`.
pub fn collect_if_due(thread: &Thread) {
    let countdown = &thread.countdowns.allocations;
    countdown.set(countdown.get() - 1);
    if countdown.get() == 0 {
        let events = FORCED_COLLECTIONS.fetch_add(1, Relaxed);
        collect(thread, Cause::Stress);
        let interval = next_interval(flags().heap.scavenge_a_lot_interval, events);
        let in_burst = BEFORE_MAIN.get().is_some_and(|&before| events < before + BURST);
        let cost = (heap().used() / SMALL_HEAP + 1) as u32 * if flags().heap.full_gc_a_lot { 4 } else { 1 };
        let scaled = interval.saturating_mul(cost);
        countdown.set(if in_burst { 1 } else { scaled });
    }
}
