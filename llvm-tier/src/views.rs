//! What a compile shows of itself, if a log wants it. It must not change the graph or the IR.

use inkwell::module::Module;
use lanner_policy::Reason;
use lanner_vm::compiler::notes::{Arrow, Diagram, Remark, expectation, source_name};
use lanner_vm::compiler::{Query, Task, Trap};
use rustc_hash::FxHashSet;

use crate::ssa::{End, Flow, Graph, Op};

const UNCHANGED: &str = "(no change)";

pub fn show_ssa(query: &Query, stage: &str, graph: &Graph) {
    if query.wanted.stages {
        query.notes().stages.push((format!("SSA after {stage}"), graph.lines_by_block().concat()));
    }
    if query.wanted.diagrams {
        query.notes().diagrams.push(diagram(stage, graph));
    }
}

/// As `show_ssa`, but without repeating a graph that the pass has left as it was.
pub fn show_pass(query: &Query, pass: &str, graph: &Graph) {
    show_ssa(query, pass, graph);
    let notes = &mut *query.notes();
    if let [earlier @ .., (_, text)] = &mut notes.stages[..]
        && earlier.iter().rfind(|stage| stage.1 != [UNCHANGED]).is_some_and(|last| last.1 == *text)
    {
        *text = vec![UNCHANGED.into()];
    }
    if matches!(&notes.diagrams[..], [.., before, after] if before.blocks == after.blocks) {
        notes.diagrams.pop();
    }
}

pub fn show_llvm(query: &Query, stage: &str, module: &Module) {
    if query.wanted.stages {
        query
            .notes()
            .stages
            .push((format!("LLVM IR {stage}"), module.to_string().trim_end().lines().map(Into::into).collect()));
    }
}

fn diagram(stage: &str, graph: &Graph) -> Diagram {
    let order = Flow::new(graph).order;
    let mut arrows = Vec::new();
    for (from, &block) in order.iter().enumerate() {
        let end = &graph[block].end;
        for target in end.successors() {
            let label = match end {
                End::Branch(_, [yes, _]) => (yes.target == target).to_string(),
                _ => String::new(),
            };
            let to = order.iter().position(|&it| it == target).expect("a successor is reachable");
            arrows.push(Arrow { from, to, label, is_exceptional: false });
        }
    }
    Diagram { stage: format!("SSA after {stage}"), blocks: graph.lines_by_block(), arrows }
}

/// For what has no bytecode of its own. It stands at the compile's entry.
pub fn remark_on_whole(task: &Task, query: &Query, pass: &'static str, text: impl FnOnce() -> String) {
    query.remark(pass, task.body.method, task.osr_entry.unwrap_or(0), text);
}

/// Our IR has no source positions, so LLVM's own remarks could not name a loop. Its passes do name the blocks they make.
pub fn remark_on_llvm_loops(task: &Task, query: &Query, module: &Module) {
    if !query.wanted.remarks {
        return;
    }
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let names: Vec<String> = blocks.map(|block| block.get_name().to_string_lossy().into_owned()).collect();
    if names.iter().any(|name| name.starts_with("vector.body")) {
        remark_on_whole(task, query, "llvm", || "LLVM has vectorized at least one loop of this code".into());
    }
    if names.iter().any(|name| name.ends_with(".us")) {
        let text =
            || "LLVM has moved a fixed test out of a loop of this code, and copied the loop (unswitching)".into();
        remark_on_whole(task, query, "llvm", text);
    }
}

/// The allocations, locks, checks and speculations of the finished graph.
pub fn remark_on_what_remains(query: &Query, graph: &Graph) {
    if !query.wanted.remarks {
        return;
    }
    let flow = Flow::new(graph);
    let (loops, mut said) = (flow.loops(graph), FxHashSet::default());
    let mut say = |pass, method, pc, text: String| {
        if said.insert((method, pc, text.clone())) {
            query.remark(pass, method, pc, || text);
        }
    };
    for &block in &flow.order {
        let is_in_loop = loops.iter().any(|it| it.contains(block));
        let when = if is_in_loop { ", in a loop" } else { "" };
        let of_trap = |trap: Trap| match trap.reason {
            Reason::NullCheck
            | Reason::RangeCheck
            | Reason::DivisionByZero
            | Reason::ClassCheck
            | Reason::ArrayCheck => (Remark::REMAINS, format!("a check that {}{when}", expectation(trap.reason))),
            reason => (Remark::ASSUMED, expectation(reason).into()),
        };
        for &value in &graph[block].body {
            let node = &graph[value];
            let of_state = node.state.map(|state| (graph[state].method, graph[state].pc));
            let Some((method, pc)) = graph.origins.get(&value).copied().or(of_state) else { continue };
            let what = match node.op {
                Op::Guard(trap, _) => {
                    let (pass, text) = of_trap(trap);
                    say(pass, trap.method, trap.pc, text);
                    continue;
                }
                _ if graph.origins.contains_key(&value) => {
                    let class = graph.evident_class(value).map_or("an object".into(), source_name);
                    if is_in_loop {
                        let advice = format!("a loop allocates {class} here; reuse one, or keep its fields in locals");
                        say(Remark::ADVICE, method, pc, advice);
                    }
                    format!("an allocation of {class}")
                }
                Op::Lock => "a lock".into(),
                Op::Initialize => "a check that a class is initialized".into(),
                Op::MakeFault(fault) => format!("a check that has failed before and now throws ({fault:?})"),
                _ => continue,
            };
            say(Remark::REMAINS, method, pc, what + when);
        }
        if let End::Deoptimize(trap, _) = graph[block].end {
            say(Remark::ASSUMED, trap.method, trap.pc, expectation(trap.reason).into());
        }
    }
}
