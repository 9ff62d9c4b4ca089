//! Every access to a reference in a field, static or not, or in an array. No other file of the lowering but `narrow`
//! knows how such a slot encodes a reference.

use inkwell::AtomicRMWBinOp;
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::FieldRef;
use lanner_vm::compiler::layout::object::has_narrow_references;

use super::Access;
use crate::lower::Lowering;
use crate::lower::emit::Ir;
use crate::ssa::{Heap, Order};

/// The place of a reference in a field or an array element.
#[derive(Clone, Copy)]
pub struct HeapSlot<'ctx> {
    address: Ir<'ctx>,
    /// Its alias class, if that is known.
    heap: Option<Heap>,
}

impl<'ctx> HeapSlot<'ctx> {
    /// At an address that `Unsafe` was given.
    pub fn raw(address: Ir<'ctx>, heap: Option<Heap>) -> Self {
        HeapSlot { address, heap }
    }

    pub fn of_field(address: Ir<'ctx>, field: FieldRef) -> Self {
        HeapSlot { address, heap: Some(Heap::Field(field)) }
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub fn static_slot(&mut self, field: FieldRef) -> HeapSlot<'ctx> {
        HeapSlot::of_field(self.static_symbol(field), field)
    }

    pub fn element_slot(&self, array: Ir<'ctx>, index: Ir<'ctx>) -> HeapSlot<'ctx> {
        HeapSlot { address: self.element_address(Type::Ref, array, index), heap: Some(Heap::elements(Type::Ref)) }
    }

    pub fn load_slot(&self, slot: HeapSlot<'ctx>, order: Order) -> Ir<'ctx> {
        if has_narrow_references() {
            return self.load_narrow(slot.address, slot.heap, order);
        }
        let reference = self.build_load(self.ir.kind_type(Kind::Ref), slot.address, Access::java(slot.heap, order));
        self.promise_object_or_null(reference);
        reference
    }

    pub fn load_non_null_slot(&self, slot: HeapSlot<'ctx>) -> Ir<'ctx> {
        let object = self.load_slot(slot, Order::Plain);
        match has_narrow_references() {
            true => self.promise_narrow_non_null(object),
            false => self.promise_non_null(object),
        }
        object
    }

    pub fn store_slot(&self, slot: HeapSlot<'ctx>, reference: Ir<'ctx>, order: Order, needs_card: bool) {
        match has_narrow_references() {
            true => self.store_narrow(slot.address, slot.heap, reference, order),
            false => self.build_store(slot.address, reference, Access::java(slot.heap, order)),
        }
        if needs_card {
            self.mark_card(slot.address);
        }
    }

    /// Stores `new` if the slot holds `expected`. Gives the old reference.
    pub fn compare_and_exchange_slot(&self, slot: HeapSlot<'ctx>, expected: Ir<'ctx>, new: Ir<'ctx>) -> Ir<'ctx> {
        let old = match has_narrow_references() {
            true => self.compare_and_exchange_narrow(slot.address, expected, new),
            false => self.build_exchange(slot.address, expected, new)[0],
        };
        self.mark_card(slot.address);
        old
    }

    /// Gives the old reference.
    pub fn swap_slot(&self, slot: HeapSlot<'ctx>, new: Ir<'ctx>) -> Ir<'ctx> {
        let old = match has_narrow_references() {
            true => self.swap_narrow(slot.address, new),
            false => self.build_modify(AtomicRMWBinOp::Xchg, slot.address, new),
        };
        self.mark_card(slot.address);
        old
    }

    /// Copies `count` elements, an int, from the one slot on to the other. The VM marks the cards.
    pub fn copy_slots(&self, source: HeapSlot<'ctx>, target: HeapSlot<'ctx>, count: Ir<'ctx>) {
        let count = self.ir.zero_extend(count, Kind::Long);
        self.call_leaf("CopyReferences", &[source.address, target.address, count]);
    }
}
