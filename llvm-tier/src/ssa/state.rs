//! Frame states: what the interpreter needs to take over.

use lanner_bytecode::Pc;
use lanner_vm::compiler::{Continuation, MethodRef};

use super::{Graph, Op, Place, State, Value};

/// One interpreter frame. The fields are those of `lanner_vm::compiler::Scope`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FrameState {
    pub method: MethodRef,
    pub pc: Pc,
    pub locks: u16,
    pub depth: u16,
    pub values: Vec<(u32, Value)>,
    pub continuation: Continuation,
    pub caller: Option<State>,
    /// Only the innermost frame has any, for all of them.
    pub removed: Removed,
}

/// What escape analysis has taken out of the code, and a deoptimization must put back.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Removed {
    /// Each `Op::Virtual` that the state names, with its contents. Any other place holds 0.
    pub objects: Vec<(Value, Vec<(Place, Value)>)>,
    /// The monitors that were not really entered, each with the number of the frames' monitors that came before it.
    pub locks: Vec<(u16, Value)>,
}

impl FrameState {
    pub(super) fn own_values(&self) -> impl Iterator<Item = Value> {
        let contents = self.removed.objects.iter().flat_map(|object| &object.1).map(|entry| entry.1);
        self.values.iter().map(|entry| entry.1).chain(contents).chain(self.removed.locks.iter().map(|lock| lock.1))
    }

    pub(super) fn own_values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let contents = self.removed.objects.iter_mut().flat_map(|object| &mut object.1).map(|entry| &mut entry.1);
        let locks = self.removed.locks.iter_mut().map(|lock| &mut lock.1);
        self.values.iter_mut().map(|entry| &mut entry.1).chain(contents).chain(locks)
    }
}

impl Graph {
    /// The frames of `state`, innermost first.
    pub fn frames(&self, state: State) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self[state]), |frame| frame.caller.map(|caller| &self[caller]))
    }

    /// The values that the code must have at hand: neither constants nor virtual objects. One may come many times.
    pub fn state_values(&self, state: Option<State>) -> impl Iterator<Item = Value> {
        let all = state.into_iter().flat_map(|state| self.frames(state)).flat_map(FrameState::own_values);
        all.filter(|&value| !matches!(self[value].op, Op::Constant(_) | Op::Virtual(_)))
    }

    /// As `state_values`, each once.
    pub fn state_operands(&self, state: State) -> Vec<Value> {
        let mut values: Vec<Value> = self.state_values(Some(state)).collect();
        values.sort();
        values.dedup();
        values
    }

    /// A state with each value replaced. It shares the frames that do not change.
    pub fn map_state(&mut self, state: State, map: &impl Fn(Value) -> Value) -> State {
        let mut frame = self[state].clone();
        frame.caller = frame.caller.map(|caller| self.map_state(caller, map));
        for value in frame.own_values_mut() {
            *value = map(*value);
        }
        if frame == self[state] { state } else { self.add_state(frame) }
    }
}
