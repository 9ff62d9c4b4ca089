//! Makes a loop's test of one of its range checks, where it has no other: `while (text[i] != 0) i++`.
//!
//! The check stays. But below a branch on its index the loop is counted, and so a predicate takes the check away.

use lanner_bytecode::{Condition, Kind};
use lanner_policy::Reason;

use super::linear::{self, linear_form};
use super::loop_entry::LoopEntry;
use crate::ssa::{Block, Edge, End, Graph, Op, Value};

/// A shorter loop gains little, and its other checks need not hold as far as this array reaches.
const MIN_TRIPS: f64 = 16.0;
const STAY_WEIGHT: u32 = 1 << 20;

/// A range check that every iteration makes, on an index that moves by a constant.
pub struct BoundingCheck {
    block: Block,
    guard: Value,
    rises: bool,
}

pub fn bounding_check(entry: &mut LoopEntry) -> Option<BoundingCheck> {
    if entry.trips()? < MIN_TRIPS || !entry.is_innermost() || entry.has_calls() {
        return None;
    }
    entry.speculation(Reason::Predicate).and(entry.speculation(Reason::LoopLimitCheck))?;
    let counters = linear::counters(entry);
    let (shape, flow, basis) = (entry.shape, entry.flow, linear::by_iteration(entry, &counters));
    for &block in shape.blocks.iter().filter(|&&block| flow.dominates(block, shape.latch)) {
        for guard in entry.graph[block].body.clone() {
            if let (Op::Guard(_, true), &[condition]) = (entry.graph[guard].op, &entry.graph[guard].args[..])
                && let (Op::InBounds, &[index, length]) = (entry.graph[condition].op, &entry.graph[condition].args[..])
                && entry.is_invariant(length)
                && entry.graph.kind(index) == Kind::Int
                && let Some(form) = linear_form(entry, &basis, index)
                && let Some(stride) = entry.graph.as_integer(form.scale).filter(|&stride| stride != 0)
            {
                return Some(BoundingCheck { block, guard, rises: stride > 0 });
            }
        }
    }
    None
}

/// Just above the guard, leaves the loop by the guard's own trap if the index has run off the array's end.
pub fn add_test(graph: &mut Graph, check: &BoundingCheck) {
    let (block, guard) = (check.block, graph[check.guard].clone());
    let position = graph[block].body.iter().position(|&value| value == check.guard);
    let (Some(position), Op::Guard(trap, _), Some(state)) = (position, guard.op, guard.state) else { return };
    let (stay, leave) = (graph.add_block(graph[block].frequency), graph.add_block(0.0));
    graph[stay].body = graph[block].body.split_off(position);
    graph[stay].end = std::mem::take(&mut graph[block].end);
    graph[leave].end = End::Deoptimize(trap, state);

    let [index, length] = [0, 1].map(|operand| graph[guard.args[0]].args[operand]);
    let (condition, end) = if check.rises { (Condition::Lt, length) } else { (Condition::Ge, graph.int(0)) };
    let is_within = graph.append(block, Op::Test(condition, false), &[index, end], Some(Kind::Int), None);
    let edges = [Edge { target: stay, weight: STAY_WEIGHT }, Edge { target: leave, weight: 1 }];
    graph[block].end = End::Branch(is_within, edges);
}
