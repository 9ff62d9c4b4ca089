//! Takes safepoint polls off the paths where they would cost the most.
//!
//! The builder polls on every back edge, and LLVM vectorizes no loop that polls. So an innermost counted loop either
//! proves that it is short, or runs in strips with a poll between them.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;

use super::counted::Counted;
use super::loop_entry::LoopEntry;
use crate::ssa::{Edge, Effects, End, Flow, Graph, Loop, Math, Op, Value};

const STRIP_ITERATIONS: i64 = 4096;
/// A loop whose profile averages fewer iterations is expected to stay within `MAX_UNPOLLED_ITERATIONS`.
const SHORT_AVERAGE: u64 = 512;
const MAX_UNPOLLED_ITERATIONS: i64 = 1 << 16;
/// With no more values than this, spills cannot fill the 4 KB that a frame may take unchecked.
const MAX_UNCHECKED_VALUES: usize = 200;

/// Drops the poll of a loop that is short. Returns whether `strip_mine` should treat the loop instead.
pub fn needs_strips(entry: &mut LoopEntry, counted: &Counted) -> bool {
    let (graph, shape) = (&*entry.graph, entry.shape);
    let is_innermost = shape.blocks[1..].iter().all(|&block| graph[block].loop_state.is_none());
    let mut instructions = shape.blocks.iter().flat_map(|&block| &graph[block].body).map(|&value| graph[value].op);
    let is_slow = |op: Op| matches!(op, Op::Call { .. } | Op::CopyElements(_) | Op::NewArray(_) | Op::NewMultiArray(_));
    if !is_innermost || instructions.any(is_slow) {
        return false;
    }
    // Each strip runs the header once more.
    let mut header_effects = graph[shape.header].body.iter().map(|&value| graph[value].op.effects());
    let can_repeat_header = header_effects.all(|effects| effects.is_removable() || effects == Effects::Guard);

    let span = counted.span(entry);
    let bound = entry.graph.integer(Kind::Long, MAX_UNPOLLED_ITERATIONS * counted.stride.abs());
    let is_short = entry.test(Condition::Lt, span, bound);
    let (stays, leaves) = (u64::from(counted.stay.weight), u64::from(counted.leave.weight));
    match (entry.graph.as_bits(is_short), entry.speculation(Reason::LoopLimitCheck)) {
        (Some(1), _) => {}
        (None, Some(trap)) if stays != leaves && stays < leaves * SHORT_AVERAGE => entry.guard(is_short, true, trap),
        _ if can_repeat_header => {
            entry.remark(|| format!("the loop polls for safepoints once in {STRIP_ITERATIONS} iterations"));
            return true;
        }
        _ => return false,
    }
    entry.remark(|| "the loop is short, so it does not poll for safepoints".into());
    remove_poll(entry.graph, shape);
    false
}

fn remove_poll(graph: &mut Graph, shape: &Loop) {
    let mut body = std::mem::take(&mut graph[shape.latch].body);
    body.retain(|&value| graph[value].op != Op::Poll);
    graph[shape.latch].body = body;
}

/// ```text
/// strip(all):   end = the nearer of limit and counter + STRIP_ITERATIONS * stride
/// header(all):  if counter has not reached end, run the body and go to header
/// strip_done:   if counter has not reached limit, poll and go to strip
/// ```
pub fn strip_mine(graph: &mut Graph, shape: &Loop, counted: &Counted) {
    let header = shape.header;
    let parameters = graph[header].parameters.clone();
    let [strip, strip_done, between] = [(); 3].map(|()| graph.add_block());
    let copies: Vec<Value> = parameters.iter().map(|&it| graph.add_parameter(strip, graph.kind(it))).collect();
    let start = parameters.iter().zip(&copies).find(|pair| *pair.0 == counted.counter).map(|pair| *pair.1);
    let start = start.expect("the counter is a parameter of the header");
    if let End::Jump(target, _) = &mut graph[shape.preheader].end {
        *target = strip;
    }

    let [start, limit] =
        [start, counted.limit].map(|it| graph.compute(strip, Op::Convert(Type::Long), &[it], Kind::Long));
    let length = graph.integer(Kind::Long, STRIP_ITERATIONS * counted.stride);
    let far_end = graph.compute(strip, Op::Binary(BinaryOp::Add), &[start, length], Kind::Long);
    let nearer = if counted.stride > 0 { Math::Min } else { Math::Max };
    let end = graph.compute(strip, Op::Math(nearer), &[far_end, limit], Kind::Long);
    let end = graph.compute(strip, Op::Convert(Type::Int), &[end], Kind::Int);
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

/// A small method that calls no other cannot overflow the stack, and its loops poll for themselves.
pub fn drop_leaf_stack_check(graph: &mut Graph) {
    let order = Flow::new(graph).order;
    let values: Vec<Value> =
        order.iter().flat_map(|&block| graph[block].parameters.iter().chain(&graph[block].body)).copied().collect();
    if values.len() <= MAX_UNCHECKED_VALUES && !values.iter().any(|&value| matches!(graph[value].op, Op::Call { .. })) {
        let check = values.into_iter().find(|&value| graph[value].op == Op::CheckStack);
        graph[Graph::ENTRY].body.retain(|&value| Some(value) != check);
    }
}
