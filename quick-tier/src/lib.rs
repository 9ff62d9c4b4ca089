//! Levels 1 to 3.

use lanner_vm::jit::{Bailout, Code, Compiler, Placer, Query, Task};

pub struct QuickTier;

impl Compiler for QuickTier {
    fn compile(&self, _: &Task, _: &mut Query, _: &mut Placer) -> Result<Code, Bailout> {
        Err(Bailout("the quick tier is not implemented".into()))
    }
}
