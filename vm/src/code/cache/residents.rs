//! The accounts that a sweep keeps: which code is in the cache, how long it has been idle, and when room is short.

use std::sync::atomic::Ordering::Relaxed;

use lanner_policy::sweeping::is_cold;
use rustc_hash::FxHashSet;

use super::CodeCache;
use super::segment::SegmentKind;
use crate::code::compiled::CompiledMethod;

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

impl CodeCache {
    pub fn residents(&self) -> Vec<&'static CompiledMethod> {
        self.ledger.lock().residents.values().map(|resident| resident.code).collect()
    }

    /// Under pressure, ages all code, and gives enough of the coldest to relieve it.
    pub fn choose_cold(&self, running: &FxHashSet<usize>) -> Vec<&'static CompiledMethod> {
        let mut ledger = self.ledger.lock();
        let (mut occupancy, mut cold) = (ledger.occupancy, Vec::new());
        if !self.flags.evicts_cold_code || !occupancy.is_under_pressure() {
            return Vec::new();
        }
        for resident in ledger.residents.values_mut().filter(|it| !it.code.is_retired.load(Relaxed)) {
            let (code, events) = (resident.code, Some(resident.code.task.body.total_counts().events()));
            let has_run =
                std::mem::replace(&mut resident.events, events) != events || running.contains(&code.space.start());
            resident.idle_sweeps = if has_run { 0 } else { resident.idle_sweeps + 1 };
            code.disconnect();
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

    /// Says whether compilation had stopped, and now goes on.
    pub fn resume_if_there_is_room(&self) -> bool {
        let mut ledger = self.ledger.lock();
        self.review(&mut ledger);
        let segments = self.segments.lock();
        let gaps = segments.iter().filter(|it| it.usage.kind != SegmentKind::NonNMethods).map(|it| it.largest_gap());
        let largest_gap = gaps.max().unwrap_or(0);
        drop(segments);
        let resumes = ledger.occupancy.is_full && ledger.occupancy.has_room(largest_gap, ledger.refused);
        if resumes {
            (ledger.occupancy.is_full, ledger.counts.restarted) = (false, ledger.counts.restarted + 1);
            self.review(&mut ledger);
        }
        resumes
    }

    /// A thread consults the policy. Says whether it is to sweep.
    pub fn note_notification(&self) -> bool {
        if self.is_full() {
            let mut ledger = self.ledger.lock();
            ledger.occupancy.notifications += 1;
            self.review(&mut ledger);
        }
        self.is_sweep_due.load(Relaxed) && self.is_sweep_due.swap(false, Relaxed)
    }

    pub fn needs_sweep(&self) -> bool {
        self.ledger.lock().occupancy.is_sweep_due(self.flags.evicts_cold_code)
    }

    pub fn note_swept(&self) {
        let mut ledger = self.ledger.lock();
        (ledger.occupancy.newly_retired, ledger.occupancy.allocated, ledger.occupancy.notifications) = (0, 0, 0);
        ledger.counts.sweeps += 1;
        self.review(&mut ledger);
    }

    /// The world is stopped, and the code is retired and has no frame.
    pub fn free(&self, zombie: &'static CompiledMethod) {
        assert!(zombie.is_retired.load(Relaxed));
        let mut ledger = self.ledger.lock();
        ledger.residents.remove(&zombie.space.start());
        ledger.occupancy.retired -= zombie.space.size();
        drop(ledger);
        self.memory.release(zombie);
    }
}
