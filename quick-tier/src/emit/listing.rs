//! Marks for `-XX:+PrintLIR` and `-XX:+PrintAssembly`: where each bytecode's code starts, and in which state.

use lanner_bytecode::Kind;
use lanner_vm::compiler::notes::{Mark, Part};

use super::Emitter;
use crate::state::{Place, Value};

impl Emitter<'_> {
    #[inline]
    pub(super) fn mark(&self, part: Part) {
        if self.query.wanted.listing {
            let state = if matches!(part, Part::Instruction(_)) { self.describe_state() } else { String::new() };
            self.query.notes().listing.marks.push(Mark { offset: self.asm.offset(), part, state });
        }
    }

    /// For code that the current part puts out of line.
    pub(super) fn slow_part(&self) -> Part {
        let is_entry = || matches!(self.query.notes().listing.marks[..], [Mark { part: Part::Entry, .. }]);
        if self.query.wanted.listing && is_entry() { Part::SlowEntry } else { Part::SlowPath(self.pc) }
    }

    /// `stack [local 0, 3, rbx]  registers [rdi = local 0]`
    #[cold]
    fn describe_state(&self) -> String {
        let place = |(_, value): (usize, Value)| match value.place {
            Place::Constant(0) if value.kind == Kind::Ref => "null".into(),
            Place::Constant(bits) if value.kind.is_floating() => format!("{bits:#x}"),
            Place::Constant(number) => number.to_string(),
            Place::Slot(slot) if slot < self.home(0) => format!("local {slot}"),
            Place::Slot(slot) => format!("spill {}", slot - self.home(0)),
            Place::Register(register) => register.to_string(),
        };
        let stack: Vec<String> = self.state.values().map(place).collect();
        let copies: Vec<String> =
            self.state.copied_locals().map(|(register, local, _)| format!("{register} = local {local}")).collect();
        format!("stack [{}]  registers [{}]", stack.join(", "), copies.join(", "))
    }
}
