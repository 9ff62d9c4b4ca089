//! Null checks: a test and a branch, or at level 1 an access that faults.

use lanner_bytecode::Kind;
use lanner_policy::Level;
use lanner_vm::compiler::Fault;
use lanner_vm::compiler::layout::object;

use super::Emitter;
use crate::state::Value;
use crate::x64::*;

/// The VM takes a fault for a null only within the first page.
const FAULTING_OFFSETS: std::ops::Range<i32> = 0..4096;

/// A reference in a register, whose null check may still be due.
#[must_use]
pub(super) struct Unchecked {
    pub register: Register,
    if_null: Option<Label>,
}

impl Emitter<'_> {
    /// A register that holds the reference, which has been checked for null.
    pub(super) fn non_null(&mut self, value: Value) -> Register {
        let register = self.readable(value);
        if !self.is_non_null(value) {
            let is_null = self.fault(Fault::NullPointer, []);
            self.asm.test(Kind::Ref, register);
            self.asm.jump_if(When::EQUAL, is_null);
            self.note_non_null(value);
        }
        register
    }

    /// For an instruction whose first effect is to read the object at `offset`, after `check_by_next_access`.
    pub(super) fn about_to_read(&mut self, value: Value, offset: i32) -> Unchecked {
        if self.is_non_null(value) || !self.may_fault_on_null() || !FAULTING_OFFSETS.contains(&offset) {
            return Unchecked { register: self.non_null(value), if_null: None };
        }
        let unchecked = Unchecked { register: self.readable(value), if_null: Some(self.fault(Fault::NullPointer, [])) };
        self.note_non_null(value);
        unchecked
    }

    /// The very next machine instruction must be that read.
    pub(super) fn check_by_next_access(&mut self, object: Unchecked) {
        self.null_faults.extend(object.if_null.map(|label| (self.asm.offset(), label)));
    }

    /// Checks the reference for null, and loads its class into rcx.
    pub(super) fn load_class(&mut self, value: Value) {
        let unchecked = self.about_to_read(value, object::CLASS);
        let class = unchecked.register.at(object::CLASS);
        self.check_by_next_access(unchecked);
        self.asm.copy(Kind::Int, RCX, class);
    }

    /// A signal costs microseconds. Levels 2 and 3 are soon left, so they would not earn that back. A shortcut has no
    /// record of its callees' nulls.
    fn may_fault_on_null(&self) -> bool {
        self.task.level == Level::Simple
            && self.query.flags().optimizer.implicit_null_checks
            && self.instead_of_faults.is_none()
            && !self.root.has_met_null()
            && !self.body.has_met_null()
    }
}
