//! Counter decay. No thread goes round halving counters: a method's are caught up when it next consults the policy.

use std::time::Duration;

use crate::Policy;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Decay {
    /// How many of the counter's calls no longer count.
    pub forgotten: u64,
    /// The counter and the time at the last look.
    seen: u64,
    half_lives: u64,
}

impl Policy {
    pub(crate) fn half_lives(&self, now: Duration) -> u64 {
        now.as_secs() / u64::from(self.flags.counter_half_life_time)
    }
}

impl Decay {
    pub fn new(half_lives: u64) -> Decay {
        Decay { forgotten: 0, seen: 0, half_lives }
    }

    pub fn restart(&mut self) {
        *self = Decay::new(self.half_lives);
    }

    /// The calls since the last look count as spread evenly over the periods since then.
    pub fn advance(&mut self, calls: u64, half_lives: u64) {
        let (calls, halvings) = (calls.max(self.seen), half_lives.saturating_sub(self.half_lives) as f64);
        let left = 0.5f64.powf(halvings);
        let of_new = (calls - self.seen) as f64 * (2.0 - left) / (halvings + 1.0);
        let kept = (self.seen - self.forgotten) as f64 * left + of_new;
        *self = Decay {
            forgotten: calls.saturating_sub(kept as u64),
            seen: calls,
            half_lives: half_lives.max(self.half_lives),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_half_life_halves_the_count() {
        let mut decay = Decay::new(5);
        for (half_lives, kept) in [(5, 800), (5, 800), (6, 400), (8, 100)] {
            decay.advance(800, half_lives);
            assert_eq!(800 - decay.forgotten, kept);
        }
    }
}
