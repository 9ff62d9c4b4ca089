//! Which edges of a branch or switch are left out, and how a very large method is cut down to the region that runs.

use lanner_bytecode::Instruction;
use lanner_policy::Reason;
use lanner_vm::compiler::{Bailout, Body};

use super::Builder;
use crate::ssa::{Flow, Graph, Op};

/// A branch that has run less often says too little about the side that it has not taken.
const MIN_RUNS_TO_PRUNE: u64 = 16;
/// Past this, LLVM takes seconds, and time that grows with the square of the count.
const MOST_CALLS_OR_BRANCHES: usize = 3000;

/// Whether all of the method might be too much for LLVM.
pub fn is_large(body: &Body) -> bool {
    let calls = body.code.instructions.iter().filter(|it| matches!(it, Instruction::Invoke(_))).count();
    calls.max(body.analysis().blocks.all.len()) > MOST_CALLS_OR_BRANCHES
}

/// For the graph of a large method.
pub fn check_size(graph: &Graph) -> Result<(), Bailout> {
    let blocks = Flow::new(graph).order;
    let ops = blocks.iter().flat_map(|&block| &graph[block].body).map(|&value| graph[value].op);
    let calls = ops.filter(|op| matches!(op, Op::Call { .. })).count();
    let branches: usize = blocks.iter().map(|&block| graph[block].end.successors().len().saturating_sub(1)).sum();
    if calls.max(branches) > MOST_CALLS_OR_BRANCHES {
        let limit = MOST_CALLS_OR_BRANCHES;
        return Err(Bailout(format!(
            "the part that runs is too large for level 4, with over {limit} calls or branches"
        )));
    }
    Ok(())
}

impl Builder<'_> {
    /// The counts of the current branch or switch, and the trap that an edge without any may become.
    pub(super) fn edge_counts(&self, edges: usize) -> (Vec<u64>, Option<Reason>) {
        let counts = self.profile().map_or_else(|| vec![0; edges], |profile| profile.counts(self.pc()));
        let studied = self.query.studied_edges(&self.body(), self.context(), self.pc(), &counts);
        let is_narrowed = studied.iter().flatten().zip(&counts).any(|(&own, &shared)| own == 0 && shared > 0);
        let trap = match counts.iter().sum::<u64>() {
            _ if is_narrowed => Some(Reason::Context),
            MIN_RUNS_TO_PRUNE.. if self.may_speculate(Reason::UnstableIf) => Some(Reason::UnstableIf),
            // A large method has no room for all its code, and takes too long to compile again for each rare path.
            1.. if self.is_large && self.scopes.len() == 1 => Some(Reason::Unhandled),
            _ => None,
        };
        (studied.unwrap_or(counts), trap)
    }
}
