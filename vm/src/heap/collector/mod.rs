//! The collector. This file decides which pauses a cause calls for. `docs/collector.md` describes the whole.

mod background;
mod cards;
mod compact;
pub mod inspect;
mod mark;
pub(super) mod pause;
pub mod references;
mod roots;
mod team;
mod verify;
mod young;

use std::sync::atomic::Ordering::Relaxed;

pub use self::background::{is_marking, mark_concurrently, wake_if_needed};
use self::pause::Depth;
use super::spaces::{Heap, heap};
use crate::base::{Activity, flags, return_free_memory};
use crate::thread::fiber::virtual_thread;
use crate::thread::{Thread, World, fiber, safepoint};

/// Under `ScavengeALot`, one collection in this many is full. Markings need longer to finish.
const STRESS_FULL_PERIOD: u64 = 16;
const STRESS_FULL_PERIOD_WHILE_MARKING: u64 = 512;

const SMALL_OBJECT: usize = 4096;

const COMPACT: Depth = Depth::Compact { clears_soft: false };
const LAST_RESORT: Depth = Depth::Compact { clears_soft: true };

#[derive(Clone, Copy)]
pub enum Cause {
    /// There was no room for `size` bytes after `seen` collections.
    Allocation {
        size: usize,
        seen: u64,
    },
    /// `System.gc`.
    Requested,
    /// The same, under `ExplicitGCInvokesConcurrent`.
    RequestedMarking,
    MetadataHasGrown,
    /// As a last resort, soft references are cleared.
    MetadataIsFull {
        is_last_resort: bool,
    },
    /// The concurrent marking has run out of work.
    Remark,
    Idle,
    Inspection,
    HeapDump,
    Stress,
    StressMarking,
}

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Cause::Allocation { .. } => "Allocation Failure",
            Cause::Requested | Cause::RequestedMarking => "System.gc()",
            Cause::MetadataHasGrown | Cause::MetadataIsFull { is_last_resort: false } => "Metadata GC Threshold",
            Cause::MetadataIsFull { is_last_resort: true } => "Metadata GC Clear Soft References",
            Cause::Remark => "Concurrent Mark",
            Cause::Idle => "Idle",
            Cause::Inspection => "Heap Inspection Initiated GC",
            Cause::HeapDump => "Heap Dump Initiated GC",
            Cause::Stress => "ScavengeALot",
            Cause::StressMarking => "StressConcurrentMark",
        }
    }

    /// Of its first pause. `None` if what it asks for has happened meanwhile.
    fn depth(self) -> Option<Depth> {
        let stresses_marking = flags().heap.stress_concurrent_mark;
        let period = if stresses_marking { STRESS_FULL_PERIOD_WHILE_MARKING } else { STRESS_FULL_PERIOD };
        match self {
            Cause::Stress if heap().collections.load(Relaxed).is_multiple_of(period) => Some(COMPACT),
            Cause::Allocation { .. } | Cause::Stress => Some(Depth::Young),
            Cause::MetadataHasGrown => (!is_marking()).then_some(Depth::BeginMarking),
            Cause::RequestedMarking | Cause::Idle | Cause::StressMarking => Some(Depth::BeginMarking),
            Cause::Remark => is_marking().then_some(Depth::TryToFinish),
            Cause::MetadataIsFull { is_last_resort: true } => Some(LAST_RESORT),
            Cause::Requested | Cause::Inspection | Cause::HeapDump | Cause::MetadataIsFull { .. } => Some(COMPACT),
        }
    }
}

/// For an allocation, gives its memory if there is room. That is taken before any other thread can run.
pub fn collect(thread: &Thread, cause: Cause) -> Option<usize> {
    let heap = heap();
    let taken = with_world_stopped(thread, "Collect", |world| {
        let Cause::Allocation { size, seen } = cause else {
            run(heap, world, cause, cause.depth()?);
            return None;
        };
        let after = |depth| {
            run(heap, world, cause, depth);
            heap.take(size, true)
        };
        // Another thread may have collected while this one waited.
        let first_try = if heap.collections.load(Relaxed) != seen { heap.take(size, false) } else { None };
        first_try
            .or_else(|| after(Depth::Young))
            .or_else(|| is_marking().then(|| after(Depth::Finish))?)
            .or_else(|| after(COMPACT))
            .or_else(|| after(LAST_RESORT))
    });
    let is_full = taken.is_none() && matches!(cause, Cause::Allocation { size: ..=SMALL_OBJECT, .. });
    virtual_thread::HEAP_IS_FULL.store(is_full, Relaxed);
    if let Cause::Requested = cause {
        thread.blocking(return_free_memory);
    }
    taken
}

fn with_world_stopped<T>(thread: &Thread, purpose: &'static str, work: impl FnOnce(&World) -> T) -> T {
    let work = |world: &World| (work(world), fiber::drop_spares(world));
    let (result, free_fibers) = Activity::Collection.during(|| safepoint::stop_the_world(thread, purpose, work));
    references::announce_pending();
    wake_if_needed();
    free_fibers();
    result
}

fn run(heap: &'static Heap, world: &World, cause: Cause, depth: Depth) {
    if !flags().heap.full_gc_a_lot {
        return pause::run(heap, world, cause, depth);
    }
    // Each moves what is live once more: to a survivor space, to the old generation, and down within that.
    for depth in [Depth::Young, Depth::Young, if depth == LAST_RESORT { depth } else { COMPACT }] {
        pause::run(heap, world, cause, depth);
    }
}
