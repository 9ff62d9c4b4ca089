//! Replaces a loop that only counts by the last values of its counters.

use super::counted::Counted;
use super::linear;
use super::loop_entry::LoopEntry;
use crate::ssa::{End, Graph, Loop, Op};

/// Makes the loop start with the iteration whose test fails. Returns whether it has, which cuts the back edge.
pub fn skip_to_end(entry: &mut LoopEntry, counted: &Counted) -> bool {
    let (shape, exit) = (entry.shape, counted.exit);
    if !entry.is_innermost() || !only_computes(entry.graph, shape, counted) {
        return false;
    }
    let counters = linear::counters(entry);
    if counters.len() != entry.graph[shape.header].parameters.len() {
        return false;
    }

    let passes = counted.passes(entry);
    let mut last_values = Vec::new();
    for counter in counters {
        let (last, kind) = (counter.by_iteration(entry).at(entry, passes), entry.graph.kind(counter.parameter));
        last_values.push(entry.compute(Op::Convert(kind.into()), &[last], kind));
    }
    entry.graph[shape.preheader].end = End::Jump(shape.header, last_values);
    entry.graph[exit.block].end = End::Jump(exit.leave.target, Vec::new());
    entry.remark(|| "the loop only counts, so its last values are worked out without it".into());
    true
}

/// Whether it has no effect, and no way out but its test.
fn only_computes(graph: &Graph, shape: &Loop, counted: &Counted) -> bool {
    let mut ops = shape.instructions(graph).map(|value| graph[value].op);
    let mut targets = shape.blocks.iter().flat_map(|&block| graph[block].end.successors());
    ops.all(|op| op == Op::Poll || op.effects().is_removable())
        && targets.all(|target| shape.contains(target) || target == counted.exit.leave.target)
}
