//! Joins each block to its only predecessor, if that just jumps to it.

use crate::ssa::{End, Flow, Graph, Replacements};

pub fn join_blocks(graph: &mut Graph) {
    let flow = Flow::new(graph);
    let mut replacements = Replacements::default();
    for &block in &flow.order {
        while let End::Jump(next, args) = graph[block].end.clone()
            && flow.predecessors(next).len() == 1
        {
            let next = std::mem::take(&mut graph[next]);
            for (&parameter, arg) in next.parameters.iter().zip(args) {
                replacements.insert(parameter, arg);
            }
            graph[block].body.extend(next.body);
            graph[block].end = next.end;
        }
        if !flow.is_header(block) {
            (graph[block].loop_state, graph[block].trips) = (None, None);
        }
    }
    graph.replace_uses(&replacements);
}
