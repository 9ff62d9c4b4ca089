//! Level 4.

use lanner_flags::Flags;
use lanner_vm::jit::{Bailout, Code, Compiler, Placer, Query, Task};

pub struct LlvmTier;

impl LlvmTier {
    pub fn new(_: &Flags) -> Result<LlvmTier, String> {
        Ok(LlvmTier)
    }
}

impl Compiler for LlvmTier {
    fn compile(&self, _: &Task, _: &mut Query, _: &mut Placer) -> Result<Code, Bailout> {
        Err(Bailout("level 4 is not implemented".into()))
    }
}
