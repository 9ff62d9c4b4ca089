//! The passes over the SSA: what needs knowledge of Java. Scalar, vector and machine work is left to LLVM.
//!
//! A pass turns a valid graph into a valid graph that does the same. It must not parse bytecode or touch LLVM.

mod coarsen;
mod counted;
mod dead_code;
mod escape;
mod hoist;
mod loop_entry;
mod numbering;
mod parameters;
mod polls;
mod predicate;
mod speculate;
mod straighten;

use lanner_vm::compiler::{Query, Task};

use crate::ssa::{Flow, Graph};
use crate::stages::{after_pass, runs};

/// A decided branch may decide others, but seldom a third time.
const MAX_NUMBERINGS: usize = 3;

pub fn optimize(graph: &mut Graph, task: &Task, query: &Query) {
    simplify(graph, query);
    if runs(query, "escape") && escape::remove_allocations(graph, query) {
        after_pass(query, "escape analysis", graph);
        simplify(graph, query);
        if query.flags().optimizer.eliminate_locks {
            coarsen::coarsen_locks(graph, query);
            after_pass(query, "lock coarsening", graph);
        }
    }
    if optimize_loops(graph, query) {
        // The checks before a loop repeat each other, and those of its neighbours.
        simplify(graph, query);
    }
    if runs(query, "speculation") {
        speculate::raise_loads(graph, task, query);
        after_pass(query, "load speculation", graph);
    }
    polls::drop_needless(graph);
    dead_code::remove(graph);
    after_pass(query, "entry and exit poll removal", graph);
}

fn simplify(graph: &mut Graph, query: &Query) {
    parameters::remove_trivial(graph);
    after_pass(query, "parameter removal", graph);
    for _ in 0..MAX_NUMBERINGS {
        let has_cut_edges = runs(query, "numbering") && numbering::number_values(graph, query);
        parameters::remove_trivial(graph);
        if !has_cut_edges {
            break;
        }
    }
    after_pass(query, "value numbering", graph);
    straighten::join_blocks(graph);
    dead_code::remove(graph);
    after_pass(query, "dead code removal", graph);
}

/// Returns whether there were any.
fn optimize_loops(graph: &mut Graph, query: &Query) -> bool {
    let (flow, flags) = (Flow::new(graph), &query.flags().optimizer);
    let loops = flow.loops(graph);
    let mut counted_loops = Vec::new();
    for shape in &loops {
        let Some(mut entry) = loop_entry::LoopEntry::new(graph, query, shape) else { continue };
        // Hoisting comes first: it makes limits and lengths invariant.
        if runs(query, "hoisting") {
            hoist::hoist_invariants(&mut entry, &flow);
        }
        after_pass(query, "hoisting", entry.graph);
        let Some(counted) = counted::recognize(&mut entry) else {
            entry.remark(|| {
                "the loop does not step a counter towards a fixed limit, so it keeps its poll and range checks".into()
            });
            continue;
        };
        if runs(query, "range-checks") && flags.range_check_elimination {
            predicate::hoist_range_checks(&mut entry, &flow, &counted);
        }
        after_pass(query, "range check elimination", entry.graph);
        if runs(query, "polls") && polls::needs_strips(&mut entry, &counted) {
            counted_loops.push((shape, counted));
        }
        after_pass(query, "poll removal", entry.graph);
    }
    // This adds blocks, so it waits until `flow` is no longer needed.
    for (shape, counted) in counted_loops {
        polls::strip_mine(graph, shape, &counted, flags.loop_strip_mining_iter);
        after_pass(query, "strip mining", graph);
    }
    flow.order.iter().for_each(|&block| graph[block].loop_state = None);
    !loops.is_empty()
}
