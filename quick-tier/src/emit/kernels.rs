//! Calls of the VM's kernels, in place of library methods.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::kernels::{DECLINED, Touches};
use lanner_vm::compiler::{Intrinsic, MethodRef, Symbol};

use super::Emitter;
use super::calls::Target;
use super::slots::HeapSlot;
use crate::frame;
use crate::x64::*;

impl Emitter<'_> {
    /// Has done the call's work, unless `callee` has no kernel. The receiver has been checked.
    pub(super) fn try_kernel(&mut self, callee: MethodRef) -> bool {
        let Some(kernel) = callee.intrinsic.and_then(Intrinsic::kernel) else { return false };
        let receiver_field = match kernel.receiver_field().map(|name| callee.holder.declared_field(name)) {
            Some(None) => return false,
            field => field.flatten(),
        };
        let (slots, may_decline) = (usize::from(callee.argument_slots), kernel.touches() != Touches::Nothing);
        if may_decline {
            // The method may yet need its arguments.
            self.spill_for_call();
        }
        let below = self.depth() - slots;
        let arguments = self.state.stack[below..].to_vec();
        self.pass_arguments(slots);
        if let Some(field) = receiver_field {
            self.load_from_heap(RDI, HeapSlot::field(RDI, field));
        }
        self.asm.call_address(Symbol::Kernel(kernel).address(0));

        let done = self.asm.label();
        if may_decline {
            let mut state = self.state.clone();
            state.stack.extend(&arguments);
            let declined = self.out_of_line(move |this| {
                (this.state, this.held) = (state, 0);
                this.call(Target::Known(callee), below);
                this.asm.jump(done);
            });
            // Only the least value overflows when 1 is taken from it.
            const _: () = assert!(DECLINED == i64::MIN);
            self.asm.alu_immediate(Alu::Compare, Kind::Long, RAX, 1);
            self.asm.jump_if(When::OVERFLOW, declined);
        }
        let kind = callee.result.map(Type::kind);
        if let Some(&argument) = kernel.returned_argument().and_then(|index| arguments.iter().flatten().nth(index)) {
            self.load_into(RAX, argument);
        } else if let Some(kind) = kind.filter(|kind| kind.is_floating()) {
            self.asm.move_bits(kind, frame::result_register(kind), RAX);
        }
        self.asm.bind(done);
        if let Some(kind) = kind {
            self.push_loaded(kind.into(), frame::result_register(kind));
        }
        true
    }
}
