//! The loops of the IR.

use lanner_bytecode::BitSet;

use crate::ir::Function;

/// For each block, the header of the innermost loop that it is in.
pub fn innermost_headers(function: &Function) -> Vec<Option<usize>> {
    let visits = Visits::of(function);
    let mut headers = vec![None; function.blocks.len()];
    // An inner header is visited later, and so has the last word.
    for &header in &visits.order {
        let is_below = |block: &usize| visits.is_descendant(*block, header);
        let mut pending: Vec<usize> = function.blocks[header].predecessors.iter().copied().filter(is_below).collect();
        let mut members = BitSet::default();
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                headers[block] = Some(header);
                if block != header {
                    pending.extend(function.blocks[block].predecessors.iter().copied().filter(is_below));
                }
            }
        }
    }
    headers
}

/// A depth-first walk from the entry.
struct Visits {
    order: Vec<usize>,
    /// For each block, the part of `order` that it and its descendants take.
    spans: Vec<std::ops::Range<usize>>,
}

impl Visits {
    fn of(function: &Function) -> Visits {
        let (mut order, mut spans) = (vec![0], vec![0..0; function.blocks.len()]);
        let (mut seen, mut path) = (BitSet::default(), vec![(0, function.blocks[0].successors.iter())]);
        while let Some((block, rest)) = path.last_mut() {
            match rest.next() {
                Some(&next) if seen.insert(next) => {
                    spans[next].start = order.len();
                    order.push(next);
                    path.push((next, function.blocks[next].successors.iter()));
                }
                Some(_) => {}
                None => {
                    spans[*block].end = order.len();
                    path.pop();
                }
            }
        }
        Visits { order, spans }
    }

    fn is_descendant(&self, block: usize, ancestor: usize) -> bool {
        !self.spans[block].is_empty() && self.spans[ancestor].contains(&self.spans[block].start)
    }
}
