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
mod hoist;
mod linear;
mod loop_entry;
mod normalize;
mod numbering;
mod parameters;
mod polls;
mod predicate;
mod search;
mod speculate;
mod straighten;
mod strips;
#[cfg(test)]
mod tests;

use self::counted::Counted;
use self::loop_entry::LoopEntry;
use self::search::Search;
use self::strips::Strips;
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
    let flow = Flow::new(graph);
    let loops = flow.loops(graph);
    let (mut to_extend, mut removed, mut postponed) = (Vec::new(), Vec::new(), Vec::new());
    for shape in &loops {
        // `flow` no longer describes a loop that has lost an inner one.
        if removed.iter().any(|&header| shape.contains(header)) {
            postponed.push(shape.header);
            continue;
        }
        let Some(mut entry) = LoopEntry::new(graph, context, &flow, shape) else { continue };
        match optimize_loop(&mut entry) {
            Outcome::NotCounted => {}
            Outcome::Removed => removed.push(shape.header),
            Outcome::Counted(plan) => to_extend.push((shape, plan)),
        }
    }
    // This adds blocks, so it waits until `flow` is no longer needed.
    for (shape, plan) in to_extend {
        if let Some(strips) = plan.strips {
            strips::strip_mine(graph, shape, &plan.counted, &strips);
            after_pass(context, "strip mining", graph);
        }
        if let Some(search) = plan.search {
            search::skip_chunks(graph, shape, &search);
            after_pass(context, "chunked search", graph);
        }
    }
    for &block in flow.order.iter().filter(|block| !postponed.contains(block)) {
        graph[block].loop_state = None;
    }
    if !postponed.is_empty() {
        simplify(graph, context);
        optimize_loops(graph, context);
    }
    !loops.is_empty()
}

enum Outcome {
    NotCounted,
    Removed,
    Counted(Plan),
}

/// The blocks that a counted loop is still to get.
struct Plan {
    counted: Counted,
    strips: Option<Strips>,
    search: Option<Search>,
}

fn optimize_loop(entry: &mut LoopEntry) -> Outcome {
    let context = entry.context;
    // Hoisting comes first: it makes limits and lengths invariant.
    if runs(context.flags(), "hoisting") {
        hoist::hoist_invariants(entry);
    }
    after_pass(context, "hoisting", entry.graph);
    let Some(counted) = counted::recognize(entry) else {
        entry.remark(|| {
            "the loop does not step a counter towards a fixed limit, so it keeps its poll and range checks".into()
        });
        return Outcome::NotCounted;
    };
    if runs(context.flags(), "range-checks") && context.flags().optimizer.range_check_elimination {
        predicate::hoist_range_checks(entry, &counted);
    }
    after_pass(context, "range check elimination", entry.graph);
    if runs(context.flags(), "closed-forms") && closed_form::skip_to_end(entry, &counted) {
        after_pass(context, "loop removal", entry.graph);
        return Outcome::Removed;
    }
    let needs_strips = runs(context.flags(), "polls") && polls::needs_strips(entry, &counted);
    after_pass(context, "poll removal", entry.graph);
    let strips = needs_strips.then(|| Strips::new(entry, &counted));
    let may_search = runs(context.flags(), "searches") && context.flags().optimizer.use_super_word;
    let search = if may_search { search::recognize(entry, &counted) } else { None };
    Outcome::Counted(Plan { counted, strips, search })
}
