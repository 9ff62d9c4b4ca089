//! Basic blocks, their order and their loops.

use crate::{BadCode, BitSet, Bytecode, Instruction, Pc, bad};

#[derive(Debug)]
pub struct Block {
    pub start: Pc,
    pub end: Pc,
    /// Block indices, without repeats.
    pub successors: Vec<usize>,
    /// The blocks of the handlers that exceptions in this block can reach.
    pub handlers: Vec<usize>,
    /// Whether one of its instructions can throw.
    pub throws: bool,
    /// Whether a backward branch leads here. `Thread.stop` can throw before its first instruction then.
    pub is_stoppable: bool,
}

/// A depth-first order of the blocks that one block reaches.
#[derive(Debug)]
pub struct Order {
    /// Reverse post-order: each block precedes its successors, except along a retreating edge.
    pub blocks: Vec<usize>,
    /// The targets of retreating edges. Every cycle has one, reducible or not.
    pub loop_headers: BitSet,
}

/// All blocks in bytecode order, reachable or not.
#[derive(Debug)]
pub struct Blocks {
    pub all: Vec<Block>,
    /// From the method's entry.
    pub order: Order,
}

/// A question about an instruction replays its block, so without a limit a long method would take quadratic time.
const LONGEST_BLOCK: usize = 512;

impl Blocks {
    pub(crate) fn new(code: &Bytecode) -> Result<Self, BadCode> {
        let length = code.instructions.len();
        let (mut starts, mut backward_targets) = (BitSet::default(), BitSet::default());
        starts.insert(0);
        for (pc, instruction) in code.instructions.iter().enumerate() {
            use Instruction::*;
            if matches!(instruction, If(..) | Goto(_) | Switch(_) | Return(_) | Throw) {
                for target in code.successors(pc as Pc).into_iter().chain([pc as Pc + 1]) {
                    starts.insert(target as usize);
                    if target as usize <= pc {
                        backward_targets.insert(target as usize);
                    }
                }
            }
        }
        for handler in &code.handlers {
            for pc in [handler.start, handler.end, handler.target] {
                starts.insert(pc as usize);
            }
        }
        let bounds: Vec<_> = starts.iter().take_while(|&pc| pc < length).chain([length]).collect();
        let starts: Vec<Pc> =
            bounds.windows(2).flat_map(|run| (run[0]..run[1]).step_by(LONGEST_BLOCK)).map(|pc| pc as Pc).collect();
        let mut leaves_the_code = BitSet::default();
        let mut all = Vec::with_capacity(starts.len());
        for (index, &start) in starts.iter().enumerate() {
            let end = starts.get(index + 1).copied().unwrap_or(length as Pc);
            let mut indices = |pcs: &mut dyn Iterator<Item = Pc>| {
                let (mut seen, mut found) = (BitSet::default(), Vec::new());
                for pc in pcs {
                    let Ok(block) = starts.binary_search(&pc) else {
                        leaves_the_code.insert(index);
                        continue;
                    };
                    let is_new = seen.insert(block);
                    if is_new {
                        found.push(block);
                    }
                }
                found
            };
            let throws = (start..end).any(|pc| code.at(pc).can_throw());
            let is_stoppable = backward_targets.contains(start as usize);
            let successors = indices(&mut code.successors(end - 1).into_iter());
            let handlers =
                indices(&mut code.handlers_at(start).filter(|_| throws || is_stoppable).map(|(_, it)| it.target));
            all.push(Block { start, end, successors, handlers, throws, is_stoppable });
        }
        let order = order_from(&all, 0);
        if order.blocks.iter().any(|&block| leaves_the_code.contains(block)) {
            return bad("Control flow falls through code end");
        }
        Ok(Blocks { all, order })
    }

    pub fn index_of(&self, pc: Pc) -> usize {
        self.all.partition_point(|block| block.end <= pc)
    }

    pub fn is_stoppable_at(&self, pc: Pc) -> bool {
        let block = &self.all[self.index_of(pc)];
        block.is_stoppable && block.start == pc
    }

    /// The order for an entry in the middle of the method.
    pub fn order_from(&self, entry: usize) -> Order {
        order_from(&self.all, entry)
    }
}

fn order_from(blocks: &[Block], entry: usize) -> Order {
    let (mut seen, mut on_path, mut loop_headers) = (BitSet::default(), BitSet::default(), BitSet::default());
    // Later edges are walked first, so that the result stays close to bytecode order.
    let edges = |block: usize| blocks[block].successors.iter().chain(&blocks[block].handlers).rev();
    let mut path = vec![(entry, edges(entry))];
    let mut finished = Vec::new();
    seen.insert(entry);
    on_path.insert(entry);
    while let Some((block, rest)) = path.last_mut() {
        match rest.next() {
            Some(&next) if seen.insert(next) => {
                on_path.insert(next);
                path.push((next, edges(next)));
            }
            Some(&next) if on_path.contains(next) => drop(loop_headers.insert(next)),
            Some(_) => {}
            None => {
                on_path.remove(*block);
                finished.push(*block);
                path.pop();
            }
        }
    }
    finished.reverse();
    Order { blocks: finished, loop_headers }
}
