//! The dice and the tallies of the stress modes, which make rare events frequent. Each choice comes from one seed.
//!
//! The intervals between forced events grow with their count, so that a long program still ends.

use std::cell::RefCell;
use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use fastrand::Rng;
use lanner_host::error_line;
use once_cell::sync::Lazy;
use rustc_hash::FxHasher;

use super::settings::flags;

/// After this many forced events, their mean interval has grown by its first length.
const EVENTS_PER_GROWTH: u64 = 256;

static SEED: Lazy<u32> = Lazy::new(|| match flags().stress.seed {
    0 => fastrand::u32(1..),
    chosen => chosen,
});
pub static FORCED_DEOPTIMIZATIONS: AtomicU64 = AtomicU64::new(0);
pub static FORCED_COLLECTIONS: AtomicU64 = AtomicU64::new(0);
/// Those of the collections that the timer has forced.
pub static FORCED_AT_POLLS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static DICE: RefCell<Rng> = {
        static THREADS: AtomicU32 = AtomicU32::new(0);
        RefCell::new(dice_for(THREADS.fetch_add(1, Relaxed)))
    };
}

/// Gives the same numbers for the same subject.
pub fn dice_for(subject: impl Hash) -> Rng {
    let mut hasher = FxHasher::default();
    (*SEED, subject).hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

pub fn next_interval(first_mean: u32, events: u64) -> u32 {
    let mean = u64::from(first_mean) * (EVENTS_PER_GROWTH + events) / EVENTS_PER_GROWTH;
    DICE.with_borrow_mut(|dice| dice.u64(1..2 * mean).min(i32::MAX as u64) as u32)
}

/// A number below `count`.
pub fn stress_choice(count: u32) -> u32 {
    DICE.with_borrow_mut(|dice| dice.u32(..count))
}

/// Whether a loop that could go on in better code stays where it is, this time.
pub fn passes_over_loop() -> bool {
    flags().stress.osr && DICE.with_borrow_mut(Rng::bool)
}

/// The flag that repeats this run, if any choice has been left to chance.
pub fn seed_in_use() -> Option<String> {
    Lazy::get(&SEED).map(|seed| format!("-XX:StressSeed={seed}"))
}

pub fn report_stress() {
    let flags = flags();
    if flags.stress.deoptimize_a_lot {
        error_line!("{} forced deoptimizations", FORCED_DEOPTIMIZATIONS.load(Relaxed));
    }
    if flags.heap.scavenge_a_lot {
        error_line!("{} forced collections", FORCED_COLLECTIONS.load(Relaxed));
        error_line!("{} of them at polls", FORCED_AT_POLLS.load(Relaxed));
    }
    tell_seed();
}

pub(super) fn tell_seed() {
    if let Some(flag) = seed_in_use() {
        error_line!("Repeat with {flag}");
    }
}
