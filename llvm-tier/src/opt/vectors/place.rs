//! Allocates each box where it is needed, if anywhere.
//!
//! One that escapes less often than it is defined is made anew in each block where it does. So a rare call costs the
//! other paths nothing, even after they have met again.

use lanner_bytecode::Kind;
use lanner_vm::compiler::layout::object::ARRAY_DATA;
use rustc_hash::{FxHashMap, FxHashSet};

use super::states::{Virtuals, forms};
use super::{boxing_of, passings, with_identity};
use crate::ssa::{Block, End, Flow, Graph, Heap, Op, Order, Replacements, Value, VectorOp};
use crate::stages::{PassContext, runs};

/// Frequencies are rounded, and the sides of a branch must not count as rarer than the block before them.
const RARER: f64 = 0.99;

pub fn place_boxes(graph: &mut Graph, context: &dyn PassContext) {
    let flow = Flow::new(graph);
    let sunk = if runs(context.flags(), "vector-boxes") { rarely_needed(graph, &flow) } else { Vec::new() };
    let mut virtuals = Virtuals::default();
    for &boxed in &sunk {
        if let Some(boxing) = boxing_of(graph, boxed) {
            virtuals.add(graph, boxed, boxing, graph[boxed].args[0]);
        }
    }
    let (sunk, mut replacements) = (FxHashSet::from_iter(sunk), Replacements::default());
    for &block in &flow.order {
        let mut made: FxHashMap<Value, Value> = FxHashMap::default();
        let mut real = |graph: &mut Graph, value: Value| match sunk.contains(&value) {
            true => *made.entry(value).or_insert_with(|| allocate(graph, block, value)),
            false => value,
        };
        graph[block].loop_state = graph[block].loop_state.map(|state| virtuals.rewrite(graph, state));
        for value in std::mem::take(&mut graph[block].body) {
            if boxing_of(graph, value).is_none() {
                graph[value].args = graph[value].args.clone().into_iter().map(|arg| real(graph, arg)).collect();
                graph[value].state = graph[value].state.map(|state| virtuals.rewrite(graph, state));
                graph[block].body.push(value);
            } else if !sunk.contains(&value) {
                replacements.insert(value, allocate(graph, block, value));
            }
        }
        let mut end = std::mem::take(&mut graph[block].end);
        end.operands_mut().iter_mut().for_each(|operand| *operand = real(graph, *operand));
        if let End::Deoptimize(_, state) = &mut end {
            *state = virtuals.rewrite(graph, *state);
        }
        graph[block].end = end;
    }
    graph.position = None;
    graph.replace_uses(&replacements);
}

fn rarely_needed(graph: &Graph, flow: &Flow) -> Vec<Value> {
    let mut needs: FxHashMap<Value, f64> = FxHashMap::default();
    for &block in &flow.order {
        let data = &graph[block];
        let operands = data.body.iter().flat_map(|&value| &graph[value].args).chain(data.end.operands());
        for boxed in operands.copied().filter(|&it| boxing_of(graph, it).is_some()).collect::<FxHashSet<_>>() {
            *needs.entry(boxed).or_default() += data.frequency;
        }
    }
    let pinned = with_identity(graph, flow, &passings(graph, flow));
    let mut found = Vec::new();
    for &block in &flow.order {
        let is_rare = |boxed: &Value| needs.get(boxed).is_none_or(|&need| need < RARER * graph[block].frequency);
        let boxes = graph[block].body.iter().copied().filter(|&it| boxing_of(graph, it).is_some());
        found.extend(boxes.filter(|boxed| !pinned.contains(boxed)).filter(is_rare));
    }
    found
}

/// At the end of the block so far.
fn allocate(graph: &mut Graph, block: Block, boxed: Value) -> Value {
    let (boxing, lanes) = (boxing_of(graph, boxed).expect("it is a box"), graph[boxed].args[0]);
    graph.position = graph[boxed].position;
    let [object, array] = forms(boxing).map(|form| graph.append(block, Op::Allocate(form), &[], Some(Kind::Ref), None));
    let store = Op::Vector(VectorOp::Store(Some(Heap::elements(boxing.shape.lane))), boxing.shape);
    let offset = graph.integer(Kind::Long, ARRAY_DATA.into());
    graph.append(block, store, &[array, offset, lanes], None, None);
    graph.append(block, Op::StoreField(boxing.payload, Order::Plain), &[object, array], None, None);
    graph.append(block, Op::Publish, &[object], None, None);
    object
}
