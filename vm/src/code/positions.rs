//! Which bytecode each machine instruction comes from, and in which inlined method. Unlike a site, this holds between
//! calls too, so a profiler can stop anywhere.

use std::ops::Range;

use indexmap::IndexSet;
use lanner_bytecode::Pc;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::model::MethodRef;

/// An instruction of the compiled method, or of one copy of an inlined method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub method: MethodRef,
    pub pc: Pc,
    /// 0 for the compiled method, and otherwise one more than the index of its `InlinedCall`.
    scope: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct InlinedCall {
    scope: u32,
    pc: Pc,
    callee: MethodRef,
}

/// Instructions at which rbp is still, or again, the caller's.
#[derive(Clone, Serialize, Deserialize)]
pub struct Frameless {
    pub offsets: Range<u32>,
    /// How many bytes above rsp the return address lies.
    pub depth: u32,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Positions {
    calls: Box<[InlinedCall]>,
    /// One `Run` after another, most in three bytes.
    #[serde(with = "serde_bytes")]
    runs: Box<[u8]>,
    /// In order.
    frameless: Box<[Frameless]>,
}

/// The bytes since the last run began, the scope and the pc.
type Run = (u32, u32, Pc);

/// Gathers `Positions` during a compile.
#[derive(Clone, Default)]
pub struct PositionRecorder {
    calls: IndexSet<InlinedCall, FxBuildHasher>,
    starts: Vec<(u32, Position)>,
    frameless: Vec<Frameless>,
}

impl Position {
    pub fn outermost(method: MethodRef, pc: Pc) -> Position {
        Position { method, pc, scope: 0 }
    }

    pub fn is_inlined(self) -> bool {
        self.scope != 0
    }

    /// Another instruction of the same copy of the method.
    pub fn at(self, pc: Pc) -> Position {
        Position { pc, ..self }
    }
}

impl PositionRecorder {
    /// The first instruction of `callee`, where it is inlined at `call`.
    pub fn enter(&mut self, call: Position, callee: MethodRef) -> Position {
        let (index, _) = self.calls.insert_full(InlinedCall { scope: call.scope, pc: call.pc, callee });
        Position { method: callee, pc: 0, scope: index as u32 + 1 }
    }

    /// As `Positions::with_callers`.
    pub fn with_callers(&self, root: MethodRef, position: Position) -> impl Iterator<Item = Position> {
        let call_of = |scope: u32| Some(self.calls[scope.checked_sub(1)? as usize]);
        std::iter::successors(Some(position), move |inner| {
            let InlinedCall { scope, pc, .. } = call_of(inner.scope)?;
            Some(Position { method: call_of(scope).map_or(root, |call| call.callee), pc, scope })
        })
    }

    /// The calls that lead to a position, and then its own instruction. It sorts positions as the bytecode has them.
    pub fn path(&self, position: Position) -> Vec<Pc> {
        let caller =
            |&(scope, _): &(u32, Pc)| self.calls.get_index(scope.checked_sub(1)? as usize).map(|it| (it.scope, it.pc));
        let mut path: Vec<Pc> =
            std::iter::successors(Some((position.scope, position.pc)), caller).map(|it| it.1).collect();
        path.reverse();
        path
    }

    /// The code from `offset` on comes from `position`. Offsets come in order.
    pub fn mark(&mut self, offset: u32, position: Position) {
        self.starts.pop_if(|last| last.0 == offset);
        if self.starts.last().is_none_or(|last| last.1 != position) {
            self.starts.push((offset, position));
        }
    }

    /// The ranges come in order.
    pub fn mark_frameless(&mut self, offsets: Range<u32>, depth: u32) {
        self.frameless.push(Frameless { offsets, depth });
    }

    pub fn finish(self) -> Positions {
        let (mut runs, mut last_start) = (Vec::new(), 0);
        for (start, position) in self.starts {
            let run: Run = (start - last_start, position.scope, position.pc);
            runs = postcard::to_extend(&run, runs).expect("a vector takes any numbers");
            last_start = start;
        }
        Positions { calls: self.calls.into_iter().collect(), runs: runs.into(), frameless: self.frameless.into() }
    }
}

impl Positions {
    pub(super) fn size(&self) -> usize {
        size_of_val(&*self.calls) + self.runs.len() + size_of_val(&*self.frameless)
    }

    fn position(&self, root: MethodRef, scope: u32, pc: Pc) -> Position {
        Position { method: self.call_of(scope).map_or(root, |call| call.callee), pc, scope }
    }

    fn call_of(&self, scope: u32) -> Option<InlinedCall> {
        Some(self.calls[scope.checked_sub(1)? as usize])
    }

    /// Each offset at which the position changes, in the code of `root`.
    pub fn starts(&self, root: MethodRef) -> impl Iterator<Item = (u32, Position)> {
        let (mut rest, mut start) = (&self.runs[..], 0);
        std::iter::from_fn(move || {
            let (length, scope, pc): Run;
            ((length, scope, pc), rest) = postcard::take_from_bytes(rest).ok()?;
            start += length;
            Some((start, self.position(root, scope, pc)))
        })
    }

    pub fn at(&self, root: MethodRef, offset: u32) -> Option<Position> {
        self.starts(root).take_while(|start| start.0 <= offset).last().map(|start| start.1)
    }

    /// `position`, and then each call that it is inlined into.
    pub fn with_callers(&self, root: MethodRef, position: Position) -> impl Iterator<Item = Position> {
        let caller = move |inner: &Position| self.call_of(inner.scope).map(|it| self.position(root, it.scope, it.pc));
        std::iter::successors(Some(position), caller)
    }

    /// How many bytes above rsp the return address lies, if the frame is not open at `offset`. A signal handler may ask.
    pub fn frameless_depth(&self, offset: u32) -> Option<u32> {
        let next = self.frameless.get(self.frameless.partition_point(|it| it.offsets.end <= offset))?;
        next.offsets.contains(&offset).then_some(next.depth)
    }
}
