//! Frame states, and the guards and traps that leave compiled code through them.

use lanner_policy::Reason;
use lanner_vm::compiler::{Continuation, Trap};

use super::path::Checkpoint;
use super::{Builder, Ended, Step};
use crate::ssa::{End, FrameState, Op, Removed, State, Value};

const GUARD_WEIGHT: u32 = 1 << 20;

impl Builder<'_> {
    /// The current frame, without its dead locals and the top `popped` slots.
    pub(super) fn state(&mut self, continuation: Continuation, popped: usize, locks: usize) -> State {
        let (body, pc, caller) = (self.body(), self.pc(), self.scope().caller);
        let frame = &self.path.frame;
        let mut live = body.analysis().live_locals_at(&body.code, pc);
        if continuation == Continuation::Enter && body.method.access.is_synchronized() {
            // The interpreter has yet to lock the receiver.
            live.insert(0);
        }
        let (locals, depth) = (frame.locals.len(), frame.stack.len() - popped);
        let slots = frame.slots().take(locals + depth).enumerate();
        let kept = slots.filter(|&(slot, _)| slot >= locals || live.contains(slot));
        let values = kept.filter_map(|(slot, value)| Some((slot as u32, value?))).collect();
        let (locks, depth, removed) = (locks as u16, depth as u16, Removed::default());
        self.graph.add_state(FrameState {
            method: body.method,
            pc,
            locks,
            depth,
            values,
            continuation,
            caller,
            removed,
        })
    }

    pub(super) fn locks(&self) -> usize {
        self.body().locks_at(self.pc())
    }

    /// The interpreter would run the current instruction.
    pub(super) fn state_before(&mut self) -> State {
        self.state(Continuation::Reexecute, 0, self.locks())
    }

    /// A call does the work of the current instruction.
    pub(super) fn state_after(&mut self) -> State {
        self.state(Continuation::After, self.instruction().stack_effect().0, self.locks())
    }

    pub(super) fn checkpoint(&mut self) -> State {
        if let Some(checkpoint) = self.path.checkpoint {
            return checkpoint.state;
        }
        let state = self.state_before();
        self.path.checkpoint = Some(Checkpoint { state, first_new: self.graph.value_count() });
        state
    }

    /// For an instruction that has done nothing if `condition` has this truth: the interpreter then tries it again.
    /// A guard would not do, because a stress mode may fail it.
    pub(super) fn retry_if(&mut self, (condition, truth): (Value, bool), reason: Reason) -> Step {
        let weights = if truth { [1, GUARD_WEIGHT] } else { [GUARD_WEIGHT, 1] };
        self.branch_off((condition, truth), weights, |this| this.deoptimize(reason))
    }

    pub(super) fn may_speculate(&self, reason: Reason) -> bool {
        self.query.may_speculate(&self.body(), self.pc(), reason)
    }

    /// The trap for code that is not compiled: it retires this code the first time, and later just leaves.
    pub(super) fn lasting_trap(&self, reason: Reason) -> Trap {
        self.trap(if self.may_speculate(reason) { reason } else { Reason::Unhandled })
    }

    pub(super) fn trap(&self, reason: Reason) -> Trap {
        Trap { reason, method: self.body().method, pc: self.pc() }
    }

    /// Leaves the current instruction to the interpreter.
    pub(super) fn deoptimize(&mut self, reason: Reason) -> Ended {
        let (trap, state) = (self.lasting_trap(reason), self.checkpoint());
        self.end(End::Deoptimize(trap, state))
    }

    /// Goes on only if `condition` has the expected truth. The caller has made sure that it may speculate.
    pub(super) fn guard(&mut self, condition: Value, expected: bool, reason: Reason) -> Step {
        match self.graph.as_bits(condition) {
            Some(truth) if (truth != 0) == expected => {}
            Some(_) => return Err(self.deoptimize(reason)),
            None => {
                let state = self.checkpoint();
                self.append(Op::Guard(self.trap(reason), expected), &[condition], None, Some(state));
                let lesson = self.lesson(condition, expected);
                self.path.facts.extend(lesson);
            }
        }
        Ok(())
    }
}
