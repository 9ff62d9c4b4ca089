//! The loops of a method's bytecode, and the locals that each one changes.

use lanner_bytecode::{BitSet, Instruction};
use lanner_vm::class::Body;
use rustc_hash::FxHashMap;

pub struct NaturalLoop {
    pub blocks: BitSet,
    pub assigned_locals: BitSet,
}

/// The loops by the index of their header. `None` if some loop can be entered other than through its header.
pub fn natural_loops(body: &Body) -> Option<FxHashMap<usize, NaturalLoop>> {
    let blocks = &body.analysis().blocks;
    let mut position = vec![0; blocks.all.len()];
    let mut predecessors = vec![Vec::new(); blocks.all.len()];
    for (index, &block) in blocks.order.blocks.iter().enumerate() {
        position[block] = index;
        for &next in blocks.all[block].successors.iter().chain(&blocks.all[block].handlers) {
            predecessors[next].push(block);
        }
    }
    let loop_at = |header: usize| {
        let mut members = BitSet::default();
        members.insert(header);
        let latches = predecessors[header].iter().filter(|&&source| position[source] >= position[header]);
        let mut pending: Vec<usize> = latches.copied().collect();
        while let Some(block) = pending.pop() {
            if position[block] < position[header] {
                return None;
            }
            if members.insert(block) {
                pending.extend(&predecessors[block]);
            }
        }
        let mut assigned_locals = BitSet::default();
        for pc in members.iter().flat_map(|block| blocks.all[block].start..blocks.all[block].end) {
            if let Instruction::Store(_, local) | Instruction::Increment(local, _) = body.code.at(pc) {
                assigned_locals.insert(local.into());
            }
        }
        Some((header, NaturalLoop { blocks: members, assigned_locals }))
    };
    blocks.order.loop_headers.iter().map(loop_at).collect()
}
