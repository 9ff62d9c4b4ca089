//! The contract between the VM and a compiler.

use lanner_flags::Flags;
use lanner_policy::Level;

use super::query::Query;
use crate::code::{Bailout, Code, Refusal, Space, Task, code_cache};
use crate::event;
use crate::event::Event;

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
    /// Makes a level 4 whose code is alike on most machines, for tests. It is used on a new thread.
    pub portable: MakeCompiler,
}

pub type MakeCompiler = fn(&Flags) -> Result<Box<dyn Compiler>, String>;

/// Gives a compile its place in the code cache, so that it can resolve its relocations.
pub struct Placer {
    level: Level,
    space: Option<Space>,
    pub(super) found_cache_full: bool,
}

impl Placer {
    pub(super) fn new(level: Level) -> Placer {
        Placer { level, space: None, found_cache_full: false }
    }

    /// The address, a multiple of 64 in the first 2 GB, at which `Code::bytes` of this size will run.
    pub fn place(&mut self, size: usize) -> Result<usize, Bailout> {
        let space = code_cache().allocate(self.level, size).map_err(|refusal| self.refuse(refusal))?;
        Ok(self.space.insert(space).start())
    }

    /// The place that was given, once there is room for the code's records too.
    pub(super) fn finish(&mut self, code: &Code) -> Result<Space, Bailout> {
        let mut space = self.space.take().ok_or_else(|| Bailout("the code was never placed".into()))?;
        let charged = code_cache().charge_records(&mut space, self.level, code.size_of_records());
        charged.map(|()| space).map_err(|refusal| self.refuse(refusal))
    }

    fn refuse(&mut self, refusal: Refusal) -> Bailout {
        if let Refusal::Filled { segment, is_first } = refusal {
            event::emit(Event::CodeCacheFull { segment, is_first });
        }
        self.found_cache_full = !matches!(refusal, Refusal::TooLarge);
        Bailout(
            if self.found_cache_full { "code cache is full" } else { "the code is too large for the code cache" }
                .into(),
        )
    }
}
