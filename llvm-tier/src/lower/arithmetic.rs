//! Java's arithmetic, without the cases that LLVM leaves undefined.

use inkwell::values::InstructionOpcode as Opcode;
use inkwell::{FloatPredicate, IntPredicate};
use lanner_bytecode::{BinaryOp, Condition, Kind, Type};

use super::Lowering;
use super::emit::{Ir, built, result};
use crate::ssa::Math;

fn floating_like(model: Ir<'_>, number: f64) -> Ir<'_> {
    model.into_float_value().get_type().const_float(number).into()
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn binary(&mut self, op: BinaryOp, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        let ir = &self.ir;
        let opcode = match (op, left.is_float_value()) {
            (BinaryOp::Add, true) => Opcode::FAdd,
            (BinaryOp::Sub, true) => Opcode::FSub,
            (BinaryOp::Mul, true) => Opcode::FMul,
            (BinaryOp::Div, true) => Opcode::FDiv,
            (BinaryOp::Rem, true) => return self.floating_remainder(left, right),
            (BinaryOp::Add, _) => Opcode::Add,
            (BinaryOp::Sub, _) => Opcode::Sub,
            (BinaryOp::Mul, _) => Opcode::Mul,
            (BinaryOp::Div, _) => return self.divide(Opcode::SDiv, left, right),
            (BinaryOp::Rem, _) => return self.divide(Opcode::SRem, left, right),
            (BinaryOp::Shl, _) => return self.shift(Opcode::Shl, left, right),
            (BinaryOp::Shr, _) => return self.shift(Opcode::AShr, left, right),
            (BinaryOp::Ushr, _) => return self.shift(Opcode::LShr, left, right),
            (BinaryOp::And, _) => Opcode::And,
            (BinaryOp::Or, _) => Opcode::Or,
            (BinaryOp::Xor, _) => Opcode::Xor,
        };
        ir.binary(opcode, left, right)
    }

    fn shift(&self, opcode: Opcode, value: Ir<'ctx>, count: Ir<'ctx>) -> Ir<'ctx> {
        let (ir, width) = (&self.ir, value.into_int_value().get_type().get_bit_width());
        let count = ir.binary(Opcode::And, count, ir.int(width as i32 - 1));
        ir.binary(opcode, value, ir.resize(count, value.get_type(), false))
    }

    /// The smallest number divided by -1 would trap.
    fn divide(&mut self, opcode: Opcode, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        if right.into_int_value().get_sign_extended_constant().is_some_and(|divisor| divisor != -1) {
            return self.ir.binary(opcode, left, right);
        }
        let by_others = |this: &mut Self, by_minus_one| {
            this.ir.proceed_if(this.ir.compare(IntPredicate::NE, right, this.ir.like(right, -1)), by_minus_one);
            this.ir.binary(opcode, left, right)
        };
        self.either_value(
            by_others,
            |this| if opcode == Opcode::SDiv { this.negate(left) } else { this.ir.like(left, 0) },
        )
    }

    /// As `arithmetic::double_remainder`, whose call is left for the rare cases.
    fn floating_remainder(&mut self, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        let by_division = |this: &mut Self, otherwise| {
            let [dividend, divisor] = [left, right].map(|it| this.function("llvm.fabs", &[it]));
            let quotient = this.function("llvm.floor", &[this.ir.binary(Opcode::FDiv, dividend, divisor)]);
            let rest = this.function("llvm.fma", &[this.negate(quotient), divisor, dividend]);
            let [is_positive, is_less] = [(Condition::Ge, floating_like(rest, 0.0)), (Condition::Lt, divisor)]
                .map(|(condition, bound)| this.test(condition, false, rest, bound));
            this.ir.proceed_if(this.ir.binary(Opcode::And, is_positive, is_less), otherwise);
            this.function("llvm.copysign", &[rest, left])
        };
        self.either_value(by_division, |this| this.ir.binary(Opcode::FRem, left, right))
    }

    /// One of LLVM's functions, for the type of its first argument.
    fn function(&self, name: &str, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        result(self.ir.intrinsic(name, &[args[0].get_type()], args))
    }

    /// Adding a half first would round twice.
    fn round_half_up(&self, value: Ir<'ctx>) -> Ir<'ctx> {
        let (ir, below) = (&self.ir, self.function("llvm.floor", &[value]));
        let goes_up = self.test(Condition::Ge, false, ir.binary(Opcode::FSub, value, below), floating_like(value, 0.5));
        let [one, zero] = [1.0, 0.0].map(|number| floating_like(value, number));
        ir.binary(Opcode::FAdd, below, ir.select(goes_up, one, zero))
    }

    fn signum(&self, value: Ir<'ctx>) -> Ir<'ctx> {
        let has_sign = self.test(Condition::Ne, false, value, floating_like(value, 0.0));
        self.ir.select(has_sign, self.function("llvm.copysign", &[floating_like(value, 1.0), value]), value)
    }

    pub(super) fn overflows(&self, op: BinaryOp, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let name = match op {
            BinaryOp::Add => "llvm.sadd.with.overflow",
            BinaryOp::Sub => "llvm.ssub.with.overflow",
            _ => "llvm.smul.with.overflow",
        };
        let pair = result(self.ir.intrinsic(name, &[args[0].get_type()], args)).into_struct_value();
        built(self.ir.builder.build_extract_value(pair, 1, ""))
    }

    pub(super) fn negate(&self, value: Ir<'ctx>) -> Ir<'ctx> {
        match value {
            Ir::FloatValue(value) => built(self.ir.builder.build_float_neg(value, "")).into(),
            _ => self.ir.binary(Opcode::Sub, self.ir.like(value, 0), value),
        }
    }

    /// `llvm.fptosi.sat` means the same, but a vector of it is taken apart into its lanes.
    fn truncate(&mut self, value: Ir<'ctx>, to: Type) -> Ir<'ctx> {
        let (target, largest) = (self.ir.storage_type(to), if to == Type::Int { i32::MAX.into() } else { i64::MAX });
        let in_range = |this: &mut Self, otherwise| {
            let (size, limit) = (this.function("llvm.fabs", &[value]), floating_like(value, largest as f64 + 1.0));
            this.ir.proceed_if(this.test(Condition::Lt, false, size, limit), otherwise);
            this.ir.cast(Opcode::FPToSI, value, target)
        };
        self.either_value(in_range, |this| {
            let [high, low, zero] =
                [largest, !largest, 0].map(|it| target.into_int_type().const_int(it as u64, true).into());
            let [is_high, is_low] =
                [Condition::Gt, Condition::Lt].map(|it| this.test(it, false, value, floating_like(value, 0.0)));
            this.ir.select(is_high, high, this.ir.select(is_low, low, zero))
        })
    }

    pub(super) fn convert(&mut self, value: Ir<'ctx>, to: Type) -> Ir<'ctx> {
        let (ir, target) = (&self.ir, self.ir.storage_type(to));
        match (value, to) {
            (Ir::FloatValue(value), Type::Float | Type::Double) => {
                built(ir.builder.build_float_cast(value, target.into_float_type(), "")).into()
            }
            (Ir::FloatValue(_), _) => self.truncate(value, to),
            (_, Type::Float | Type::Double) => ir.cast(Opcode::SIToFP, value, target),
            (_, Type::Boolean) => ir.binary(Opcode::And, value, ir.int(1)),
            _ => self.widen(ir.resize(value, target, true), to),
        }
    }

    pub(super) fn test(&self, condition: Condition, if_nan: bool, left: Ir<'ctx>, right: Ir<'ctx>) -> Ir<'ctx> {
        use FloatPredicate::*;
        let (signed, ordered, unordered) = match condition {
            Condition::Eq => (IntPredicate::EQ, OEQ, UEQ),
            Condition::Ne => (IntPredicate::NE, ONE, UNE),
            Condition::Lt => (IntPredicate::SLT, OLT, ULT),
            Condition::Ge => (IntPredicate::SGE, OGE, UGE),
            Condition::Gt => (IntPredicate::SGT, OGT, UGT),
            Condition::Le => (IntPredicate::SLE, OLE, ULE),
        };
        let (Ir::FloatValue(left), Ir::FloatValue(right)) = (left, right) else {
            return self.ir.compare(signed, left, right);
        };
        built(self.ir.builder.build_float_compare(if if_nan { unordered } else { ordered }, left, right, "")).into()
    }

    pub(super) fn compare(&self, left: Ir<'ctx>, right: Ir<'ctx>, if_nan: i8) -> Ir<'ctx> {
        let [greater, less] = [(Condition::Gt, if_nan > 0), (Condition::Lt, if_nan < 0)]
            .map(|(condition, if_nan)| self.ir.zero_extend(self.test(condition, if_nan, left, right), Kind::Int));
        self.ir.binary(Opcode::Sub, greater, less)
    }

    pub(super) fn math(&self, function: Math, kind: Kind, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let ir = &self.ir;
        // With its flag false, an integer function is defined for every operand.
        let (name, takes_flag) = match (function, args[0].is_float_value()) {
            (Math::RawBits, _) => return ir.cast(Opcode::BitCast, args[0], ir.kind_type(kind)),
            (Math::MultiplyHigh | Math::UnsignedMultiplyHigh, _) => {
                let (wide, is_signed) = (ir.context.i128_type().into(), function == Math::MultiplyHigh);
                let [left, right] = [0, 1].map(|index| ir.resize(args[index], wide, is_signed));
                let product = ir.binary(Opcode::Mul, left, right);
                return ir.zero_extend(ir.binary(Opcode::LShr, product, ir.like(product, 64)), Kind::Long);
            }
            (Math::CompressBits | Math::ExpandBits, _) => {
                let name = if function == Math::CompressBits { "pext" } else { "pdep" };
                let width = args[0].into_int_value().get_type().get_bit_width();
                return result(ir.intrinsic(&format!("llvm.x86.bmi.{name}.{width}"), &[], args));
            }
            (Math::FromHalf, _) => {
                let bits = ir.resize(args[0], ir.storage_type(Type::Short), true);
                let half = ir.cast(Opcode::BitCast, bits, ir.context.f16_type().into());
                return ir.cast(Opcode::FPExt, half, ir.kind_type(kind));
            }
            (Math::ToHalf, _) => {
                let half = ir.cast(Opcode::FPTrunc, args[0], ir.context.f16_type().into());
                return self.widen(ir.cast(Opcode::BitCast, half, ir.storage_type(Type::Short)), Type::Short);
            }
            (Math::RoundHalfUp, _) => return self.round_half_up(args[0]),
            (Math::Signum, _) => return self.signum(args[0]),
            (Math::CopySign, _) => ("llvm.copysign", false),
            (Math::FusedMultiplyAdd, _) => ("llvm.fma", false),
            (Math::Sqrt, _) => ("llvm.sqrt", false),
            (Math::Min, true) => ("llvm.minimum", false),
            (Math::Max, true) => ("llvm.maximum", false),
            (Math::Abs, true) => ("llvm.fabs", false),
            (Math::Min, false) => ("llvm.smin", false),
            (Math::Max, false) => ("llvm.smax", false),
            (Math::Abs, false) => ("llvm.abs", true),
            (Math::Floor, _) => ("llvm.floor", false),
            (Math::Ceil, _) => ("llvm.ceil", false),
            (Math::Rint, _) => ("llvm.rint", false),
            (Math::BitCount, _) => ("llvm.ctpop", false),
            (Math::LeadingZeros, _) => ("llvm.ctlz", true),
            (Math::TrailingZeros, _) => ("llvm.cttz", true),
            (Math::ReverseBytes, _) => ("llvm.bswap", false),
            (Math::ReverseBits, _) => ("llvm.bitreverse", false),
        };
        let args: Vec<_> = args.iter().copied().chain(takes_flag.then(|| ir.truth(false))).collect();
        let value = self.function(name, &args);
        if kind == Kind::Int { ir.zero_extend(value, kind) } else { value }
    }
}
