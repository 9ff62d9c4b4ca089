//! Removes the instructions and parameters that nothing needs.

use lanner_bytecode::BitSet;
use rustc_hash::FxHashMap;

use super::parameters;
use crate::ssa::{End, Flow, Graph, Op, Value};

/// Making a check's exception runs Java code, but none whose effects a program could miss.
fn is_needed_for_effect(op: Op) -> bool {
    !op.effects().is_removable() && !matches!(op, Op::MakeFault(_))
}

pub fn remove(graph: &mut Graph) {
    let flow = Flow::new(graph);
    let mut pending: Vec<Value> = Vec::new();
    let mut passed_to: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for &block in &flow.order {
        pending.extend(graph[block].body.iter().filter(|&&value| is_needed_for_effect(graph[value].op)));
        pending.extend(graph.state_values(graph[block].loop_state));
        match &graph[block].end {
            End::Jump(target, args) => {
                for (&parameter, &arg) in graph[*target].parameters.iter().zip(args) {
                    passed_to.entry(parameter).or_default().push(arg);
                }
            }
            end => pending.extend(end.operands().iter().copied().chain(graph.state_values(end.state()))),
        }
    }
    let mut live = BitSet::default();
    while let Some(value) = pending.pop() {
        if live.insert(value.index()) {
            pending.extend(graph[value].args.iter().copied().chain(graph.state_values(graph[value].state)));
            pending.extend(passed_to.remove(&value).unwrap_or_default());
        }
    }
    for &block in &flow.order {
        graph[block].body.retain(|value| live.contains(value.index()));
        if block != Graph::ENTRY {
            parameters::retain(graph, &flow, block, |parameter| live.contains(parameter.index()));
        }
    }
}
