//! The thread that marks and sweeps while the program runs, and gives memory back when it idles.
//!
//! It is a Java thread that Java cannot see. So a safepoint stops it like any other, and no pause overlaps its work.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::pause::CYCLE;
use super::{Cause, collect};
use crate::base::{Activity, flags, is_output_stable, return_free_memory, stress_choice};
use crate::heap::policy::MB;
use crate::heap::spaces::heap;
use crate::model::programs;
use crate::thread::{Thread, spawn_hidden};

/// A heap that has never taken more has nothing worth giving back.
const SMALL_FOOTPRINT: usize = 24 * MB;
/// A program idles if it allocates less than this for `IdleCollectionMillis`.
const IDLE_ALLOCATION: usize = 4 * MB;

static HAS_WORK: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());

/// Whether a concurrent marking is under way.
pub fn is_marking() -> bool {
    heap().is_marking.load(Relaxed)
}

/// After each pause. If the thread cannot be started, markings become late, and the pauses do its work.
pub fn wake_if_needed() {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    let has_work =
        is_marking() || heap().old.needs_sweep() || programs::has_dropped() || flags().heap.stress_concurrent_mark;
    if !IS_STARTED.load(Relaxed) && (has_work || heap().resident() > SMALL_FOOTPRINT) && !IS_STARTED.swap(true, Relaxed)
    {
        IS_STARTED
            .store(spawn_hidden("GC Marker", |thread| Activity::Collection.during(|| serve(thread))).is_ok(), Relaxed);
    }
    if has_work {
        *HAS_WORK.0.lock() = true;
        HAS_WORK.1.notify_one();
    }
}

fn serve(thread: &Thread) {
    let (heap, flags) = (heap(), &flags().heap);
    let period = Some(Duration::from_millis(flags.idle_collection_millis.into()))
        .filter(|it| !it.is_zero() && !is_output_stable());
    let (mut allocated, mut settled_size) = (heap.allocated(), 0);
    loop {
        thread.blocking(programs::free_dropped);
        if flags.stress_concurrent_mark {
            stress(thread);
        } else if wait_for_work(thread, period) {
            finish_cycle(thread);
        } else {
            let is_idle = heap.allocated() - std::mem::replace(&mut allocated, heap.allocated()) < IDLE_ALLOCATION;
            // What is free was given back last time. Whatever has died since, while nothing was allocated, stays.
            if is_idle && heap.resident() > settled_size + IDLE_ALLOCATION {
                collect(thread, Cause::Idle);
                finish_cycle(thread);
                heap.shrink_old();
                thread.blocking(return_free_memory);
                (allocated, settled_size) = (heap.allocated(), heap.resident() + heap.young.eden.capacity());
            }
        }
    }
}

/// False if the time has run out.
fn wait_for_work(thread: &Thread, timeout: Option<Duration>) -> bool {
    thread.blocking(|| {
        let mut has_work = HAS_WORK.0.lock();
        match timeout {
            Some(timeout) => _ = HAS_WORK.1.wait_while_for(&mut has_work, |it| !*it, timeout),
            None => HAS_WORK.1.wait_while(&mut has_work, |it| !*it),
        }
        std::mem::take(&mut *has_work)
    })
}

/// Does a whole marking, while the other threads run.
pub fn mark_concurrently(thread: &Thread) {
    // One that is under way may have marked what has died since.
    finish_cycle(thread);
    collect(thread, Cause::RequestedMarking);
    finish_cycle(thread);
}

fn finish_cycle(thread: &Thread) {
    let poll = &thread.poll;
    while let Some(has_caught_up) = mark(&|| poll.load(Relaxed) != 0) {
        if has_caught_up { _ = collect(thread, Cause::Remark) } else { thread.poll() }
    }
    while heap().old.sweep_step() {
        thread.poll();
    }
    heap().trim_old(&heap().plans.lock());
}

/// Whether it has run out of work. `None` if no marking is under way.
fn mark(must_stop: &(dyn Fn() -> bool + Sync)) -> Option<bool> {
    Some(CYCLE.lock().as_mut()?.marking.trace(flags().heap.conc_gc_threads, must_stop))
}

/// `-XX:+StressConcurrentMark`: one cycle, in slices of random length, with random delays and young collections between
/// them. The delays grow with the pauses, so that the program still gets on.
fn stress(thread: &Thread) {
    let pause = |cause| {
        let start = Instant::now();
        collect(thread, cause);
        let delay = start.elapsed() * stress_choice(20) / 8;
        thread.blocking(|| std::thread::sleep(delay));
    };
    pause(Cause::StressMarking);
    let poll = &thread.poll;
    loop {
        let slice = Duration::from_nanos(heap().old.used().max(MB) as u64 / 4);
        let deadline = Instant::now() + slice * stress_choice(16) / 8;
        match mark(&|| poll.load(Relaxed) != 0 || Instant::now() > deadline) {
            None => break,
            Some(true) if stress_choice(4) != 0 => pause(Cause::Remark),
            Some(_) if stress_choice(4) == 0 => pause(Cause::StressMarking),
            Some(_) => thread.blocking(|| std::thread::sleep(slice * stress_choice(16) / 16)),
        }
    }
    while stress_choice(16) != 0 && heap().old.sweep_step() {
        thread.poll();
    }
}
