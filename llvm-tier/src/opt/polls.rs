//! Takes safepoint polls off the paths where they would cost the most.
//!
//! The builder polls on every back edge, and LLVM vectorizes no loop that polls. So an innermost counted loop either
//! proves that it is short, or runs in strips with a poll between them.

use lanner_bytecode::{BinaryOp, BitSet, Condition};
use lanner_policy::Reason;

use super::counted::Counted;
use super::loop_entry::LoopEntry;
use super::strips::take_poll;
use crate::ssa::{Block, Effects, End, Flow, Graph, Op, Value};

/// A loop whose profile averages fewer iterations is expected to stay within `MAX_UNPOLLED_ITERATIONS`.
const SHORT_AVERAGE: f64 = 512.0;
const MAX_UNPOLLED_ITERATIONS: i64 = 1 << 16;
/// With no more values than this, spills cannot fill the 4 KB that a frame may take unchecked.
const MAX_UNCHECKED_VALUES: usize = 200;

/// Drops the poll of a loop that is short. Returns whether `strip_mine` should treat the loop instead.
pub fn needs_strips(entry: &mut LoopEntry, counted: &Counted) -> bool {
    let (graph, shape) = (&*entry.graph, entry.shape);
    // An `Allocate` leaves its collection to the next poll.
    let is_slow = |value: Value| {
        use Op::*;
        let op = graph[value].op;
        matches!(
            op,
            Call { .. } | CallCritical | CopyElements(_) | Allocate(_) | NewArray(_) | NewMultiArray(_) | Clone
        ) || (matches!(op, Kernel(_)) && op.effects() != Effects::Pure)
    };
    let flags = &entry.context.flags().optimizer;
    if !entry.is_innermost() || shape.instructions(graph).any(is_slow) {
        return false;
    }
    if !flags.use_counted_loop_safepoints || flags.loop_strip_mining_iter == 0 {
        entry.remark(|| "the loop does not poll for safepoints, because a flag says so".into());
        take_poll(entry.graph, shape);
        return false;
    }
    if flags.loop_strip_mining_iter == 1 {
        return false;
    }
    let span = counted.span(entry);
    let most = entry.long(MAX_UNPOLLED_ITERATIONS);
    let bound = entry.binary(BinaryOp::Mul, most, counted.step);
    let is_short = entry.test(Condition::Lt, span, bound);
    let has_been_short = entry.trips().is_some_and(|trips| trips < SHORT_AVERAGE);
    match (entry.graph.as_bits(is_short), entry.speculation(Reason::LongLoop)) {
        (Some(1), _) => {}
        (None, Some(trap)) if has_been_short => entry.guard(is_short, true, trap),
        _ => {
            let iterations = flags.loop_strip_mining_iter;
            entry.remark(|| format!("the loop polls for safepoints once in {iterations} iterations"));
            return true;
        }
    }
    entry.remark(|| "the loop is short, so it does not poll for safepoints".into());
    take_poll(entry.graph, shape);
    false
}

fn remove_polls(graph: &mut Graph, block: Block) {
    let mut body = std::mem::take(&mut graph[block].body);
    body.retain(|&value| graph[value].op != Op::Poll);
    graph[block].body = body;
}

/// Drops the stack check at the entry, and the polls that the builder has put before each return, where it can.
pub fn drop_needless(graph: &mut Graph) {
    let flow = Flow::new(graph);
    drop_return_polls(graph, &flow);
    drop_leaf_stack_check(graph, &flow);
}

/// A recursion that allocates on its way back would pass no other poll, and so start no collection.
fn drop_return_polls(graph: &mut Graph, flow: &Flow) {
    // The blocks by whose end a call may have returned, and those where an allocation may have followed it.
    let (mut called, mut owing) = (BitSet::default(), BitSet::default());
    for &block in &flow.order {
        let comes_from = |set: &BitSet| flow.predecessors(block).iter().any(|source| set.contains(source.index()));
        let (mut has_called, mut owes) = (comes_from(&called), comes_from(&owing));
        for &value in &graph[block].body {
            has_called |= matches!(graph[value].op, Op::Call { .. });
            owes |= has_called && matches!(graph[value].op, Op::Allocate(_));
        }
        if has_called {
            called.insert(block.index());
        }
        if owes {
            owing.insert(block.index());
        } else if matches!(graph[block].end, End::Return(_)) {
            remove_polls(graph, block);
        }
    }
}

/// A small method that neither calls nor allocates cannot overflow the stack or eden, and its loops poll for themselves.
fn drop_leaf_stack_check(graph: &mut Graph, flow: &Flow) {
    let all = flow.order.iter().flat_map(|&block| graph[block].parameters.iter().chain(&graph[block].body));
    let values: Vec<Value> = all.copied().collect();
    let needs_check = |&value: &Value| matches!(graph[value].op, Op::Call { .. } | Op::CallCritical | Op::Allocate(_));
    // A vector may be spilled, and also be stored for a frame state.
    let words: usize = values.iter().map(|&it| graph[it].shape.map_or(1, |shape| 1 + shape.bytes() / 8)).sum();
    if words <= MAX_UNCHECKED_VALUES && !values.iter().any(needs_check) {
        let check = values.into_iter().find(|&value| graph[value].op == Op::CheckStack);
        graph[Graph::ENTRY].body.retain(|&value| Some(value) != check);
    }
}
