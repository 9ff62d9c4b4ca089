//! Chooses LLVM's passes for a graph. Each costs compile time, so it runs only where the profile says that it can pay.
//!
//! `default<O3>` vectorizes fewer strip-mined loops, takes longer, and would inline the helpers too early.

use lanner_bytecode::{BinaryOp, Kind};
use lanner_flags::Flags;

use crate::ssa::{Block, End, Flow, Graph, Loop, Math, Node, Op};

/// The code is right after these alone. They come last, because every other pass takes objects to stand still.
///
/// 1. `rewrite-statepoints-for-gc` makes each call that can collect give a new value for every live reference.
/// 2. `dce` drops the new values that nothing uses. Without it, each call would spill its reference arguments.
/// 3. `always-inline` opens the functions of `helpers.ll`. They see addresses, which no pass can now move past a call.
/// 4. `strip-dead-prototypes` drops the prelude's declarations that the code has not used.
const REQUIRED: &str = "rewrite-statepoints-for-gc,function(dce),always-inline,strip-dead-prototypes";
/// Local algebra. Most other passes leave work for it, and expect its canonical forms.
const COMBINE: &str = "instcombine<no-verify-fixpoint>";
/// A shorter loop would not reach the unrolled or the vector part of its code.
pub const MIN_TRIPS_TO_WIDEN: f64 = 10.0;
/// A shorter loop would leave too much of its work to what follows its 512-bit vectors.
const MIN_TRIPS_FOR_WIDEST: f64 = 512.0;
const MIN_TRIPS_FOR_EXTREMES: f64 = 128.0;
const MIN_FLOATING_OPERATIONS: usize = 6;

pub const LOOP_VECTORIZER: &str = "loop-vectorize";
const STRAIGHT_VECTORIZER: &str = "slp-vectorizer";
const FORWARDING: &str = "loop-load-elim";
const VECTORIZERS: [&str; 3] = [LOOP_VECTORIZER, STRAIGHT_VECTORIZER, FORWARDING];
/// These two are not LLVM's names.
const EXTREMES: &str = "extremes";
const FLOATING_VECTORIZER: &str = "floating";

