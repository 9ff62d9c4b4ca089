//! The order of level 4's queue: by the time that a compile is expected to save, for each unit of time that it takes.

use std::time::Duration;

use crate::Counts;

/// Events this long ago count half.
const HALF_LIFE: Duration = Duration::from_secs(1);
/// A method that has not run for so long has most likely been inlined into all its callers.
const LONGEST_SILENCE: Duration = Duration::from_millis(300);
/// LLVM's time for an empty method, in units of its time for one site.
const FIXED_COST: f64 = 8.0;

/// What a profile says about the size of a method's work. A site is a call, a type test or one way out of a branch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// The calls and back edges over which the rest was counted.
    pub events: u64,
    /// The runs of all sites together, which stand for the time spent.
    pub steps: u64,
    /// Those that have run, which stand for the code that level 4 will compile.
    pub live_sites: u64,
}

/// Of one queued task.
#[derive(Clone, Copy, Debug)]
pub struct Gain {
    per_event: f64,
    /// The method's events, each fading with its age.
    heat: f64,
    events: u64,
    time: Duration,
    last_event: Duration,
}

impl Gain {
    pub fn new(work: Work, total: Counts, now: Duration) -> Gain {
        let steps_per_event = 1.0 + work.steps as f64 / work.events.max(1) as f64;
        let per_event = steps_per_event / (FIXED_COST + work.live_sites as f64);
        Gain { per_event, heat: work.events as f64, events: total.events(), time: now, last_event: now }
    }

    /// The greatest goes first.
    pub fn weight(&mut self, total: Counts, now: Duration) -> f64 {
        let fading = 0.5f64.powf(now.saturating_sub(self.time).div_duration_f64(HALF_LIFE));
        self.heat = self.heat * fading + total.events().saturating_sub(self.events) as f64;
        if total.events() != self.events {
            self.last_event = now;
        }
        (self.events, self.time) = (total.events(), now);
        self.heat * self.per_event
    }

    /// As of the last `weight`.
    pub fn is_silent(&self) -> bool {
        self.time.saturating_sub(self.last_event) > LONGEST_SILENCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Work = Work { events: 5000, steps: 10_000, live_sites: 2 };

    /// After so many calls in each second.
    fn weight(work: Work, seconds: &[u64]) -> f64 {
        let (mut total, mut weight) = (Counts::default(), 0.0);
        let mut gain = Gain::new(work, total, Duration::ZERO);
        for (second, calls) in (1..).zip(seconds) {
            total.calls += calls;
            weight = gain.weight(total, Duration::from_secs(second));
        }
        weight
    }

    #[test]
    fn more_work_goes_first_and_more_code_goes_last() {
        let (busy, large) = (Work { steps: 50_000, ..SMALL }, Work { live_sites: 200, ..SMALL });
        assert!([large, SMALL, busy].map(|work| weight(work, &[1000])).is_sorted_by(|a, b| a < b));
        assert!(weight(large, &[1_000_000]) > weight(SMALL, &[1000]));
    }

    #[test]
    fn a_method_is_silent_until_it_runs_again() {
        let mut gain = Gain::new(SMALL, Counts::default(), Duration::ZERO);
        let mut is_silent = |calls, milliseconds| {
            gain.weight(Counts { calls, back_edges: 0 }, Duration::from_millis(milliseconds));
            gain.is_silent()
        };
        assert_eq!([is_silent(0, 200), is_silent(0, 400), is_silent(1, 900)], [false, true, false]);
    }

    #[test]
    fn what_is_hot_now_goes_before_what_was_hotter() {
        assert!(weight(SMALL, &[0, 0, 0, 20_000]) > weight(SMALL, &[100_000, 0, 0, 0]));
    }
}
