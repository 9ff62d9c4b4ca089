//! Lets a loop that only searches arrays skip whole chunks of iterations in which it would find nothing.
//!
//! LLVM vectorizes no loop that may end early. So a second loop runs first, and makes the tests of a chunk with no
//! branch between them, which LLVM joins into vectors. The real loop starts at the first chunk in which one holds.
//!
//! ```text
//! chunk(counters, left):  if left < width, or any of the next `width` iterations would leave, go to header(counters)
//!                         poll, and go to chunk(counters + width * strides, left - width)
//! ```

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use rustc_hash::FxHashMap;

use super::counted::Counted;
use super::linear;
use super::loop_entry::LoopEntry;
use super::predicate::consecutive_index;
use crate::ssa::{Block, Edge, Effects, End, Graph, Loop, Op, Value};

const BYTES_IN_CHUNK: usize = 64;
const MAX_WIDTH: usize = 32;
/// The chunk that has the match is tested twice, so a search must average this many to gain.
const MIN_CHUNKS: f64 = 1.5;
/// Each is copied for every iteration of a chunk.
const MAX_INSTRUCTIONS: usize = 20;

pub struct Search {
    /// The iterations in a chunk.
    width: i64,
    /// How many iterations pass the counter's test, as a long.
    passes: Value,
    tested_counter: Value,
    /// By the header's parameters.
    strides: Vec<i64>,
    instructions: Vec<Value>,
    /// The other tests, each with the truth for which the loop ends.
    finds: Vec<(Value, bool)>,
}

/// The loop has lost its range checks to a predicate, so the loads of every iteration that passes its test are safe.
pub fn recognize(entry: &mut LoopEntry, counted: &Counted) -> Option<Search> {
    let (graph, shape) = (&*entry.graph, entry.shape);
    let instructions: Vec<Value> = shape.instructions(graph).filter(|&it| graph[it].op != Op::Poll).collect();
    let mut widest = None;
    for &value in &instructions {
        match (graph[value].op, &graph[value].args[..]) {
            (Op::LoadElement { array, ty }, &[base, index]) if array == ty && ty != Type::Ref => {
                if !entry.is_invariant(base) || consecutive_index(entry, counted, index).is_none() {
                    return None;
                }
                widest = widest.max(Some(ty.size()));
            }
            (Op::Exact(BinaryOp::Add | BinaryOp::Sub), _) => {}
            // A branch on this protects a load.
            (Op::InBounds, _) if is_branched_on(graph, shape, value) => return None,
            (Op::Kernel(_) | Op::Vector(..), _) => return None,
            (op, _) if op.effects() == Effects::Pure => {}
            _ => return None,
        }
    }
    let width = (BYTES_IN_CHUNK / widest?).min(MAX_WIDTH) as i64;
    let finds = finds(entry, counted)?;
    let is_long = entry.trips()? >= MIN_CHUNKS * width as f64;
    if finds.is_empty() || !is_long || instructions.len() > MAX_INSTRUCTIONS || !counted.steps_by_one(entry.graph) {
        return None;
    }

    let counters = linear::counters(entry);
    let strides: Vec<i64> = counters.iter().filter_map(|counter| entry.graph.as_integer(counter.stride)).collect();
    if strides.len() != entry.graph[shape.header].parameters.len() {
        return None;
    }
    entry.remark(|| format!("the loop only searches, so it first tests {width} iterations at a time"));
    let (passes, tested_counter) = (counted.passes(entry), counted.counter());
    Some(Search { width, passes, tested_counter, strides, instructions, finds })
}

fn is_branched_on(graph: &Graph, shape: &Loop, condition: Value) -> bool {
    let mut operands = shape.blocks.iter().flat_map(|&block| graph[block].end.operands());
    operands.any(|&operand| graph.polarity(operand, true).0 == condition)
}

/// `None` unless the loop is one chain of blocks, which it leaves only by comparing numbers that vary.
fn finds(entry: &LoopEntry, counted: &Counted) -> Option<Vec<(Value, bool)>> {
    let (graph, shape, mut finds) = (&*entry.graph, entry.shape, Vec::new());
    for &block in shape.blocks.iter().filter(|&&block| block != counted.exit.block && block != shape.latch) {
        let End::Branch(condition, edges) = graph[block].end else { return None };
        let [stays_if_true, stays_if_false] = edges.map(|edge| shape.contains(edge.target));
        let (test, leaves_if) = graph.polarity(condition, stays_if_false);
        let is_comparison = matches!(graph[test].op, Op::Test(..)) && graph.kind(graph[test].args[0]) != Kind::Ref;
        if stays_if_true == stays_if_false || !is_comparison || entry.is_invariant(test) {
            return None;
        }
        finds.push((test, leaves_if));
    }
    Some(finds)
}

