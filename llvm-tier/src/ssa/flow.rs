//! The order, dominators and loops of a graph. Any change of an edge outdates them.

use lanner_bytecode::BitSet;

use super::{Block, End, Graph, Value};

pub struct Flow {
    /// The reachable blocks in reverse post-order.
    pub order: Vec<Block>,
    position: Vec<usize>,
    predecessors: Vec<Vec<Block>>,
    /// The entry is its own.
    dominator: Vec<Block>,
}

/// A loop with one way in and one way round, both of them jumps.
pub struct Loop {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// In reverse post-order.
    pub blocks: Vec<Block>,
    members: BitSet,
}

impl Loop {
    pub fn instructions<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Value> + Clone + 'a {
        self.blocks.iter().flat_map(|&block| &graph[block].body).copied()
    }

    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(block.index())
    }
}

impl Flow {
    pub fn new(graph: &Graph) -> Self {
        let order = reverse_post_order(graph);
        let mut position = vec![usize::MAX; graph.block_count()];
        let mut predecessors = vec![Vec::new(); graph.block_count()];
        for (index, &block) in order.iter().enumerate() {
            position[block.index()] = index;
            for successor in graph[block].end.successors() {
                predecessors[successor.index()].push(block);
            }
        }
        let mut flow = Flow { order, position, predecessors, dominator: vec![Graph::ENTRY; graph.block_count()] };
        flow.find_dominators();
        flow
    }

    fn find_dominators(&mut self) {
        let (mut is_first_round, mut changed) = (true, true);
        while changed {
            changed = false;
            for (index, &block) in self.order.iter().enumerate().skip(1) {
                let sources = self.predecessors(block).iter().copied();
                let visited = sources.filter(|source| !is_first_round || self.position[source.index()] < index);
                let dominator = visited.reduce(|a, b| self.common_dominator(a, b)).unwrap_or(Graph::ENTRY);
                changed |= self.dominator[block.index()] != dominator;
                self.dominator[block.index()] = dominator;
            }
            is_first_round = false;
        }
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.position[a.index()] > self.position[b.index()] { &mut a } else { &mut b };
            *later = self.dominator[later.index()];
        }
        a
    }

    /// In reverse post-order.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    pub fn dominates(&self, above: Block, mut below: Block) -> bool {
        while self.position[below.index()] > self.position[above.index()] {
            below = self.dominator[below.index()];
        }
        above == below
    }

    /// Whether an edge leads back to the block.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors(block).iter().any(|source| self.position[source.index()] >= self.position[block.index()])
    }

    /// Inner loops come before the loops around them.
    pub fn loops(&self, graph: &Graph) -> Vec<Loop> {
        self.order.iter().rev().filter_map(|&header| self.loop_at(graph, header)).collect()
    }

    fn loop_at(&self, graph: &Graph, header: Block) -> Option<Loop> {
        let &[preheader, latch] = self.predecessors(header) else { return None };
        let jumps = |block: Block| matches!(graph[block].end, End::Jump(..));
        if !(self.dominates(header, latch) && jumps(preheader) && jumps(latch)) {
            return None;
        }
        let (mut members, mut blocks, mut pending) = (BitSet::default(), vec![header], vec![latch]);
        members.insert(header.index());
        while let Some(block) = pending.pop() {
            if members.insert(block.index()) {
                blocks.push(block);
                pending.extend(self.predecessors(block));
            }
        }
        blocks.sort_by_key(|block| self.position[block.index()]);
        Some(Loop { preheader, header, latch, blocks, members })
    }
}

fn reverse_post_order(graph: &Graph) -> Vec<Block> {
    let (mut seen, mut finished) = (BitSet::default(), Vec::new());
    let mut path = vec![(Graph::ENTRY, graph[Graph::ENTRY].end.successors())];
    while let Some((block, rest)) = path.last_mut() {
        match rest.pop() {
            Some(next) if seen.insert(next.index()) => path.push((next, graph[next].end.successors())),
            Some(_) => {}
            None => {
                finished.push(*block);
                path.pop();
            }
        }
    }
    finished.reverse();
    finished
}
