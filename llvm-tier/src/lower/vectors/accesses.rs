//! Vectors in memory, where a mask has a byte for each lane.

use inkwell::llvm_sys::core::{LLVMBuildFreeze, LLVMBuildGEP2};
use inkwell::types::AsTypeRef;
use inkwell::values::InstructionOpcode::ZExt;
use inkwell::values::{AsValueRef, CallSiteValue};
use lanner_bytecode::{Condition, Type};
use lanner_vm::compiler::layout::object::ARRAY_DATA;

use crate::lower::Lowering;
use crate::lower::emit::{Emitter, Ir, built, result};
use crate::lower::memory::{Access, HeapSlot, instruction};
use crate::ssa::{Boxing, Heap, Order, Shape, State};

impl<'ctx> Emitter<'_, 'ctx> {
    fn as_stored(&self, vector: Ir<'ctx>, shape: Shape) -> Ir<'ctx> {
        if shape.is_mask() { self.cast(ZExt, vector, self.vector_type(shape.with_lane(Type::Byte))) } else { vector }
    }

    /// A vector of the addresses of elements. Inkwell's own takes only one index.
    fn addresses(&self, first: Ir<'ctx>, lane: Type, indices: Ir<'ctx>) -> Ir<'ctx> {
        let (builder, ty, mut indices) = (self.builder.as_mut_ptr(), self.storage_type(lane), [indices.as_value_ref()]);
        // SAFETY: the builder is in a block, it and the values belong to the live context, and `ty` is a scalar.
        unsafe {
            Ir::new(LLVMBuildGEP2(
                builder,
                ty.as_type_ref(),
                first.as_value_ref(),
                indices.as_mut_ptr(),
                1,
                c"".as_ptr(),
            ))
        }
    }

    /// All uses then see one value, even if the load has raced.
    fn frozen(&self, loaded: Ir<'ctx>) -> Ir<'ctx> {
        // SAFETY: the builder is in a block, and it and the value belong to the live context.
        unsafe { Ir::new(LLVMBuildFreeze(self.builder.as_mut_ptr(), loaded.as_value_ref(), c"".as_ptr())) }
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    fn masked_load(&self, name: &str, shape: Shape, heap: Option<Heap>, [address, mask]: [Ir<'ctx>; 2]) -> Ir<'ctx> {
        let ty = self.ir.vector_type(shape);
        let loaded = result(self.ir.intrinsic(name, &[ty, address.get_type()], &[address, mask, ty.const_zero()]));
        self.set_alias_class(instruction(loaded), Access::Unaligned(heap));
        self.ir.frozen(loaded)
    }

    fn masked_store(&self, name: &str, heap: Option<Heap>, args @ [vector, address, _]: [Ir<'ctx>; 3]) {
        let call: CallSiteValue = self.ir.intrinsic(name, &[vector.get_type(), address.get_type()], &args);
        self.set_alias_class(call.try_as_basic_value().expect_instruction("it has no result"), Access::Unaligned(heap));
    }

    pub(super) fn load_vector(
        &self,
        shape: Shape,
        heap: Option<Heap>,
        address: Ir<'ctx>,
        mask: Option<Ir<'ctx>>,
    ) -> Ir<'ctx> {
        if shape.is_mask() {
            let bytes = self.load_vector(shape.with_lane(Type::Byte), heap, address, mask);
            return self.ir.compare_lanes(Condition::Ne, false, bytes, bytes.get_type().const_zero());
        }
        if let Some(mask) = mask {
            return self.masked_load("llvm.masked.load", shape, heap, [address, mask]);
        }
        let loaded = self.load_as(self.ir.vector_type(shape), address, Access::Unaligned(heap));
        // For the first AVX, LLVM tries without end to make one instruction of a volatile load and some shuffles.
        if self.freezes_vector_loads { self.ir.frozen(loaded) } else { loaded }
    }

    pub(super) fn store_vector(&self, shape: Shape, heap: Option<Heap>, args: &[Ir<'ctx>]) {
        let (address, vector) = (self.raw_address(args), self.ir.as_stored(args[2], shape));
        match args.get(3) {
            Some(&mask) => self.masked_store("llvm.masked.store", heap, [vector, address, mask]),
            None => self.store(address, vector, Access::Unaligned(heap)),
        }
    }

    pub(super) fn gather(&self, shape: Shape, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let addresses = self.ir.addresses(self.raw_address(args), shape.lane, args[2]);
        self.masked_load("llvm.masked.gather", shape, Some(Heap::elements(shape.lane)), [addresses, args[3]])
    }

    pub(super) fn scatter(&self, shape: Shape, args: &[Ir<'ctx>]) {
        let addresses = self.ir.addresses(self.raw_address(args), shape.lane, args[2]);
        self.masked_store("llvm.masked.scatter", Some(Heap::elements(shape.lane)), [args[3], addresses, args[4]]);
    }

    pub(in crate::lower) fn unbox_vector(&self, boxing: Boxing, object: Ir<'ctx>) -> Ir<'ctx> {
        let Boxing { payload, shape, .. } = boxing;
        let slot = HeapSlot::of_field(self.ir.offset(object, payload.offset as i32), payload);
        let lanes = self.ir.offset(self.load_slot(slot, Order::Plain), ARRAY_DATA);
        self.load_vector(shape, Some(Heap::elements(shape.lane)), lanes, None)
    }

    /// Just before a call or an exit: puts the vectors of its frame state where a deoptimization will read them.
    pub(in crate::lower) fn spill_vectors(&self, state: State) {
        let Some(area) = self.home_area else { return };
        for (vector, shape, slot) in self.tables.homes.spilled_vectors(self.graph, state) {
            let address = self.ir.offset(area, 8 * slot as i32).into_pointer_value();
            let store = built(self.ir.builder.build_store(address, self.ir.as_stored(self.lowered(vector), shape)));
            built(store.set_alignment(8));
            self.set_alias_class(store, Access::Home);
        }
    }
}
