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
#[cfg(test)]
mod tests;

use crate::ssa::{Flow, Graph};
use crate::stages::{PassContext, after_pass, runs};

/// A decided branch may decide others, but seldom a third time.
const MAX_NUMBERINGS: usize = 3;

pub fn optimize(graph: &mut Graph, context: &dyn PassContext) {
    simplify(graph, context);
    let has_analysed_escapes = runs(context.flags(), "escape") && escape::remove_allocations(graph, context);
    if has_analysed_escapes {
        after_pass(context, "escape analysis", graph);
        simplify(graph, context);
        if context.flags().optimizer.eliminate_locks {
            coarsen::coarsen_locks(graph, context);
            after_pass(context, "lock coarsening", graph);
        }
    }
    let has_loops = optimize_loops(graph, context);
    if has_loops {
        // The checks before a loop repeat each other, and those of its neighbours.
        simplify(graph, context);
    }
    if runs(context.flags(), "speculation") {
        speculate::raise_loads(graph, context);
        after_pass(context, "load speculation", graph);
    }
    polls::drop_needless(graph);
    dead_code::remove(graph);
    after_pass(context, "entry and exit poll removal", graph);
}

fn simplify(graph: &mut Graph, context: &dyn PassContext) {
    parameters::remove_trivial(graph);
    after_pass(context, "parameter removal", graph);
    for _ in 0..MAX_NUMBERINGS {
        let has_cut_edges = runs(context.flags(), "numbering") && numbering::number_values(graph, context);
        parameters::remove_trivial(graph);
        if !has_cut_edges {
            break;
        }
    }
    after_pass(context, "value numbering", graph);
    straighten::join_blocks(graph);
    dead_code::remove(graph);
    after_pass(context, "dead code removal", graph);
}

/// Returns whether there were any.
fn optimize_loops(graph: &mut Graph, context: &dyn PassContext) -> bool {
    let (flow, flags) = (Flow::new(graph), &context.flags().optimizer);
    let loops = flow.loops(graph);
    let mut counted_loops = Vec::new();
    for shape in &loops {
        let Some(mut entry) = loop_entry::LoopEntry::new(graph, context, shape) else { continue };
        // Hoisting comes first: it makes limits and lengths invariant.
        if runs(context.flags(), "hoisting") {
            hoist::hoist_invariants(&mut entry, &flow);
        }
        after_pass(context, "hoisting", entry.graph);
        let Some(counted) = counted::recognize(&mut entry) else {
            entry.remark(|| {
                "the loop does not step a counter towards a fixed limit, so it keeps its poll and range checks".into()
            });
            continue;
        };
        if runs(context.flags(), "range-checks") && flags.range_check_elimination {
            predicate::hoist_range_checks(&mut entry, &flow, &counted);
        }
        after_pass(context, "range check elimination", entry.graph);
        if runs(context.flags(), "polls") && polls::needs_strips(&mut entry, &counted) {
            counted_loops.push((shape, counted));
        }
        after_pass(context, "poll removal", entry.graph);
    }
    // This adds blocks, so it waits until `flow` is no longer needed.
    for (shape, counted) in counted_loops {
        polls::strip_mine(graph, shape, &counted, flags.loop_strip_mining_iter);
        after_pass(context, "strip mining", graph);
    }
    for &block in &flow.order {
        graph[block].loop_state = None;
    }
    !loops.is_empty()
}
