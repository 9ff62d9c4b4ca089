//! A request for a compile, and its refusal.

use lanner_bytecode::Pc;
use lanner_policy::{Cause, Counts, Level};

use crate::model::{BodyRef, NameHash};

/// What to compile. The method's monitors are balanced.
#[derive(Clone, Copy)]
pub struct Task {
    pub id: u32,
    pub body: BodyRef,
    pub level: Level,
    /// For on-stack replacement: the target of a backward branch, where the code starts.
    pub osr_entry: Option<Pc>,
    pub cause: Cause,
    /// The method's, when the task was queued.
    pub counts: Counts,
    /// The thread that asked for it waits.
    pub is_blocking: bool,
    /// For code that is to be saved.
    pub(crate) sponsor: Option<NameHash>,
}

/// Why a compile was given up. The log shows it, and the method stays at a lower level.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Bailout(pub String);
