//! All that tells the levels apart: counters from level 2 on, and the profile at level 3.

use lanner_bytecode::{Kind, Type};
use lanner_policy::{Level, Trigger};
use lanner_vm::compiler::layout::{counters, object};
use lanner_vm::compiler::profile::{FIRST_ROW_CELL, NULLS_CELL, OTHERS_CELL};
use lanner_vm::compiler::{Fault, Runtime};

use super::Emitter;
use super::slow_paths::{Argument, Position};
use crate::state::Value;
use crate::x64::*;

impl Emitter<'_> {
    /// Counts, and sets `EQUAL` when the policy is due. Gives the arguments for telling it; `None` at level 1.
    fn count(&mut self, trigger: Trigger) -> Option<[Argument; 2]> {
        let (method, level) = (self.body.method, self.task.level);
        let base = match self.profile {
            Some(profile) => profile.counters.address(),
            None if level == Level::Counting => method.counters.address(),
            None => return None,
        };
        let offset = if trigger == Trigger::Call { counters::CALLS } else { counters::BACK_EDGES };
        let counter = Memory::absolute(base + offset as u32);
        self.asm.copy(Kind::Long, RAX, counter);
        self.asm.alu_immediate(Alu::Add, Kind::Long, RAX, 1);
        self.asm.store(Type::Long, counter, RAX);
        self.asm.test_bits(RAX, self.query.notification_mask(self.root, level, trigger));
        Some([method.address().into(), (level as u32).into()])
    }

    pub(super) fn count_entry(&mut self) {
        if let Some(arguments) = self.count(Trigger::Call) {
            let slow = self.slow_call(Position::Prologue, Runtime::NotifyCall, arguments);
            self.detour_if(When::EQUAL, slow);
        }
    }

    /// `pc` is the edge's target. Only a frame with an empty stack can be replaced.
    pub(super) fn count_back_edge(&mut self) {
        let Some(arguments) = self.count(Trigger::Loop).filter(|_| self.depth() == 0) else { return };
        let slow = self.slow_path(move |this| {
            let stay = this.asm.label();
            this.call_keeping_state(Position::Edge, Runtime::NotifyLoop, &arguments);
            this.asm.test(Kind::Long, RAX);
            this.asm.jump_if(When::EQUAL, stay);
            this.asm.leave();
            this.without_frame(0, |asm| asm.jump_to(RAX));
            this.asm.bind(stay);
        });
        self.detour_if(When::EQUAL, slow);
    }

    pub(super) fn count_cell(&mut self, cell: usize) {
        if let Some(profile) = self.profile {
            self.asm.alu_immediate(Alu::Add, Kind::Long, Memory::absolute(profile.cell_address(self.pc, cell)), 1);
        }
    }

    /// Jumps to `target` if the reference is null, and counts that. Otherwise loads its class into rcx, and counts it.
    pub(super) fn class_or_jump(&mut self, value: Value, register: Register, target: Label) {
        if !self.is_non_null(value) {
            let is_null = match self.profile {
                None => target,
                Some(_) => self.out_of_line(move |this| {
                    this.count_cell(NULLS_CELL);
                    this.asm.jump(target);
                }),
            };
            self.asm.test(Kind::Ref, register);
            self.asm.jump_if(When::EQUAL, is_null);
        }
        self.asm.copy(Kind::Int, RCX, register.at(object::CLASS));
        self.count_class();
    }

    /// For the reference, which may be null, that starts so many slots below the top.
    pub(super) fn count_class_on_stack(&mut self, slots: usize) {
        if self.profile.is_some() {
            let value = self.peek(slots);
            let (register, done) = (self.readable(value), self.asm.label());
            self.class_or_jump(value, register, done);
            self.asm.bind(done);
        }
    }

    /// Checks the receiver of a virtual or interface call for null, and leaves its class in rcx.
    pub(super) fn receiver_class(&mut self, receiver: Value) {
        if self.profile.is_none() {
            return self.load_class(receiver);
        }
        let register = self.readable(receiver);
        let is_null = if self.is_non_null(receiver) { self.asm.label() } else { self.fault(Fault::NullPointer, []) };
        self.class_or_jump(receiver, register, is_null);
        self.note_non_null(receiver);
    }

    /// Counts the class in rcx, and may change rdx. Only the first row is tested inline.
    pub(super) fn count_class(&mut self) {
        let Some(profile) = self.profile else { return };
        if self.query.flags().optimizer.type_profile_width == 0 {
            return self.count_cell(OTHERS_CELL);
        }
        let (cells, first_row) = (profile.cell_address(self.pc, 0), profile.cell_address(self.pc, FIRST_ROW_CELL));
        let (recorder, done) = (self.class_recorder(), self.asm.label());
        let other_row = self.out_of_line(move |this| {
            this.asm.set(RDX, cells);
            this.asm.call_label(recorder);
            this.asm.jump(done);
        });
        self.asm.alu(Alu::Compare, Kind::Int, RCX, Memory::absolute(first_row));
        self.asm.jump_if(When::NOT_EQUAL, other_row);
        self.count_cell(FIRST_ROW_CELL + 1);
        self.asm.bind(done);
    }

    /// The method's one subroutine that counts the class in rcx in the cells at rdx.
    fn class_recorder(&mut self) -> Label {
        let label = self.class_recorder.unwrap_or_else(|| self.out_of_line(Self::emit_class_recorder));
        *self.class_recorder.insert(label)
    }

    fn emit_class_recorder(&mut self) {
        let cell = |index: usize| RDX.at(8 * index as i32);
        for row in (FIRST_ROW_CELL..).step_by(2).take(self.query.flags().optimizer.type_profile_width as usize) {
            let (found, next) = (self.asm.label(), self.asm.label());
            self.asm.alu(Alu::Compare, Kind::Int, RCX, cell(row));
            self.asm.jump_if(When::EQUAL, found);
            self.asm.alu_immediate(Alu::Compare, Kind::Int, cell(row), 0);
            self.asm.jump_if(When::NOT_EQUAL, next);
            self.asm.store(Type::Long, cell(row), RCX);
            self.asm.bind(found);
            self.asm.alu_immediate(Alu::Add, Kind::Long, cell(row + 1), 1);
            self.asm.ret();
            self.asm.bind(next);
        }
        self.asm.alu_immediate(Alu::Add, Kind::Long, cell(OTHERS_CELL), 1);
        self.asm.ret();
    }
}
