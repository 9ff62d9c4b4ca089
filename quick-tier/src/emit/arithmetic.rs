//! Integer arithmetic, comparisons and conversions.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type, arithmetic};
use lanner_vm::compiler::Fault;

use super::Emitter;
use crate::state::{Place, Value};
use crate::x64::*;

fn bit_width(kind: Kind) -> u32 {
    if kind == Kind::Int { 32 } else { 64 }
}

impl Emitter<'_> {
    pub(super) fn integer_binary(&mut self, kind: Kind, op: BinaryOp) {
        use BinaryOp::*;
        let (mut right, mut left) = (self.pop(), self.pop());
        let constants = left.bits().zip(right.bits());
        if let Some(bits) = constants.and_then(|(left, right)| arithmetic::binary(kind, op, left as u64, right as u64))
        {
            return self.push(Value::constant(kind, bits));
        }
        let is_better_left =
            left.bits().is_some() || matches!((left.place, right.place), (Place::Slot(_), Place::Register(_)));
        if is_better_left && matches!(op, Add | Mul | And | Or | Xor) {
            std::mem::swap(&mut left, &mut right);
        }
        match op {
            Add => self.two_address(Alu::Add, left, right),
            Sub => self.two_address(Alu::Sub, left, right),
            And => self.two_address(Alu::And, left, right),
            Or => self.two_address(Alu::Or, left, right),
            Xor => self.two_address(Alu::Xor, left, right),
            Mul => self.multiply(left, right),
            Shl => self.shift(Shift::Left, left, right),
            Shr => self.shift(Shift::Signed, left, right),
            Ushr => self.shift(Shift::Unsigned, left, right),
            Div | Rem => {
                match right.bits().filter(|&divisor| divisor >= 2) {
                    Some(divisor) => self.divide_by_constant(left, divisor, op == Rem),
                    None => self.divide(left, right),
                }
                self.push_loaded(kind.into(), if op == Div { RAX } else { RDX });
            }
        }
    }

    pub(super) fn apply(&mut self, op: Alu, left: Register, right: Value) {
        match right.immediate() {
            Some(immediate) => self.asm.alu_immediate(op, right.kind, left, immediate),
            None => {
                let operand = self.operand(right);
                self.asm.alu(op, right.kind, left, operand);
            }
        }
    }

    fn two_address(&mut self, op: Alu, left: Value, right: Value) {
        let result = self.writable(left);
        self.apply(op, result, right);
        self.push_register(left.kind, result);
    }

    fn multiply(&mut self, left: Value, right: Value) {
        let (kind, result) = (left.kind, self.writable(left));
        match right.immediate() {
            Some(factor) if factor > 0 && factor.count_ones() == 1 => {
                self.asm.shift(Shift::Left, kind, result, factor.ilog2())
            }
            Some(factor) => self.asm.multiply_immediate(kind, result, result, factor),
            None => {
                let operand = self.operand(right);
                self.asm.multiply(kind, result, operand);
            }
        }
        self.push_register(kind, result);
    }

    fn shift(&mut self, op: Shift, value: Value, count: Value) {
        let result = self.writable(value);
        match count.immediate() {
            Some(count) => self.asm.shift(op, value.kind, result, count as u32),
            None => {
                self.load_into(RCX, count);
                self.asm.shift_by_rcx(op, value.kind, result);
            }
        }
        self.push_register(value.kind, result);
    }

    /// Leaves the quotient in rax and the remainder in rdx.
    fn divide(&mut self, dividend: Value, divisor: Value) {
        let (kind, done) = (dividend.kind, self.asm.label());
        let by_zero = self.fault(Fault::DivisionByZero, []);
        // The processor traps on the least value divided by -1.
        let by_minus_one = self.out_of_line(move |this| {
            this.asm.unary(Unary::Negate, kind, RAX);
            this.asm.set(RDX, 0);
            this.asm.jump(done);
        });
        self.load_into(RAX, dividend);
        self.load_into(RCX, divisor);
        self.asm.test(kind, RCX);
        self.asm.jump_if(When::EQUAL, by_zero);
        self.asm.alu_immediate(Alu::Compare, kind, RCX, -1);
        self.asm.jump_if(When::EQUAL, by_minus_one);
        self.asm.spread_sign(kind);
        self.asm.unary(Unary::Divide, kind, RCX);
        self.asm.bind(done);
    }

    /// As `divide`, for a divisor of 2 or more: multiplies by its reciprocal, scaled and rounded up. That gives one
    /// too little for a negative dividend, so the sign is added back.
    fn divide_by_constant(&mut self, dividend: Value, divisor: i64, wants_remainder: bool) {
        let (kind, log) = (dividend.kind, (divisor - 1).ilog2() + 1);
        let scale = bit_width(kind) - 1 + log;
        let reciprocal = ((1u128 << scale) / divisor as u128 + 1) as i64;
        self.load_into(RCX, dividend);
        self.asm.set(RAX, reciprocal);
        if kind == Kind::Int {
            self.asm.extend_int(RDX, RCX);
            self.asm.multiply(Kind::Long, RAX, RDX);
            self.asm.shift(Shift::Signed, Kind::Long, RAX, scale);
        } else {
            // The reciprocal's top bit is set, so the signed product lacks one dividend in its high half.
            self.asm.unary(Unary::WideMultiply, kind, RCX);
            self.asm.load_address(kind, RAX, RDX.at(0).indexed(RCX, 1));
            self.asm.shift(Shift::Signed, kind, RAX, log - 1);
        }
        self.asm.copy(kind, RDX, RCX);
        self.asm.shift(Shift::Unsigned, kind, RDX, bit_width(kind) - 1);
        self.asm.alu(Alu::Add, kind, RAX, RDX);
        if wants_remainder {
            self.asm.set(RDX, -divisor);
            self.asm.multiply(kind, RDX, RAX);
            self.asm.alu(Alu::Add, kind, RDX, RCX);
        }
    }

    pub(super) fn negate(&mut self, kind: Kind) {
        let value = self.pop();
        let result = self.writable(value);
        if kind.is_floating() {
            self.flip_sign(kind, result);
        } else {
            self.asm.unary(Unary::Negate, kind, result);
        }
        self.push_register(kind, result);
    }

    pub(super) fn convert(&mut self, from: Kind, to: Type) {
        let value = self.pop();
        if let Some(bits) = value.bits() {
            return self.push(Value::constant(to.kind(), arithmetic::convert(from, to, bits as u64)));
        }
        if from.is_floating() || to.kind().is_floating() {
            return self.convert_floating(value, to.kind());
        }
        let source = self.operand(value);
        if to == Type::Long {
            let result = self.temporary(Kind::Long);
            self.asm.extend_int(result, source);
            self.push_register(Kind::Long, result);
        } else {
            self.push_loaded(to, source);
        }
    }

    /// Sets the flags, and gives their test for `condition`. Serves references too.
    pub(super) fn compare_integers(&mut self, left: Value, right: Value, condition: Condition) -> When {
        if left.bits().is_some() && right.bits().is_none() {
            return self.compare_integers(right, left, condition.swapped());
        }
        match (self.operand(left), right.immediate()) {
            (Operand::Register(register), Some(0)) => self.asm.test(left.kind, register),
            (operand, Some(immediate)) => self.asm.alu_immediate(Alu::Compare, left.kind, operand, immediate),
            (Operand::Register(register), None) => self.apply(Alu::Compare, register, right),
            (memory, None) => {
                self.asm.copy(left.kind, RAX, memory);
                self.apply(Alu::Compare, RAX, right);
            }
        }
        When::signed(condition)
    }

    pub(super) fn three_way_compare(&mut self, kind: Kind, if_nan: i8) {
        let (right, left) = (self.pop(), self.pop());
        let (greater, less) = if kind.is_floating() {
            // NaN counts as below, so exchanging the operands makes it give 1.
            let condition = if if_nan < 0 { Condition::Gt } else { Condition::Lt };
            self.compare_floats(left, right, condition, false);
            if if_nan < 0 { (When::ABOVE, When::BELOW) } else { (When::BELOW, When::ABOVE) }
        } else {
            let greater = self.compare_integers(left, right, Condition::Gt);
            (greater, if greater == When::GREATER { When::LESS } else { When::GREATER })
        };
        self.asm.set_if(greater, RAX);
        self.asm.set_if(less, RCX);
        self.asm.alu(Alu::Sub, Kind::Int, RAX, RCX);
        self.push_loaded(Type::Byte, RAX);
    }
}
