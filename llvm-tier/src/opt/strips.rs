//! Runs a counted loop in strips, with a poll between them.
//!
//! ```text
//! strip(all):   end = the nearer of limit and counter + iterations * stride
//! header(all):  ...
//! test:         if counter has not reached end, go on with the iteration and to header
//! strip_done:   if counter has not reached limit, poll and go to strip
//! ```

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use rustc_hash::FxHashMap;

use super::counted::Counted;
use super::loop_entry::LoopEntry;
use super::predicate::consecutive_index;
use crate::ssa::{Block, Edge, Effects, End, Graph, Loop, Math, Op, Value};

/// A shorter loop, or one over smaller elements, loses more in its first strip than aligned vectors gain.
const MIN_TRIPS_TO_ALIGN: f64 = 1000.0;
const MIN_SIZE_TO_ALIGN: usize = 4;

pub struct Strips {
    pub iterations: u32,
    pub seam: Seam,
    /// A strip that would start this store in the middle of a cache line ends with that line.
    pub aligned: Option<Store>,
}

/// One to `array[counter + offset]`.
pub struct Store {
    ty: Type,
    array: Value,
    offset: Option<Value>,
}

impl Strips {
    pub fn new(entry: &LoopEntry, counted: &Counted) -> Strips {
        let flags = &entry.context.flags().optimizer;
        let is_long = entry.trips().is_some_and(|trips| trips >= MIN_TRIPS_TO_ALIGN);
        let may_align = flags.use_super_word && is_long && counted.steps_by_one(entry.graph);
        let mut instructions = entry.shape.instructions(entry.graph).filter(|_| may_align);
        let aligned = instructions.find_map(|value| rising_store(entry, counted, value));
        Strips { iterations: flags.loop_strip_mining_iter, seam: Seam::of(entry, counted), aligned }
    }
}

fn rising_store(entry: &LoopEntry, counted: &Counted, value: Value) -> Option<Store> {
    let node = &entry.graph[value];
    let (Op::StoreElement { ty, .. }, &[array, index, _]) = (node.op, &node.args[..]) else { return None };
    let index = consecutive_index(entry, counted, index)?;
    let rises = counted.advance() == BinaryOp::Add && !index.is_reversed;
    let is_of_numbers = ty != Type::Ref && ty.size() >= MIN_SIZE_TO_ALIGN;
    (rises && is_of_numbers && entry.is_invariant(array)).then_some(Store { ty, array, offset: index.offset })
}

/// What becomes of the iteration in which a strip ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seam {
    /// The test is at the bottom, so a copy of the latch finishes it.
    Finish,
    /// Nothing above the test has an effect, so the next strip starts it again.
    Repeat,
    /// The test is in the middle and stays as it is. A second one at the bottom ends the strip.
    SecondTest,
}

impl Seam {
    fn of(entry: &LoopEntry, counted: &Counted) -> Seam {
        let (graph, shape) = (&*entry.graph, entry.shape);
        let ops = |&block: &Block| graph[block].body.iter().map(|&value| graph[value].op);
        let is_step = |op| matches!(op, Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Exact(_) | Op::Poll);
        let mut above_test = shape.blocks.iter().filter(|&&block| !counted.exit.precedes(entry, block)).flat_map(ops);
        if counted.exit.stay.target == shape.latch && ops(&shape.latch).all(is_step) {
            Seam::Finish
        } else if above_test.all(|op| op.effects().is_removable() || op.effects() == Effects::Guard) {
            Seam::Repeat
        } else {
            Seam::SecondTest
        }
    }
}

pub fn strip_mine(graph: &mut Graph, shape: &Loop, counted: &Counted, strips: &Strips) {
    let (strip, end) = open_strip(graph, shape, counted, strips);
    let between = graph.add_block(graph[shape.preheader].frequency);
    let passed = match strips.seam {
        Seam::SecondTest => add_second_test(graph, shape, counted, end, between),
        seam => {
            replace_test(graph, counted, end, between);
            write_seam(graph, shape, counted, seam, end, between)
        }
    };
    graph[between].end = End::Jump(strip, passed);
    take_poll(graph, shape);
}

