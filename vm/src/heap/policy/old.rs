//! When the old generation is marked.
//!
//! After each marking it may grow by a *headroom*. The next marking starts early enough to end by then, to judge by how
//! much was promoted during the last. If it is *late* all the same, the pauses help it along.

use super::MB;

/// A small heap may double. A larger one grows by this and a half.
const SMALL_HEADROOM: usize = 48 * MB;

pub struct OldPolicy {
    initial_size: usize,
    max_size: usize,
    live: usize,
    size: usize,
    due_at: usize,
    late_at: usize,
    most: usize,
}

impl OldPolicy {
    pub fn new(initial_size: usize, max_size: usize, eden: usize) -> OldPolicy {
        let mut policy = OldPolicy { initial_size, max_size, live: 0, size: 0, due_at: 0, late_at: 0, most: 0 };
        policy.plan(0, 0, eden);
        policy
    }

    /// The first marking is due no later than at this size.
    pub fn begin_by(&mut self, size: usize) {
        self.due_at = self.due_at.min(size);
    }

    /// After a marking that found `live` bytes, during which `promoted` were added.
    pub fn plan(&mut self, live: usize, promoted: usize, eden: usize) {
        let headroom = live.min(SMALL_HEADROOM + live / 2);
        // Eden needs twice its size. Where the heap is tight, the two generations share what is left.
        let ceiling = self.max_size.saturating_sub(2 * eden).max(live.midpoint(self.max_size));
        let (wanted, lead) = ((live + headroom).max(self.initial_size), promoted + promoted / 4);
        (self.live, self.size) = (live, wanted.min(ceiling));
        self.late_at = (wanted + (headroom / 2).max(wanted / 8)).min(ceiling);
        // Markings that follow one another at once take a whole core, so memory is spent first while there is some.
        let soonest = (live + headroom / 4).max(self.initial_size);
        self.due_at = wanted.saturating_sub(lead).max(soonest).min(ceiling.saturating_sub(lead.max(ceiling / 16)));
        self.due_at = self.due_at.max(live + self.size.saturating_sub(live) / 8);
        // Plans vary, and a page that was given back has to be faulted in again, during a pause.
        self.most = self.late_at.max(self.most - self.most / 16);
    }

    /// After `plan`: with its gaps, the old generation has just needed so much.
    pub fn note_peak(&mut self, size: usize) {
        self.most = self.most.max(size);
    }

    /// What the last marking found.
    pub fn live(&self) -> usize {
        self.live
    }

    /// What it is meant to grow to.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What it should keep of the memory that it has.
    pub fn most(&self) -> usize {
        self.most
    }

    pub fn is_due(&self, used: usize) -> bool {
        used > self.due_at
    }

    pub fn is_late(&self, used: usize) -> bool {
        used > self.late_at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// When the next marking is due and late, in a heap of 2,000 MB.
    fn planned(live: usize, promoted: usize) -> [usize; 2] {
        let mut policy = OldPolicy::new(64 * MB, 2000 * MB, 50 * MB);
        policy.plan(live * MB, promoted * MB, 50 * MB);
        [policy.due_at / MB, policy.late_at / MB]
    }

    #[test]
    fn a_marking_starts_the_earlier_the_more_was_promoted_during_the_last() {
        assert_eq!([0, 80, 800].map(|promoted| planned(600, promoted)[0]), [948, 848, 687]);
    }

    #[test]
    fn a_marking_is_due_after_some_growth_and_before_it_is_late() {
        for (live, promoted) in [0, 10, 500, 1500, 1900, 1990].into_iter().flat_map(|it| [(it, 0), (it, 1000)]) {
            let [due, late] = planned(live, promoted);
            assert!(live <= due && due < late && late < 2000, "{due} and {late} for {live}");
        }
    }
}
