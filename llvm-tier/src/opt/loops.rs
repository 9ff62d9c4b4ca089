//! The order of the passes that each loop goes through.

use super::counted::{self, Counted};
use super::lift::{self, Region};
use super::loop_entry::LoopEntry;
use super::search::{self, Search};
use super::sentinel::{self, BoundingCheck};
use super::strips::{self, Strips};
use super::{closed_form, hoist, polls, predicate, throwing_exits, unswitch};
use crate::ssa::{Block, Flow, Graph};
use crate::stages::{PassContext, after_pass, runs};

/// What is still to be done for a loop. It adds blocks, so it waits until the `Flow` is no longer needed.
enum Plan {
    Nothing,
    /// The loop is gone.
    Removed,
    AddTest(BoundingCheck),
    Lift(Vec<Region>),
    Unswitch(Block),
    Extend {
        counted: Counted,
        strips: Option<Strips>,
        search: Option<Search>,
    },
}

/// Treats the loops that still have a `loop_state`, and takes that from those that are done. Returns whether any needs
/// another round: one that has got a test, or has lost a branch or an inner loop.
pub fn run_round(graph: &mut Graph, context: &dyn PassContext, is_first: bool, copies_left: &mut usize) -> bool {
    let flow = Flow::new(graph);
    let loops = flow.loops(graph);
    let (mut plans, mut reshaped, mut unfinished) = (Vec::new(), Vec::new(), Vec::new());
    for shape in &loops {
        if reshaped.iter().any(|&header| shape.contains(header)) {
            unfinished.push(shape.header);
            continue;
        }
        graph.position = graph[shape.header].position;
        let Some(mut entry) = LoopEntry::new(graph, context, &flow, shape) else { continue };
        let plan = optimize_loop(&mut entry, is_first, copies_left);
        match plan {
            Plan::Removed => reshaped.push(shape.header),
            Plan::AddTest(_) => unfinished.push(shape.header),
            Plan::Lift(_) | Plan::Unswitch(_) => {
                reshaped.push(shape.header);
                unfinished.push(shape.header);
            }
            Plan::Nothing | Plan::Extend { .. } => {}
        }
        plans.push((shape, plan));
    }
    for (shape, plan) in plans {
        graph.position = graph[shape.header].position;
        match plan {
            Plan::Nothing | Plan::Removed => {}
            Plan::AddTest(check) => {
                sentinel::add_test(graph, &check);
                after_pass(context, "loop bounding", graph);
            }
            Plan::Lift(regions) => {
                lift::lift(graph, shape, regions);
                after_pass(context, "branch lifting", graph);
            }
            Plan::Unswitch(head) => {
                unswitch::unswitch(graph, shape, head);
                after_pass(context, "unswitching", graph);
            }
            Plan::Extend { counted, strips, search } => {
                if let Some(strips) = strips {
                    strips::strip_mine(graph, shape, &counted, &strips);
                    after_pass(context, "strip mining", graph);
                }
                if let Some(search) = search {
                    search::skip_chunks(graph, shape, &search);
                    after_pass(context, "chunked search", graph);
                }
            }
        }
    }
    graph.position = None;
    for &block in flow.order.iter().filter(|block| !unfinished.contains(block)) {
        graph[block].loop_state = None;
    }
    !unfinished.is_empty()
}

fn optimize_loop(entry: &mut LoopEntry, may_add_test: bool, copies_left: &mut usize) -> Plan {
    let (context, flags) = (entry.context, entry.context.flags());
    // Hoisting comes first: it makes limits and lengths invariant.
    if runs(flags, "hoisting") {
        let mut stand_ins = throwing_exits::stand_in(entry, None);
        hoist::hoist_invariants(entry);
        let regions = lift::find_regions(entry);
        stand_ins.retain(|it| !regions.iter().any(|region| region.sides.contains(&it.block)));
        throwing_exits::restore(entry.graph, stand_ins);
        if !regions.is_empty() {
            return Plan::Lift(regions);
        }
        if let Some(head) =
            unswitch::find_branch(entry).filter(|_| flags.optimizer.loop_unswitching && *copies_left > 0)
        {
            entry.remark(|| "the loop is copied for each side of a test that does not change".into());
            *copies_left -= 1;
            return Plan::Unswitch(head);
        }
    }
    after_pass(context, "hoisting", entry.graph);
    let hoists_range_checks = runs(flags, "range-checks") && flags.optimizer.range_check_elimination;
    let Some(counted) = counted::recognize(entry) else {
        if may_add_test
            && hoists_range_checks
            && let Some(check) = sentinel::bounding_check(entry)
        {
            return Plan::AddTest(check);
        }
        entry.remark(|| {
            "the loop does not step a counter towards a fixed limit, so it keeps its poll and range checks".into()
        });
        return Plan::Nothing;
    };
    if hoists_range_checks {
        let stand_ins = throwing_exits::stand_in(entry, Some(counted.exit.block));
        predicate::hoist_range_checks(entry, &counted);
        throwing_exits::restore(entry.graph, stand_ins);
    }
    after_pass(context, "range check elimination", entry.graph);
    if runs(flags, "closed-forms") && closed_form::skip_to_end(entry, &counted) {
        after_pass(context, "loop removal", entry.graph);
        return Plan::Removed;
    }
    let needs_strips = runs(flags, "polls") && polls::needs_strips(entry, &counted);
    after_pass(context, "poll removal", entry.graph);
    let strips = needs_strips.then(|| Strips::new(entry, &counted));
    let may_search = runs(flags, "searches") && flags.optimizer.use_super_word;
    let search = if may_search { search::recognize(entry, &counted) } else { None };
    Plan::Extend { counted, strips, search }
}
