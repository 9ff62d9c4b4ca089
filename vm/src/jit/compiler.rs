//! The contract between the VM and a compiler.

use lanner_bytecode::Pc;
use lanner_policy::Level;

use super::{Code, Query};
use crate::class::Body;

/// What to compile. The method's monitors are balanced.
#[derive(Clone, Copy)]
pub struct Task {
    pub id: u32,
    pub body: &'static Body,
    pub level: Level,
    /// For on-stack replacement: the target of a backward branch, where the code starts.
    pub osr_entry: Option<Pc>,
}

/// Why a compile was given up. The log shows it, and the method stays at a lower level.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Bailout(pub String);

/// Runs on a compiler thread, which is no Java thread: it sees objects only through the `Query`.
pub trait Compiler: Send + Sync {
    fn compile(&self, task: &Task, query: &mut Query, placer: &mut Placer) -> Result<Code, Bailout>;
}

pub struct Compilers {
    /// Levels 1 to 3.
    pub quick: Box<dyn Compiler>,
    /// Level 4.
    pub optimizing: Box<dyn Compiler>,
}

/// Gives a compile its place in the code cache, so that it can resolve its relocations.
#[derive(Default)]
pub struct Placer {
    pub(super) space: Option<super::cache::Space>,
}

impl Placer {
    /// The address, a multiple of 64 in the first 2 GB, at which `Code::bytes` of this size will run.
    pub fn place(&mut self, size: usize) -> Result<usize, Bailout> {
        let space = crate::vm().code_cache.allocate(size).ok_or_else(|| Bailout("code cache is full".into()))?;
        Ok(self.space.insert(space).start())
    }
}
