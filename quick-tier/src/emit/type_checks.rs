//! Subtype tests, by the tables that `layout::class` describes.

use lanner_bytecode::Kind;
use lanner_vm::compiler::layout::class;
use lanner_vm::compiler::{ClassRef, Fault, Link};

use super::Emitter;
use super::slow_paths::Argument;
use crate::x64::*;

#[derive(Clone, Copy)]
pub(super) enum ClassOperand {
    Known(ClassRef),
    InRax,
}

impl From<ClassOperand> for Argument {
    fn from(class: ClassOperand) -> Self {
        match class {
            ClassOperand::Known(class) => class.address().into(),
            ClassOperand::InRax => RAX.into(),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn link_class(&mut self) -> ClassOperand {
        match self.link() {
            Some(Link::Class(class)) => ClassOperand::Known(class),
            _ => ClassOperand::InRax,
        }
    }

    /// Turns the secondary id in rdx into the address of its entry for the class in rcx. Changes r11.
    fn secondary_entry(&mut self) -> Memory {
        self.asm.alu(Alu::And, Kind::Int, RDX, RCX.at(class::SECONDARY_MASK));
        self.asm.copy(Kind::Int, R11, RCX.at(class::SECONDARY_TABLE));
        R11.at(0).indexed(RDX, 8)
    }

    /// Tests the class in rcx, and keeps rax and rcx. A known secondary type's entry is left at `r11 + 8 * rdx`.
    pub(super) fn jump_unless_subtype(&mut self, wanted: ClassOperand, target: Label) {
        let ClassOperand::Known(wanted) = wanted else { return self.jump_unless_subtype_of_rax(target) };
        let candidate: Operand = match wanted.display_offset() {
            _ if wanted.is_final() => RCX.into(),
            Some(offset) => RCX.at(offset).into(),
            None => {
                self.asm.set(RDX, wanted.secondary_id());
                self.secondary_entry().into()
            }
        };
        self.asm.alu_immediate(Alu::Compare, Kind::Int, candidate, wanted.address() as i32);
        self.asm.jump_if(When::NOT_EQUAL, target);
    }

    fn jump_unless_subtype_of_rax(&mut self, target: Label) {
        let compared = self.asm.label();
        let is_secondary = self.out_of_line(move |this| {
            this.asm.copy(Kind::Int, RDX, RAX.at(class::SECONDARY_ID));
            let entry = this.secondary_entry();
            this.asm.alu(Alu::Compare, Kind::Int, RAX, entry);
            this.asm.jump(compared);
        });
        self.asm.copy(Kind::Int, RDX, RAX.at(class::DISPLAY_OFFSET));
        self.asm.test(Kind::Int, RDX);
        self.asm.jump_if(When::EQUAL, is_secondary);
        self.asm.alu(Alu::Compare, Kind::Int, RAX, RCX.at(0).indexed(RDX, 1));
        self.asm.bind(compared);
        self.asm.jump_if(When::NOT_EQUAL, target);
    }

    pub(super) fn check_cast(&mut self) {
        if let (Some(object), Some(Link::Class(wanted))) = (self.object_at(self.depth() - 1), self.body.link(self.pc))
            && object.class.is_subtype_of(wanted)
        {
            return;
        }
        let value = self.peek(1);
        let (register, done) = (self.readable(value), self.asm.label());
        self.class_or_jump(value, register, done);
        let wanted = self.link_class();
        let refused = self.fault(Fault::ClassCast, [RCX.into(), wanted.into()]);
        self.jump_unless_subtype(wanted, refused);
        self.asm.bind(done);
    }

    pub(super) fn instance_of(&mut self) {
        self.test_instance(1, Self::link_class);
    }

    /// Replaces so many slots by whether the top one is an instance of the class.
    pub(super) fn test_instance(&mut self, slots: usize, wanted: impl FnOnce(&mut Self) -> ClassOperand) {
        let value = self.peek(1);
        let (register, result, done) = (self.readable(value), self.temporary(Kind::Int), self.asm.label());
        self.asm.set(result, 0);
        self.class_or_jump(value, register, done);
        let wanted = wanted(self);
        self.jump_unless_subtype(wanted, done);
        self.asm.set(result, 1);
        self.asm.bind(done);
        self.drop_slots(slots);
        self.push_register(Kind::Int, result);
    }
}
