//! The intrinsics that are functions of numbers: those of `Math`, and the box classes' operations on bits.

use lanner_bytecode::{BinaryOp, Kind};
use lanner_policy::Reason;
use lanner_vm::compiler::{Constant, Intrinsic, MethodRef};

use super::{Builder, Step};
use crate::ssa::{Math, Op, Value};

impl Builder<'_> {
    /// Completes the current call, unless `target` is better left a call.
    pub(super) fn try_math(&mut self, target: MethodRef, args: &[Value]) -> Option<Step> {
        let kind = target.result?.kind();
        let function = match target.intrinsic? {
            Intrinsic::Sqrt => Math::Sqrt,
            Intrinsic::Min(_) => Math::Min,
            Intrinsic::Max(_) => Math::Max,
            Intrinsic::Abs(_) => Math::Abs,
            Intrinsic::Floor => Math::Floor,
            Intrinsic::Ceil => Math::Ceil,
            Intrinsic::Rint => Math::Rint,
            Intrinsic::Signum => Math::Signum,
            Intrinsic::CopySign => Math::CopySign,
            Intrinsic::MultiplyHigh => Math::MultiplyHigh,
            Intrinsic::FusedMultiplyAdd(_) => Math::FusedMultiplyAdd,
            Intrinsic::RawBits(_) => Math::RawBits,
            Intrinsic::BitCount(_) => Math::BitCount,
            Intrinsic::LeadingZeros(_) => Math::LeadingZeros,
            Intrinsic::TrailingZeros(_) => Math::TrailingZeros,
            Intrinsic::ReverseBytes(_) => Math::ReverseBytes,
            Intrinsic::UnsignedMultiplyHigh => Math::UnsignedMultiplyHigh,
            Intrinsic::ReverseBits => Math::ReverseBits,
            Intrinsic::CompressBits if self.has_bmi2_and_f16c() => Math::CompressBits,
            Intrinsic::ExpandBits if self.has_bmi2_and_f16c() => Math::ExpandBits,
            Intrinsic::FromHalf(_) if self.has_bmi2_and_f16c() => Math::FromHalf,
            Intrinsic::ToHalf(_) if self.has_bmi2_and_f16c() => Math::ToHalf,
            Intrinsic::FromHalf(kernel) | Intrinsic::ToHalf(kernel) => return self.call_kernel(kernel, target, args),
            Intrinsic::Round => {
                let whole = self.compute(Op::Math(Math::RoundHalfUp), args, self.graph.kind(args[0]));
                let integer = self.compute(Op::Convert(kind.into()), &[whole], kind);
                return self.finish(integer);
            }
            Intrinsic::Power(_) if self.graph[args[1]].op == Op::Constant(Constant::Bits(2f64.to_bits())) => {
                let square = self.compute(Op::Binary(BinaryOp::Mul), &[args[0], args[0]], kind);
                return self.finish(square);
            }
            Intrinsic::Power(kernel) => return self.call_kernel(kernel, target, args),
            Intrinsic::Exact(op) if self.may_speculate(Reason::Intrinsic) => return Some(self.exactly(op, args, kind)),
            _ => return None,
        };
        let result = self.compute(Op::Math(function), args, kind);
        self.finish(result)
    }

    /// LLVM is not asked what a named CPU has, so of those only the levels of x86-64 count.
    fn has_bmi2_and_f16c(&self) -> bool {
        let optimizer = &self.query.flags().optimizer;
        let has_both = match &*optimizer.target_cpu {
            "" => is_x86_feature_detected!("bmi2") && is_x86_feature_detected!("f16c"),
            name => matches!(name, "x86-64-v3" | "x86-64-v4"),
        };
        has_both && optimizer.use_avx > 0
    }

    fn exactly(&mut self, op: BinaryOp, args: &[Value], kind: Kind) -> Step {
        let wraps = self.compute(Op::Overflows(op), args, Kind::Int);
        self.guard(wraps, false, Reason::Intrinsic)?;
        let result = self.compute(Op::Binary(op), args, kind);
        self.complete(Some(result));
        Ok(())
    }
}
