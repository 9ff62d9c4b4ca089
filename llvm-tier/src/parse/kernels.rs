//! Calls of the VM's kernels, in place of library methods.

use lanner_bytecode::{BinaryOp, Condition, Kind, Type};
use lanner_policy::Reason;
use lanner_vm::compiler::MethodRef;
use lanner_vm::compiler::kernels::{DECLINED, Gives, Kernel, Touches};

use super::path::Path;
use super::{Builder, Step};
use crate::ssa::{Math, Op, Value};

impl Builder<'_> {
    pub(super) fn call_kernel(&mut self, kernel: Kernel, method: MethodRef, args: &[Value]) -> Option<Step> {
        let mut operands = args.to_vec();
        match kernel.receiver_field().map(|name| method.holder.declared_field(name)) {
            Some(Some(field)) if field == self.query.mirrored_class_field() => {
                operands[0] = self.class_in_mirror(args[0])
            }
            Some(field) => operands[0] = self.load_field(Some(args[0]), field?),
            None => {}
        }
        let class = operands.first().and_then(|&first| self.graph.as_class(first));
        if let Some(answer) = class.and_then(|class| kernel.answer_for(class)) {
            let answer = self.graph.int(answer);
            return self.finish(answer);
        }
        Some(self.with_fallback(method, args, |this, _, slow| {
            if let Gives::Product = kernel.gives() {
                operands[4] = this.room_for_product(&operands)?;
            }
            let bits = this.run_kernel(kernel, &operands, slow)?;
            let result = match (kernel.returned_argument(), method.result) {
                (Some(index), _) => Some(operands[index]),
                (None, Some(Type::Double)) => Some(this.compute(Op::Math(Math::RawBits), &[bits], Kind::Double)),
                (None, Some(Type::Float)) => {
                    let bits = this.narrow(bits, Type::Int);
                    Some(this.compute(Op::Math(Math::RawBits), &[bits], Kind::Float))
                }
                (None, ty) => ty.map(|ty| this.narrow(bits, ty.kind().into())),
            };
            this.complete(result);
            Ok(())
        }))
    }

    /// Goes on if it has done the work.
    pub(super) fn run_kernel(&mut self, kernel: Kernel, operands: &[Value], slow: &mut Vec<Path>) -> Step<Value> {
        let bits = self.append(Op::Kernel(kernel), operands, Some(Kind::Long), None);
        if kernel.touches() != Touches::Nothing {
            let declined = self.graph.integer(Kind::Long, DECLINED);
            let has_declined = self.test(Condition::Eq, bits, declined);
            match self.may_speculate(Reason::Intrinsic) {
                true => self.retry_if((has_declined, true), Reason::Intrinsic)?,
                false => self.require(has_declined, false, slow)?,
            }
        }
        Ok(bits)
    }

    /// For `(x, its length, y, its length, z)`: `z`, or a new array if that is null or too short.
    fn room_for_product(&mut self, args: &[Value]) -> Step<Value> {
        let length = self.compute(Op::Binary(BinaryOp::Add), &[args[1], args[3]], Kind::Int);
        let is_negative = self.is_negative(length);
        self.guard(is_negative, false, Reason::Unhandled)?;
        let (mut lacking, mut paths) = (Vec::new(), Vec::new());
        let given = self.push_array_if_long_enough(args[4], length, &mut lacking);
        self.collect(given, &mut paths);
        let made = self.push_new_int_array(length, lacking);
        self.collect(made, &mut paths);
        self.merge(paths)?;
        Ok(self.path.frame.stack.pop().flatten().expect("each path has pushed an array"))
    }

    /// Puts the paths on which it is null or too short aside, in `lacking`.
    fn push_array_if_long_enough(&mut self, array: Value, length: Value, lacking: &mut Vec<Path>) -> Step {
        let is_null = self.is_null(array);
        self.branch_off((is_null, true), [1, 1], |this| this.collect(Ok(()), lacking))?;
        let room = self.checked_length(array)?;
        let is_short = self.test(Condition::Lt, room, length);
        self.require(is_short, false, lacking)?;
        self.push(array);
        Ok(())
    }

    /// Goes on where `paths` meet.
    fn push_new_int_array(&mut self, length: Value, paths: Vec<Path>) -> Step {
        self.merge(paths)?;
        let class = self.graph.class(self.query.primitive_array_class(Type::Int));
        let array = self.new_array(Type::Int, class, length, Self::state_before);
        self.push(array);
        Ok(())
    }
}
