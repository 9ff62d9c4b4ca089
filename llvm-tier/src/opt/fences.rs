//! Takes `reachabilityFence` out of a loop that has no safepoint, since LLVM vectorizes none that has such a use.
//!
//! The fence matters only to the safepoints before it. The last of those comes before such a loop, or before its strip.

use rustc_hash::FxHashSet;

use crate::ssa::{Flow, Graph, Op, Value};

pub fn hoist_keep_alives(graph: &mut Graph) {
    for shape in Flow::new(graph).loops(graph) {
        if shape.instructions(graph).any(|value| graph[value].op.is_safepoint()) {
            continue;
        }
        let parameters = shape.blocks.iter().flat_map(|&block| &graph[block].parameters).copied();
        let own: FxHashSet<Value> = parameters.chain(shape.instructions(graph)).collect();
        for &block in &shape.blocks {
            let is_fence =
                |value: &&Value| graph[**value].op == Op::KeepAlive && !own.contains(&graph[**value].args[0]);
            let (fences, rest): (Vec<Value>, Vec<Value>) = graph[block].body.iter().partition(is_fence);
            graph[block].body = rest;
            graph[shape.preheader].body.extend(fences);
        }
    }
}
