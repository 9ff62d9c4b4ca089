//! The stress modes, which make rare events frequent. Each choice comes from one seed.
//!
//! The intervals between forced events grow with their count, so that a long program still ends.

pub mod timer;
pub mod world;

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use fastrand::Rng;
use lanner_host::error_line;
use once_cell::sync::{Lazy, OnceCell};
use rustc_hash::FxHasher;

use crate::heap::{self, Cause};
use crate::jit::{Bailout, Task};
use crate::thread::Thread;
use crate::vm;

/// After this many forced events, their mean interval has grown by its first length.
const EVENTS_PER_GROWTH: u64 = 256;
/// A program starts with this many collections, one at each allocation, so that the shortest gets them too.
const BURST: u64 = 256;
/// A collection of a heap n times this size is forced n times as rarely. So is a dearer one, under `FullGCALot`.
const SMALL_HEAP: usize = 4 << 20;

static SEED: Lazy<u32> = Lazy::new(|| match vm().flags.stress.seed {
    0 => fastrand::u32(1..),
    chosen => chosen,
});
static DEOPTIMIZATIONS: AtomicU64 = AtomicU64::new(0);
static COLLECTIONS: AtomicU64 = AtomicU64::new(0);
/// Those of the collections that the timer has forced.
static AT_POLLS: AtomicU64 = AtomicU64::new(0);
/// The count of collections at which `main` was called.
static BEFORE_MAIN: OnceCell<u64> = OnceCell::new();

thread_local! {
    static DICE: RefCell<Rng> = {
        static THREADS: AtomicU32 = AtomicU32::new(0);
        RefCell::new(dice_for(THREADS.fetch_add(1, Relaxed)))
    };
}

/// What a thread has left to do until its next forced event.
pub struct Countdowns {
    pub guards: Cell<u32>,
    allocations: Cell<u32>,
}

impl Default for Countdowns {
    fn default() -> Self {
        Countdowns { guards: 1.into(), allocations: 100.into() }
    }
}

/// Gives the same numbers for the same subject.
pub fn dice_for(subject: impl Hash) -> Rng {
    let mut hasher = FxHasher::default();
    (*SEED, subject).hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

fn next_interval(first_mean: u32, events: u64) -> u32 {
    let mean = u64::from(first_mean) * (EVENTS_PER_GROWTH + events) / EVENTS_PER_GROWTH;
    DICE.with_borrow_mut(|dice| dice.u64(1..2 * mean).min(i32::MAX as u64) as u32)
}

pub fn before_main(thread: &Thread) {
    BEFORE_MAIN.get_or_init(|| COLLECTIONS.load(Relaxed));
    thread.countdowns.allocations.set(1);
}

/// Before each allocation under `ScavengeALot`.
pub fn at_allocation(thread: &Thread) {
    let countdown = &thread.countdowns.allocations;
    countdown.set(countdown.get() - 1);
    if countdown.get() == 0 {
        let events = COLLECTIONS.fetch_add(1, Relaxed);
        heap::collect(thread, Cause::Stress);
        let interval = next_interval(vm().flags.runtime.scavenge_a_lot_interval, events);
        let in_burst = BEFORE_MAIN.get().is_some_and(|&before| events < before + BURST);
        let cost = (vm().heap.used() / SMALL_HEAP + 1) as u32 * if vm().flags.runtime.full_gc_a_lot { 4 } else { 1 };
        let scaled = interval.saturating_mul(cost);
        countdown.set(if in_burst { 1 } else { scaled });
    }
}

/// Whether the guard that has just failed did so only because its turn had come. If so, sets the next turn.
pub fn take_forced_failure(thread: &Thread) -> bool {
    let countdown = &thread.countdowns.guards;
    let is_forced = countdown.get() == 0;
    if is_forced {
        let events = DEOPTIMIZATIONS.fetch_add(1, Relaxed);
        countdown.set(next_interval(vm().flags.stress.deoptimize_a_lot_interval, events));
    }
    is_forced
}

/// Whether a loop that could go on in better code stays where it is, this time.
pub fn passes_over_loop() -> bool {
    vm().flags.stress.osr && DICE.with_borrow_mut(Rng::bool)
}

/// After the compiler has made its code, so that all that it has taken must be given back.
pub fn bail_out(task: &Task) -> Result<(), Bailout> {
    match vm().flags.stress.bailout.then(|| dice_for(("bailout", task.id)).u8(..16)) {
        Some(0) => Err(Bailout("StressBailout".into())),
        Some(1) => std::panic::resume_unwind(Box::new("StressBailout")),
        _ => Ok(()),
    }
}

/// The flag that repeats this run, if any choice has been left to chance.
pub fn seed_in_use() -> Option<String> {
    Lazy::get(&SEED).map(|seed| format!("-XX:StressSeed={seed}"))
}

pub fn report_at_exit() {
    let flags = &vm().flags;
    if flags.stress.deoptimize_a_lot {
        error_line!("{} forced deoptimizations", DEOPTIMIZATIONS.load(Relaxed));
    }
    if flags.runtime.scavenge_a_lot {
        error_line!("{} forced collections", COLLECTIONS.load(Relaxed));
        error_line!("{} of them at polls", AT_POLLS.load(Relaxed));
    }
    seed_in_use().inspect(|flag| error_line!("Repeat with {flag}"));
}
