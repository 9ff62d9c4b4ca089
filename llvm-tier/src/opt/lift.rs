//! Moves a branch out of a tight loop, with both its sides, if all of that is invariant.
//!
//! `hoist` moves only what every iteration runs. That leaves the tests of an arena, as in `if (owner != null) guard`, and
//! the calls of a getter that is inlined for several classes.

use lanner_policy::Reason;
use rustc_hash::FxHashSet;

use super::hoist::{Tested, is_safe_before_loop};
use super::loop_entry::LoopEntry;
use super::throwing_exits::moved;
use crate::ssa::{Block, Effects, End, Graph, Loop, Op, Value};

pub struct Region {
    /// It ends in the branch. Every iteration runs it, and `merge`.
    head: Block,
    pub sides: Vec<Block>,
    merge: Block,
}

/// Their guards are already made into those that are to stand before the loop.
pub fn find_regions(entry: &mut LoopEntry) -> Vec<Region> {
    let (shape, mut regions) = (entry.shape, Vec::new());
    let may_pay = entry.is_innermost() && !entry.has_calls() && entry.repays_tests();
    let Some(predicate) = entry.speculation(Reason::Predicate).filter(|_| may_pay) else { return regions };
    let effects: Vec<Effects> = shape.instructions(entry.graph).map(|value| entry.graph[value].op.effects()).collect();
    let mut tested = Tested::default();
    for pair in entry.stretches().windows(2) {
        let region = Region { head: pair[0][0], sides: pair[0][1..].into(), merge: pair[1][0] };
        tested.note_guards(entry.graph, region.head);
        if is_invariant(entry, &region, &effects, &tested) && is_beyond_llvm(entry.graph, &region) {
            for value in region.instructions(entry.graph) {
                if let Op::Guard(trap, expected) = entry.graph[value].op {
                    entry.graph[value].op = Op::Guard(moved(trap, predicate), expected);
                    entry.graph[value].state = Some(entry.state);
                    entry.remark_on_hoisted(trap);
                }
            }
            regions.push(region);
            continue;
        }
        for &block in pair[0] {
            tested.note_guards(entry.graph, block);
            if let End::Branch(condition, _) = entry.graph[block].end {
                tested.note(entry.graph, condition);
            }
        }
    }
    regions
}

impl Region {
    fn instructions(&self, graph: &Graph) -> Vec<Value> {
        self.sides.iter().flat_map(|&block| &graph[block].body).copied().collect()
    }
}

fn is_invariant(entry: &LoopEntry, region: &Region, loop_effects: &[Effects], tested: &Tested) -> bool {
    let (graph, instructions) = (&*entry.graph, region.instructions(entry.graph));
    let parameters = region.sides.iter().flat_map(|&block| &graph[block].parameters);
    let own: FxHashSet<Value> = parameters.chain(&instructions).copied().collect();
    let are_fixed = |values: &[Value]| values.iter().all(|value| entry.is_invariant(*value) || own.contains(value));
    let stays_within = |&block: &Block| {
        let end = &graph[block].end;
        are_fixed(end.operands()) && end.successors().iter().all(|it| *it == region.merge || region.sides.contains(it))
    };
    let can_move = |&value: &Value| match &graph[value] {
        node if !are_fixed(&node.args) => false,
        node if let Op::Guard(trap, _) = node.op => trap.reason != Reason::Unhandled,
        node => is_safe_before_loop(graph, node, loop_effects, tested),
    };
    region.sides.iter().chain([&region.head]).all(stays_within) && instructions.iter().all(can_move)
}

/// LLVM makes a select of mere arithmetic, and hoists that.
fn is_beyond_llvm(graph: &Graph, region: &Region) -> bool {
    region.instructions(graph).into_iter().any(|value| graph[value].op.effects() != Effects::Pure)
}

/// They keep their order, between the preheader and the header.
pub fn lift(graph: &mut Graph, shape: &Loop, regions: Vec<Region>) {
    let (mut before, frequency) = (shape.preheader, graph[shape.preheader].frequency);
    for Region { head, sides, merge } in regions {
        let (after, scale) = (graph.add_block(frequency), frequency / graph[head].frequency.max(f64::MIN_POSITIVE));
        graph[after].parameters = std::mem::take(&mut graph[merge].parameters);
        let branch = std::mem::replace(&mut graph[head].end, End::Jump(merge, Vec::new()));
        graph[after].end = std::mem::replace(&mut graph[before].end, branch);
        for side in sides {
            graph[side].frequency *= scale;
            if let End::Jump(target, _) = &mut graph[side].end
                && *target == merge
            {
                *target = after;
            }
        }
        before = after;
    }
}
