//! The tests by which a loop may end.

use lanner_bytecode::{Condition, Kind};

use super::loop_entry::LoopEntry;
use super::throwing_exits::only_throws;
use crate::ssa::{Block, Edge, End, Op, Value};

/// A comparison of integers that every full iteration makes. The loop goes on while `left condition right`.
#[derive(Clone, Copy)]
pub struct Exit {
    /// The test ends it.
    pub block: Block,
    /// It is not invariant.
    pub left: Value,
    pub condition: Condition,
    pub right: Value,
    pub stay: Edge,
    pub leave: Edge,
}

impl Exit {
    /// Whether a block of the loop runs only once the test has let the iteration go on.
    pub fn precedes(&self, entry: &LoopEntry, block: Block) -> bool {
        entry.flow.dominates(self.stay.target, block)
    }
}

/// The likeliest to be the loop's own test come first. A counter may well start beyond what `!=` compares it with.
pub fn exits(entry: &LoopEntry) -> Vec<Exit> {
    let always_run = entry.shape.blocks.iter().filter(|&&block| entry.flow.dominates(block, entry.shape.latch));
    let mut found: Vec<Exit> = always_run.filter_map(|&block| exit_at(entry, block)).collect();
    found.sort_by_cached_key(|exit| (exit.condition == Condition::Ne, only_throws(entry, exit.leave.target)));
    found
}

fn exit_at(entry: &LoopEntry, block: Block) -> Option<Exit> {
    let (graph, shape) = (&*entry.graph, entry.shape);
    let End::Branch(test, [yes, no]) = graph[block].end else { return None };
    let (stay, leave) = match (shape.contains(yes.target), shape.contains(no.target)) {
        (true, false) => (yes, no),
        (false, true) => (no, yes),
        _ => return None,
    };
    let (test, stays_if) = graph.polarity(test, shape.contains(yes.target));
    let (Op::Test(condition, _), &[left, right]) = (graph[test].op, &graph[test].args[..]) else { return None };
    let condition = if stays_if { condition } else { condition.negated() };
    let (left, condition, right) =
        if entry.is_invariant(left) { (right, condition.swapped(), left) } else { (left, condition, right) };
    let can_count = matches!(graph.kind(left), Kind::Int | Kind::Long) && condition != Condition::Eq;
    (can_count && !entry.is_invariant(left)).then_some(Exit { block, left, condition, right, stay, leave })
}
