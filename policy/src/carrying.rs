//! What a program's earlier runs tell the next about its methods, under `JitCache`.
//!
//! A method that was warm gets a *head start*, so that it leaves the interpreter after a few calls. One that ran too
//! little to repay level 4 within a run is *lukewarm*, and is not profiled. But once its runs add up to a hot method, and
//! the program has the credit, it is *promoted*: for one run, its thresholds are scaled to what a run gives it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Counts, Level, Policy, Traits, Trigger};

/// What a head start leaves to the interpreter. It links the instructions of the usual path, which gives better code.
const FIRST_STEPS: Counts = Counts { calls: 8, back_edges: 256 };
/// A run that gives a method fewer of both is not counted.
const LEAST: Counts = Counts { calls: 32, back_edges: 2048 };
/// With these, a head start brings on a compile that would come anyway, or that saves more time than it takes.
const WARM: Counts = Counts { calls: 256, back_edges: 20_000 };
/// Within one run, level 4 repays its time only for a method that goes this many times beyond its thresholds.
const REPAYING_SCALE: f64 = 10.0;
/// A method is forgotten after so many runs that have not counted.
const MOST_ABSENCES: u8 = 8;
/// Its code may never be usable in another run.
const MOST_PROMOTIONS: u8 = 3;
/// Saved code takes time to load, so only the busiest methods are promoted, and any with this many events in a run.
const BUSIEST: usize = 32;
const HEAVY_EVENTS: u64 = 2500;
/// A longer run may be serving requests, which must not wait for a promoted method's compile.
const SHORT_RUN: Duration = Duration::from_secs(1);
const MOST_AWAITED_IN_RUN: usize = 8;
/// A run earns this part of its time as credit.
const CREDIT_DIVISOR: u32 = 20;

/// One method's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Past {
    /// Of the last run that counted it.
    last: Counts,
    sum: Counts,
    absences: u8,
    promotions: u8,
    /// For the next run.
    promotion: Option<Promotion>,
    /// It ended the last run at level 4.
    is_optimized: bool,
    is_boot: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Promotion {
    /// The thread waits for the compile. A short run would be over before it, and its last instructions would be among
    /// the code's premises.
    Awaited,
    InBackground,
}

impl Promotion {
    /// What one is taken to cost. A short run has to set LLVM up too.
    fn time(self) -> Duration {
        Duration::from_millis(if self == Promotion::Awaited { 40 } else { 10 })
    }
}

/// What a run has seen of a method.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    /// Without any head start.
    pub counts: Counts,
    pub is_optimized: bool,
    pub is_boot: bool,
}

impl Seen {
    pub fn is_worth_carrying(self) -> bool {
        self.is_optimized || self.counts.calls >= LEAST.calls || self.counts.back_edges >= LEAST.back_edges
    }
}

impl Past {
    /// `None` once it is forgotten.
    pub fn after(self, seen: Option<Seen>) -> Option<Past> {
        let past = Past { promotion: None, ..self };
        let Some(Seen { counts, is_optimized, is_boot }) = seen.filter(|seen| seen.is_worth_carrying()) else {
            return (past.absences < MOST_ABSENCES).then_some(Past { absences: past.absences + 1, ..past });
        };
        // Level 4 does not count.
        let last = if is_optimized && past.last.events() > counts.events() { past.last } else { counts };
        let sum = Counts {
            calls: past.sum.calls.saturating_add(counts.calls),
            back_edges: past.sum.back_edges.saturating_add(counts.back_edges),
        };
        Some(Past { last, sum, absences: 0, is_optimized, is_boot, ..past })
    }

    pub fn promotion(self) -> Option<Promotion> {
        self.promotion
    }

    fn has_many_calls(self) -> bool {
        self.is_optimized || self.last.calls >= WARM.calls
    }

    fn has_long_loops(self) -> bool {
        self.last.back_edges >= WARM.back_edges
    }

    /// Only such a method gets a head start.
    pub fn is_warm(self) -> bool {
        self.has_many_calls() || self.has_long_loops()
    }

    pub fn has_been_promoted(self) -> bool {
        self.promotions > 0
    }
}

/// The time that a program may still spend waiting for level 4, for the sake of its later runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credit(pub Duration);

impl Credit {
    pub fn earn(&mut self, run: Duration, limit: Duration) {
        self.0 = (self.0 + run / CREDIT_DIVISOR).min(limit);
    }

    pub fn spend(&mut self, time: Duration) {
        self.0 = self.0.saturating_sub(time);
    }

    /// A shorter wait would seldom see a compile to its end.
    pub fn for_waiting(self, limit: Duration) -> Duration {
        if self.0 >= limit / 4 { self.0 } else { Duration::ZERO }
    }
}

impl Policy {
    /// What the method's counters start from.
    pub fn head_start(&self, past: Past, traits: Traits) -> Counts {
        let just_before = |threshold: u32, trigger, margin| {
            let period = u64::from(self.notification_mask(Level::Interpreted, trigger, traits)) + 1;
            let first_consultation = ((f64::from(threshold) * traits.scale) as u64).next_multiple_of(period);
            first_consultation.saturating_sub(margin)
        };
        if past.promotion == Some(Promotion::Awaited)
            || self.stop_level == Level::Interpreted
            || !self.flags.tiered_compilation
        {
            return Counts::default();
        }
        let calls = just_before(self.flags.tier3_invocation_threshold, Trigger::Call, FIRST_STEPS.calls);
        let back_edges = just_before(self.flags.tier3_back_edge_threshold, Trigger::Loop, FIRST_STEPS.back_edges);
        Counts {
            calls: if past.has_many_calls() { calls } else { 0 },
            back_edges: if past.has_long_loops() { back_edges } else { 0 },
        }
    }

