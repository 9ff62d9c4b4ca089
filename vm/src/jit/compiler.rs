//! The contract between the VM and a compiler.

use lanner_bytecode::Pc;
use lanner_policy::{Cause, Counts, Level};

use super::cache::{Refusal, Space};
use super::saved::NameHash;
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
    pub cause: Cause,
    /// The method's, when the task was queued.
    pub counts: Counts,
    /// The thread that asked for it waits.
    pub is_blocking: bool,
    /// For code that is to be saved.
    pub(super) sponsor: Option<NameHash>,
}

/// Why a compile was given up. The log shows it, and the method stays at a lower level.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Bailout(pub String);

/// Runs on a compiler thread, which is no Java thread: it sees objects only through the `Query`.
pub trait Compiler: Send + Sync {
    fn compile(&self, task: &Task, query: &mut Query, placer: &mut Placer) -> Result<Code, Bailout>;

    /// The CPU and the features that its code needs.
    fn target(&self) -> String {
        "x86-64".into()
    }
}

pub struct Compilers {
    /// Levels 1 to 3.
    pub quick: Box<dyn Compiler>,
    /// Level 4.
    pub optimizing: Box<dyn Compiler>,
}

/// Gives a compile its place in the code cache, so that it can resolve its relocations.
pub struct Placer {
    level: Level,
    space: Option<Space>,
    pub(super) refusal: Option<Refusal>,
}

impl Placer {
    pub(super) fn new(level: Level) -> Placer {
        Placer { level, space: None, refusal: None }
    }

    /// The address, a multiple of 64 in the first 2 GB, at which `Code::bytes` of this size will run.
    pub fn place(&mut self, size: usize) -> Result<usize, Bailout> {
        let space = crate::vm().code_cache.allocate(self.level, size).map_err(|refusal| self.refuse(refusal))?;
        Ok(self.space.insert(space).start())
    }

    /// The place that was given, once there is room for the code's records too.
    pub(super) fn finish(&mut self, code: &Code) -> Result<Space, Bailout> {
        let mut space = self.space.take().ok_or_else(|| Bailout("the code was never placed".into()))?;
        let charged = crate::vm().code_cache.charge_records(&mut space, self.level, code.size_of_records());
        charged.map(|()| space).map_err(|refusal| self.refuse(refusal))
    }

    fn refuse(&mut self, refusal: Refusal) -> Bailout {
        self.refusal = Some(refusal);
        Bailout(
            if refusal == Refusal::Full { "code cache is full" } else { "the code is too large for the code cache" }
                .into(),
        )
    }
}
