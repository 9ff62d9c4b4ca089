//! Takes safepoint polls off the paths where they would cost the most.
//!
//! The builder polls on every back edge, and LLVM vectorizes no loop that polls. So an innermost counted loop either
//! proves that it is short, or runs in strips with a poll between them.

use lanner_bytecode::{BinaryOp, BitSet, Condition, Kind, Type};
use lanner_policy::Reason;

use super::counted::Counted;
use super::loop_entry::LoopEntry;
use crate::ssa::{Block, Edge, Effects, End, Flow, Graph, Loop, Math, Op, Value};

/// A loop whose profile averages fewer iterations is expected to stay within `MAX_UNPOLLED_ITERATIONS`.
const SHORT_AVERAGE: f64 = 512.0;
const MAX_UNPOLLED_ITERATIONS: i64 = 1 << 16;
/// With no more values than this, spills cannot fill the 4 KB that a frame may take unchecked.
const MAX_UNCHECKED_VALUES: usize = 200;

/// Drops the poll of a loop that is short. Returns whether `strip_mine` should treat the loop instead.
pub fn needs_strips(entry: &mut LoopEntry, counted: &Counted) -> bool {
    let (graph, shape) = (&*entry.graph, entry.shape);
    let is_innermost = shape.blocks[1..].iter().all(|&block| graph[block].loop_state.is_none());
    // An `Allocate` leaves its collection to the next poll.
    let is_slow = |value: Value| {
        use Op::*;
        let op = graph[value].op;
        matches!(op, Call { .. } | CopyElements(_) | Allocate(_) | NewArray(_) | NewMultiArray(_) | Clone)
            || (matches!(op, Kernel(_)) && op.effects() != Effects::Pure)
    };
    let flags = &entry.context.flags().optimizer;
    if !is_innermost || shape.instructions(graph).any(is_slow) {
        return false;
    }
    if !flags.use_counted_loop_safepoints || flags.loop_strip_mining_iter == 0 {
        entry.remark(|| "the loop does not poll for safepoints, because a flag says so".into());
        remove_poll(entry.graph, shape);
        return false;
    }
    if flags.loop_strip_mining_iter == 1 {
        return false;
    }
    // Each strip runs the header once more.
    let mut header_effects = graph[shape.header].body.iter().map(|&value| graph[value].op.effects());
    let can_repeat_header = header_effects.all(|effects| effects.is_removable() || effects == Effects::Guard);

    let span = counted.span(entry);
    let most = entry.long(MAX_UNPOLLED_ITERATIONS);
    let bound = entry.binary(BinaryOp::Mul, most, counted.step);
    let is_short = entry.test(Condition::Lt, span, bound);
    let has_been_short = entry.trips().is_some_and(|trips| trips < SHORT_AVERAGE);
    match (entry.graph.as_bits(is_short), entry.speculation(Reason::LoopLimitCheck)) {
        (Some(1), _) => {}
        (None, Some(trap)) if has_been_short => entry.guard(is_short, true, trap),
        _ if can_repeat_header => {
            let iterations = flags.loop_strip_mining_iter;
            entry.remark(|| format!("the loop polls for safepoints once in {iterations} iterations"));
            return true;
        }
        _ => return false,
    }
    entry.remark(|| "the loop is short, so it does not poll for safepoints".into());
    remove_poll(entry.graph, shape);
    false
}

fn remove_poll(graph: &mut Graph, shape: &Loop) {
    remove_polls(graph, shape.latch);
}

fn remove_polls(graph: &mut Graph, block: Block) {
    let mut body = std::mem::take(&mut graph[block].body);
    body.retain(|&value| graph[value].op != Op::Poll);
    graph[block].body = body;
}

/// ```text
/// strip(all):   end = the nearer of limit and counter + iterations * stride
/// header(all):  if counter has not reached end, run the body and go to header
/// strip_done:   if counter has not reached limit, poll and go to strip
/// ```
pub fn strip_mine(graph: &mut Graph, shape: &Loop, counted: &Counted, iterations: u32) {
    let header = shape.header;
    let parameters = graph[header].parameters.clone();
    let frequency = graph[shape.preheader].frequency;
    let strip = graph.add_block(frequency);
    let strip_done = graph.add_block(frequency);
    let between = graph.add_block(frequency);
    let copies: Vec<Value> = parameters.iter().map(|&it| graph.add_parameter(strip, graph.kind(it))).collect();
    let start = parameters.iter().zip(&copies).find(|pair| *pair.0 == counted.counter).map(|pair| *pair.1);
    let start = start.expect("the counter is a parameter of the header");
    if let End::Jump(target, _) = &mut graph[shape.preheader].end {
        *target = strip;
    }

    let start = graph.compute(strip, Op::Convert(Type::Long), &[start], Kind::Long);
    let limit = graph.compute(strip, Op::Convert(Type::Long), &[counted.limit], Kind::Long);
    let iterations = graph.integer(Kind::Long, iterations.into());
    let length = graph.compute(strip, Op::Binary(BinaryOp::Mul), &[iterations, counted.step], Kind::Long);
    let far_end = graph.compute(strip, Op::Binary(counted.advance()), &[start, length], Kind::Long);
    let nearer = if counted.advance() == BinaryOp::Add { Math::Min } else { Math::Max };
    let end = graph.compute(strip, Op::Math(nearer), &[far_end, limit], Kind::Long);
    let kind = graph.kind(counted.counter);
    let end = graph.compute(strip, Op::Convert(kind.into()), &[end], kind);
    graph[strip].end = End::Jump(header, copies);

    let test = Op::Test(counted.condition, false);
    let in_strip = graph.compute(header, test, &[counted.counter, end], Kind::Int);
    let to_strip_done = Edge { target: strip_done, weight: counted.leave.weight.max(counted.stay.weight >> 12) };
    graph[header].end = End::Branch(in_strip, [counted.stay, to_strip_done]);

    let in_loop = graph.compute(strip_done, test, &[counted.counter, counted.limit], Kind::Int);
    let edges = [Edge { target: between, weight: 1 }, Edge { weight: 1, ..counted.leave }];
    graph[strip_done].end = End::Branch(in_loop, edges);
    graph.append(between, Op::Poll, &[], None, graph[header].loop_state);
    graph[between].end = End::Jump(strip, parameters);
    remove_poll(graph, shape);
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
    let needs_check = |&value: &Value| matches!(graph[value].op, Op::Call { .. } | Op::Allocate(_));
    if values.len() <= MAX_UNCHECKED_VALUES && !values.iter().any(needs_check) {
        let check = values.into_iter().find(|&value| graph[value].op == Op::CheckStack);
        graph[Graph::ENTRY].body.retain(|&value| Some(value) != check);
    }
}
