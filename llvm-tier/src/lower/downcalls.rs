//! Calls of C functions. Each goes through a stub of the VM, which leaves the arguments where they are.

use inkwell::attributes::AttributeLoc;
use inkwell::types::BasicType;
use inkwell::values::CallSiteValue;
use lanner_bytecode::{BinaryOp, Kind};
use lanner_vm::compiler::{OnException, Runtime};

use super::Lowering;
use super::calls::{CALL_CONVENTION, function_type};
use super::emit::{Ir, arguments, attribute, built, result};
use crate::ssa::{INTEGER_ARGUMENT_REGISTERS, State, Value};

impl<'ctx> Lowering<'_, 'ctx> {
    /// `operands` are those of an `Op::Call` of a C function, and `Runtime::CallC` says where they go.
    pub(super) fn call_c(
        &mut self,
        operands: &[Value],
        kind: Option<Kind>,
        on_exception: OnException,
        state: State,
    ) -> Option<Ir<'ctx>> {
        let values = self.values(operands);
        let (&[function, errno, results, pair], passed) =
            values.split_first_chunk().expect("the verifier has seen them");
        let (floats, mut integers): (Vec<Ir>, Vec<Ir>) = passed.iter().partition(|it| it.is_float_value());
        let unused = Ir::from(self.ir.context.i64_type().get_poison());
        integers.resize(integers.len().max(INTEGER_ARGUMENT_REGISTERS), unused);
        let (in_registers, on_stack) = integers.split_at(INTEGER_ARGUMENT_REGISTERS);
        let shape =
            self.binary(BinaryOp::Add, pair, self.ir.int((on_stack.len() << Runtime::STACK_WORDS_SHIFT) as i32));
        let counts = [shape, self.ir.int(floats.len() as i32)];
        let args = [&[function, errno, results, unused], in_registers, &counts, on_stack, &floats].concat();
        let types: Vec<_> = args.iter().map(|arg| arg.get_type().into()).collect();
        let callee = (function_type(self.ir.context, &types, kind), self.stub("CallC"));
        let call = self.call_with_state(callee, &args, state, on_exception);
        call.set_call_convention(CALL_CONVENTION);
        result_of(call, kind)
    }

    /// `operands` are those of `Op::CallCritical`. The call is variadic, so that LLVM counts the floats in rax.
    pub(super) fn call_critical(&mut self, operands: &[Value], kind: Option<Kind>) -> Option<Ir<'ctx>> {
        let function = self.value(operands[0]);
        let mut args = vec![self.ir.pointer_to(function)];
        for argument in operands[1..].chunk_by(|&value, _| self.graph.kind(value) == Kind::Ref) {
            let values = self.values(argument);
            args.push(if let [_array, _offset] = argument { self.raw_address(&values) } else { values[0] });
        }
        let (ir, fixed) = (&self.ir, [self.ir.pointer_type().into()]);
        let ty = match kind {
            Some(kind) => ir.kind_type(kind).fn_type(&fixed, true),
            None => ir.context.void_type().fn_type(&fixed, true),
        };
        let stub = self.stub("CallCritical").into_pointer_value();
        let call = built(ir.builder.build_indirect_call(ty, stub, &arguments(&args), ""));
        call.add_attribute(AttributeLoc::Param(0), attribute(ir.context, "nest", 0));
        call.add_attribute(AttributeLoc::Function, attribute(ir.context, "nounwind", 0));
        ir.set_string_attribute(call, "gc-leaf-function", "");
        result_of(call, kind)
    }

    fn stub(&self, name: &str) -> Ir<'ctx> {
        self.routine(name).as_global_value().as_pointer_value().into()
    }
}

fn result_of(call: CallSiteValue, kind: Option<Kind>) -> Option<Ir> {
    kind.map(|_| result(call))
}
