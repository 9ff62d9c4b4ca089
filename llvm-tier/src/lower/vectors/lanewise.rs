//! Java's arithmetic on each lane, without the cases that LLVM leaves undefined.

use inkwell::values::InstructionOpcode as Opcode;
use inkwell::{FloatPredicate, IntPredicate};
use lanner_bytecode::{Condition, Type};

use crate::lower::emit::{Emitter, Ir, built, result};
use crate::ssa::{Lanewise, Shape};

impl<'ctx> Emitter<'_, 'ctx> {
    /// One of LLVM's functions, for the type of its first argument.
    pub(super) fn on_lanes(&self, name: &str, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        result(self.intrinsic(name, &[args[0].get_type()], args))
    }

    pub(super) fn lanewise(&self, function: Lanewise, shape: Shape, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        use Lanewise::*;
        let binary = |opcode| self.binary(opcode, args[0], args[1]);
        let shift = |opcode| {
            let widths = self.splat_number(shape, 8 * shape.lane.size() as i64 - 1);
            self.binary(opcode, args[0], self.binary(Opcode::And, args[1], widths))
        };
        let call = |name| self.on_lanes(name, args);
        // With its flag false, an integer function is defined for every operand.
        let call_with_flag = |name| self.on_lanes(name, &[args[0], self.truth(false)]);
        match (function, shape.lane.kind().is_floating()) {
            (Abs, true) => call("llvm.fabs"),
            (Negate, true) => built(self.builder.build_float_neg(args[0].into_vector_value(), "")).into(),
            (Add, true) => binary(Opcode::FAdd),
            (Sub, true) => binary(Opcode::FSub),
            (Mul, true) => binary(Opcode::FMul),
            (Div, true) => binary(Opcode::FDiv),
            (Min, true) => call("llvm.minimum"),
            (Max, true) => call("llvm.maximum"),
            (Sqrt, _) => call("llvm.sqrt"),
            (FusedMultiplyAdd, _) => call("llvm.fma"),
            (Abs, _) => call_with_flag("llvm.abs"),
            (Negate, _) => self.binary(Opcode::Sub, args[0].get_type().const_zero(), args[0]),
            (BitCount, _) => call("llvm.ctpop"),
            (LeadingZeros, _) => call_with_flag("llvm.ctlz"),
            (TrailingZeros, _) => call_with_flag("llvm.cttz"),
            (ReverseBits, _) => call("llvm.bitreverse"),
            (ReverseBytes, _) if shape.lane == Type::Byte => args[0],
            (ReverseBytes, _) => call("llvm.bswap"),
            (Add, _) => binary(Opcode::Add),
            (Sub, _) => binary(Opcode::Sub),
            (Mul, _) => binary(Opcode::Mul),
            (Div, _) => self.divide_lanes(shape, args[0], args[1]),
            (Min, _) => call("llvm.smin"),
            (Max, _) => call("llvm.smax"),
            (UnsignedMin, _) => call("llvm.umin"),
            (UnsignedMax, _) => call("llvm.umax"),
            (SaturatingAdd, _) => call("llvm.sadd.sat"),
            (SaturatingSub, _) => call("llvm.ssub.sat"),
            (UnsignedSaturatingAdd, _) => call("llvm.uadd.sat"),
            (UnsignedSaturatingSub, _) => call("llvm.usub.sat"),
            (And, _) => binary(Opcode::And),
            (Or, _) => binary(Opcode::Or),
            (Xor, _) => binary(Opcode::Xor),
            (Shl, _) => shift(Opcode::Shl),
            (Shr, _) => shift(Opcode::AShr),
            (Ushr, _) => shift(Opcode::LShr),
            (RotateLeft, _) => self.on_lanes("llvm.fshl", &[args[0], args[0], args[1]]),
            (RotateRight, _) => self.on_lanes("llvm.fshr", &[args[0], args[0], args[1]]),
        }
    }

    /// The CPU divides only floating-point vectors. With twice the bits of the integers, their quotient is exact enough.
    fn divide_lanes(&self, shape: Shape, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        // 0 would trap, and so would -1 with the smallest number. A product gives what those two should.
        let [one, two] = [1, 2].map(|number| self.splat_number(shape, number));
        let is_awkward = self.compare_lanes(Condition::Lt, true, self.binary(Opcode::Add, right, one), two);
        let divisor = self.blend(is_awkward, one, right);
        let quotient = if shape.lane == Type::Long || divisor.into_vector_value().is_const() {
            self.binary(Opcode::SDiv, left, divisor)
        } else {
            let wide =
                self.vector_type(shape.with_lane(if shape.lane == Type::Int { Type::Double } else { Type::Float }));
            let [left, divisor] = [left, divisor].map(|it| self.cast(Opcode::SIToFP, it, wide));
            self.cast(Opcode::FPToSI, self.binary(Opcode::FDiv, left, divisor), right.get_type())
        };
        self.blend(is_awkward, self.lanewise(Lanewise::Negate, shape, &[left]), quotient)
    }

    pub(super) fn compare_lanes(
        &self,
        condition: Condition,
        is_unsigned: bool,
        left: Ir<'ctx>,
        right: Ir<'ctx>,
    ) -> Ir<'ctx> {
        let (signed, unsigned, floating) = match condition {
            Condition::Eq => (IntPredicate::EQ, IntPredicate::EQ, FloatPredicate::OEQ),
            Condition::Ne => (IntPredicate::NE, IntPredicate::NE, FloatPredicate::UNE),
            Condition::Lt => (IntPredicate::SLT, IntPredicate::ULT, FloatPredicate::OLT),
            Condition::Ge => (IntPredicate::SGE, IntPredicate::UGE, FloatPredicate::OGE),
            Condition::Gt => (IntPredicate::SGT, IntPredicate::UGT, FloatPredicate::OGT),
            Condition::Le => (IntPredicate::SLE, IntPredicate::ULE, FloatPredicate::OLE),
        };
        let (left, right) = (left.into_vector_value(), right.into_vector_value());
        built(match left.get_type().get_element_type().is_float_type() {
            true => self.builder.build_float_compare(floating, left, right, ""),
            false => self.builder.build_int_compare(if is_unsigned { unsigned } else { signed }, left, right, ""),
        })
        .into()
    }

    /// With no fast-math flag, LLVM keeps the order of floating-point lanes.
    pub(super) fn reduce(&self, function: Lanewise, shape: Shape, vector: Ir<'ctx>) -> Ir<'ctx> {
        let (name, start) = match (function, shape.lane.kind().is_floating()) {
            (Lanewise::Add, true) => ("fadd", Some(0.0)),
            (Lanewise::Mul, true) => ("fmul", Some(1.0)),
            (Lanewise::Min, true) => ("fminimum", None),
            (Lanewise::Max, true) => ("fmaximum", None),
            (Lanewise::Add, _) => ("add", None),
            (Lanewise::Mul, _) => ("mul", None),
            (Lanewise::Min, _) => ("smin", None),
            (Lanewise::Max, _) => ("smax", None),
            (Lanewise::And, _) => ("and", None),
            (Lanewise::Or, _) => ("or", None),
            (Lanewise::Xor, _) => ("xor", None),
            (other, _) => unreachable!("no reduction is built for {other:?}"),
        };
        let start = start.map(|number| self.storage_type(shape.lane).into_float_type().const_float(number).into());
        let args: Vec<Ir> = start.into_iter().chain([vector]).collect();
        result(self.intrinsic(&format!("llvm.vector.reduce.{name}"), &[vector.get_type()], &args))
    }

    pub(super) fn convert_lanes(&self, vector: Ir<'ctx>, from: Shape, to: Type, is_unsigned: bool) -> Ir<'ctx> {
        let widens = to.size() > from.lane.size();
        let opcode = match (from.lane.kind().is_floating(), to.kind().is_floating()) {
            _ if from.lane == to => return vector,
            (true, false) => {
                let whole = from.with_lane(to.kind().into());
                return self.convert_lanes(self.truncate_lanes(vector, from, whole), whole, to, false);
            }
            (true, true) if widens => Opcode::FPExt,
            (true, true) => Opcode::FPTrunc,
            (false, true) => Opcode::SIToFP,
            (false, false) if !widens => Opcode::Trunc,
            (false, false) if is_unsigned => Opcode::ZExt,
            (false, false) => Opcode::SExt,
        };
        self.cast(opcode, vector, self.vector_type(from.with_lane(to)))
    }

    /// To ints or longs. `llvm.fptosi.sat` means the same, but is taken apart into its lanes.
    fn truncate_lanes(&self, vector: Ir<'ctx>, from: Shape, to: Shape) -> Ir<'ctx> {
        let smallest = if to.lane == Type::Int { i32::MIN.into() } else { i64::MIN };
        let lowest = self.splat_number(from, smallest);
        let beyond = self.lanewise(Lanewise::Negate, from, &[lowest]);
        let [is_number, is_low, is_high] = [(Condition::Eq, vector), (Condition::Lt, lowest), (Condition::Ge, beyond)]
            .map(|(condition, bound)| self.compare_lanes(condition, false, vector, bound));
        let converted = self.cast(Opcode::FPToSI, vector, self.vector_type(to));
        let raised = self.blend(is_low, self.splat_number(to, smallest), converted);
        let clamped = self.blend(is_high, self.splat_number(to, !smallest), raised);
        self.blend(is_number, clamped, self.splat_number(to, 0))
    }
}