pub enum Stage {
    /// A pipeline in LLVM's notation.
    Passes(String),
    /// See `races.rs`.
    Vectorizer(&'static str),
    /// One that may join no accesses of integers.
    FloatingVectorizer(&'static str),
    /// See `extremes.rs`.
    ShortenExtremes,
    /// See `branchless.rs`.
    MarkExtremes,
    /// Unrolling gives a phi `poison` on an edge where its value goes unused. The collector would still follow it.
    DefineReferences,
}

pub fn required_passes() -> Vec<Stage> {
    vec![Stage::Passes(REQUIRED.into())]
}

pub fn is_floating_extreme(node: &Node) -> bool {
    matches!(node.op, Op::Math(Math::Min | Math::Max)) && node.kind.is_some_and(Kind::is_floating)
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

/// Whether it switches on a value that the last iteration has chosen.
fn is_state_machine(graph: &Graph, shape: &Loop) -> bool {
    let carried = &graph[shape.header].parameters;
    shape.blocks.iter().any(|&block| matches!(graph[block].end, End::Switch(key, ..) if carried.contains(&key)))
}

/// Whether it reads an array at another index than the one at which it writes it, as a recurrence does.
fn may_read_last_store(graph: &Graph, shape: &Loop) -> bool {
    let nodes = || shape.instructions(graph).map(|value| &graph[value]);
    let is_beside = |load: &Node, store: &Node| {
        matches!(load.op, Op::LoadElement { .. }) && load.args[0] == store.args[0] && load.args[1] != store.args[1]
    };
    let mut stores = nodes().filter(|node| matches!(node.op, Op::StoreElement { .. }));
    is_tight(graph, shape) && stores.any(|store| nodes().any(|load| is_beside(load, store)))
}

/// The width holds for the whole function, so its busiest tight loop decides.
pub fn may_use_widest_vectors(graph: &Graph, flow: &Flow) -> bool {
    let headers = flow.loops(graph).into_iter().filter(|shape| is_tight(graph, shape)).map(|it| &graph[it.header]);
    let busiest = headers.max_by(|a, b| a.frequency.total_cmp(&b.frequency));
    busiest.and_then(|header| header.trips).is_some_and(|trips| trips >= MIN_TRIPS_FOR_WIDEST)
}

/// In the order in which they run, before the required ones. The passes over the SSA have left little for LLVM's to find, except in hot loops.
pub fn passes(graph: &Graph, flags: &Flags, is_studied: bool) -> Vec<Stage> {
    let (flow, flags) = (Flow::new(graph), &flags.optimizer);
    let loops = flow.loops(graph);
    let has_hot_loop = loops.iter().any(|shape| is_hot(graph, shape));
    let has_tight_loop = loops.iter().any(|shape| is_tight(graph, shape));
    let nodes = flow.order.iter().flat_map(|&block| &graph[block].body).map(|&value| &graph[value]);
    let has_remainder = nodes.clone().any(|node| node.op == Op::Exact(BinaryOp::Rem));
    let floating = nodes.filter(|node| matches!(node.op, Op::Binary(_)) && node.kind.is_some_and(Kind::is_floating));
    let has_arithmetic = floating.count() >= MIN_FLOATING_OPERATIONS;
    let is_hot_code = has_hot_loop || is_studied;
    let may_unroll = flags.loop_unroll_limit > 0;

    // The lowering treats each instruction alone, so it repeats addresses and loads, and leaves many small blocks.
    // These three tidy that, and make a select of a short branch. With `memssa`, a load is reused past stores elsewhere.
    let mut chosen = vec![if is_hot_code { "early-cse<memssa>" } else { "early-cse" }, COMBINE, "simplifycfg"];

    // `loop-rotate` moves a loop's test to its bottom, which the unroller and the vectorizer need. It copies the header,
    // so `licm` first moves what is invariant out of that.
    if has_tight_loop && flags.loop_unswitching {
        // A rotated body is sure to run, so more can leave it. Unswitching then copies the loop for each side of a test
        // that has become invariant.
        chosen.push("loop-mssa(licm,loop-rotate,licm,simple-loop-unswitch<nontrivial>)");
    } else if has_hot_loop {
        chosen.push("loop-mssa(licm,loop-rotate)");
    }
    if has_tight_loop {
        // Rotation and unswitching leave decided branches and empty blocks.
        chosen.extend(["simplifycfg", COMBINE]);
    }

    if is_hot_code {
        // Redundant loads go first. That shows which tests repeat, which edges can skip one, and which stores are dead.
        chosen.extend(["gvn", "correlated-propagation", "jump-threading", "dse"]);
    }
    if has_hot_loop {
        if loops.iter().any(|shape| is_hot(graph, shape) && is_state_machine(graph, shape)) {
            // A case that sets the next state to a constant goes straight to that state's case.
            chosen.push("dfa-jump-threading");
        }
        // What those have made invariant leaves the loop. `indvars` then widens the counters and works out their last
        // values, which may leave a loop with nothing to do.
        chosen.extend(["loop-mssa(licm)", "loop(indvars,loop-deletion)"]);
    }
    if has_hot_loop && may_unroll {
        // A short loop with a constant count becomes straight code, so that the loop around it can be vectorized.
        chosen.push("loop(loop-unroll-full)");
    }

    // Joining the lanes of a running extreme takes long, so a short loop is the faster without vectors.
    let is_long = |shape: &&Loop| graph[shape.header].trips.is_none_or(|trips| trips >= MIN_TRIPS_FOR_EXTREMES);
    let has_extreme = |shape: &Loop| shape.instructions(graph).any(|value| is_floating_extreme(&graph[value]));
    let has_long_extreme = loops.iter().filter(is_long).any(has_extreme);
    if !has_long_extreme && loops.iter().any(has_extreme) {
        chosen.push(EXTREMES);
    }
    if has_tight_loop && flags.use_super_word {
        chosen.push(LOOP_VECTORIZER);
    }
    if loops.iter().any(|shape| may_read_last_store(graph, shape)) {
        // The element stays in a register for the next iteration, which would otherwise wait for the store.
        chosen.push(FORWARDING);
    }
    if has_long_extreme {
        chosen.push(EXTREMES);
    }
    if has_tight_loop {
        // The vectorizer and the unroller leave index arithmetic, which would hide neighbouring accesses from the next.
        chosen.push(COMBINE);
    }
    if (has_arithmetic || graph.has_wide_tests) && flags.use_super_word {
        // This one joins like operations in straight code, as on the three parts of a point, or a search's chunk.
        // Two integer fields are mostly indices, and taking them out of a vector costs more than it has saved.
        chosen.push(if graph.has_wide_tests { STRAIGHT_VECTORIZER } else { FLOATING_VECTORIZER });
    }
    if has_tight_loop && may_unroll {
        // Partial unrolling comes after the vectorizers, which need a loop with one step in each iteration.
        chosen.push("loop-unroll<O2>");
    }

    // The last tidying. `sink` moves what only an exit or a rare branch needs off the hot path.
    if is_hot_code || has_arithmetic {
        chosen.push(COMBINE);
    }
    if is_hot_code {
        chosen.extend(["simplifycfg", "sink"]);
    }
    if has_remainder {
        // It puts a quotient and its remainder side by side, for one instruction. No later pass may part them again.
        chosen.push("div-rem-pairs");
    }
    in_stages(&chosen).chain(has_hot_loop.then_some(Stage::MarkExtremes)).chain([Stage::DefineReferences]).collect()
}

/// Each vectorizer is a stage of its own, because the accesses change around it.
fn in_stages(passes: &[&'static str]) -> impl Iterator<Item = Stage> {
    let is_plain = |pass: &&str| !VECTORIZERS.contains(pass) && ![EXTREMES, FLOATING_VECTORIZER].contains(pass);
    passes.chunk_by(move |first, second| is_plain(first) && is_plain(second)).map(|group| match *group {
        [EXTREMES] => Stage::ShortenExtremes,
        [FLOATING_VECTORIZER] => Stage::FloatingVectorizer(STRAIGHT_VECTORIZER),
        [pass] if VECTORIZERS.contains(&pass) => Stage::Vectorizer(pass),
        _ => Stage::Passes(format!("function({})", group.join(","))),
    })
}
