//! What surrounds each pass: what it may ask, the choice to skip it, its view, and the verifier.
//!
//! It must not run a pass or change the graph.

use lanner_bytecode::Pc;
use lanner_flags::Flags;
use lanner_vm::compiler::notes::Elimination;
use lanner_vm::compiler::{Bailout, ClassRef, Fate, MethodRef, Position, Query, Task, Trap};

use crate::ssa::{self, Graph};
use crate::views;

/// What `SkipPasses` may name. The code is right without any of them.
const OPTIONAL: &[&str] = &[
    "numbering",
    "escape",
    "vector-boxes",
    "hoisting",
    "range-checks",
    "closed-forms",
    "polls",
    "searches",
    "speculation",
    "llvm",
];

/// All that a pass knows beside its graph. A test can supply this without a VM.
pub trait PassContext {
    fn flags(&self) -> &Flags;

    /// False once this speculation has failed at this instruction.
    fn may_speculate(&self, trap: Trap) -> bool;

    /// What `callee` may do with an object of exactly `class`, which may be any of the marked arguments.
    fn fate_of_argument(&self, class: ClassRef, callee: MethodRef, is_object: &[bool]) -> Fate;

    /// Tells the logs what a pass did at an instruction. `text` runs only if one of them is on.
    fn remark(&self, pass: &'static str, method: MethodRef, pc: Pc, text: &dyn Fn() -> String);

    /// As `remark`, for what has no instruction of its own.
    fn remark_on_whole(&self, pass: &'static str, text: &dyn Fn() -> String);

    /// Tells the logs that an allocation of this class, or else a lock, is gone from every path.
    fn note_elimination(&self, graph: &Graph, position: Position, allocated: Option<ClassRef>);

    /// Shows the logs what a pass has left.
    fn show(&self, pass: &str, graph: &Graph);
}

/// The context of a compile in a running VM.
pub struct Compile<'a> {
    pub task: &'a Task,
    pub query: &'a Query,
}

impl PassContext for Compile<'_> {
    fn flags(&self) -> &Flags {
        self.query.flags()
    }

    fn may_speculate(&self, trap: Trap) -> bool {
        trap.method.body().is_some_and(|body| self.query.may_speculate(&body, trap.pc, trap.reason))
    }

    fn fate_of_argument(&self, class: ClassRef, callee: MethodRef, is_object: &[bool]) -> Fate {
        self.query.fate_of_argument(class, callee, is_object)
    }

    fn remark(&self, pass: &'static str, method: MethodRef, pc: Pc, text: &dyn Fn() -> String) {
        self.query.remark(pass, method, pc, text);
    }

    fn remark_on_whole(&self, pass: &'static str, text: &dyn Fn() -> String) {
        views::remark_on_whole(self.task, self.query, pass, text);
    }

    fn note_elimination(&self, graph: &Graph, position: Position, allocated: Option<ClassRef>) {
        let frames = graph.inlined.with_callers(self.task.body.method, position).collect();
        self.query.notes().eliminations.push(Elimination { frames, allocated });
    }

    fn show(&self, pass: &str, graph: &Graph) {
        views::show_pass(self.query, pass, graph);
    }
}

fn skipped(flags: &Flags) -> impl Iterator<Item = &str> {
    flags.stress.skip_passes.iter().flat_map(|list| list.split(','))
}

pub fn check_names(flags: &Flags) -> Result<(), String> {
    match skipped(flags).find(|name| !OPTIONAL.contains(name)) {
        Some(name) => Err(format!("SkipPasses: '{name}' is none of {}", OPTIONAL.join(", "))),
        None => Ok(()),
    }
}

pub fn runs(flags: &Flags, pass: &str) -> bool {
    assert!(OPTIONAL.contains(&pass), "{pass} is not listed as optional");
    !skipped(flags).any(|name| name == pass)
}

/// A fault is a panic, which ends this compile only.
pub fn after_pass(context: &dyn PassContext, pass: &str, graph: &Graph) {
    context.show(pass, graph);
    if context.flags().stress.verify_ssa {
        verify(context.flags(), pass, graph).unwrap_or_else(|Bailout(fault)| panic!("{fault}"));
    }
}

pub fn verify(flags: &Flags, stage: &str, graph: &Graph) -> Result<(), Bailout> {
    let verdict = if flags.stress.verify_ssa { ssa::verify_with_states(graph) } else { ssa::verify(graph) };
    verdict.map_err(|fault| Bailout(format!("the SSA is invalid after {stage}: {fault}")))
}
