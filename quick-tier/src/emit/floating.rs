//! Floating-point arithmetic, comparisons and conversions, in SSE2.

use lanner_bytecode::{BinaryOp, Condition, Kind};
use lanner_vm::compiler::Symbol;

use super::Emitter;
use crate::frame::FLOAT_SCRATCH;
use crate::state::Value;
use crate::x64::*;

fn sign_bit(kind: Kind) -> u64 {
    if kind == Kind::Float { 1 << 31 } else { 1 << 63 }
}

impl Emitter<'_> {
    pub(super) fn float_binary(&mut self, kind: Kind, op: BinaryOp) {
        let op = match op {
            BinaryOp::Add => Sse::Add,
            BinaryOp::Sub => Sse::Subtract,
            BinaryOp::Mul => Sse::Multiply,
            BinaryOp::Div => Sse::Divide,
            _ => return self.float_remainder(kind),
        };
        let (right, left) = (self.pop(), self.pop());
        let (result, operand) = (self.writable(left), self.operand(right));
        self.asm.sse(op, kind, result, operand);
        self.push_register(kind, result);
    }

    fn float_remainder(&mut self, kind: Kind) {
        let function =
            Symbol::library_function(if kind == Kind::Float { "fmodf" } else { "fmod" }).map(|it| it.address(0));
        self.pass_arguments(2 * kind.slots());
        self.asm.call_address(function.expect("the VM provides fmod and fmodf"));
        self.push_loaded(kind.into(), xmm(0));
    }

    pub(super) fn flip_sign(&mut self, kind: Kind, register: Register) {
        self.load_into(FLOAT_SCRATCH, Value::constant(kind, sign_bit(kind)));
        self.asm.xor_floats(register, FLOAT_SCRATCH);
    }

    pub(super) fn clear_sign(&mut self, kind: Kind, register: Register) {
        self.load_into(FLOAT_SCRATCH, Value::constant(kind, !sign_bit(kind)));
        self.asm.and_floats(register, FLOAT_SCRATCH);
    }

    pub(super) fn convert_floating(&mut self, value: Value, to: Kind) {
        let (from, source, result) = (value.kind, self.readable(value), self.temporary(to));
        if to.is_floating() {
            // A conversion writes part of its register, and would wait for whatever wrote the rest.
            self.asm.xor_floats(result, result);
            match from.is_floating() {
                true => self.asm.sse(Sse::ToOtherPrecision, from, result, source),
                false => self.asm.integer_to_float(from, to, result, source),
            }
        } else {
            self.truncate(from, to, result, source);
        }
        self.push_register(to, result);
    }

    /// Java saturates, and turns NaN into 0.
    fn truncate(&mut self, from: Kind, to: Kind, result: Register, source: Register) {
        let done = self.asm.label();
        let is_least = self.out_of_line(move |this| {
            this.asm.xor_floats(FLOAT_SCRATCH, FLOAT_SCRATCH);
            this.asm.compare_floats(from, FLOAT_SCRATCH, source);
            this.asm.jump_if(When::ABOVE, done);
            this.asm.unary(Unary::Not, to, result);
            this.asm.jump_if(When::UNORDERED.negated(), done);
            this.asm.set(result, 0);
            this.asm.jump(done);
        });
        self.asm.truncate_float(from, to, result, source);
        // Only the least value overflows when 1 is taken from it.
        self.asm.alu_immediate(Alu::Compare, to, result, 1);
        self.asm.jump_if(When::OVERFLOW, is_least);
        self.asm.bind(done);
    }

    /// Sets the flags, and gives their test for `condition`.
    pub(super) fn compare_floats(
        &mut self,
        left: Value,
        right: Value,
        condition: Condition,
        holds_for_nan: bool,
    ) -> When {
        if holds_for_nan {
            return self.compare_floats(left, right, condition.negated(), false).negated();
        }
        // NaN fails only the tests for above, so less is tested as greater.
        let (left, right) =
            if matches!(condition, Condition::Lt | Condition::Le) { (right, left) } else { (left, right) };
        let (register, operand) = (self.readable(left), self.operand(right));
        self.asm.compare_floats(left.kind, register, operand);
        match condition {
            Condition::Gt | Condition::Lt => When::ABOVE,
            Condition::Ge | Condition::Le => When::NOT_BELOW,
            Condition::Ne => When::NOT_EQUAL,
            Condition::Eq => {
                self.asm.set_if(When::NOT_EQUAL, RAX);
                self.asm.set_if(When::UNORDERED, RCX);
                self.asm.alu(Alu::Or, Kind::Int, RAX, RCX);
                self.asm.test_bits(RAX, 1);
                When::EQUAL
            }
        }
    }
}
