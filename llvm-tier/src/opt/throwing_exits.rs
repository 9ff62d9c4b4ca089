//! Lets a tight loop lose the checks that have been seen to throw.
//!
//! A library's check has one profile for all its callers. Once it has failed for any, it is a branch to a `throw` in each
//! of them, and the loop passes move only guards. So while one of those passes runs, a guard stands in for the branch.

use lanner_bytecode::BitSet;
use lanner_policy::Reason;
use lanner_vm::compiler::{Continuation, Trap};

use super::loop_entry::LoopEntry;
use crate::ssa::{Block, Edge, End, Graph, Op, Value};

/// The way to a `throw` has no more blocks than this, with all that is inlined to make the message.
const MAX_BLOCKS: usize = 500;

pub struct StandIn {
    pub block: Block,
    guard: Value,
    edges: [Edge; 2],
}

/// Its frame is that before the loop, so it is right only there. It keeps its own reason when it moves.
pub fn is_stand_in(trap: Trap) -> bool {
    trap.reason == Reason::ProfilePredicate
}

/// The trap for a guard that moves before its loop. If a study was wrong, that says nothing about the loop's other callers.
pub fn moved(trap: Trap, predicate: Trap) -> Trap {
    if is_stand_in(trap) || trap.reason == Reason::Context { trap } else { predicate }
}

/// `own_test` is the block that ends in the loop's own test, once that is known.
pub fn stand_in(entry: &mut LoopEntry, own_test: Option<Block>) -> Vec<StandIn> {
    let (shape, mut all) = (entry.shape, Vec::new());
    let Some(trap) = entry.speculation_on_sides() else { return all };
    for &block in shape.blocks.iter().filter(|&&block| Some(block) != own_test) {
        let End::Branch(condition, edges) = entry.graph[block].end else { continue };
        let stays_if = shape.contains(edges[0].target);
        let [stay, leave] = if stays_if { edges } else { [edges[1], edges[0]] };
        if !shape.contains(leave.target) && only_throws(entry, leave.target) {
            let guard = entry.graph.append(block, Op::Guard(trap, stays_if), &[condition], None, Some(entry.state));
            entry.graph[block].end = End::Jump(stay.target, Vec::new());
            all.push(StandIn { block, guard, edges });
        }
    }
    all
}

/// Makes a branch again of each guard that is still in the loop.
pub fn restore(graph: &mut Graph, stand_ins: impl IntoIterator<Item = StandIn>) {
    for StandIn { block, guard, edges } in stand_ins {
        if let Some(position) = graph[block].body.iter().position(|&value| value == guard) {
            graph[block].body.remove(position);
            graph[block].end = End::Branch(graph[guard].args[0], edges);
        }
    }
}

/// For the target of one of the loop's exits.
pub fn only_throws(entry: &LoopEntry, start: Block) -> bool {
    let (graph, mut seen, mut pending, mut throws) = (&*entry.graph, BitSet::default(), vec![start], false);
    for _ in 0..MAX_BLOCKS {
        let Some(block) = pending.pop() else { return throws };
        match graph[block].end {
            _ if entry.flow.dominates(block, entry.shape.header) => return false,
            End::Return(_) => return false,
            End::Unreachable => throws = true,
            End::Deoptimize(_, state) => throws |= graph[state].continuation == Continuation::Rethrow,
            ref end => pending.extend(end.successors().into_iter().filter(|next| seen.insert(next.index()))),
        }
    }
    false
}