    /// `counts` are this run's. With twice as many as the last run's, this one is of another kind.
    pub fn is_lukewarm(&self, past: Past, counts: Counts, traits: Traits) -> bool {
        (past.promotion.is_none() && !past.is_optimized && counts.events() <= 2 * past.last.events())
            && !self.is_hot(past.last, REPAYING_SCALE * traits.scale)
    }

    /// The `CompileThresholdScaling` under which a promoted method is hot halfway through a run.
    pub fn promoted_scale(&self, past: Past) -> Option<f64> {
        let part = |count: u64, threshold: u32| count as f64 / 2.0 / f64::from(threshold.max(1));
        let of_calls = part(past.last.calls, self.flags.tier4_invocation_threshold);
        let of_loops = part(past.last.back_edges, self.flags.tier4_back_edge_threshold);
        past.promotion.map(|_| of_calls.max(of_loops).min(1.0))
    }

    /// Chooses those to promote in the next run, at the end of one that took this long. Gives their number.
    pub fn promote(&self, pasts: &mut [&mut Past], run: Duration, credit: &mut Credit) -> usize {
        if self.stop_level != Level::Optimized {
            return 0;
        }
        let promotion = if run > SHORT_RUN { Promotion::InBackground } else { Promotion::Awaited };
        // The class library's own start-up is no reason to hold a short run up.
        let is_passed_over = |past: &Past| past.is_boot && promotion == Promotion::Awaited;
        pasts.sort_by_key(|past| (is_passed_over(past), std::cmp::Reverse(past.last.events())));
        let is_due = |rank: usize, past: &Past| {
            (rank < BUSIEST || past.last.events() >= HEAVY_EVENTS)
                && !(is_passed_over(past) || past.is_optimized)
                && (past.absences == 0 && past.promotions < MOST_PROMOTIONS)
                && self.is_hot(past.sum, 1.0)
        };
        let most = if promotion == Promotion::Awaited { MOST_AWAITED_IN_RUN } else { usize::MAX };
        let affordable = (credit.0.div_duration_f64(promotion.time()) as usize).min(most);
        let due = pasts.iter_mut().enumerate().filter(|(rank, past)| is_due(*rank, past));
        let mut count = 0;
        for (_, past) in due.take(affordable) {
            (past.promotion, past.promotions) = (Some(promotion), past.promotions + 1);
            credit.spend(promotion.time());
            count += 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use lanner_flags::Flags;

    use super::*;

    const PLAIN: Traits = Traits { scale: 1.0, is_trivial: false, is_boot: false, needs_caller: false };
    const SECOND: Duration = Duration::from_secs(1);
    const BRIEF: Duration = Duration::from_millis(20);

    fn policy() -> Policy {
        let mut flags = Flags::default();
        flags.finish(2).unwrap();
        Policy::new(&flags)
    }

    fn calls(calls: u64) -> Option<Seen> {
        Some(Seen { counts: Counts { calls, back_edges: 0 }, ..Seen::default() })
    }

    /// The runs, of a hundred, in which it is promoted.
    fn promotions(seen: Option<Seen>, run: Duration, mut credit: Credit) -> Vec<u32> {
        let (policy, mut past) = (policy(), Past::default());
        let is_promoted = |_: &u32| {
            past = past.after(seen).unwrap_or_default();
            policy.promote(&mut [&mut past], run, &mut credit) == 1
        };
        (2..=100).filter(is_promoted).collect()
    }

    #[test]
    fn a_warm_method_consults_the_policy_at_its_eighth_call() {
        let start = |count| policy().head_start(Past::default().after(calls(count)).unwrap(), PLAIN).calls;
        assert_eq!([start(100), start(500)], [0, 248]);
    }

    #[test]
    fn short_runs_add_up_to_a_few_promotions() {
        assert_eq!(promotions(calls(100), BRIEF, Credit(SECOND)), [51, 52, 53]);
        assert_eq!(promotions(calls(100), BRIEF, Credit(Promotion::Awaited.time())), [51]);
        assert!(promotions(calls(10), BRIEF, Credit(SECOND)).is_empty());
    }

    #[test]
    fn a_promoted_method_is_hot_halfway() {
        let past = Past { promotion: Some(Promotion::Awaited), ..Past::default().after(calls(1000)).unwrap() };
        assert_eq!(policy().promoted_scale(past), Some(0.1));
    }

    #[test]
    fn a_method_is_lukewarm_until_it_outruns_its_past() {
        let is_lukewarm = |before, now| {
            let past = Past::default().after(calls(before)).unwrap();
            policy().is_lukewarm(past, Counts { calls: now, back_edges: 0 }, PLAIN)
        };
        assert!(is_lukewarm(8000, 16_000));
        assert!(!is_lukewarm(8000, 16_001) && !is_lukewarm(50_000, 300));
    }

    #[test]
    fn a_method_that_no_longer_runs_is_forgotten() {
        let pasts = std::iter::successors(Past::default().after(calls(500)), |past| past.after(None));
        assert_eq!(pasts.count(), 1 + usize::from(MOST_ABSENCES));
    }
}
