//! Frees code that is not entrant and has no frame, and under pressure evicts code that is cold.
//!
//! A Java thread sweeps when it consults the policy, so there is no sweeper thread, and `-Xbatch` repeats itself. Every
//! call goes through a method's entry word, so nothing points into a zombie, and the sweep that finds one frees it.
//!
//! Levels 1 and 4 have no counters to show that they run. So a sweep under pressure disconnects their entries: a
//! method that is still called counts in the interpreter, until its next notification connects it again.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use lanner_policy::sweeping::is_cold;
use rustc_hash::FxHashSet;

use super::{CodeCache, SegmentKind};
use crate::events::{self, Event, Retirement};
use crate::jit::{CompiledMethod, assumptions, tiering};
use crate::stack::{PhysicalFrame, physical_frames};
use crate::thread::Thread;
use crate::thread::safepoint::{self, World};
use crate::vm;

pub(super) struct Resident {
    pub code: &'static CompiledMethod,
    /// The method's calls and back edges at the last sweep under pressure.
    events: Option<u64>,
    idle_sweeps: u32,
}

impl Resident {
    pub fn new(code: &'static CompiledMethod) -> Resident {
        Resident { code, events: None, idle_sweeps: 0 }
    }
}

/// The addresses of the code that has frames.
fn running_code(world: &World) -> FxHashSet<usize> {
    let start =
        |frame| if let PhysicalFrame::Compiled(frame) = frame { Some(frame.compiled.space.start()) } else { None };
    world.threads().flat_map(physical_frames).filter_map(start).collect()
}

impl CodeCache {
    /// After a full collection: frees the code whose class or any of whose constants has died. It can have no frame.
    pub(crate) fn unload(&self, world: &World) {
        vm().broker.unload();
        let is_dead = |code: &&CompiledMethod| {
            !code.task.body.method.is_live() || code.constants.iter().any(|constant| constant.raw().is_none())
        };
        let dead: Vec<_> = self.residents().into_iter().filter(is_dead).collect();
        assumptions::withdraw(world, &dead, Retirement::Unloaded);
        self.free(dead);
    }

    /// Reaches a safepoint if a sweep is due.
    pub(in crate::jit) fn note_notification(&self, thread: &Thread) {
        if self.is_full() {
            let mut ledger = self.ledger.lock();
            ledger.occupancy.notifications += 1;
            self.review(&mut ledger);
        }
        if self.is_sweep_due.load(Relaxed) && self.is_sweep_due.swap(false, Relaxed) {
            safepoint::stop_the_world(thread, "SweepCodeCache", |world| self.sweep(world));
        }
    }

    fn residents(&self) -> Vec<&'static CompiledMethod> {
        self.ledger.lock().residents.values().map(|resident| resident.code).collect()
    }

    fn sweep(&self, world: &World) {
        // Another thread may have swept while this one waited.
        if !self.ledger.lock().occupancy.is_sweep_due(self.flags.evicts_cold_code) {
            return;
        }
        let (start, running, before) = (Instant::now(), running_code(world), self.used_and_size().0);
        let is_zombie =
            |code: &&CompiledMethod| code.is_retired.load(Relaxed) && !running.contains(&code.space.start());
        let mut freed = self.free(self.residents().into_iter().filter(is_zombie).collect());
        let evicted = if self.flags.evicts_cold_code { self.choose_cold(&running) } else { Vec::new() };
        evicted.iter().for_each(|code| tiering::retire(code, Retirement::Cold));
        let evicted = self.free(evicted);
        freed += evicted;
        let mut ledger = self.ledger.lock();
        (ledger.occupancy.newly_retired, ledger.occupancy.allocated, ledger.occupancy.notifications) = (0, 0, 0);
        ledger.counts.sweeps += 1;
        self.review(&mut ledger);
        drop(ledger);
        events::emit(Event::Swept { freed, evicted, before, after: self.used_and_size().0, time: start.elapsed() });
    }

    /// Under pressure, ages all code, and gives enough of the coldest to relieve it.
    fn choose_cold(&self, running: &FxHashSet<usize>) -> Vec<&'static CompiledMethod> {
        let mut ledger = self.ledger.lock();
        let (mut occupancy, mut cold) = (ledger.occupancy, Vec::new());
        if !occupancy.is_under_pressure() {
            return Vec::new();
        }
        for resident in ledger.residents.values_mut().filter(|it| !it.code.is_retired.load(Relaxed)) {
            let (code, events) = (resident.code, Some(resident.code.task.body.total_counts().events()));
            let has_run =
                std::mem::replace(&mut resident.events, events) != events || running.contains(&code.space.start());
            resident.idle_sweeps = if has_run { 0 } else { resident.idle_sweeps + 1 };
            tiering::disconnect(code);
            if is_cold(code.task.level, resident.idle_sweeps) {
                cold.push((resident.idle_sweeps, code));
            }
        }
        cold.sort_by_key(|&(idle_sweeps, code)| (code.task.level.tier() as u8, std::cmp::Reverse(idle_sweeps)));
        let is_needed = |code: &&CompiledMethod| {
            let was_relieved = occupancy.is_relieved();
            occupancy.free += code.space.size();
            !was_relieved
        };
        cold.into_iter().map(|(_, code)| code).take_while(is_needed).collect()
    }

    /// Gives their number. The world is stopped, and each is retired and has no frame.
    fn free(&self, zombies: Vec<&'static CompiledMethod>) -> usize {
        let count = zombies.len();
        assumptions::unwatch(&zombies);
        for code in zombies {
            let (task, start, size) = (code.task, code.space.start(), code.space.size());
            let mut ledger = self.ledger.lock();
            ledger.residents.remove(&start);
            ledger.occupancy.retired -= size;
            drop(ledger);
            self.memory.set_owner(&code.space.range, None);
            // SAFETY: `register` leaked it, and the module's invariant leaves no other reference.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(code).cast_mut()) });
            events::emit(Event::Freed { task: &task, start, size });
        }
        self.resume_if_there_is_room();
        count
    }

    fn resume_if_there_is_room(&self) {
        let mut ledger = self.ledger.lock();
        self.review(&mut ledger);
        let segments = self.segments.lock();
        let gaps = segments.iter().filter(|it| it.usage.kind != SegmentKind::NonNMethods).map(|it| it.largest_gap());
        let largest_gap = gaps.max().unwrap_or(0);
        drop(segments);
        if ledger.occupancy.is_full && ledger.occupancy.has_room(largest_gap, ledger.refused) {
            (ledger.occupancy.is_full, ledger.counts.restarted) = (false, ledger.counts.restarted + 1);
            self.review(&mut ledger);
            drop(ledger);
            events::emit(Event::CompilationResumed);
        }
    }
}
