//! Spends the budget for inlining on the calls that gain most for their size.
//!
//! What a call costs is known only once it has been parsed with its caller's constants and types. So the first build
//! inlines generously and records the costs. If the graph is too large, the next one has a floor for the benefit.

use super::limits::Limits;
use crate::ssa::{Flow, Graph};

const MAX_BUILDS: usize = 4;
/// A build stops inlining at so many times the budget.
const EXPLORATION: usize = 4;
/// Beyond the plain budget, a callee's benefit must be this share of all the instructions that one run executes.
const LEAST_BENEFIT_FOR_WORK: f64 = 5e-6;

pub struct Ranking {
    /// In values.
    budget: usize,
    plain_budget: usize,
    /// What this build may have beyond that.
    allowance: usize,
    floor: f64,
    builds: usize,
    /// The benefit of a scope, and the number of values that a stretch of it has added.
    costs: Vec<(f64, usize)>,
    charged: usize,
}

impl Ranking {
    pub fn new(Limits { budget, plain_budget, .. }: Limits) -> Self {
        Ranking { budget, plain_budget, allowance: 0, floor: 0.0, builds: 1, costs: Vec::new(), charged: 0 }
    }

    pub fn admits(&self, benefit: f64, graph_size: usize) -> bool {
        let limit = self.budget * if self.builds < MAX_BUILDS { EXPLORATION } else { 1 };
        benefit > self.floor && graph_size < limit + self.allowance
    }

    /// These values are not to crowd others out.
    pub fn allow(&mut self, values: usize) {
        self.allowance += values;
    }

    /// The values since the last charge are those of a scope with this benefit.
    pub fn charge(&mut self, benefit: f64, graph_size: usize) {
        self.costs.push((benefit, graph_size - self.charged));
        self.charged = graph_size;
    }

    /// After a build. Returns whether another one would come closer to the budget.
    pub fn raise_floor(&mut self, graph: &Graph) -> bool {
        let mut costs = std::mem::take(&mut self.costs);
        costs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let blocks = Flow::new(graph).order.into_iter().map(|block| &graph[block]);
        let work: f64 = blocks.map(|block| block.frequency * block.body.len() as f64).sum();
        let Some((benefit, size)) = self.first_left_out(&costs, work * LEAST_BENEFIT_FOR_WORK) else { return false };
        // A near miss is not worth a build.
        if self.builds == MAX_BUILDS || graph.value_count() <= size + (size - self.allowance) / 8 {
            return false;
        }
        (self.floor, self.builds, self.charged, self.allowance) = (benefit, self.builds + 1, 0, 0);
        true
    }

    /// The benefit of the first scope that could be left out and for which there is no room, and the room that there is.
    fn first_left_out(&self, costs: &[(f64, usize)], least_benefit: f64) -> Option<(f64, usize)> {
        let mut total = 0;
        for &(benefit, cost) in costs {
            let room = self.allowance + if benefit < least_benefit { self.plain_budget } else { self.budget };
            if total + cost > room && benefit.is_finite() {
                return Some((benefit, room.max(total.min(self.allowance + self.budget))));
            }
            total += cost;
        }
        None
    }
}
