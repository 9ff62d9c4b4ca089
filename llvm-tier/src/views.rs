//! What a compile shows of itself, if a log wants it. It must not change the graph or the IR.

use inkwell::module::Module;
use lanner_vm::compiler::notes::{Arrow, Diagram};
use lanner_vm::compiler::{Query, Task};

use crate::ssa::{End, Flow, Graph};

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
        // Its line numbers would change with every edit of the method's callees.
        let plain = module.clone();
        plain.strip_debug_info();
        let lines = plain.to_string().trim_end().lines().map(Into::into).collect();
        query.notes().stages.push((format!("LLVM IR {stage}"), lines));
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
