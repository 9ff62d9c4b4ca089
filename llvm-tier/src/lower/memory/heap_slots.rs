//! Every access to a reference that lies in an object. No other file of the lowering knows how wide such a slot is, or
//! how it encodes a reference.

use inkwell::AtomicRMWBinOp;
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::FieldRef;

use super::Access;
use crate::lower::Lowering;
use crate::lower::emit::Ir;
use crate::ssa::{Heap, Order};

/// What a slot holds: the reference as it is.
const STORED_AS: Type = Type::Ref;

/// The place of a reference in a field or an array element.
#[derive(Clone, Copy)]
pub struct HeapSlot<'ctx> {
    address: Ir<'ctx>,
    /// Its alias class, if that is known.
    heap: Option<Heap>,
}

impl<'ctx> HeapSlot<'ctx> {
    /// At an address that `Unsafe` was given. That may also be a static field's, and the code cannot always tell. So
    /// static fields, though they are roots, must have the width and the encoding of heap slots.
    pub fn raw(address: Ir<'ctx>, heap: Option<Heap>) -> Self {
        HeapSlot { address, heap }
    }
}

impl<'ctx> Lowering<'_, 'ctx> {
    pub fn field_slot(&self, object: Ir<'ctx>, field: FieldRef) -> HeapSlot<'ctx> {
        HeapSlot { address: self.ir.offset(object, field.offset as i32), heap: Some(Heap::Field(field)) }
    }

    pub fn element_slot(&self, array: Ir<'ctx>, index: Ir<'ctx>) -> HeapSlot<'ctx> {
        HeapSlot { address: self.element_address(STORED_AS, array, index), heap: Some(Heap::elements(Type::Ref)) }
    }

    pub fn load_slot(&self, slot: HeapSlot<'ctx>, order: Order) -> Ir<'ctx> {
        let reference = self.build_load(self.ir.storage_type(STORED_AS), slot.address, Access::java(slot.heap, order));
        self.promise_object_or_null(reference);
        reference
    }

    pub fn load_non_null_slot(&self, slot: HeapSlot<'ctx>) -> Ir<'ctx> {
        let object = self.load_slot(slot, Order::Plain);
        self.promise_non_null(object);
        object
    }

    pub fn store_slot(&self, slot: HeapSlot<'ctx>, reference: Ir<'ctx>, order: Order, needs_card: bool) {
        self.build_store(slot.address, reference, Access::java(slot.heap, order));
        if needs_card {
            self.mark_card(slot.address);
        }
    }

    /// Stores `new` if the slot holds `expected`. Gives the old reference.
    pub fn compare_and_exchange_slot(&self, slot: HeapSlot<'ctx>, expected: Ir<'ctx>, new: Ir<'ctx>) -> Ir<'ctx> {
        let [old, _] = self.build_exchange(slot.address, expected, new);
        self.mark_card(slot.address);
        old
    }

    /// Gives the old reference.
    pub fn swap_slot(&self, slot: HeapSlot<'ctx>, new: Ir<'ctx>) -> Ir<'ctx> {
        let old = self.build_modify(AtomicRMWBinOp::Xchg, slot.address, new);
        self.mark_card(slot.address);
        old
    }

    /// Copies `count` elements, an int, from the one slot on to the other. The VM marks the cards.
    pub fn copy_slots(&self, source: HeapSlot<'ctx>, target: HeapSlot<'ctx>, count: Ir<'ctx>) {
        let count = self.ir.zero_extend(count, Kind::Long);
        self.call_leaf("CopyReferences", &[source.address, target.address, count]);
    }
}
