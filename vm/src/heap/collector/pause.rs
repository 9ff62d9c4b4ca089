//! One collection, with the world stopped. Each starts with a young one, and may go on to begin a marking, to try to
//! finish it, or to compact.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::mark::{Marking, mark_all};
use super::references::{SoftPolicy, advance_soft_clock};
use super::{Cause, compact, verify, young};
use crate::base::{Arena, flags, is_output_stable, stress_choice, uptime};
use crate::event::{self, Collection, Event, Pause};
use crate::heap::policy::Round;
use crate::heap::spaces::{Heap, Plans};
use crate::thread::{World, upcalls};

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Young,
    /// Leaves no object young, and does no more.
    PromoteAll,
    /// Begins a marking too, whether or not one is due.
    BeginMarking,
    /// Finishes the marking if that fits the pause goal.
    TryToFinish,
    Finish,
    Compact {
        clears_soft: bool,
    },
}

/// A marking that has gone over the changed cards so often is not gaining on the program.
const MOST_PASSES: u32 = 3;
/// After so many attempts to end a marking, each may take a quarter of the pause goal more.
const ATTEMPTS_PER_STEP: u32 = 8;
/// While the end of a marking is being tried, eden halves up to so many times.
const MOST_HALVINGS: u32 = 6;

/// A concurrent marking.
pub struct Cycle {
    pub marking: Marking,
    /// That of the pause that began it.
    number: u64,
    start: Instant,
    used_at_start: usize,
    /// The pauses that have tried to end it, since its first pass.
    attempts: u32,
}

/// The background thread holds the lock only while it is running, so a pause never waits for it.
pub static CYCLE: Mutex<Option<Cycle>> = Mutex::new(None);

pub(in crate::heap) fn run(heap: &'static Heap, world: &World, cause: Cause, depth: Depth) {
    let (start, mut cycle) = (uptime(), CYCLE.lock());
    let number = heap.collections.load(Relaxed);
    let collection = Collection { number, cause: cause.name(), start, ..Collection::default() };
    let mut pause =
        Collector { heap, world, plans: &mut heap.plans.lock(), cycle: &mut cycle, collection, ended: None }
            .collect(cause, depth);
    drop(cycle);
    if flags().heap.verify_after_gc {
        verify::check(heap, world);
    }
    (upcalls().after_collection)(world, pause.collection.has_freed_old);
    Arena::acquit_all();
    heap.collections.fetch_add(1, Relaxed);
    let collection = &mut pause.collection;
    (collection.time, collection.capacity) = (uptime() - start, heap.capacity());
    {
        let (count, time) = &mut heap.plans.lock().statistics.collections[collection.kind as usize];
        (*count, *time) = (*count + 1, *time + collection.time);
    }
    event::emit(Event::Collected { collection });
    if let Some(Ended { number, time }) = pause.ended {
        event::emit(Event::MarkingEnded { number, time, is_finished: collection.kind != Pause::Full });
    }
}

struct Ended {
    number: u64,
    time: Duration,
}

struct Outcome {
    collection: Collection,
    ended: Option<Ended>,
}

struct Collector<'a> {
    heap: &'static Heap,
    world: &'a World,
    plans: &'a mut Plans,
    cycle: &'a mut Option<Cycle>,
    collection: Collection,
    ended: Option<Ended>,
}

