//! Accesses of 32-bit references.
//!
//! LLVM relocates no number, so a narrow reference must never be seen apart from its slot: given a load and then a
//! decoding, a pass may sink the second below a safepoint. So each access is a call of a function that does both, and is
//! inlined once the statepoints exist.

use inkwell::AtomicRMWBinOp;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Linkage;
use inkwell::values::InstructionOpcode::{IntToPtr, LShr, Shl};
use inkwell::values::{BasicValue, CallSiteValue};
use lanner_bytecode::Kind;
use lanner_vm::compiler::layout::object::NARROW_SHIFT;

use super::{Access, DEREFERENCEABLE_BYTES, instruction};
use crate::lower::Lowering;
use crate::lower::calls::function_type;
use crate::lower::emit::{Ir, attribute, built, result};
use crate::ssa::{Heap, Order};

/// One of those functions. Its first argument is the slot's address, and any others are references.
struct Accessor {
    name: &'static str,
    /// The declaration in the prelude whose attributes it takes.
    model: &'static str,
    result: Option<Kind>,
}

const LOAD: Accessor = Accessor { name: "load_reference", model: "slot.reads", result: Some(Kind::Ref) };
const LOAD_VOLATILE: Accessor = Accessor { name: "load_volatile_reference", model: "slot.orders", ..LOAD };
const STORE: Accessor = Accessor { name: "store_reference", model: "slot.writes", result: None };
const STORE_RELEASE: Accessor = Accessor { name: "release_reference", model: "slot.orders", ..STORE };
const STORE_VOLATILE: Accessor = Accessor { name: "store_volatile_reference", ..STORE_RELEASE };
const EXCHANGE: Accessor = Accessor { name: "compare_and_exchange_reference", ..LOAD_VOLATILE };
const SWAP: Accessor = Accessor { name: "swap_reference", ..LOAD_VOLATILE };

impl<'ctx> Lowering<'_, 'ctx> {
    pub(super) fn load_narrow(&self, address: Ir<'ctx>, heap: Option<Heap>, order: Order) -> Ir<'ctx> {
        let accessor = if order == Order::Plain { LOAD } else { LOAD_VOLATILE };
        let call = self.call_accessor(accessor, &[address], |args| {
            Some(self.build_load(self.ir.kind_type(Kind::Int), args[0], Access::java(None, order)))
        });
        self.set_class_of_plain(call, heap, order);
        for (name, value) in [("align", 8), ("dereferenceable_or_null", DEREFERENCEABLE_BYTES)] {
            call.add_attribute(AttributeLoc::Return, attribute(self.ir.context, name, value));
        }
        result(call)
    }

    pub(super) fn promise_narrow_non_null(&self, loaded: Ir<'ctx>) {
        let call = built(CallSiteValue::try_from(instruction(loaded)));
        call.add_attribute(AttributeLoc::Return, attribute(self.ir.context, "nonnull", 0));
    }

    pub(super) fn store_narrow(&self, address: Ir<'ctx>, heap: Option<Heap>, reference: Ir<'ctx>, order: Order) {
        let accessor = match order {
            Order::Plain => STORE,
            Order::Release => STORE_RELEASE,
            Order::Volatile => STORE_VOLATILE,
        };
        let call = self.call_accessor(accessor, &[address, reference], |args| {
            self.build_store(args[0], args[1], Access::java(None, order));
            None
        });
        self.set_class_of_plain(call, heap, order);
    }

    pub(super) fn compare_and_exchange_narrow(&self, address: Ir<'ctx>, expected: Ir<'ctx>, new: Ir<'ctx>) -> Ir<'ctx> {
        let exchange = |args: &[Ir<'ctx>]| Some(self.build_exchange(args[0], args[1], args[2])[0]);
        result(self.call_accessor(EXCHANGE, &[address, expected, new], exchange))
    }

    pub(super) fn swap_narrow(&self, address: Ir<'ctx>, new: Ir<'ctx>) -> Ir<'ctx> {
        let swap = |args: &[Ir<'ctx>]| Some(self.build_modify(AtomicRMWBinOp::Xchg, args[0], args[1]));
        result(self.call_accessor(SWAP, &[address, new], swap))
    }

    /// An alias class on a call covers all its effects, so it would undo the ordering of any other access.
    fn set_class_of_plain(&self, call: CallSiteValue<'ctx>, heap: Option<Heap>, order: Order) {
        if order == Order::Plain {
            let call = call.try_as_basic_value();
            let call = call.basic().and_then(|value| value.as_instruction_value()).or(call.instruction());
            self.set_alias_class(call.expect("a call is an instruction"), Access::java(heap, order));
        }
    }

    /// The first call defines the function. `access` builds its middle, which takes and gives narrow references.
    fn call_accessor(
        &self,
        accessor: Accessor,
        args: &[Ir<'ctx>],
        access: impl FnOnce(&[Ir<'ctx>]) -> Option<Ir<'ctx>>,
    ) -> CallSiteValue<'ctx> {
        let ir = &self.ir;
        let is_in_heap = args[0].get_type() == ir.kind_type(Kind::Ref);
        let name = format!("{}{}", accessor.name, if is_in_heap { "" } else { ".static" });
        if ir.module.get_function(&name).is_none() {
            let types: Vec<_> = args.iter().map(|arg| arg.get_type().into()).collect();
            let ty = function_type(ir.context, &types, accessor.result);
            let (function, caller) = (ir.module.add_function(&name, ty, Some(Linkage::Internal)), ir.here());
            for place in [AttributeLoc::Function, AttributeLoc::Param(0), AttributeLoc::Param(1)]
                .into_iter()
                .take(1 + args.len())
            {
                for attribute in self.routine(accessor.model).attributes(place) {
                    function.add_attribute(place, attribute);
                }
            }
            // Without lines of its own, each inlined copy gets that of its call.
            let line = ir.builder.get_current_debug_location();
            ir.builder.unset_current_debug_location();
            ir.enter(ir.context.append_basic_block(function, ""));
            let mut parameters = function.get_params();
            parameters[1..].iter_mut().for_each(|reference| *reference = self.encode(*reference));
            let found = access(&parameters).map(|narrow| self.decode(narrow));
            built(ir.builder.build_return(found.as_ref().map(|value| value as &dyn BasicValue)));
            ir.enter(caller);
            line.into_iter().for_each(|line| ir.builder.set_current_debug_location(line));
        }
        self.call_leaf(&name, args)
    }

    fn encode(&self, reference: Ir<'ctx>) -> Ir<'ctx> {
        let ir = &self.ir;
        ir.zero_extend(ir.binary(LShr, ir.address_of(reference, Kind::Long), ir.long(NARROW_SHIFT.into())), Kind::Int)
    }

    fn decode(&self, narrow: Ir<'ctx>) -> Ir<'ctx> {
        let ir = &self.ir;
        let address = ir.binary(Shl, ir.zero_extend(narrow, Kind::Long), ir.long(NARROW_SHIFT.into()));
        ir.cast(IntToPtr, address, ir.kind_type(Kind::Ref))
    }
}
