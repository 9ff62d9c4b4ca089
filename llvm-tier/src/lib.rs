//! Level 4: builds SSA from bytecode and its profile, optimizes it, lowers it to LLVM IR, and links LLVM's object.
//!
//! `docs/llvm-tier.md` gives the design and its reasons.

mod build;
mod link;
mod lower;
mod opt;
mod ssa;

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use inkwell::context::Context;
use lanner_flags::Flags;
use lanner_vm::jit::{Bailout, Code, Compiler, Placer, Query, Task};

use crate::ssa::{Flow, Graph};

pub struct LlvmTier {
    target: lower::Target,
}

impl LlvmTier {
    /// LLVM itself is set up by the first compile.
    pub fn new(flags: &Flags) -> Result<Self, String> {
        Ok(LlvmTier { target: lower::Target::new(&flags.optimizer.target_cpu)? })
    }

    fn run(&self, task: &Task, query: &mut Query, placer: &mut Placer, dump: &mut Dump) -> Result<Code, Bailout> {
        let mut graph = build::build(task, query)?;
        dump.section("SSA after building", || graph.to_string());
        verify(&graph, "building")?;
        opt::optimize(&mut graph, query);
        dump.section("SSA after the passes", || graph.to_string());
        verify(&graph, "the passes")?;

        let (context, machine) = (Context::create(), self.target.machine()?);
        let (module, tables) = lower::lower(&context, &machine, &graph)?;
        dump.section("LLVM IR before optimization", || module.to_string());
        machine.optimize(&module, Flow::new(&graph).has_cycle())?;
        dump.section("LLVM IR after optimization", || module.to_string());
        link::link(&machine.emit(&module)?, &graph, tables, placer)
    }
}

impl Compiler for LlvmTier {
    fn compile(&self, task: &Task, query: &mut Query, placer: &mut Placer) -> Result<Code, Bailout> {
        let mut dump = Dump::new(task, query.flags());
        // A broken invariant costs this method its level 4, and not the program its life.
        let outcome = catch_unwind(AssertUnwindSafe(|| self.run(task, query, placer, &mut dump)));
        if let Some(text) = &dump.text {
            query.print(text);
        }
        outcome.unwrap_or_else(|_| Err(Bailout("the compiler panicked".into())))
    }
}

fn verify(graph: &Graph, stage: &str) -> Result<(), Bailout> {
    ssa::verify(graph).map_err(|fault| Bailout(format!("the SSA is invalid after {stage}: {fault}")))
}

/// What `-XX:PrintIR` shows of one compile.
struct Dump {
    subject: String,
    /// `None` unless the flag's pattern matches.
    text: Option<String>,
}

impl Dump {
    fn new(task: &Task, flags: &Flags) -> Self {
        let method = task.body.method;
        let is_wanted = flags
            .logs
            .print_ir
            .as_ref()
            .is_some_and(|it| it.matches(method.holder.name, method.name, method.descriptor));
        let entry = task.osr_entry.map(|pc| format!(" @ {}", task.body.code.bci(pc))).unwrap_or_default();
        Dump { subject: format!("{method}{entry}"), text: is_wanted.then(String::new) }
    }

    fn section(&mut self, heading: &str, content: impl FnOnce() -> String) {
        if let Some(text) = &mut self.text {
            _ = writeln!(text, "== {}: {heading} ==\n{}", self.subject, content().trim_end());
        }
    }
}
