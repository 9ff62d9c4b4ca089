//! The predicates that say whether a method is warm, or hot.

use std::fmt;

use crate::{Counts, Trigger};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Calls,
    CallsAndBackEdges,
    BackEdges,
}

impl Counter {
    pub fn name(self) -> &'static str {
        match self {
            Counter::Calls => "calls",
            Counter::CallsAndBackEdges => "calls and back edges",
            Counter::BackEdges => "back edges",
        }
    }
}

/// A counter that has reached a threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossing {
    pub counter: Counter,
    pub count: u64,
    /// The flag's value, times the method's scaling and the load feedback.
    pub threshold: u64,
    pub flag: &'static str,
}

impl fmt::Display for Crossing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} reached the threshold of {} ({})", self.count, self.counter.name(), self.threshold, self.flag)
    }
}

/// Each with the name of its flag.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Thresholds {
    pub invocation: (u32, &'static str),
    pub min_invocation: u32,
    pub compile: (u32, &'static str),
    pub back_edge: (u32, &'static str),
}

impl Thresholds {
    pub fn crossed(&self, trigger: Trigger, counts: Counts, scale: f64) -> Option<Crossing> {
        let scaled = |threshold: u32| (f64::from(threshold) * scale).ceil() as u64;
        let cross = |counter, count, (threshold, flag)| {
            (count >= scaled(threshold)).then(|| Crossing { counter, count, threshold: scaled(threshold), flag })
        };
        match trigger {
            Trigger::Call => cross(Counter::Calls, counts.calls, self.invocation).or_else(|| {
                cross(Counter::CallsAndBackEdges, counts.events(), self.compile)
                    .filter(|_| counts.calls >= scaled(self.min_invocation))
            }),
            Trigger::Loop => cross(Counter::BackEdges, counts.back_edges, self.back_edge),
        }
    }

    pub fn is_any_crossed(&self, counts: Counts, scale: f64) -> bool {
        [Trigger::Call, Trigger::Loop].into_iter().any(|trigger| self.crossed(trigger, counts, scale).is_some())
    }
}
