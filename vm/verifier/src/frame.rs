//! The types of the locals and the operand stack at one instruction.

use std::fmt;

use lanner_classfile::Kind;

use crate::types::Slot;
use crate::{Checked, Classes, refuse, require};

pub const BAD_OPERAND: &str = "Bad type on operand stack";
const UNDERFLOW: &str = "Operand stack underflow";

#[derive(Clone, Debug, Default)]
pub struct Frame<'a> {
    /// Any further locals are `Top`.
    pub locals: Vec<Slot<'a>>,
    pub stack: Vec<Slot<'a>>,
    /// A constructor has not yet called another.
    pub this_is_uninitialized: bool,
}

impl<'a> Frame<'a> {
    pub fn with_locals(locals: Vec<Slot<'a>>) -> Self {
        Frame { this_is_uninitialized: locals.contains(&Slot::UninitializedThis), locals, stack: Vec::new() }
    }

    fn local(&self, index: usize) -> Slot<'a> {
        self.locals.get(index).copied().unwrap_or(Slot::Top)
    }

    pub fn load(&self, index: usize, kind: Kind) -> Checked<Slot<'a>> {
        let value = self.local(index);
        let is_whole = kind.slots() == 1 || self.local(index + 1) == Slot::SecondHalf;
        require(value.kind() == Some(kind) && is_whole, "Bad local variable type").map(|()| value)
    }

    pub fn store(&mut self, index: usize, value: Slot<'a>) {
        let end = index + value.with_second_half().count();
        self.locals.resize(end.max(self.locals.len()), Slot::Top);
        if self.locals[index] == Slot::SecondHalf {
            self.locals[index - 1] = Slot::Top;
        }
        if self.local(end) == Slot::SecondHalf {
            self.locals[end] = Slot::Top;
        }
        self.locals.splice(index..end, value.with_second_half());
    }

    pub fn push(&mut self, value: Slot<'a>) {
        self.stack.extend(value.with_second_half());
    }

    /// Pops any value of this kind; a reference may be uninitialized.
    pub fn pop(&mut self, kind: Kind) -> Checked<Slot<'a>> {
        let Some(position) = self.stack.len().checked_sub(kind.slots()) else { return refuse(UNDERFLOW) };
        let value = self.stack[position];
        require(value.kind() == Some(kind) && self.stack.drain(position..).eq(value.with_second_half()), BAD_OPERAND)?;
        Ok(value)
    }

    /// Checks that the top `slots` slots are whole values.
    pub fn require_whole_values(&self, slots: usize) -> Checked {
        let Some(position) = self.stack.len().checked_sub(slots) else { return refuse(UNDERFLOW) };
        let top = &self.stack[position..];
        require(top.first() != Some(&Slot::SecondHalf) && !top.contains(&Slot::Top), BAD_OPERAND)
    }

    pub fn initialize(&mut self, uninitialized: Slot<'a>, initialized: Slot<'a>) {
        let slots = self.locals.iter_mut().chain(&mut self.stack);
        for slot in slots.filter(|slot| **slot == uninitialized) {
            *slot = initialized;
        }
        self.this_is_uninitialized &= uninitialized != Slot::UninitializedThis;
    }

    /// Whether control may arrive here with the locals of `source` and with `stack`.
    pub fn accepts(&self, source: &Frame, stack: &[Slot], classes: &mut dyn Classes) -> Checked<bool> {
        if self.stack.len() != stack.len() || (source.this_is_uninitialized && !self.this_is_uninitialized) {
            return Ok(false);
        }
        let locals = self.locals.iter().enumerate().map(|(index, &target)| (target, source.local(index)));
        for (target, source) in locals.chain(self.stack.iter().copied().zip(stack.iter().copied())) {
            if !target.accepts(source, classes)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl fmt::Display for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let list = |slots: &[Slot]| slots.iter().map(Slot::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "    locals: {{ {} }}\n    stack: {{ {} }}", list(&self.locals), list(&self.stack))
    }
}
