//! What level 4's code still does once LLVM has optimized it, and what became of each of its loops.

use std::fmt;

use lanner_bytecode::Pc;
use lanner_policy::Reason;
use serde::{Deserialize, Serialize};

use super::entry::Fault;
use super::notes::{expectation, source_name};
use crate::model::{ClassRef, MethodRef};

#[derive(Clone, Default)]
pub struct Findings {
    /// In the order of the code. A loop comes before those within it.
    pub loops: Vec<LoopFinding>,
    pub remnants: Vec<Remnant>,
}

/// One loop of the bytecode, however many copies of it the code has.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoopFinding {
    pub method: MethodRef,
    /// Its first instruction.
    pub pc: Pc,
    /// How many loops are around it.
    pub depth: usize,
    pub vectors: Vectors,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Vectors {
    /// So many iterations run as one.
    Vectorized { lanes: u32, tests_overlap: bool },
    /// It has a vector form that does not always run, or has not yet. The text says when it does.
    Conditional(String),
    /// Like operations within one iteration are joined.
    Joined,
    /// The text says why.
    Scalar(String),
}

/// Work that the passes could not remove.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Remnant {
    pub method: MethodRef,
    pub pc: Pc,
    /// The innermost loop that repeats it, as an index into `Findings::loops`.
    pub in_loop: Option<usize>,
    pub work: Work,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Work {
    /// Of this class, if that is known.
    Allocation(Option<ClassRef>),
    Lock,
    /// One that Java asks for. It deoptimizes if it fails.
    Check(Reason),
    /// One that has failed before.
    ThrowingCheck(Fault),
    InitializationCheck,
    Call(MethodRef),
    /// Of this declared method, or through a method handle.
    IndirectCall(Option<MethodRef>),
}

impl Work {
    pub fn is_range_check(self) -> bool {
        matches!(self, Work::Check(Reason::RangeCheck) | Work::ThrowingCheck(Fault::IndexOutOfBounds))
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Work::Allocation(class) => write!(f, "an allocation of {}", class.map_or("an object".into(), source_name)),
            Work::Lock => f.write_str("a lock"),
            Work::Check(reason) => write!(f, "a check that {}", expectation(reason)),
            Work::ThrowingCheck(fault) => write!(f, "a check that has failed before and now throws ({fault:?})"),
            Work::InitializationCheck => f.write_str("a check that a class is initialized"),
            Work::Call(callee) => write!(f, "a call of {callee}"),
            Work::IndirectCall(Some(declared)) => write!(f, "a virtual call of {declared}"),
            Work::IndirectCall(None) => f.write_str("a call through a method handle"),
        }
    }
}

impl fmt::Display for Vectors {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Vectors::Vectorized { lanes, tests_overlap } => {
                let proviso = if *tests_overlap { ", unless its arrays overlap" } else { "" };
                write!(f, "the loop is vectorized, with {lanes} lanes{proviso}")
            }
            Vectors::Conditional(when) => write!(f, "the loop runs without vectors unless {when}"),
            Vectors::Joined => f.write_str("the loop uses vectors within each iteration"),
            Vectors::Scalar(why) => write!(f, "the loop is not vectorized, because {why}"),
        }
    }
}
