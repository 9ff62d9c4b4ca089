//! The figures that the memory and collector beans report.

use std::time::Duration;

use strum::EnumCount;

use super::{Heap, Plans};
use crate::event::{Pause, Usage, Usages};

#[derive(Clone, Copy, Default)]
pub struct Statistics {
    pub now: Usages,
    pub peak: Usages,
    /// After the last pause that collected each space.
    pub after_collection: Usages,
    /// The count and the time of each kind of pause.
    pub collections: [(u64, Duration); Pause::COUNT],
    pub last_cause: Option<&'static str>,
}

impl Heap {
    /// Usage only falls in a collection, so sampling before each, and when asked, finds the peaks.
    pub(in crate::heap) fn sample(&self, plans: &mut Plans) -> Usages {
        let usage = |used: usize, committed: usize, max: usize| Usage {
            used,
            committed: committed.max(used),
            max: max.max(committed).max(used),
        };
        let (eden, survivors) = (&self.young.eden, self.young.survivors());
        let Statistics { now, peak, .. } = &mut plans.statistics;
        *now = [
            usage(eden.used().min(eden.capacity()), eden.capacity(), self.young.largest_eden()),
            usage(self.young.kept(), survivors.resident(), survivors.range().len()),
            usage(self.old.used(), plans.old.size(), self.max_size),
        ];
        peak.iter_mut().zip(*now).filter(|(peak, now)| now.used >= peak.used).for_each(|(peak, now)| *peak = now);
        *now
    }

    pub fn statistics(&self) -> Statistics {
        let mut plans = self.plans.lock();
        self.sample(&mut plans);
        plans.statistics
    }

    pub fn reset_peak(&self, space: usize) {
        self.plans.lock().statistics.peak[space] = Usage::default();
    }
}
