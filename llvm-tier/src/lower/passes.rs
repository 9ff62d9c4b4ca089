//! Chooses LLVM's passes for a graph. Each costs compile time, so it runs only where the profile says that it can pay.
//!
//! `default<O3>` vectorizes fewer strip-mined loops, takes longer, and would inline the helpers too early.

use lanner_bytecode::{BinaryOp, Kind};
use lanner_flags::Flags;

use crate::ssa::{Block, Flow, Graph, Loop, Op};

/// The code is right after these alone. Without `dce`, each call would spill its reference arguments.
const REQUIRED: &str = "rewrite-statepoints-for-gc,function(dce),always-inline,strip-dead-prototypes";
const COMBINE: &str = "instcombine<no-verify-fixpoint>";
/// A shorter loop would not reach the unrolled or the vector part of its code.
const MIN_TRIPS_TO_WIDEN: f64 = 10.0;
const MIN_FLOATING_OPERATIONS: usize = 6;

const VECTORIZERS: [&str; 2] = ["loop-vectorize", "slp-vectorizer"];

pub enum Stage {
    /// A pipeline in LLVM's notation.
    Passes(String),
    /// See `races.rs`.
    Vectorizer(&'static str),
    /// Unrolling gives a phi `poison` on an edge where its value goes unused. The collector would still follow it.
    DefineReferences,
}

pub fn required_passes() -> Vec<Stage> {
    vec![Stage::Passes(REQUIRED.into())]
}

/// Whether each iteration is little enough work for the loop's own cost to matter.
fn is_tight(graph: &Graph, shape: &Loop) -> bool {
    let mut ops = shape.instructions(graph).map(|value| graph[value].op);
    graph[shape.header].trips.is_none_or(|trips| trips >= MIN_TRIPS_TO_WIDEN && graph[shape.header].frequency >= 1.0)
        && !ops.any(|op| op.is_safepoint())
}

/// Whether it runs more often than the method, mostly without calls.
fn is_hot(graph: &Graph, shape: &Loop) -> bool {
    let calls_in = |&block: &Block| {
        graph[block].body.iter().filter(|&&value| matches!(graph[value].op, Op::Call { .. })).count() as f64
            * graph[block].frequency
    };
    let frequency = graph[shape.header].frequency;
    is_tight(graph, shape) || (frequency >= 2.0 && shape.blocks.iter().map(calls_in).sum::<f64>() < frequency / 4.0)
}

pub fn passes(graph: &Graph, flags: &Flags) -> Vec<Stage> {
    let (flow, flags) = (Flow::new(graph), &flags.optimizer);
    let loops = flow.loops(graph);
    // Elsewhere the passes over the SSA have left little for LLVM's to find.
    let has_hot_loop = loops.iter().any(|shape| is_hot(graph, shape));
    let has_tight_loop = loops.iter().any(|shape| is_tight(graph, shape));
    let nodes = flow.order.iter().flat_map(|&block| &graph[block].body).map(|&value| &graph[value]);
    let has_remainder = nodes.clone().any(|node| node.op == Op::Exact(BinaryOp::Rem));
    let floating = nodes.filter(|node| matches!(node.op, Op::Binary(_)) && node.kind.is_some_and(Kind::is_floating));
    let has_arithmetic = floating.count() >= MIN_FLOATING_OPERATIONS;

    let unswitch = "loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch<nontrivial>)";
    let choices = [
        (true, if has_hot_loop { "early-cse<memssa>" } else { "early-cse" }),
        (true, COMBINE),
        (true, "simplifycfg"),
        (has_hot_loop, if has_tight_loop && flags.loop_unswitching { unswitch } else { "loop-mssa(licm,loop-rotate)" }),
        (has_tight_loop, "simplifycfg"),
        (has_tight_loop, COMBINE),
        (has_hot_loop, "gvn,correlated-propagation,jump-threading,dse,loop-mssa(licm),loop(indvars,loop-deletion)"),
        (has_hot_loop && flags.loop_unroll_limit > 0, "loop(loop-unroll-full)"),
        (has_tight_loop && flags.use_super_word, "loop-vectorize"),
        (has_tight_loop, COMBINE),
        (has_arithmetic && flags.use_super_word, "slp-vectorizer"),
        (has_tight_loop && flags.loop_unroll_limit > 0, "loop-unroll<O2>"),
        (has_hot_loop || has_arithmetic, COMBINE),
        (has_hot_loop, "simplifycfg,sink"),
        (has_remainder, "div-rem-pairs"),
    ];
    let chosen: Vec<&str> = choices.into_iter().filter(|choice| choice.0).map(|choice| choice.1).collect();
    let groups = chosen.chunk_by(|first, second| !VECTORIZERS.contains(first) && !VECTORIZERS.contains(second));
    let stage = |group: &[&'static str]| match *group {
        [pass] if VECTORIZERS.contains(&pass) => Stage::Vectorizer(pass),
        _ => Stage::Passes(format!("function({})", group.join(","))),
    };
    groups.map(stage).chain([Stage::DefineReferences]).chain(required_passes()).collect()
}
