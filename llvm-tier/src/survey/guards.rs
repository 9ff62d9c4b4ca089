//! Which guards LLVM has left. Each exit is passed the index of its trap, so those are the indices that can still reach one.

use lanner_bytecode::BitSet;
use rustc_hash::FxHashMap;

use crate::ir::{Function, Node, Opcode};
use crate::lower::Tables;

/// A longer chain of choices counts as unknown.
const MAX_DEPTH: usize = 200;

/// Each trap's index with a block that tests for it, in the order of the indices.
pub fn traps_left(function: &Function, tables: &Tables) -> Vec<(usize, usize)> {
    let places = function
        .blocks
        .iter()
        .zip(0..)
        .flat_map(|(block, index)| block.instructions.iter().map(move |&it| (it, index)));
    let tracer = Tracer { function, blocks: places.collect() };
    let mut left = Vec::new();
    for exit in function.instructions().filter(|it| it.calls("llvm.experimental.deoptimize")) {
        let block = tracer.blocks[&exit];
        let all_of_exit = || {
            let site = exit.string_attribute("statepoint-id").and_then(|id| id.parse().ok());
            (0..).zip(&tables.sites_of_traps).filter(|it| Some(*it.1) == site).map(|it| (it.0, block)).collect()
        };
        let traced = exit.operands().next().and_then(|index| tracer.values(index, block, 0));
        for (index, origin) in traced.unwrap_or_else(all_of_exit) {
            let index = usize::try_from(index).ok().filter(|&index| index < tables.traps.len());
            left.extend(deciding_blocks(function, origin).into_iter().filter_map(|block| Some((index?, block))));
        }
    }
    left.sort();
    left.dedup();
    left
}

/// The nearest blocks, from this one upwards, that end in a branch. The entry counts as one.
pub fn deciding_blocks(function: &Function, start: usize) -> Vec<usize> {
    let (mut found, mut seen, mut pending) = (Vec::new(), BitSet::default(), vec![start]);
    while let Some(index) = pending.pop() {
        let block = &function.blocks[index];
        match () {
            _ if !seen.insert(index) => {}
            _ if block.successors.len() > 1 || index == 0 => found.push(index),
            _ => pending.extend(&block.predecessors),
        }
    }
    found
}

struct Tracer<'a, 'm> {
    function: &'a Function<'m>,
    blocks: FxHashMap<Node<'m>, usize>,
}

impl<'m> Tracer<'_, 'm> {
    /// The numbers that `node` may be where `block` uses it, each with the block that has chosen it.
    fn values(&self, node: Node<'m>, block: usize, depth: usize) -> Option<Vec<(i64, usize)>> {
        if let Some(number) = node.as_integer() {
            return Some(vec![(number, block)]);
        }
        let own = *self.blocks.get(&node).filter(|_| depth < MAX_DEPTH)?;
        let of = |operand| self.values(operand, own, depth + 1);
        let mut values = match (node.opcode()?, &node.operands().collect::<Vec<_>>()[..]) {
            (Opcode::LLVMPHI, _) => {
                let of_edge = |(value, label)| self.values(value, self.function.indices[&label], depth + 1);
                node.incoming().map(of_edge).collect::<Option<Vec<_>>>()?.concat()
            }
            (Opcode::LLVMSelect, &[_, yes, no]) => [of(yes)?, of(no)?].concat(),
            (Opcode::LLVMFreeze, &[value]) => of(value)?,
            // LLVM makes these of a choice between 0 and 1.
            (Opcode::LLVMZExt, _) => vec![(0, own), (1, own)],
            _ => return None,
        };
        values.sort();
        values.dedup();
        Some(values)
    }
}
