//! The code cache: its segments, the code in them, and whether there is room to go on compiling.
//!
//! Invariant: code is freed only with the world stopped, when it is not entrant and no frame is in it. So a
//! `&CompiledMethod` is good until the next safepoint, or for as long as a frame is in that code.

mod memory;
mod residents;
pub mod segment;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use lanner_flags::CodeCacheFlags;
use lanner_policy::Level;
use lanner_policy::sweeping::Occupancy;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use self::memory::{CodeMemory, GRANULE};
use self::residents::Resident;
use self::segment::{Segment, SegmentKind, SegmentUsage};
use super::compiled::CompiledMethod;
use super::exits::OPEN_EXIT;
use super::stubs::stubs;
use crate::base::{CODE, PAGE, flags};

pub struct CodeCache {
    memory: CodeMemory,
    flags: CodeCacheFlags,
    /// In the order of `SegmentKind`.
    segments: Mutex<Vec<Segment>>,
    /// Taken before `segments`.
    ledger: Mutex<Ledger>,
    /// Copies of what the ledger says, for the paths that should take no lock.
    is_full: AtomicBool,
    is_sweep_due: AtomicBool,
}

#[derive(Default)]
struct Ledger {
    /// By address.
    residents: BTreeMap<usize, Resident>,
    occupancy: Occupancy,
    /// The size that did not fit, while compilation is stopped.
    refused: usize,
    counts: CacheCounts,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct CacheCounts {
    pub methods: usize,
    pub sweeps: u32,
    /// Allocations that failed.
    pub full: u32,
    pub stopped: u32,
    pub restarted: u32,
}

/// A part of the cache, given back when dropped.
pub struct Space {
    range: Range<usize>,
    /// The segment that is charged for the code's records, and their size.
    records: (usize, usize),
}

/// Why there is no space.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// Compilation stops with this refusal, until a sweep has made room. `segment` is the one that was tried first.
    Filled { segment: SegmentUsage, is_first: bool },
    /// Compilation has already stopped.
    StillFull,
    /// No sweep would make room for it.
    TooLarge,
}

static CACHE: OnceCell<CodeCache> = OnceCell::new();

#[inline(always)]
pub fn code_cache() -> &'static CodeCache {
    CACHE.get().expect("the code cache is reserved at start")
}

pub fn reserve_code_cache() -> io::Result<()> {
    CACHE.get_or_try_init(|| CodeCache::reserve(&flags().code_cache)).map(drop)
}

impl CodeCache {
    fn reserve(flags: &CodeCacheFlags) -> io::Result<CodeCache> {
        let sizes = match flags.is_segmented {
            true => vec![
                (SegmentKind::NonProfiled, flags.non_profiled_size.0),
                (SegmentKind::Profiled, flags.profiled_size.0),
                (SegmentKind::NonNMethods, flags.non_nmethod_size.0),
            ],
            false => vec![(SegmentKind::All, flags.reserved_size.0)],
        };
        // The flag may be larger than the addresses that there are for code.
        let (size, mut start) = (flags.reserved_size.0.min(CODE.len()), CODE.start);
        let memory = CodeMemory::reserve(size.next_multiple_of(PAGE))?;
        let segment = |(kind, wanted): (SegmentKind, usize)| {
            let range = start..start + wanted * size / flags.reserved_size.0 / PAGE * PAGE;
            start = range.end;
            Segment::new(kind, range, flags.initial_size.0, &memory)
        };
        let segments = Mutex::new(sizes.into_iter().map(segment).collect::<io::Result<_>>()?);
        let (is_full, is_sweep_due) = Default::default();
        Ok(CodeCache { memory, flags: flags.clone(), segments, ledger: Mutex::default(), is_full, is_sweep_due })
    }

    /// One byte more than `size`, so that a return address at the very end still finds its method.
    fn allocate_in(&self, segment: &mut Segment, size: usize) -> Option<Space> {
        Some(Space { range: segment.allocate((size + 1).next_multiple_of(GRANULE), &self.memory)?, records: (0, 0) })
    }

    pub fn allocate_stubs(&self, size: usize) -> Option<Space> {
        self.segments.lock().last_mut().and_then(|segment| self.allocate_in(segment, size))
    }

    /// For a stub of which a program can make any number.
    pub fn allocate_in_any_segment(&self, size: usize) -> Option<Space> {
        self.segments.lock().iter_mut().rev().find_map(|segment| self.allocate_in(segment, size))
    }

    pub fn allocate(&self, level: Level, size: usize) -> Result<Space, Refusal> {
        self.take(level, size, |_, segment| self.allocate_in(segment, size))
    }

    /// The records of sites and traps are Rust's allocations, and often larger than their code. They count against the
    /// cache's size, as in HotSpot, so that the flag bounds what compiled code costs.
    pub fn charge_records(&self, space: &mut Space, level: Level, size: usize) -> Result<(), Refusal> {
        space.records =
            self.take(level, size, |index, segment| segment.charge(size, &self.memory).map(|()| (index, size)))?;
        Ok(())
    }

