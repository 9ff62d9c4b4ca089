//! Two places where LLVM needs a hint to make the best of a loop of the Vector API.

use lanner_bytecode::BitSet;

use crate::lower::Lowering;
use crate::lower::emit::built;
use crate::ssa::{Block, Flow, Graph, Op, VectorOp};

/// A part of the prelude. Left alone, LLVM finds the count of a strip too costly to work out, and does not unroll it.
pub const UNROLLING: &str = r#"!unrolling = !{!100}
!100 = distinct !{!100, !{!"llvm.loop.unroll.count", i32 4}}"#;
const MAX_UNROLLED_INSTRUCTIONS: usize = 10;
const MIN_UNROLLED_TRIPS: f64 = 32.0;

/// Those of the long loops that do so little that their own counting matters.
pub fn latches_to_unroll(graph: &Graph, flow: &Flow) -> Vec<Block> {
    let loops = flow.loops(graph).into_iter().filter(|shape| {
        let mut ops = shape.instructions(graph).map(|value| graph[value].op);
        let count = ops.clone().filter(|op| matches!(op, Op::Vector(..))).count();
        (1..=MAX_UNROLLED_INSTRUCTIONS).contains(&count)
            && !ops.any(Op::is_safepoint)
            && graph[shape.header].trips.is_some_and(|trips| trips >= MIN_UNROLLED_TRIPS)
    });
    loops.map(|shape| shape.latch).collect()
}

/// The elements that fill a vector. LLVM loads an atomic float by way of an integer register, and a volatile one
/// straight into all lanes.
pub fn broadcast_elements(graph: &Graph, flow: &Flow) -> BitSet {
    let mut found = BitSet::default();
    for node in flow.order.iter().flat_map(|&block| &graph[block].body).map(|&value| &graph[value]) {
        if matches!(node.op, Op::Vector(VectorOp::Splat, shape) if shape.lane.kind().is_floating()) {
            found.insert(node.args[0].index());
        }
    }
    found
}

impl Lowering<'_, '_> {
    /// After the jump that ends a latch.
    pub(in crate::lower) fn ask_for_unrolling(&self) {
        let (ir, hints) = (&self.ir, self.ir.module.get_global_metadata("unrolling"));
        if let (Some(jump), Some(&hint)) = (ir.here().get_terminator(), hints.first()) {
            built(jump.set_metadata(hint, ir.context.get_kind_id("llvm.loop")));
        }
    }
}
