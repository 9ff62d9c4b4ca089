//! Carries a field that a loop both reads and writes round it as a parameter, so that it can be a counter.
//!
//! That is how a buffer, a reader or a parser keeps its position. The stores stay, so memory is right at every exit.

use lanner_bytecode::{BinaryOp, Kind};
use rustc_hash::FxHashMap;

use super::loop_entry::LoopEntry;
use crate::ssa::{Block, Effects, End, Graph, Op, Order, Replacements, Value};

/// `load` is a plain load of a field with invariant operands, and would be safe before the loop.
pub fn carry_field(entry: &mut LoopEntry, load: Value) {
    let (shape, node) = (entry.shape, entry.graph[load].clone());
    let (Op::LoadField(field, false), Effects::Reads(heap), Some(kind @ (Kind::Int | Kind::Long))) =
        (node.op, node.op.effects(), node.kind)
    else {
        return;
    };
    let is_load = |graph: &Graph, it: Value| graph[it].op == node.op && graph[it].args == node.args;
    let is_store = |graph: &Graph, it: Value| {
        graph[it].op == Op::StoreField(field, Order::Plain) && graph[it].args.starts_with(&node.args)
    };
    let may_change_it = |it: &Value| [Effects::Barrier, Effects::Writes(heap)].contains(&entry.graph[*it].op.effects());
    if !shape.instructions(entry.graph).filter(may_change_it).all(|it| is_store(entry.graph, it)) {
        return;
    }

    let initial = entry.graph.append(shape.preheader, node.op, &node.args, node.kind, None);
    let (mut at_end, mut replacements) = (FxHashMap::default(), Replacements::default());
    let zero = entry.graph.zero(kind);
    for &block in &shape.blocks {
        let mut content = match block == shape.header {
            true => add_parameter(entry, block, kind),
            false => content_at_start(entry, block, &at_end),
        };
        for value in entry.graph[block].body.clone() {
            let graph = &mut *entry.graph;
            for arg in &mut graph[value].args {
                *arg = replacements.resolve(*arg);
            }
            if is_store(graph, value) {
                content = graph[value].args[node.args.len()];
            } else if is_load(graph, value) {
                // Frame states and other loops may still name it, until value numbering folds this.
                (graph[value].op, graph[value].args) = (Op::Binary(BinaryOp::Add), [content, zero][..].into());
                replacements.insert(value, content);
            }
        }
        at_end.insert(block, content);
    }
    pass(entry.graph, shape.preheader, initial);
    pass(entry.graph, shape.latch, at_end[&shape.latch]);
}

fn content_at_start(entry: &mut LoopEntry, block: Block, at_end: &FxHashMap<Block, Value>) -> Value {
    let ways = entry.flow.predecessors(block);
    let first = at_end[&ways[0]];
    if ways.iter().all(|way| at_end[way] == first) {
        return first;
    }
    for way in ways {
        pass(entry.graph, *way, at_end[way]);
    }
    add_parameter(entry, block, entry.graph.kind(first))
}

fn add_parameter(entry: &mut LoopEntry, block: Block, kind: Kind) -> Value {
    let parameter = entry.graph.add_parameter(block, kind);
    entry.note_variant(parameter);
    parameter
}

fn pass(graph: &mut Graph, block: Block, value: Value) {
    if let End::Jump(_, args) = &mut graph[block].end {
        args.push(value);
    }
}
