//! The figures that the memory and collector beans report.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::spaces::{Heap, Spaces};

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub used: usize,
    /// The size at which it is next collected.
    pub committed: usize,
    pub max: usize,
}

/// The arrays of usages are for eden, the survivors and the old generation.
#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub now: [Usage; 3],
    pub peak: [Usage; 3],
    pub after_collection: [Usage; 3],
    /// The count and the time of young collections, and of full ones.
    pub collections: [(u64, Duration); 2],
}

impl Heap {
    /// Usage only falls in a collection, so sampling before each, and when asked, finds the peaks.
    pub(super) fn sample(&self, spaces: &mut Spaces) {
        let usage = |used: usize, committed: usize, max: usize| Usage {
            used,
            committed: committed.max(used),
            max: max.max(committed).max(used),
        };
        spaces.statistics.now = [
            usage(
                (self.eden_top.load(Relaxed) - self.eden.start).min(self.eden_capacity()),
                self.eden_capacity(),
                self.eden.len(),
            ),
            usage(spaces.survivors.len(), self.survivor_size, self.survivor_size),
            usage(spaces.old.used(), spaces.full_threshold, self.max_size),
        ];
        let Statistics { now, peak, .. } = &mut spaces.statistics;
        peak.iter_mut().zip(now).filter(|(peak, now)| now.used >= peak.used).for_each(|(peak, now)| *peak = *now);
    }

    pub fn statistics(&self) -> Statistics {
        let mut spaces = self.spaces.lock();
        self.sample(&mut spaces);
        spaces.statistics
    }

    pub fn reset_peak(&self, space: usize) {
        self.spaces.lock().statistics.peak[space] = Usage::default();
    }
}
