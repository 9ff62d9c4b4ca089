//! Where each bytecode's code starts, for profilers, and in which state, for `-XX:+PrintLIR` and `-XX:+PrintAssembly`.

use lanner_bytecode::{Kind, Pc};
use lanner_vm::compiler::notes::{Mark, Part};
use lanner_vm::compiler::{MethodRef, Position};

use super::Emitter;
use crate::state::{Place, Value};
use crate::x64::Assembler;

impl Emitter<'_> {
    #[inline]
    pub(super) fn mark(&mut self, part: Part) {
        self.mark_inlined(&[]);
        if self.query.wanted.listing {
            let state = if matches!(part, Part::Instruction(_)) { self.describe_state() } else { String::new() };
            self.query.notes().listing.marks.push(Mark { offset: self.asm.offset(), part, state });
        }
    }

    /// The code from here on is that of the last of these instructions. Each of the others calls the next one's method,
    /// and the current instruction calls the first's.
    pub(super) fn mark_inlined(&mut self, inlined: &[(MethodRef, Pc)]) {
        let whole = if self.callee.is_some() { self.activations() } else { Vec::new() };
        let mut position = Position::outermost(self.root.method, self.root_pc());
        for (callee, pc) in whole.iter().skip(1).map(|it| (it.body.method, it.pc)).chain(inlined.iter().copied()) {
            position = self.positions.enter(position, callee).at(pc);
        }
        self.positions.mark(self.asm.offset(), position);
    }

    /// Emits instructions that run while rbp is the caller's, with the return address `depth` bytes above rsp.
    pub(super) fn without_frame(&mut self, depth: u32, emit: impl FnOnce(&mut Assembler)) {
        let start = self.asm.offset();
        emit(&mut self.asm);
        self.positions.mark_frameless(start..self.asm.offset(), depth);
    }

    fn root_pc(&self) -> Pc {
        self.callees().last().map_or(self.pc, |outermost| outermost.call)
    }

    /// For code that the current part puts out of line.
    pub(super) fn slow_part(&self) -> Part {
        let is_entry = || matches!(self.query.notes().listing.marks[..], [Mark { part: Part::Entry, .. }]);
        if self.query.wanted.listing && is_entry() { Part::SlowEntry } else { Part::SlowPath(self.root_pc()) }
    }

    /// `stack [local 0, 3, rbx]  registers [rdi = local 0]`
    #[cold]
    fn describe_state(&self) -> String {
        let place = |(_, value): (usize, Value)| match value.place {
            Place::Constant(0) if value.kind == Kind::Ref => "null".into(),
            Place::Constant(bits) if value.kind.is_floating() => format!("{bits:#x}"),
            Place::Constant(number) => number.to_string(),
            Place::Object(object) => format!("object{}", object.index),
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