fn weight_of_strips_end(counted: &Counted) -> u32 {
    (counted.exit.stay.weight >> 12).max(1)
}

/// Gives what `between` passes to the next strip.
fn add_second_test(graph: &mut Graph, shape: &Loop, counted: &Counted, end: Value, between: Block) -> Vec<Value> {
    let (exit, latch) = (counted.exit, graph.add_block(graph[shape.latch].frequency));
    let poll = take_poll(graph, shape);
    graph[between].body.extend(poll);
    let in_strip = graph.compute(shape.latch, Op::Test(exit.condition, false), &[counted.counter(), end], Kind::Int);
    let edges = [Edge { target: latch, ..exit.stay }, Edge { target: between, weight: weight_of_strips_end(counted) }];
    graph[latch].end = std::mem::replace(&mut graph[shape.latch].end, End::Branch(in_strip, edges));
    graph[latch].end.operands().to_vec()
}

/// Makes the loop's test one against `end`, from which it goes to `between` unless it is over.
fn replace_test(graph: &mut Graph, counted: &Counted, end: Value, between: Block) {
    let (exit, strip_done) = (counted.exit, graph.add_block(graph[between].frequency));
    let in_strip = graph.compute(exit.block, Op::Test(exit.condition, false), &[counted.counter(), end], Kind::Int);
    let to_strip_done = Edge { target: strip_done, weight: exit.leave.weight.max(weight_of_strips_end(counted)) };
    graph[exit.block].end = End::Branch(in_strip, [exit.stay, to_strip_done]);

    let (condition, reached) =
        if counted.steps_by_one(graph) { (Condition::Ne, end) } else { (exit.condition, counted.counter()) };
    let in_loop = graph.compute(strip_done, Op::Test(condition, false), &[reached, counted.limit()], Kind::Int);
    let edges = [Edge { target: between, weight: 1 }, Edge { weight: 1, ..exit.leave }];
    graph[strip_done].end = End::Branch(in_loop, edges);
}

/// Fills `between`, and gives what it passes to the next strip.
///
/// It works a counter that steps by one out from `end`. LLVM gives no narrower vectors to the last iterations of a loop
/// whose counter is read after it.
fn write_seam(
    graph: &mut Graph,
    shape: &Loop,
    counted: &Counted,
    seam: Seam,
    end: Value,
    between: Block,
) -> Vec<Value> {
    let (counter, parameters) = (counted.counter(), graph[shape.header].parameters.clone());
    let past_end = |graph: &mut Graph, steps: i64| {
        let (kind, steps) = (graph.kind(counter), steps + i64::from(!counted.excludes_limit()));
        let steps = graph.integer(kind, steps);
        graph.compute(between, Op::Binary(counted.advance()), &[end, steps], kind)
    };
    let mut known = FxHashMap::default();
    if counted.steps_by_one(graph) {
        known.insert(counter, past_end(graph, 0));
    }
    if seam == Seam::Repeat {
        let known = |value: Value| *known.get(&value).unwrap_or(&value);
        let state = graph[shape.header].loop_state.map(|state| graph.map_state(state, &known));
        graph.append(between, Op::Poll, &[], None, state);
        return parameters.into_iter().map(known).collect();
    }
    let mut passed = copy_latch(graph, shape.latch, between, known);
    if let Some(index) = parameters.iter().position(|&it| it == counter && counted.steps_by_one(graph)) {
        passed[index] = past_end(graph, 1);
    }
    passed
}

pub fn take_poll(graph: &mut Graph, shape: &Loop) -> Option<Value> {
    let position = graph[shape.latch].body.iter().rposition(|&value| graph[value].op == Op::Poll)?;
    Some(graph[shape.latch].body.remove(position))
}

