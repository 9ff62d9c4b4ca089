//! Level 4: builds SSA from bytecode and its profile, optimizes it, lowers it to LLVM IR, and links LLVM's object.
//!
//! The modules are layers, and each names only those before it: `ssa`, `views`, `stages`, `parse`, `opt`, `ir`,
//! `lower`, `link`, `check`, `survey`. This file is above them all.
//!
//! `docs/llvm-tier.md` gives the design and its reasons.

mod check;
mod ir;
mod ir_text;
mod link;
mod lower;
mod opt;
mod parse;
mod ssa;
mod stages;
mod survey;
mod views;

use inkwell::context::Context;
use lanner_flags::Flags;
use lanner_vm::compiler::{Bailout, Code, Compiler, Placer, Query, Task};

/// In each run of the method.
const MIN_DISPATCHES_TO_STUDY: f64 = 0.05;

pub struct LlvmTier {
    target: lower::Target,
    construct_llvm: fn(),
}

impl LlvmTier {
    /// LLVM itself is set up by the first compile. Each calls `construct_llvm`, which sees to its static constructors.
    pub fn new(flags: &Flags, construct_llvm: fn()) -> Result<Self, String> {
        let cpu = match &*flags.optimizer.target_cpu {
            "" if flags.logs.stable_jit_output => "x86-64-v3",
            chosen => chosen,
        };
        stages::check_names(flags)?;
        Ok(LlvmTier { target: lower::Target::new(cpu, flags)?, construct_llvm })
    }
}

impl Compiler for LlvmTier {
    fn compile(&self, task: &Task, query: &mut Query, placer: &mut Placer) -> Result<Code, Bailout> {
        let is_studied = query.root_context().is_some();
        let mut graph = parse::build(task, query)?;
        views::show_ssa(query, "building", &graph);
        stages::verify(query.flags(), "building", &graph)?;
        opt::optimize(&mut graph, &stages::Compile { task, query });
        views::show_ssa(query, "the passes", &graph);
        stages::verify(query.flags(), "the passes", &graph)?;

        (self.construct_llvm)();
        let (context, machine) = (Context::create(), self.target.machine()?);
        let (module, tables) = lower::lower(&context, &machine, &graph, query.flags())?;
        views::show_llvm(query, "before optimization", &module);
        let passes = if stages::runs(query.flags(), "llvm") {
            lower::passes(&graph, query.flags(), is_studied)
        } else {
            Vec::new()
        };
        let report = machine.optimize(&module, &passes, query.wanted.remarks)?;
        if query.wanted.remarks {
            survey::survey(task, query, &graph, &tables, &module, &report);
        }
        machine.optimize(&module, &lower::required_passes(), false)?;
        views::show_llvm(query, "after optimization", &module);
        let verifies = query.flags().stress.verify_ssa;
        if verifies {
            check::check_ir(&module, &check::homes_by_site(&graph, &tables))?;
        }
        let code = link::link(&machine.emit(&module)?, &graph, tables, query, placer)?;
        if verifies {
            check::check_stack_maps(&code.sites)?;
        }
        Ok(Code { is_improvable: !is_studied && graph.dispatches >= MIN_DISPATCHES_TO_STUDY, ..code })
    }

    fn target(&self) -> String {
        let (cpu, features) = self.target.cpu_and_features();
        format!("{cpu} {features}")
    }
}
