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
use crate::views::show_pass;

pub fn optimize(graph: &mut Graph, query: &Query) {
    simplify(graph, query);
    if optimize_loops(graph, query) {
        // The checks before a loop repeat each other, and those of its neighbours.
        simplify(graph, query);
    }
    dead_code::remove(graph);
    show_pass(query, "dead code removal", graph);
    polls::drop_leaf_stack_check(graph);
    show_pass(query, "stack check removal", graph);
}

fn simplify(graph: &mut Graph, query: &Query) {
    parameters::remove_trivial(graph);
    show_pass(query, "parameter removal", graph);
    numbering::number_values(graph);
    parameters::remove_trivial(graph);
    show_pass(query, "value numbering", graph);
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
        show_pass(query, "hoisting", entry.graph);
        let Some(counted) = counted::recognize(&mut entry) else {
            entry.remark(|| {
                "the loop does not step an int towards a fixed limit, so it keeps its poll and range checks".into()
            });
            continue;
        };
        predicate::hoist_range_checks(&mut entry, &flow, &counted);
        show_pass(query, "range check elimination", entry.graph);
        if polls::needs_strips(&mut entry, &counted) {
            counted_loops.push((shape, counted));
        }
        show_pass(query, "poll removal", entry.graph);
    }
    // This adds blocks, so it waits until `flow` is no longer needed.
    for (shape, counted) in counted_loops {
        polls::strip_mine(graph, shape, &counted);
        show_pass(query, "strip mining", graph);
    }
    !loops.is_empty()
}