impl Collector<'_> {
    fn collect(mut self, cause: Cause, depth: Depth) -> Outcome {
        let (heap, start) = (self.heap, Instant::now());
        self.world.threads().for_each(|thread| thread.buffer.retire());
        self.collection.before = heap.sample(self.plans);
        let coming = if let Cause::Allocation { size, .. } = cause { size } else { 0 };
        let coming_old = if coming > heap.young.eden.capacity() / 2 { coming } else { 0 };
        let depth = self.deepen(depth, coming_old);
        let soft = match depth {
            Depth::Compact { clears_soft: true } => SoftPolicy::CLEAR,
            _ => SoftPolicy::by_age(heap, self.world.token()),
        };
        // A marking that the program has asked for should find what is dead, and young objects are roots to it.
        let may_age = matches!(depth, Depth::Young | Depth::BeginMarking) && !matches!(cause, Cause::RequestedMarking);
        self.collect_young(may_age, soft);
        if let Depth::Compact { .. } = depth {
            (upcalls().before_full_collection)(self.world);
            self.compact(soft);
            (upcalls().after_full_collection)(self.world);
        } else if self.begins_marking(depth, coming_old) {
            self.begin_marking(soft);
        }
        match depth {
            Depth::TryToFinish => self.try_to_finish(Some(start)),
            Depth::Finish => self.try_to_finish(None),
            _ => {}
        }
        heap.is_marking.store(self.cycle.is_some(), Relaxed);
        advance_soft_clock(self.world.token());
        if let Cause::Idle = cause {
            self.plans.eden.start_over();
        }
        // The less the program does before the next attempt, the fewer cards that has to scan again.
        let halvings = self.cycle.as_ref().map_or(0, |cycle| cycle.attempts.saturating_sub(1).min(MOST_HALVINGS));
        heap.open_eden(self.plans, (self.plans.eden.wanted() >> halvings).max(self.plans.eden.least()), coming);
        match cause {
            Cause::Requested | Cause::Idle => heap.shrink(),
            _ => heap.trim(self.plans),
        }
        let after = heap.sample(self.plans);
        self.plans.statistics.last_cause = Some(cause.name());
        let collected = if self.collection.has_freed_old { 0..3 } else { 0..2 };
        self.plans.statistics.after_collection[collected.clone()].copy_from_slice(&after[collected]);
        Outcome { collection: Collection { after, ..self.collection }, ended: self.ended }
    }

    fn begins_marking(&self, depth: Depth, coming: usize) -> bool {
        match depth {
            Depth::Young => self.plans.old.is_due(self.heap.old.used() + coming),
            Depth::BeginMarking | Depth::TryToFinish | Depth::Finish => true,
            Depth::PromoteAll | Depth::Compact { .. } => false,
        }
    }

    fn deepen(&self, depth: Depth, coming: usize) -> Depth {
        let heap = self.heap;
        // Holes that promotion cannot use have left eden far smaller than it should be.
        let is_cramped = heap.young.eden.capacity() < self.plans.eden.wanted() / 4
            && heap.old.occupied() - heap.old.used() > heap.max_size / 8;
        let is_outrun = self.cycle.as_ref().is_some_and(|cycle| cycle.marking.passes() > MOST_PASSES);
        match depth {
            // When a concurrent marking ends depends on the machine.
            Depth::BeginMarking | Depth::TryToFinish if is_output_stable() => Depth::Finish,
            Depth::Young if is_output_stable() && self.plans.old.is_due(heap.used() + coming) => Depth::Finish,
            Depth::Young if is_cramped && self.cycle.is_none() => Depth::Compact { clears_soft: false },
            Depth::Young if is_outrun || self.plans.old.is_late(heap.old.used() + coming) => Depth::TryToFinish,
            _ => depth,
        }
    }

    fn time<T>(&mut self, phase: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = Instant::now();
        let result = work(self);
        self.collection.phases.push((phase, start.elapsed()));
        result
    }

    fn collect_young(&mut self, may_age: bool, soft: SoftPolicy) {
        let (young, start) = (&self.heap.young, Instant::now());
        let capacity = if may_age { self.plans.eden.survivor_capacity() } else { 0 };
        let (allocated, aged) = (young.eden.used(), self.plans.aged);
        let marking = self.cycle.as_ref().map(|cycle| &cycle.marking);
        let (copied, cards) = young::collect(self.heap, self.world, capacity, soft, marking);
        self.cycle.iter_mut().for_each(|cycle| cycle.marking.note_changed(&cards));
        let (pause, interval) = (start.elapsed(), self.plans.eden_opened.elapsed());
        let young::Copied { survived, survived_again, promoted, threads, roots } = copied;
        let round = Round {
            old_live: self.plans.old.live(),
            allocated,
            survived,
            aged,
            survived_again,
            pause,
            fixed: roots,
            interval,
        };
        self.plans.eden.note(if is_output_stable() { round.without_clock() } else { round });
        self.plans.aged = survived - promoted;
        self.plans.allocated += allocated;
        self.collection.phases.extend([("Scan Roots", roots), ("Copy Young Objects", pause - roots)]);
        self.collection.threads = threads;
    }

    fn begin_marking(&mut self, soft: SoftPolicy) {
        if self.cycle.is_none() {
            let marking = self.time("Begin Marking", |this| Marking::begin(this.heap, this.world, soft));
            let (number, used_at_start) = (self.collection.number, self.heap.old.used());
            *self.cycle = Some(Cycle { marking, number, start: Instant::now(), used_at_start, attempts: 0 });
            self.collection.begins_marking = true;
        }
    }

    /// With the start of the pause, it gives up at the pause goal, and the marking goes on concurrently. Attempts get
    /// longer by and by, so that one succeeds.
    fn try_to_finish(&mut self, pause_start: Option<Instant>) {
        let (Some(mut cycle), flags) = (self.cycle.take(), &flags().heap) else { return };
        self.collection.kind = Pause::Remark;
        let goal = Duration::from_millis(flags.max_gc_pause_millis.into());
        let patience = goal / 4 * (1 + cycle.attempts / ATTEMPTS_PER_STEP);
        let deadline = pause_start.map(|start| match flags.stress_concurrent_mark && stress_choice(4) == 0 {
            true => start,
            false => (start + goal * 9 / 10).max(Instant::now() + patience),
        });
        cycle.attempts += u32::from(cycle.marking.passes() > 0);
        let is_done = self.time("Finish Marking", |this| {
            let must_stop = || deadline.is_some_and(|it| Instant::now() > it);
            cycle.marking.add_last_roots(this.world, &must_stop)
                && cycle.marking.trace(flags.parallel_gc_threads, &must_stop)
        });
        if !is_done {
            cycle.marking.give_up_for_now();
            *self.cycle = Some(cycle);
            return;
        }
        if flags.verify_after_gc {
            verify::prove_marking(self.heap, self.world, cycle.marking.soft);
        }
        self.ended = Some(Ended { number: cycle.number, time: cycle.start.elapsed() });
        let (used, extent) = (self.heap.old.used(), self.heap.old.range().len());
        let promoted = used - cycle.used_at_start;
        self.time("Process References", |this| cycle.marking.finish_and_free(this.world));
        self.after_marking(promoted);
        self.plans.old.note_peak(extent.min(used + used / 2));
    }

    fn compact(&mut self, soft: SoftPolicy) {
        self.collection.kind = Pause::Full;
        let mut promoted = 0;
        if let Some(cycle) = self.cycle.take() {
            self.ended = Some(Ended { number: cycle.number, time: cycle.start.elapsed() });
            promoted = self.heap.old.used() - cycle.used_at_start;
            self.heap.old.clear_marks();
        }
        let live = self.time("Mark", |this| mark_all(this.heap, this.world, soft));
        self.time("Compact", |this| compact::compact(this.heap, this.world, live));
        self.after_marking(promoted);
    }

    fn after_marking(&mut self, promoted: usize) {
        self.collection.has_freed_old = true;
        self.plans.last_marking = Instant::now();
        self.plans.old.plan(self.heap.old.used(), promoted, self.plans.eden.wanted());
    }
}
