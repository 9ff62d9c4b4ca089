//! Removes the block parameters that only ever receive one value.

use crate::ssa::{Block, End, Flow, Graph, Replacements, Value};

pub fn remove_trivial(graph: &mut Graph) {
    let flow = Flow::new(graph);
    let mut replacements = Replacements::default();
    let mut changed = true;
    while changed {
        changed = false;
        for &block in &flow.order[1..] {
            for (index, &parameter) in graph[block].parameters.iter().enumerate() {
                let passed = flow.predecessors(block).iter().map(|&source| graph[source].end.operands()[index]);
                let mut others = passed.map(|value| replacements.resolve(value)).filter(|&value| value != parameter);
                if replacements.resolve(parameter) == parameter
                    && let Some(only) = others.next()
                    && others.all(|other| other == only)
                {
                    replacements.insert(parameter, only);
                    changed = true;
                }
            }
        }
    }
    for &block in &flow.order[1..] {
        retain(graph, &flow, block, |parameter| replacements.resolve(parameter) == parameter);
    }
    graph.replace_uses(&replacements);
}

/// Drops the other parameters, and the arguments passed to them.
pub fn retain(graph: &mut Graph, flow: &Flow, block: Block, keep: impl Fn(Value) -> bool) {
    let parameters = std::mem::take(&mut graph[block].parameters);
    for &source in flow.predecessors(block) {
        if let End::Jump(_, args) = &mut graph[source].end {
            let mut receivers = parameters.iter();
            args.retain(|_| receivers.next().is_some_and(|&parameter| keep(parameter)));
        }
    }
    graph[block].parameters = parameters.into_iter().filter(|&parameter| keep(parameter)).collect();
}
