//! Finds the stores of references that need no card mark: those of null, and those into an object that is still in eden.

use lanner_bytecode::BitSet;
use rustc_hash::FxHashMap;

use crate::ssa::{Block, Flow, Graph, Op, Value};

pub fn unmarked_stores(graph: &Graph, flow: &Flow) -> BitSet {
    let mut unmarked = BitSet::default();
    // The objects that have been allocated since the last safepoint.
    let mut at_end: FxHashMap<Block, Vec<Value>> = FxHashMap::default();
    for &block in &flow.order {
        let ways = flow.predecessors(block).iter().map(|source| at_end.get(source).cloned().unwrap_or_default());
        let common = |first: Vec<Value>, other: Vec<Value>| first.into_iter().filter(|it| other.contains(it)).collect();
        let mut young = ways.reduce(common).unwrap_or_default();
        for &value in &graph[block].body {
            let node = &graph[value];
            let is_into_young = match node.op {
                Op::StoreField(field, _) => !field.access.is_static() && young.contains(&node.args[0]),
                Op::StoreElement { .. } => young.contains(&node.args[0]),
                op => {
                    if op.is_safepoint() {
                        young.clear();
                    }
                    if matches!(op, Op::Allocate(form) if form.has_identity()) {
                        young.push(value);
                    }
                    continue;
                }
            };
            if is_into_young || graph.is_null(node.args[node.args.len() - 1]) {
                unmarked.insert(value.index());
            }
        }
        at_end.insert(block, young);
    }
    unmarked
}
