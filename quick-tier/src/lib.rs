//! Levels 1 to 3: bytecode to machine code in one forward pass, with no intermediate form.
//!
//! The levels differ only in instrumentation. The code assumes only that no agent redefines what it has inlined.

mod emit;
mod frame;
mod pinning;
mod shortcut;
mod state;
mod x64;

use lanner_vm::compiler::{Bailout, Code, Compiler, Placer, Query, Task};

pub struct QuickTier;

impl Compiler for QuickTier {
    fn compile(&self, task: &Task, query: &mut Query, placer: &mut Placer) -> Result<Code, Bailout> {
        emit::Emitter::new(task, query)?.compile(placer)
    }
}
