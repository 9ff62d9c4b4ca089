//! Which locals are still needed, by backward flow. A two-slot value counts under its first slot.

use crate::{BitSet, Blocks, Bytecode, Instruction, Pc};

#[derive(Debug)]
pub struct Liveness {
    at_block_start: Vec<BitSet>,
}

impl Liveness {
    pub fn new(code: &Bytecode, blocks: &Blocks) -> Self {
        let mut liveness = Liveness { at_block_start: vec![BitSet::default(); blocks.all.len()] };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in blocks.order.blocks.iter().rev() {
                let live = liveness.before(code, blocks, blocks.all[block].start);
                changed |= liveness.at_block_start[block].union_with(&live);
            }
        }
        liveness
    }

    pub fn before(&self, code: &Bytecode, blocks: &Blocks, pc: Pc) -> BitSet {
        let block = &blocks.all[blocks.index_of(pc)];
        let union_of = |targets: &[usize]| {
            let mut union = BitSet::default();
            for &target in targets {
                union.union_with(&self.at_block_start[target]);
            }
            union
        };
        let (mut live, in_handlers) = (union_of(&block.successors), union_of(&block.handlers));
        for instruction in code.instructions[pc as usize..block.end as usize].iter().rev() {
            match *instruction {
                Instruction::Load(_, local) | Instruction::Increment(local, _) => _ = live.insert(local.into()),
                Instruction::Store(_, local) => live.remove(local.into()),
                _ if instruction.can_throw() => _ = live.union_with(&in_handlers),
                _ => {}
            }
        }
        if block.is_stoppable && pc == block.start {
            live.union_with(&in_handlers);
        }
        live
    }
}
