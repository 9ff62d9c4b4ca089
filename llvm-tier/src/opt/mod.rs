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
use crate::stages::{after_pass, runs};

pub fn optimize(graph: &mut Graph, query: &Query) {
    simplify(graph, query);
    if optimize_loops(graph, query) {
        // The checks before a loop repeat each other, and those of its neighbours.
        simplify(graph, query);
    }
    dead_code::remove(graph);
    after_pass(query, "dead code removal", graph);
    polls::drop_leaf_stack_check(graph);
    after_pass(query, "stack check removal", graph);
}

fn simplify(graph: &mut Graph, query: &Query) {
    parameters::remove_trivial(graph);
    after_pass(query, "parameter removal", graph);
    if runs(query, "numbering") {
        numbering::number_values(graph);
    }
    parameters::remove_trivial(graph);
    after_pass(query, "value numbering", graph);
}

/// Returns whether there were any.
fn optimize_loops(graph: &mut Graph, query: &Query) -> bool {
    let flow = Flow::new(graph);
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
                "the loop does not step an int towards a fixed limit, so it keeps its poll and range checks".into()
            });
            continue;
        };
        if runs(query, "range-checks") {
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
        polls::strip_mine(graph, shape, &counted);
        after_pass(query, "strip mining", graph);
    }
    !loops.is_empty()
}