    /// A full segment spills into the other. When both are full, compilation stops until a sweep has made room.
    fn take<T>(
        &self,
        level: Level,
        size: usize,
        attempt: impl Fn(usize, &mut Segment) -> Option<T>,
    ) -> Result<T, Refusal> {
        let order: &[usize] = match (self.flags.is_segmented, level.is_final()) {
            (false, _) => &[0],
            (true, true) => &[0, 1],
            (true, false) => &[1, 0],
        };
        let mut ledger = self.ledger.lock();
        let taken = order.iter().find_map(|&index| attempt(index, &mut self.segments.lock()[index]));
        if let Some(taken) = taken {
            ledger.occupancy.allocated += size;
            self.review(&mut ledger);
            return Ok(taken);
        }
        let usage = self.usage();
        if order.iter().all(|&index| size > usage[index].size / 2) {
            return Err(Refusal::TooLarge);
        }
        ledger.counts.full += 1;
        if ledger.occupancy.is_full {
            return Err(Refusal::StillFull);
        }
        (ledger.occupancy.is_full, ledger.refused) = (true, size + GRANULE);
        ledger.counts.stopped += 1;
        self.review(&mut ledger);
        Err(Refusal::Filled { segment: usage[order[0]], is_first: ledger.counts.stopped == 1 })
    }

    /// After any change to the ledger.
    fn review(&self, ledger: &mut Ledger) {
        let (segments, occupancy) = (self.segments.lock(), &mut ledger.occupancy);
        let for_methods = || segments.iter().map(|it| it.usage).filter(|it| it.kind != SegmentKind::NonNMethods);
        occupancy.capacity = for_methods().map(|it| it.size).sum();
        occupancy.free = for_methods().map(|it| it.free()).sum();
        occupancy.methods = ledger.residents.len();
        self.is_full.store(occupancy.is_full, Relaxed);
        self.is_sweep_due.store(self.flags.frees_code && occupancy.is_sweep_due(self.flags.evicts_cold_code), Relaxed);
    }

    pub fn write(&self, space: &mut Space, bytes: &[u8]) {
        self.memory.write(space, bytes);
    }

    /// Each frame of the code leaves it at the next exit that it reaches. The world is stopped.
    pub fn open_exits(&self, method: &CompiledMethod) {
        method.code.exits.iter().for_each(|exit| self.memory.patch(&method.space, exit.offset as usize, OPEN_EXIT));
    }

    pub fn register(&self, method: CompiledMethod) -> &'static CompiledMethod {
        let method = self.memory.adopt(method);
        self.ledger.lock().residents.insert(method.space.start(), Resident::new(method));
        method
    }

    pub fn note_retired(&self, method: &CompiledMethod) {
        let mut ledger = self.ledger.lock();
        ledger.occupancy.retired += method.space.size();
        ledger.occupancy.newly_retired += method.space.size();
        self.review(&mut ledger);
    }

    pub(crate) fn find(&self, address: usize) -> Option<&'static CompiledMethod> {
        self.memory.owner(address)
    }

    /// Any thread may ask: nothing is freed meanwhile.
    pub(crate) fn with_code_at<T>(&self, address: usize, read: impl FnOnce(&CompiledMethod) -> T) -> Option<T> {
        let ledger = self.ledger.lock();
        let (_, resident) = ledger.residents.range(..=address).next_back()?;
        resident.code.space.range.contains(&address).then(|| read(resident.code))
    }

    pub(crate) fn bytes_of(&self, code: &CompiledMethod) -> Vec<u8> {
        self.memory.read(code.space.start()..code.space.start() + code.size)
    }

    pub(crate) fn bytes_of_stubs(&self) -> Vec<u8> {
        self.memory.read(stubs().extent.clone())
    }

    /// Compilation is stopped.
    pub(crate) fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    pub(crate) fn usage(&self) -> Vec<SegmentUsage> {
        self.segments.lock().iter().map(|segment| segment.usage).collect()
    }

    pub(crate) fn reset_max_used(&self, segment: usize) {
        let usage = &mut self.segments.lock()[segment].usage;
        usage.max_used = usage.used;
    }

    pub(crate) fn used_and_size(&self) -> (usize, usize) {
        self.usage().iter().fold((0, 0), |(used, size), segment| (used + segment.used, size + segment.size))
    }

    pub(crate) fn counts(&self) -> CacheCounts {
        let ledger = self.ledger.lock();
        CacheCounts { methods: ledger.residents.len(), ..ledger.counts }
    }

    /// Each method in the cache, by address. Any thread may ask: nothing is freed meanwhile.
    pub(crate) fn map_methods<T>(&self, describe: impl FnMut(&CompiledMethod) -> T) -> Vec<T> {
        self.ledger.lock().residents.values().map(|resident| resident.code).map(describe).collect()
    }
}

impl Space {
    pub fn start(&self) -> usize {
        self.range.start
    }

    /// The records included.
    pub fn size(&self) -> usize {
        self.range.len() + self.records.1
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        let cache = code_cache();
        cache.write(self, &[]);
        let mut segments = cache.segments.lock();
        segments.iter_mut().filter(|it| it.contains(self.range.start)).for_each(|it| it.release(self.range.clone()));
        segments[self.records.0].usage.used -= self.records.1;
    }
}