/// Puts a block before the header, and gives it with the counter's value at which its strip ends.
fn open_strip(graph: &mut Graph, shape: &Loop, counted: &Counted, strips: &Strips) -> (Block, Value) {
    let (parameters, strip) =
        (graph[shape.header].parameters.clone(), graph.add_block(graph[shape.preheader].frequency));
    let copies: Vec<Value> = parameters.iter().map(|&it| graph.add_parameter_like(strip, it)).collect();
    let start = parameters.iter().zip(&copies).find(|pair| *pair.0 == counted.counter()).map(|pair| *pair.1);
    let start = start.expect("the counter is a parameter of the header");
    if let End::Jump(target, _) = &mut graph[shape.preheader].end {
        *target = strip;
    }

    let start = graph.compute(strip, Op::Convert(Type::Long), &[start], Kind::Long);
    let limit = graph.compute(strip, Op::Convert(Type::Long), &[counted.limit()], Kind::Long);
    let mut iterations = graph.integer(Kind::Long, strips.iterations.into());
    if let Some(store) = &strips.aligned {
        let beyond_end = i64::from(!counted.excludes_limit()) + i64::from(strips.seam != Seam::Repeat);
        iterations = aligning_length(graph, strip, store, start, iterations, beyond_end);
    }
    let length = graph.compute(strip, Op::Binary(BinaryOp::Mul), &[iterations, counted.step], Kind::Long);
    let far_end = graph.compute(strip, Op::Binary(counted.advance()), &[start, length], Kind::Long);
    let nearer = if counted.advance() == BinaryOp::Add { Math::Min } else { Math::Max };
    let end = graph.compute(strip, Op::Math(nearer), &[far_end, limit], Kind::Long);
    let kind = graph.kind(counted.counter());
    let end = graph.compute(strip, Op::Convert(kind.into()), &[end], kind);
    graph[strip].end = End::Jump(shape.header, copies);
    (strip, end)
}

/// The strip from `start` runs `beyond_end` iterations more than the length that this gives.
fn aligning_length(
    graph: &mut Graph,
    strip: Block,
    store: &Store,
    start: Value,
    usual: Value,
    beyond_end: i64,
) -> Value {
    let [zero, beyond_end] = [0, beyond_end].map(|number| graph.integer(Kind::Long, number));
    let index = graph.compute(strip, Op::Binary(BinaryOp::Add), &[start, store.offset.unwrap_or(zero)], Kind::Long);
    let rest = graph.append(strip, Op::RestOfLine(store.ty), &[store.array, index], Some(Kind::Long), None);
    let is_aligned = graph.compute(strip, Op::Test(Condition::Eq, false), &[rest, zero], Kind::Int);
    let wanted = graph.compute(strip, Op::Select, &[is_aligned, usual, rest], Kind::Long);
    let length = graph.compute(strip, Op::Binary(BinaryOp::Sub), &[wanted, beyond_end], Kind::Long);
    graph.compute(strip, Op::Math(Math::Max), &[length, zero], Kind::Long)
}

/// `copies` has what stands for values from above the latch. Gives what the copy passes to the next iteration.
fn copy_latch(graph: &mut Graph, latch: Block, copy: Block, mut copies: FxHashMap<Value, Value>) -> Vec<Value> {
    for value in graph[latch].body.clone() {
        let (node, copy_of) = (graph[value].clone(), |it: Value| copies.get(&it).copied().unwrap_or(it));
        let args: Vec<Value> = node.args.iter().copied().map(copy_of).collect();
        let state = node.state.map(|state| graph.map_state(state, &copy_of));
        copies.insert(value, graph.append(copy, node.op, &args, node.kind, state));
    }
    graph[latch].end.operands().iter().map(|it| copies.get(it).copied().unwrap_or(*it)).collect()
}
