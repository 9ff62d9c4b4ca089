//! The library methods that become instructions.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::class::MethodRef;
use lanner_vm::jit::intrinsics::Intrinsic;

use super::path::{LIKELY, Path};
use super::{Builder, Step};
use crate::ssa::{Fence, Math, Op, Value};

impl Builder<'_> {
    /// Completes the current call, unless `target` has no form of its own for these arguments.
    pub(super) fn try_intrinsic(&mut self, target: MethodRef, args: &[Value]) -> Option<Step> {
        use Intrinsic::*;
        let kind = target.result.map(Type::kind);
        // The first argument of `Unsafe`'s methods is their receiver.
        let (op, args) = match target.intrinsic? {
            Sqrt => (Op::Math(Math::Sqrt), args),
            Min(_) => (Op::Math(Math::Min), args),
            Max(_) => (Op::Math(Math::Max), args),
            Abs(_) => (Op::Math(Math::Abs), args),
            Floor => (Op::Math(Math::Floor), args),
            Ceil => (Op::Math(Math::Ceil), args),
            Rint => (Op::Math(Math::Rint), args),
            MultiplyHigh => (Op::Math(Math::MultiplyHigh), args),
            RawBits(_) => (Op::Math(Math::RawBits), args),
            BitCount(_) => (Op::Math(Math::BitCount), args),
            LeadingZeros(_) => (Op::Math(Math::LeadingZeros), args),
            TrailingZeros(_) => (Op::Math(Math::TrailingZeros), args),
            ReverseBytes(_) => (Op::Math(Math::ReverseBytes), args),
            CurrentThread => (Op::CurrentThread, args),
            GetUtf16Char => (Op::LoadElement { array: Type::Byte, ty: Type::Char }, args),
            PutUtf16Char => (Op::StoreElement { array: Type::Byte, ty: Type::Char }, args),
            // As a volatile load, it is not reused after a collection has cleared it.
            ReferenceGet => (Op::LoadField(target.holder.declared_field("referent")?, true), args),
            ReachabilityFence => (Op::KeepAlive, args),
            UnsafeGet { ty, volatile } => (Op::LoadRaw { ty, volatile }, &args[1..]),
            UnsafePut { ty, volatile } => (Op::StoreRaw { ty, volatile }, &args[1..]),
            CompareAndExchange(_) => (Op::CompareAndExchange, &args[1..]),
            LoadFence => (Op::Fence(Fence::Acquire), &args[1..]),
            StoreFence => (Op::Fence(Fence::Release), &args[1..]),
            FullFence => (Op::Fence(Fence::Full), &args[1..]),
            CompareAndSet(ty) => {
                let old = self.append(Op::CompareAndExchange, &args[1..], Some(ty.kind()), None);
                let succeeded = self.test(Condition::Eq, old, args[3]);
                return self.finish(succeeded);
            }
            GetClass => {
                let class = self.class_of(args[0]);
                let mirror = match self.graph.as_class(class) {
                    Some(class) => self.mirror(class),
                    None => self.compute(Op::Mirror, &[class], Kind::Ref),
                };
                return self.finish(mirror);
            }
            IsInstance => {
                let field = self.query.mirrored_class_field();
                let class = self.mirrored_class(args[0]).unwrap_or_else(|| self.load_field(Some(args[0]), field));
                let answer = self.is_instance(args[1], class, false);
                return self.finish(answer);
            }
            AllocateInstance => return self.allocate_instance(args[1]),
            IdentityHash => return Some(self.with_fallback(target, args, Self::assigned_hash)),
            ArrayCopy => return self.array_copy(target, args),
        };
        let result = match kind {
            Some(kind) if op.effects().is_removable() => self.compute(op, args, kind),
            _ => self.append(op, args, kind, None),
        };
        self.complete(kind.map(|_| result));
        Some(Ok(()))
    }

    fn finish(&mut self, result: Value) -> Option<Step> {
        self.complete(Some(result));
        Some(Ok(()))
    }

    /// Builds `fast`, and one real call for the paths that it puts aside.
    fn with_fallback(
        &mut self,
        target: MethodRef,
        args: &[Value],
        fast: impl FnOnce(&mut Self, &[Value], &mut Vec<Path>) -> Step,
    ) -> Step {
        let (mut slow, mut done) = (Vec::new(), Vec::new());
        let step = fast(self, args, &mut slow);
        self.collect(step, &mut done);
        let step = self.merge(slow).and_then(|()| self.call_method(target, args));
        self.collect(step, &mut done);
        self.merge(done)
    }

    /// Puts the paths on which `condition` lacks the expected truth aside, in `slow`.
    fn require(&mut self, condition: Value, expected: bool, slow: &mut Vec<Path>) -> Step {
        let weights = if expected { LIKELY } else { [LIKELY[1], LIKELY[0]] };
        self.branch_off((condition, !expected), weights, |this| this.collect(Ok(()), slow))
    }

    /// As `require`, for what only a call that throws lacks.
    fn expect(&mut self, condition: Value, expected: bool, slow: &mut Vec<Path>) -> Step {
        match self.may_speculate(Reason::Intrinsic) {
            true => self.guard(condition, expected, Reason::Intrinsic),
            false => self.require(condition, expected, slow),
        }
    }

    fn assigned_hash(&mut self, args: &[Value], slow: &mut Vec<Path>) -> Step {
        let is_null = self.is_null(args[0]);
        self.require(is_null, false, slow)?;
        let (hash, zero) = (self.append(Op::IdentityHash, args, Some(Kind::Int), None), self.graph.int(0));
        let is_unassigned = self.test(Condition::Eq, hash, zero);
        self.require(is_unassigned, false, slow)?;
        self.complete(Some(hash));
        Ok(())
    }

    fn allocate_instance(&mut self, mirror: Value) -> Option<Step> {
        let class = self.mirrored_class(mirror).and_then(|class| self.graph.as_class(class))?;
        let has_instances = !class.is_array() && !class.is_primitive() && !class.access.is_abstract();
        if !(has_instances && class.is_initialized() && class.allocates_inline()) {
            return None;
        }
        let state = self.state_after();
        let object = self.append(Op::New(class), &[], Some(Kind::Ref), Some(state));
        self.finish(object)
    }

    /// Needs the type of one of the arrays. Copies that need store checks are left to the real method.
    fn array_copy(&mut self, method: MethodRef, args: &[Value]) -> Option<Step> {
        let &[source, source_position, target, target_position, count] = args else { return None };
        let ty = [source, target].into_iter().find_map(|array| self.facts(array).class?.element_type())?;
        Some(self.with_fallback(method, args, |this, args, slow| {
            for array in [source, target] {
                let is_null = this.is_null(array);
                this.expect(is_null, false, slow)?;
            }
            let [source_class, target_class] = [source, target].map(|array| this.class_of(array));
            if ty == Type::Ref {
                // One of them is an array of references. If only the source is, the target could be any supertype.
                let is_array = this.facts(target).class.is_some_and(|class| class.is_array());
                let op = if is_array { Op::IsSubtype } else { Op::Test(Condition::Eq, false) };
                let fits = this.compute(op, &[source_class, target_class], Kind::Int);
                this.require(fits, true, slow)?;
            } else {
                let same = this.test(Condition::Eq, source_class, target_class);
                this.expect(same, true, slow)?;
            }
            let zero = this.graph.int(0);
            let or = Op::Binary(BinaryOp::Or);
            let positions = this.compute(or, &[source_position, target_position], Kind::Int);
            let signs = this.compute(or, &[positions, count], Kind::Int);
            let none_is_negative = this.test(Condition::Ge, signs, zero);
            this.expect(none_is_negative, true, slow)?;
            for (array, position) in [(source, source_position), (target, target_position)] {
                let length = this.checked_length(array)?;
                let room = this.compute(Op::Binary(BinaryOp::Sub), &[length, position], Kind::Int);
                let fits = this.test(Condition::Le, count, room);
                this.expect(fits, true, slow)?;
            }
            this.perform(Op::CopyElements(ty), args);
            this.complete(None);
            Ok(())
        }))
    }
}
