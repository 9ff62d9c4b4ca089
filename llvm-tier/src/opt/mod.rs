//! The passes over the SSA: what needs knowledge of Java. Scalar, vector and machine work is left to LLVM.
//!
//! A pass turns a valid graph into a valid graph that does the same. It must not parse bytecode or touch LLVM.

mod carry;
mod closed_form;
mod coarsen;
mod counted;
mod dead_code;
mod escape;
mod exits;
mod fences;
mod hoist;
mod lift;
mod linear;
mod long_checks;
mod loop_entry;
mod loops;
mod normalize;
mod numbering;
mod parameters;
mod polls;
mod predicate;
mod search;
mod sentinel;
mod speculate;
mod straighten;
mod strips;
#[cfg(test)]
mod tests;
mod throwing_exits;
mod unswitch;
mod vectors;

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
    if vectors::has_boxes(graph) {
        remove_vector_boxes(graph, context);
    }
    let has_loops = optimize_loops(graph, context);
    if has_loops {
        // The checks before a loop repeat each other, and those of its neighbours.
        simplify(graph, context);
        fences::hoist_keep_alives(graph);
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

/// After escape analysis, which makes plain values of the vectors that virtual objects hold.
fn remove_vector_boxes(graph: &mut Graph, context: &dyn PassContext) {
    if runs(context.flags(), "vector-boxes") {
        vectors::unbox_parameters(graph, context);
        after_pass(context, "vector unboxing", graph);
        simplify(graph, context);
    }
    vectors::place_boxes(graph, context);
    dead_code::remove(graph);
    after_pass(context, "vector box placement", graph);
}

/// Returns whether there were any.
fn optimize_loops(graph: &mut Graph, context: &dyn PassContext) -> bool {
    let has_loops = !Flow::new(graph).loops(graph).is_empty();
    let (mut is_first, mut copies_left) = (true, unswitch::MAX_COPIES);
    while loops::run_round(graph, context, is_first, &mut copies_left) {
        simplify(graph, context);
        is_first = false;
    }
    has_loops
}
