//! A sample of one thread's stack.

use std::time::Duration;

use lanner_bytecode::Pc;
use lanner_policy::Level;

use crate::base::Activity;
use crate::code::Position;
use crate::model::{ClassRef, Kernel, MethodRef};

pub struct Sample<'a> {
    /// Since the VM started.
    pub time: Duration,
    /// The system's.
    pub thread_id: i32,
    pub java_id: Option<i64>,
    pub activity: Activity,
    pub weight: Weight,
    /// Innermost first.
    pub frames: &'a [SampledFrame],
    pub is_truncated: bool,
    /// What the innermost frame has called.
    pub kernel: Option<Kernel>,
    /// The instruction that was running, if that is compiled Java code, or else if it is the VM's or a library's.
    pub compiled_pc: Option<usize>,
    pub native_pc: Option<usize>,
}

/// What a sample stands for.
#[derive(Clone, Copy)]
pub enum Weight {
    /// Of its thread's CPU time.
    Millis(u64),
    /// Allocated, with the class of the object at which it was taken.
    Bytes(u64, ClassRef),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SampledFrame {
    pub method: MethodRef,
    pub pc: Pc,
    /// `None` for a native method.
    pub level: Option<Level>,
    pub is_inlined: bool,
}

impl SampledFrame {
    pub fn compiled(position: Position, level: Level) -> SampledFrame {
        SampledFrame { method: position.method, pc: position.pc, level: Some(level), is_inlined: position.is_inlined() }
    }
}
