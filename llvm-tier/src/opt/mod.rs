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
mod store_fences;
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
const MAX_ESCAPE_ANALYSES: usize = 4;

pub fn optimize(graph: &mut Graph, context: &dyn PassContext) {
    simplify(graph, context);
    if runs(context.flags(), "escape") {
        analyse_escapes(graph, context);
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
    store_fences::drop_needless(graph);
    dead_code::remove(graph);
    after_pass(context, "entry and exit poll removal", graph);
}

/// The contents of virtual objects decide branches, and an object may have escaped only on the sides that are then gone.
fn analyse_escapes(graph: &mut Graph, context: &dyn PassContext) {
    let (mut report, mut rounds) = (escape::Report::default(), 0);
    while rounds < MAX_ESCAPE_ANALYSES && escape::remove_allocations(graph, context, &mut report) {
        rounds += 1;
        after_pass(context, "escape analysis", graph);
        if !simplify(graph, context) || report.has_elided_locks() {
            break;
        }
    }
    report.tell(graph, context);
    if rounds > 0 && context.flags().optimizer.eliminate_locks {
        coarsen::coarsen_locks(graph, context);
        after_pass(context, "lock coarsening", graph);
    }
}

/// Returns whether it has cut an edge, or found an array's length.
fn simplify(graph: &mut Graph, context: &dyn PassContext) -> bool {
    let mut has_decided = false;
    parameters::remove_trivial(graph);
    after_pass(context, "parameter removal", graph);
    for _ in 0..MAX_NUMBERINGS {
        let has_changed = runs(context.flags(), "numbering") && numbering::number_values(graph, context);
        parameters::remove_trivial(graph);
        if !has_changed {
            break;
        }
        has_decided = true;
    }
    after_pass(context, "value numbering", graph);
    straighten::join_blocks(graph);
    dead_code::remove(graph);
    after_pass(context, "dead code removal", graph);
    has_decided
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
