//! The loops of a method's bytecode, and the locals that each one changes.

use lanner_bytecode::{BitSet, Instruction, Pc};
use lanner_vm::compiler::Body;
use rustc_hash::FxHashMap;

pub struct NaturalLoop {
    pub blocks: BitSet,
    pub assigned_locals: BitSet,
    /// The blocks at its top and bottom, where its own test would be.
    pub tests: Vec<usize>,
    /// It has one back edge, a way out at its header, and no loop or handler within.
    pub is_plain: bool,
    /// It has a way out other than at its header.
    pub ends_early: bool,
}

impl NaturalLoop {
    /// The mean number of times that its header has run for each entry.
    pub fn trips(&self, body: &Body, studied: impl Fn(Pc, &[u64]) -> Option<Vec<u64>>) -> Option<f64> {
        let profile = body.profile()?;
        let of_study = self.trips_by(body, |pc| studied(pc, &profile.counts(pc)).unwrap_or_default());
        of_study.or_else(|| self.trips_by(body, |pc| profile.counts(pc)))
    }

    fn trips_by(&self, body: &Body, counts_at: impl Fn(Pc) -> Vec<u64>) -> Option<f64> {
        let blocks = &body.analysis().blocks;
        let (mut iterations, mut exits) = (None, 0);
        for &block in blocks.order.blocks.iter().filter(|&&block| self.blocks.contains(block)) {
            let last = blocks.all[block].end - 1;
            let targets: Vec<Pc> = match body.code.at(last) {
                Instruction::If(_, target) => vec![target, last + 1],
                Instruction::Switch(table) => body.code.switches[table as usize].targets().collect(),
                _ => continue,
            };
            let counts = counts_at(last);
            iterations.get_or_insert(counts.iter().sum::<u64>());
            let leaves = |target: Pc| !self.blocks.contains(blocks.index_of(target));
            exits += targets.into_iter().zip(counts).filter(|edge| leaves(edge.0)).map(|edge| edge.1).sum::<u64>();
        }
        iterations.filter(|&count| count > 0).map(|count| (count as f64 / exits.max(1) as f64).max(1.0))
    }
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
        let has_one_latch = pending.len() == 1;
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
        let catches = |block: usize| blocks.all[block].throws && !blocks.all[block].handlers.is_empty();
        let leaves = |block: usize| blocks.all[block].successors.iter().any(|&it| !members.contains(it));
        let rest = || members.iter().filter(|&block| block != header);
        let is_plain = has_one_latch
            && leaves(header)
            && !members.iter().any(catches)
            && !rest().any(|block| blocks.order.loop_headers.contains(block));
        let ends_early = rest().any(leaves);
        let mut tests = vec![header];
        let is_tested_at_top = leaves(header);
        for &latch in predecessors[header].iter().filter(|&&source| members.contains(source)) {
            tests.push(latch);
            // As in `if (i == last) break; i++;`
            if !is_tested_at_top && blocks.all[latch].successors.len() == 1 {
                tests.extend(&predecessors[latch]);
            }
        }
        Some((header, NaturalLoop { blocks: members, assigned_locals, tests, is_plain, ends_early }))
    };
    blocks.order.loop_headers.iter().map(loop_at).collect()
}
