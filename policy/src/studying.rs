//! Which level-4 code is hot enough to be studied and compiled again, and how far a study is believed.
//!
//! A *study* is a short profile of one method that keeps its callees apart by their callers. A *tick* is one look at
//! what each running thread is doing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// A tick heats the running code and its nearest callers, which could inline it, by so much.
pub const HEAT_BY_DEPTH: [f64; 4] = [1.0, 0.8, 0.6, 0.4];
/// With the half-life, this is reached by half a percent of one thread's time.
const HOT: f64 = 16.0;
const HALF_LIFE_IN_TICKS: f64 = 2048.0;
/// While others wait for their first compile, code must be up to so many times as hot.
const MOST_FEEDBACK: f64 = 8.0;
/// Saved code has been through a run that has left nothing better. A study of it waits for the program to start.
pub const FIRST_TICK_FOR_SAVED_CODE: u64 = 750;
const MOST_STUDIES: u32 = 5;
/// So many traps within a second cost more than the study gains.
const FREQUENT_TRAPS: u32 = 500;
/// A few traps at a site show what follows them. More would outweigh the usual case.
const FOLLOWED_TRAPS: u32 = 16;

/// The runs within one burst are much alike, so a burst tells no more than so many.
const RUNS_IN_BURST: u64 = 2;
/// A case that the study has not seen is left out if the method's own profile makes it expect so many.
const MISSING_CASES: f64 = 8.0;
/// Each count of a study weighs so much, so that a rare case can weigh less.
pub const STUDIED_WEIGHT: u64 = 16;

/// What a method's history holds about its studies.
#[derive(Clone, Debug, Default)]
pub struct Studies {
    heat: f64,
    heated_at: u64,
    count: u32,
    /// The id of the compile whose code has had its study.
    settled: Option<u32>,
    /// When the latest run of traps began, and its length.
    traps: (Duration, u32),
    /// How often a study has been wrong at each site, in any inlined method.
    failures: BTreeMap<u64, u32>,
}

impl Studies {
    /// Gives its heat.
    pub fn warm(&mut self, heat: f64, tick: u64) -> f64 {
        let half_lives = tick.saturating_sub(self.heated_at) as f64 / HALF_LIFE_IN_TICKS;
        (self.heat, self.heated_at) = (self.heat * 0.5f64.powf(half_lives) + heat, tick);
        self.heat
    }

    /// For the code of a first compile, which has this id.
    pub fn could_gain(&self, id: u32) -> bool {
        self.count < MOST_STUDIES && self.settled != Some(id)
    }

    /// `waiting` tasks are in level 4's queue for each of its threads.
    pub fn is_hot(&self, waiting: f64) -> bool {
        self.heat >= HOT * (1.0 + waiting).min(MOST_FEEDBACK)
    }

    pub fn begin(&mut self, id: u32) {
        (self.settled, self.count) = (Some(id), self.count + 1);
    }

    /// The code of the second compile has been thrown away.
    pub fn unsettle(&mut self) {
        (self.settled, self.traps.1) = (None, 0);
    }

    /// Says whether the code traps so often that it has to go.
    pub(crate) fn record_trap(&mut self, site: u64, now: Duration) -> bool {
        let count = self.failures.entry(site).or_default();
        *count = count.saturating_add(1);
        let (start, length) = self.traps;
        self.traps = if now.saturating_sub(start) > Duration::from_secs(1) { (now, 1) } else { (start, length + 1) };
        self.traps.1 >= FREQUENT_TRAPS
    }

    /// Whether the next study is to learn where the latest trap at this site leads.
    pub fn follows_trap(&self, site: u64) -> bool {
        self.count < MOST_STUDIES && self.failures.get(&site).is_some_and(|&count| count <= FOLLOWED_TRAPS)
    }

    /// No later study is believed at these sites.
    pub fn failures(&self) -> BTreeSet<u64> {
        self.failures.keys().copied().collect()
    }
}

/// Whether a caller is different from the others, since none of its `runs` were like `share` of theirs.
pub fn is_missing(runs: u64, bursts: u32, share: f64) -> bool {
    runs.min(u64::from(bursts) * RUNS_IN_BURST) as f64 * share >= MISSING_CASES
}

/// The counts of a branch's or a switch's edges for one caller, from its `own` and those that all callers share. An
/// edge has none if nobody has taken it, or if `leaves_out` says so of its share.
pub fn blend_edges(own: &[u64], shared: &[u64], leaves_out: impl Fn(f64) -> bool) -> Vec<u64> {
    let total = shared.iter().sum::<u64>().max(1) as f64;
    let blend = |(edge, &shared): (usize, &u64)| {
        let (own, share) = (own.get(edge).copied().unwrap_or(0), shared as f64 / total);
        let is_absent = own == 0 && (shared == 0 || leaves_out(share));
        // The shared profile weighs as much as one run.
        if is_absent { 0 } else { own * STUDIED_WEIGHT + (share * STUDIED_WEIGHT as f64).ceil() as u64 }
    };
    shared.iter().enumerate().map(blend).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn heat_at_share(period: u64) -> Studies {
        let mut studies = Studies::default();
        (0..100_000).step_by(period as usize).for_each(|tick| _ = studies.warm(1.0, tick));
        studies
    }

    #[test]
    fn a_small_share_of_the_time_never_adds_up() {
        assert!(heat_at_share(100).is_hot(0.0));
        assert!(!heat_at_share(100).is_hot(3.0));
        assert!(!heat_at_share(400).is_hot(0.0));
    }

    #[test]
    fn only_a_common_edge_is_missed() {
        let blend = |own: &[u64], shared: &[u64]| blend_edges(own, shared, |it| is_missing(own.iter().sum(), 50, it));
        assert_eq!(blend(&[100], &[500, 500]), [1608, 0]);
        assert_eq!(blend(&[100], &[999, 1]), [1616, 1]);
        assert_eq!(blend(&[4], &[500, 500]), [72, 8]);
        assert_eq!(blend(&[0, 4], &[0, 500]), [0, 80]);
        assert!(!is_missing(10_000, 2, 0.5));
    }

    #[test]
    fn only_frequent_traps_end_the_code() {
        let mut studies = Studies::default();
        (0..1000).for_each(|second| assert!(!studies.record_trap(7, Duration::from_secs(2 * second))));
        assert!(!studies.follows_trap(7));
        assert_eq!((1..).find(|_| studies.record_trap(8, Duration::from_secs(5000))), Some(FREQUENT_TRAPS));
        assert_eq!(studies.failures(), [7, 8].into());
    }

    #[test]
    fn studies_come_to_an_end() {
        let mut studies = Studies::default();
        for _ in 0..MOST_STUDIES {
            assert!(studies.could_gain(1));
            studies.begin(1);
            assert!(!studies.could_gain(1));
            studies.unsettle();
        }
        assert!(!studies.could_gain(1) && !studies.could_gain(2));
    }
}
