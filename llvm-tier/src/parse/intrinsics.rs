//! The library methods that become instructions, and the ways in which those fall back on the real method.

use lanner_bytecode::{Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::{Form, Intrinsic, MethodRef, ThreadRoot};

use super::path::{LIKELY, Path, UNLIKELY};
use super::{Builder, Step};
use crate::ssa::{Effects, Fence, Op, Order, Value};

impl Builder<'_> {
    /// Only such a method may inline another like it.
    pub(super) fn may_change_thread(&self) -> bool {
        self.scopes[0].body.method.hints.changes_current_thread
    }

    /// Completes the current call, unless `target` has no form of its own for these arguments.
    pub(super) fn try_intrinsic(&mut self, target: MethodRef, args: &[Value]) -> Option<Step> {
        use Intrinsic::*;
        let kind = target.result.map(Type::kind);
        let order = |volatile: bool| if volatile { Order::Volatile } else { Order::Plain };
        // The first argument of `Unsafe`'s methods is their receiver.
        let (op, args) = match target.intrinsic? {
            Sqrt | Min(_) | Max(_) | Abs(_) | Floor | Ceil | Rint | Round | Signum | CopySign | MultiplyHigh
            | FusedMultiplyAdd(_) | Power(_) | Exact(_) | RawBits(_) | BitCount(_) | LeadingZeros(_)
            | TrailingZeros(_) | ReverseBytes(_) => return self.try_math(target, args),
            UnsignedMultiplyHigh | ReverseBits | CompressBits | ExpandBits | FromHalf(_) | ToHalf(_) => {
                return self.try_math(target, args);
            }
            GetThreadRoot(ThreadRoot::Current) if !self.may_change_thread() => (Op::CurrentThread, args),
            GetThreadRoot(root) => (Op::LoadThreadRoot(root), args),
            SetThreadRoot(ThreadRoot::Current) if !self.may_change_thread() => return None,
            SetThreadRoot(root) => (Op::StoreThreadRoot(root), &args[args.len() - 1..]),
            Nothing => {
                self.complete(None);
                return Some(Ok(()));
            }
            GetUtf16Char => (Op::LoadElement { array: Type::Byte, ty: Type::Char }, args),
            PutUtf16Char => (Op::StoreElement { array: Type::Byte, ty: Type::Char }, args),
            // As a volatile load, it is not reused after a collection has cleared it.
            ReferenceGet => (Op::LoadField(self.query.referent_field(), true), args),
            SpinWait => (Op::Pause, args),
            ReachabilityFence => (Op::KeepAlive, args),
            Blackhole => {
                args.iter().for_each(|&arg| self.perform(Op::Consume, &[arg]));
                self.complete(None);
                return Some(Ok(()));
            }
            CompareAndExchange(_) => return Some(self.finish_update(Op::CompareAndExchange, &args[1..])),
            GetAndAdd => return Some(self.finish_update(Op::AtomicAdd, &args[1..])),
            GetAndSet => return Some(self.finish_update(Op::AtomicSwap, &args[1..])),
            LoadFence => (Op::Fence(Fence::Acquire), &args[1..]),
            StoreFence => (Op::Fence(Fence::Release), &args[1..]),
            FullFence => (Op::Fence(Fence::Full), &args[1..]),
            UnsafeGet { ty, volatile } => return Some(self.load_raw(ty, volatile, &args[1..])),
            UnsafePut { ty, volatile } => return Some(self.store_raw(ty, order(volatile), &args[1..])),
            UnsafePutRelease(ty) => return Some(self.store_raw(ty, Order::Release, &args[1..])),
            CompareAndSet(_) => return Some(self.compare_and_set(&args[1..])),
            RefersTo => {
                let load = Op::LoadField(self.query.referent_field(), true);
                let referent = self.append(load, &args[..1], Some(Kind::Ref), None);
                let is_same = self.test(Condition::Eq, referent, args[1]);
                return self.finish(is_same);
            }
            ValueOf => {
                let cache =
                    self.query.box_cache(target.holder).filter(|_| self.query.flags().optimizer.eliminate_auto_box)?;
                let boxed = self.allocate_small(Form::Box(cache), args);
                return self.finish(boxed);
            }
            IsCompileConstant => {
                let answer = self.truth(self.graph[args[0]].op.is_constant());
                return self.finish(answer);
            }
            FirstArgument => return self.finish(args[0]),
            IdentityHash => return Some(self.with_fallback(target, args, Self::assigned_hash)),
            SameBytes(_) => return Some(self.with_fallback(target, args, Self::same_bytes)),
            ArrayCopy => return Some(self.with_fallback(target, args, Self::array_copy)),
            Clone => return self.clone_object(target, args),
            NewArray => return Some(self.with_fallback(target, args, Self::new_array_of)),
            GetLength => return Some(self.with_fallback(target, args, Self::reflected_length)),
            ClassFact(fact) => return self.class_fact(args[0], fact),
            GetSuperclass => return self.get_superclass(args[0]),
            GetClass => return self.get_class(args[0]),
            IsInstance => return self.class_is_instance(args[0], args[1]),
            IsAssignableFrom => return Some(self.with_fallback(target, args, Self::is_assignable_from)),
            CallerClass => return self.caller_class(),
            AllocateInstance => return self.allocate_instance(args[1]),
            Downcall => return self.downcall(args),
            Vector(call) => return self.try_vector_call(target, call, args),
            Kernel(kernel) => return self.call_kernel(kernel, target, args),
        };
        let result = match (kind, op.effects()) {
            (Some(kind), Effects::Pure) => self.compute(op, args, kind),
            _ => self.append(op, args, kind, None),
        };
        self.complete(kind.map(|_| result));
        Some(Ok(()))
    }

    pub(super) fn finish(&mut self, result: Value) -> Option<Step> {
        self.complete(Some(result));
        Some(Ok(()))
    }

    fn finish_update(&mut self, op: Op, args: &[Value]) -> Step {
        let old = self.update_raw(op, args)?;
        self.complete(Some(old));
        Ok(())
    }

    fn compare_and_set(&mut self, args: &[Value]) -> Step {
        let old = self.update_raw(Op::CompareAndExchange, args)?;
        let succeeded = self.test(Condition::Eq, old, args[2]);
        self.complete(Some(succeeded));
        Ok(())
    }

    /// Builds `fast`, and one real call for the paths that it puts aside.
    pub(super) fn with_fallback(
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
    pub(super) fn require(&mut self, condition: Value, expected: bool, slow: &mut Vec<Path>) -> Step {
        let weights = if expected { LIKELY } else { UNLIKELY };
        self.branch_off((condition, !expected), weights, |this| this.collect(Ok(()), slow))
    }

    /// As `require`, for what is lacking in few programs.
    pub(super) fn expect(&mut self, condition: Value, expected: bool, slow: &mut Vec<Path>) -> Step {
        match self.may_speculate(Reason::Intrinsic) {
            true => self.guard(condition, expected, Reason::Intrinsic),
            false => self.require(condition, expected, slow),
        }
    }

    pub(super) fn expect_objects(&mut self, objects: &[Value], slow: &mut Vec<Path>) -> Step {
        for &object in objects {
            let is_null = self.is_null(object);
            self.expect(is_null, false, slow)?;
        }
        Ok(())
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
}
