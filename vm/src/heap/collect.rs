//! Decides which collections to run, and runs them with the world stopped.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::references::SoftPolicy;
use super::spaces::{Heap, heap};
use super::{full, references, verify, young};
use crate::base::flags;
use crate::event;
use crate::event::Event;
use crate::model::ClassRef;
use crate::object::Local;
use crate::thread::{Thread, World, safepoint, upcalls};

/// Under stress, one collection in this many is full.
const STRESS_FULL_PERIOD: u64 = 16;

#[derive(Clone, Copy)]
pub enum Cause {
    /// There was no room for `size` bytes after `seen` collections.
    Allocation {
        size: usize,
        seen: u64,
    },
    /// `System.gc`.
    Requested,
    /// Class metadata has grown. As a last resort, soft references are cleared.
    Metadata {
        is_last_resort: bool,
    },
    Inspection,
    Stress,
}

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Cause::Allocation { .. } => "Allocation Failure",
            Cause::Requested => "System.gc()",
            Cause::Metadata { is_last_resort: false } => "Metadata GC Threshold",
            Cause::Metadata { is_last_resort: true } => "Metadata GC Clear Soft References",
            Cause::Inspection => "Heap Inspection Initiated GC",
            Cause::Stress => "ScavengeALot",
        }
    }
}

/// For an allocation, gives its memory if there is room. That is taken before any other thread can run.
pub fn collect(thread: &Thread, cause: Cause) -> Option<usize> {
    let heap = heap();
    let taken = safepoint::stop_the_world(thread, "Collect", |world| {
        let collections = heap.collections.load(Relaxed);
        let Cause::Allocation { size, seen } = cause else {
            let full = match cause {
                Cause::Stress if !collections.is_multiple_of(STRESS_FULL_PERIOD) => None,
                Cause::Metadata { is_last_resort: true } => Some(SoftPolicy::Clear),
                _ => Some(SoftPolicy::Keep),
            };
            heap.run(world, cause, full);
            return None;
        };
        let after = |full: Option<SoftPolicy>| {
            heap.run(world, cause, full);
            heap.take(size, full.is_some())
        };
        // Another thread may have collected while this one waited.
        let first_try = if collections != seen { heap.take(size, false) } else { None };
        first_try
            .or_else(|| after(None))
            .or_else(|| after(Some(SoftPolicy::Keep)))
            .or_else(|| after(Some(SoftPolicy::Clear)))
    });
    references::announce_pending();
    taken
}

/// The instances of `class` and its subtypes that survive a full collection.
pub fn instances_of(thread: &Thread, class: ClassRef) -> Vec<Local> {
    let heap = heap();
    let found = safepoint::stop_the_world(thread, "InspectHeap", |world| {
        heap.run(world, Cause::Inspection, Some(SoftPolicy::Keep));
        let [old, _] = heap.spaces.lock().objects(world.token());
        old.filter(|object| object.class().is_subtype_of(class)).map(Local::of).collect()
    });
    references::announce_pending();
    found
}

impl Heap {
    pub(super) fn run(&self, world: &World, cause: Cause, full: Option<SoftPolicy>) {
        if !flags().heap.full_gc_a_lot {
            return self.run_once(world, cause, full);
        }
        // Each moves what is live once more: to a survivor space, to the old generation, and down within that.
        for full in [None, None, full.or(Some(SoftPolicy::Keep))] {
            self.run_once(world, cause, full);
        }
    }

    /// A young collection, then a full one if it is asked for or due.
    fn run_once(&self, world: &World, cause: Cause, full: Option<SoftPolicy>) {
        let (before, start) = (self.used(), Instant::now());
        let is_full = self.run_collectors(world, full);
        if is_full {
            (upcalls().unload_dead)(world);
        }
        let (after, capacity, time) = (self.used(), self.capacity(), start.elapsed());
        let number = self.collections.load(Relaxed) - 1;
        event::emit(Event::Collected { number, is_full, cause: cause.name(), before, after, capacity, time });
    }

    /// Says whether the full one ran.
    fn run_collectors(&self, world: &World, full: Option<SoftPolicy>) -> bool {
        let spaces = &mut *self.spaces.lock();
        let full = full.or((spaces.old.used() > spaces.full_threshold).then_some(SoftPolicy::Keep));
        world.threads().for_each(|thread| thread.buffer.retire());
        self.sample(spaces);
        let start = Instant::now();
        let survived = young::collect(self, spaces, world, full.is_some());
        let copying = start.elapsed();
        if let Some(policy) = full {
            let former_top = spaces.old.top;
            full::collect(self, spaces, world, policy);
            self.plan_next_full(spaces, former_top);
        }
        self.reopen_eden(spaces, survived, copying);
        self.collections.fetch_add(1, Relaxed);
        self.sample(spaces);
        spaces.statistics.after_collection = spaces.statistics.now;
        let (count, time) = &mut spaces.statistics.collections[usize::from(full.is_some())];
        (*count, *time) = (*count + 1, *time + start.elapsed());
        if flags().heap.verify_after_gc {
            verify::check(self, spaces, world);
        }
        full.is_some()
    }
}
