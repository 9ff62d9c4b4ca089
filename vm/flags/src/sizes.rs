//! The heap's sizes, where no flag gives them outright.

use crate::{Flags, Percentage, Size};

const MB: usize = 1 << 20;
/// `MaxRAMPercentage` gives no less, on a machine where `MinRAMPercentage` allows that much.
const SMALL_HEAP: usize = 124 * MB;
const USUAL_INITIAL_SIZE: usize = 64 * MB;

impl Flags {
    /// `memory` is the machine's or the container's. A limit that is computed is at most `largest`.
    pub fn size_heap(&mut self, memory: usize, largest: usize) {
        self.turn_fractions_into_percentages();
        if self.sizing.max_ram.0 == 0 {
            self.derive("MaxRAM", Size(memory), |flags| &mut flags.sizing.max_ram);
        }
        let (mut initial, mut least) = (self.heap.initial_heap_size.0, self.heap.min_heap_size.0);
        let mut limit = self.heap.max_heap_size.0;
        if limit == 0 {
            limit = self.share_of_memory().min(largest).max(initial).max(least);
        }
        if initial == 0 {
            initial = self.sizing.initial_ram_percentage.of(self.sizing.max_ram.0).min(limit);
        }
        if least == 0 {
            least = initial;
        }
        if initial == 0 {
            initial = USUAL_INITIAL_SIZE.min(limit).max(least);
        }
        self.derive("MaxHeapSize", Size(limit), |flags| &mut flags.heap.max_heap_size);
        self.derive("InitialHeapSize", Size(initial), |flags| &mut flags.heap.initial_heap_size);
        self.derive("MinHeapSize", Size(least), |flags| &mut flags.heap.min_heap_size);
        if self.is_set("NewRatio") {
            let young = limit / self.heap.new_ratio.saturating_add(1);
            self.choose("MaxNewSize", Size(young.max(MB)), |flags| &mut flags.heap.max_new_size);
        }
    }

    fn turn_fractions_into_percentages(&mut self) {
        let percentage = |fraction: usize| Percentage(100.0 / fraction as f64);
        if self.is_set("MaxRAMFraction") {
            let share = percentage(self.sizing.max_ram_fraction);
            self.choose("MaxRAMPercentage", share, |flags| &mut flags.sizing.max_ram_percentage);
        }
        if self.is_set("MinRAMFraction") {
            let share = percentage(self.sizing.min_ram_fraction);
            self.choose("MinRAMPercentage", share, |flags| &mut flags.sizing.min_ram_percentage);
        }
        if self.is_set("InitialRAMFraction") {
            let share = percentage(self.sizing.initial_ram_fraction);
            self.choose("InitialRAMPercentage", share, |flags| &mut flags.sizing.initial_ram_percentage);
        }
    }

    fn share_of_memory(&self) -> usize {
        let (sizing, memory) = (&self.sizing, self.sizing.max_ram.0);
        let share = match sizing.min_ram_percentage.of(memory) {
            small @ ..SMALL_HEAP => small,
            _ => sizing.max_ram_percentage.of(memory).max(SMALL_HEAP),
        };
        if sizing.ergo_heap_size_limit.0 == 0 { share } else { share.min(sizing.ergo_heap_size_limit.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The least, the initial and the largest size in megabytes, on a machine with 8 GB.
    fn sizes(options: &str) -> [usize; 3] {
        let mut flags = Flags::default();
        options.split_whitespace().for_each(|option| flags.set(option).unwrap());
        flags.size_heap(8192 * MB, 7000 * MB);
        [flags.heap.min_heap_size, flags.heap.initial_heap_size, flags.heap.max_heap_size].map(|size| size.0 / MB)
    }

    #[test]
    fn the_limit_is_a_share_of_the_memory() {
        for (options, limit) in [
            ("", 2048),
            ("MaxRAMPercentage=75.0", 6144),
            ("MaxRAMPercentage=100", 7000),
            ("MaxRAMFraction=2", 4096),
            ("MaxRAMFraction=2 MaxRAMPercentage=12.5", 1024),
            ("MaxRAM=1g", 256),
            ("MaxRAM=300m", 124),
            ("MaxRAM=200m MaxRAMPercentage=90", 100),
            ("MaxRAM=200m MinRAMPercentage=20", 40),
            ("ErgoHeapSizeLimit=500m", 500),
            ("MaxRAM=1g InitialHeapSize=600m", 600),
            ("MaxRAMPercentage=75 MaxHeapSize=32m", 32),
        ] {
            assert_eq!(sizes(options)[2], limit, "{options}");
        }
    }

    #[test]
    fn only_an_initial_size_that_was_asked_for_is_also_the_least() {
        assert_eq!(sizes(""), [0, 64, 2048]);
        assert_eq!(sizes("MaxHeapSize=16m"), [0, 16, 16]);
        assert_eq!(sizes("InitialRAMPercentage=12.5"), [1024, 1024, 2048]);
        assert_eq!(sizes("InitialRAMPercentage=50"), [2048, 2048, 2048]);
        assert_eq!(sizes("InitialHeapSize=1g MinHeapSize=8m"), [8, 1024, 2048]);
        assert_eq!(sizes("MinHeapSize=100m"), [100, 100, 2048]);
    }
}
