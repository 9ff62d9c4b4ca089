//! Lets a running frame leave before a call that has been inlined, in case an agent redefines the callee.

use lanner_vm::compiler::{Exit, Location, StackSlot};

use super::Emitter;
use super::slow_paths::Position;
use crate::state::Place;

impl Emitter<'_> {
    /// The stack has the current call's operands up to `depth`. The interpreter would make that call.
    pub(super) fn allow_exit(&mut self, depth: usize) {
        // A packed exit has only numbers, and the operands of one method.
        let is_packed =
            self.callee.is_none() && !self.state.values().any(|(_, value)| matches!(value.place, Place::Object(_)));
        let operands = self.state.values().take_while(|&(position, _)| position < depth && is_packed);
        let operands = operands.map(|(position, value)| (position as u16, self.location(value.place))).collect();
        self.exits.add(&Exit { offset: self.asm.offset(), operands });
        self.asm.nop();
        if is_packed { self.record_site(Position::Instruction, depth) } else { self.record_callees_exit(depth) }
    }

    pub(super) fn location(&self, place: Place) -> Location {
        match place {
            Place::Constant(bits) => Location::Constant(bits as u64),
            Place::Object(object) => Location::Object(object.slot),
            Place::Slot(slot) => Location::Stack(StackSlot::FromRbp(self.frame.offset(slot))),
            Place::Register(register) => Location::Register(register.dwarf_number()),
        }
    }
}
