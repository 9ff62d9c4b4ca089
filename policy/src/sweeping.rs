//! When the code cache is swept, and which code is cold.

use crate::Level;

/// Dead code is freed once it is this part of the cache.
const DEAD_SHARE: usize = 200;
/// With less than this part free, the cache is under pressure.
const PRESSURE_SHARE: usize = 5;
/// Under pressure, a sweep is due after this part has been allocated.
const GROWTH_SHARE: usize = 20;
/// Eviction stops with this part free.
const RELIEF_SHARE: usize = 2;

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occupancy {
    pub capacity: usize,
    pub free: usize,
    pub methods: usize,
    /// Compilation has stopped for want of room.
    pub is_full: bool,
    /// Code that is not entrant.
    pub retired: usize,
    /// These three are since the last sweep.
    pub newly_retired: usize,
    pub allocated: usize,
    pub notifications: usize,
}

impl Occupancy {
    pub fn is_under_pressure(&self) -> bool {
        self.is_full || self.free < self.capacity / PRESSURE_SHARE
    }

    pub fn is_relieved(&self) -> bool {
        self.free >= self.capacity / RELIEF_SHARE
    }

    /// A full cache allocates nothing, so there the clock is the work of the methods that wait for room. It runs
    /// slower in a cache with many methods, where a sweep costs more.
    pub fn is_sweep_due(&self, evicts: bool) -> bool {
        if self.is_full {
            (evicts || self.retired > 0) && self.notifications >= (2 * self.methods).max(1024)
        } else {
            self.newly_retired >= self.capacity / DEAD_SHARE
                || (evicts && self.is_under_pressure() && self.allocated >= self.capacity / GROWTH_SHARE)
        }
    }

    /// Whether compilation resumes after it stopped at code of `size` bytes. One method that fits no gap does not
    /// hold up the others.
    pub fn has_room(&self, largest_gap: usize, size: usize) -> bool {
        (largest_gap >= size && self.free >= self.capacity / 100) || self.free >= self.capacity / 10
    }
}

/// By the sweeps under pressure since the code last ran. Level 4's is dear to make again.
pub fn is_cold(level: Level, idle_sweeps: u32) -> bool {
    idle_sweeps >= if level == Level::Optimized { 10 } else { 2 }
}