/// Puts the chunks' loop between the preheader and whatever that jumps to.
pub fn skip_chunks(graph: &mut Graph, shape: &Loop, search: &Search) {
    let End::Jump(start, initial) = graph[shape.preheader].end.clone() else { return };
    let (parameters, outside) = (graph[shape.header].parameters.clone(), graph[shape.preheader].frequency);
    let inside = graph[shape.header].frequency / search.width as f64;
    let [chunk, probe, again] = [inside; 3].map(|frequency| graph.add_block(frequency));
    let [too_few, found, done] = [outside; 3].map(|frequency| graph.add_block(frequency));
    let counters: Vec<Value> = parameters.iter().map(|&it| graph.add_parameter(chunk, graph.kind(it))).collect();
    let (left, width) = (graph.add_parameter(chunk, Kind::Long), graph.integer(Kind::Long, search.width));
    graph[shape.preheader].end = End::Jump(chunk, [&initial[..], &[search.passes]].concat());
    graph[chunk].trips = Some(inside / outside);

    let chunks = ((inside / outside) as u32).max(1);
    let edges = |stay, leave| [Edge { target: stay, weight: chunks }, Edge { target: leave, weight: 1 }];
    let has_chunk = graph.compute(chunk, Op::Test(Condition::Ge, false), &[left, width], Kind::Int);
    graph[chunk].end = End::Branch(has_chunk, edges(probe, too_few));

    let later = |graph: &mut Graph, block: Block, iterations: i64| {
        let moved = parameters.iter().zip(&counters).zip(&search.strides).map(|((&parameter, &counter), &stride)| {
            let kind = graph.kind(counter);
            let add = if parameter == search.tested_counter && iterations > 0 { Op::Exact } else { Op::Binary };
            let distance = graph.integer(kind, stride.wrapping_mul(iterations));
            (parameter, graph.compute(block, add(BinaryOp::Add), &[counter, distance], kind))
        });
        moved.collect::<FxHashMap<Value, Value>>()
    };
    let (zero, mut finds) = (graph.int(0), Vec::new());
    for iteration in 0..search.width {
        let copies = later(graph, probe, iteration);
        finds.extend(copy_iteration(graph, probe, search, copies));
    }
    let any =
        finds.into_iter().fold(zero, |any, it| graph.compute(probe, Op::Binary(BinaryOp::Or), &[any, it], Kind::Int));
    let finds_none = graph.compute(probe, Op::Test(Condition::Eq, false), &[any, zero], Kind::Int);
    graph[probe].end = End::Branch(finds_none, edges(again, found));

    let next = later(graph, again, search.width);
    let still_left = graph.compute(again, Op::Exact(BinaryOp::Sub), &[left, width], Kind::Long);
    let state = graph[shape.header].loop_state.map(|it| graph.map_state(it, &|old| *next.get(&old).unwrap_or(&old)));
    graph.append(again, Op::Poll, &[], None, state);
    graph[again].end = End::Jump(chunk, parameters.iter().map(|it| next[it]).chain([still_left]).collect());

    for way in [too_few, found] {
        graph[way].end = End::Jump(done, Vec::new());
    }
    graph[done].end = End::Jump(start, counters);
    graph.has_wide_tests = true;
}

/// `copies` has the counters of that iteration. Gives a condition for each way in which it could end the loop.
fn copy_iteration(graph: &mut Graph, block: Block, search: &Search, mut copies: FxHashMap<Value, Value>) -> Vec<Value> {
    for &value in &search.instructions {
        let node = graph[value].clone();
        let args: Vec<Value> = node.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
        copies.insert(value, graph.append(block, node.op, &args, node.kind, None));
    }
    let zero = graph.int(0);
    let ends_loop = |&(test, leaves_if): &(Value, bool)| {
        let condition = if leaves_if { Condition::Ne } else { Condition::Eq };
        graph.compute(block, Op::Test(condition, false), &[copies[&test], zero], Kind::Int)
    };
    search.finds.iter().map(ends_loop).collect()
}
