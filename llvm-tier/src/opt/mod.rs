//! The passes over the SSA: what needs knowledge of Java. Scalar, vector and machine work is left to LLVM.

mod counted;
mod dead_code;
mod fold;
mod hoist;
mod loop_entry;
mod numbering;
mod parameters;
mod polls;
mod predicate;

pub use fold::fold;
use lanner_vm::jit::Query;

use crate::ssa::{Flow, Graph};

pub fn optimize(graph: &mut Graph, query: &Query) {
    simplify(graph);
    if optimize_loops(graph, query) {
        // The checks before a loop repeat each other, and those of its neighbours.
        simplify(graph);
    }
    dead_code::remove(graph);
    polls::drop_leaf_stack_check(graph);
}

fn simplify(graph: &mut Graph) {
    parameters::remove_trivial(graph);
    numbering::number_values(graph);
    parameters::remove_trivial(graph);
}

/// Returns whether there were any.
fn optimize_loops(graph: &mut Graph, query: &Query) -> bool {
    let flow = Flow::new(graph);
    let loops = flow.loops(graph);
    let mut counted_loops = Vec::new();
    for shape in &loops {
        let Some(mut entry) = loop_entry::LoopEntry::new(graph, query, shape) else { continue };
        // Hoisting comes first: it makes limits and lengths invariant.
        hoist::hoist_invariants(&mut entry, &flow);
        if let Some(counted) = counted::recognize(&mut entry) {
            predicate::hoist_range_checks(&mut entry, &flow, &counted);
            if polls::needs_strips(&mut entry, &counted) {
                counted_loops.push((shape, counted));
            }
        }
    }
    // This adds blocks, so it waits until `flow` is no longer needed.
    for (shape, counted) in counted_loops {
        polls::strip_mine(graph, shape, &counted);
    }
    !loops.is_empty()
}
