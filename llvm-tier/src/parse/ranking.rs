//! Spends the budget for inlining on the calls that gain most for their size.
//!
//! What a call costs is known only once it has been parsed with its caller's constants and types. So the first build
//! inlines generously and records the costs. If the graph is too large, the next one has a floor for the benefit.

const MAX_BUILDS: usize = 4;
/// A build stops inlining at so many times the budget.
const EXPLORATION: usize = 4;

pub struct Ranking {
    /// In values.
    budget: usize,
    /// What this build may have beyond that.
    allowance: usize,
    floor: f64,
    builds: usize,
    /// The benefit of a scope, and the number of values that a stretch of it has added.
    costs: Vec<(f64, usize)>,
    charged: usize,
}

impl Ranking {
    pub fn new(budget: usize) -> Self {
        Ranking { budget, allowance: 0, floor: 0.0, builds: 1, costs: Vec::new(), charged: 0 }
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
    pub fn raise_floor(&mut self, graph_size: usize) -> bool {
        let mut costs = std::mem::take(&mut self.costs);
        costs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let first_too_many = self.first_over_budget(&costs);
        // A near miss is not worth a build.
        let may_improve = self.builds < MAX_BUILDS && graph_size > self.budget + self.budget / 8 + self.allowance;
        let Some(benefit) = first_too_many.filter(|_| may_improve) else { return false };
        (self.floor, self.builds, self.charged, self.allowance) = (benefit, self.builds + 1, 0, 0);
        true
    }

    /// The benefit of the first scope that could be left out and for which the budget has no room.
    fn first_over_budget(&self, costs: &[(f64, usize)]) -> Option<f64> {
        let mut total = 0;
        for &(benefit, cost) in costs {
            total += cost;
            if total > self.budget + self.allowance && benefit.is_finite() {
                return Some(benefit);
            }
        }
        None
    }
}
