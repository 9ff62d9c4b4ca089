//! Fields, elements and `Unsafe`'s accesses.

use std::num::NonZero;

use inkwell::values::InstructionOpcode::{LShr, Mul};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::FieldRef;
use lanner_vm::compiler::layout::{card, object};

use super::Lowering;
use super::emit::{Ir, built};
use super::memory::{Access, instruction};
use crate::ssa::{Heap, Order};

/// A copy of a constant size up to this is one load and one store of a vector.
const LARGEST_INLINE_COPY: i64 = 128;

fn ordering(order: Order) -> AtomicOrdering {
    match order {
        Order::Plain => AtomicOrdering::Unordered,
        Order::Release => AtomicOrdering::Release,
        Order::Volatile => AtomicOrdering::SequentiallyConsistent,
    }
}

fn order_of_load(is_volatile: bool) -> Order {
    if is_volatile { Order::Volatile } else { Order::Plain }
}

fn access(heap: Option<Heap>, order: Order) -> Access {
    Access::Java(heap, ordering(order))
}

pub(super) fn element_access(array: Type) -> Access {
    access(Some(Heap::elements(array)), Order::Plain)
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// From a value as it is stored to the value on the operand stack.
    pub(super) fn widen(&self, stored: Ir<'ctx>, ty: Type) -> Ir<'ctx> {
        let is_signed = matches!(ty, Type::Byte | Type::Short);
        if ty.size() < 4 { self.ir.resize(stored, self.ir.kind_type(Kind::Int), is_signed) } else { stored }
    }

    fn store_java(&self, ty: Type, address: Ir<'ctx>, value: Ir<'ctx>, access: Access) {
        let stored = if ty.size() < 4 { self.ir.resize(value, self.ir.storage_type(ty), false) } else { value };
        self.store(address, stored, access);
    }

    fn mark_card(&self, slot: Ir<'ctx>) {
        if slot.get_type() == self.ir.kind_type(Kind::Ref) {
            self.call_leaf("mark_card", &[slot]);
            return;
        }
        // What lies outside the heap does not move, so its card may be computed anywhere.
        let ir = &self.ir;
        let cards = ir.module.get_global("cards").expect("the prelude declares it").as_pointer_value().into();
        let index = ir.binary(LShr, ir.address_of(slot, Kind::Long), ir.long(card::SHIFT.into()));
        let dirty = ir.context.i8_type().const_int(card::DIRTY.into(), false).into();
        self.store(ir.index(cards, Type::Byte, index, false), dirty, Access::Vm);
    }

    fn field_address(&mut self, field: FieldRef, object: Option<Ir<'ctx>>) -> Ir<'ctx> {
        match object {
            Some(object) => self.ir.offset(object, field.offset as i32),
            None => self.static_symbol(field),
        }
    }

    pub(super) fn load_field(&mut self, field: FieldRef, object: Option<Ir<'ctx>>, is_volatile: bool) -> Ir<'ctx> {
        let address = self.field_address(field, object);
        let access = access(Some(Heap::Field(field)), order_of_load(is_volatile));
        self.widen(self.load(field.ty, address, access), field.ty)
    }

    pub(super) fn store_field(&mut self, field: FieldRef, order: Order, args: &[Ir<'ctx>], needs_card: bool) {
        let address = self.field_address(field, (!field.access.is_static()).then_some(args[0]));
        let access = access(Some(Heap::Field(field)), order);
        self.store_java(field.ty, address, args[args.len() - 1], access);
        if field.ty == Type::Ref && needs_card {
            self.mark_card(address);
        }
    }

    pub(super) fn element_address(&self, ty: Type, array: Ir<'ctx>, index: Ir<'ctx>) -> Ir<'ctx> {
        self.ir.index(self.ir.offset(array, object::ARRAY_DATA), ty, self.ir.zero_extend(index, Kind::Long), true)
    }

    pub(super) fn load_element(&self, array_type: Type, ty: Type, array: Ir<'ctx>, index: Ir<'ctx>) -> Ir<'ctx> {
        self.widen(self.load(ty, self.element_address(ty, array, index), element_access(array_type)), ty)
    }

    pub(super) fn store_element(&self, array_type: Type, ty: Type, args: &[Ir<'ctx>], needs_card: bool) {
        let address = self.element_address(ty, args[0], args[1]);
        self.store_java(ty, address, args[2], element_access(array_type));
        if ty == Type::Ref && needs_card {
            self.mark_card(address);
        }
    }

    /// `known` is the count, if that is a constant.
    pub(super) fn copy_elements(&self, ty: Type, args: &[Ir<'ctx>], known: Option<i64>) {
        let ir = &self.ir;
        let (source, target) = (self.element_address(ty, args[0], args[1]), self.element_address(ty, args[2], args[3]));
        let (count, element_size) = (ir.zero_extend(args[4], Kind::Long), ty.size() as i64);
        match known {
            _ if ty == Type::Ref => _ = self.call_leaf("CopyReferences", &[source, target, count]),
            Some(count @ 1..) if count * element_size <= LARGEST_INLINE_COPY => {
                let lane = built(
                    ir.context.custom_width_int_type(NonZero::new(8 * ty.size() as u32).expect("a type has a size")),
                );
                let access = Access::Unaligned(Some(Heap::elements(ty)));
                self.store(target, self.load_as(lane.vec_type(count as u32).into(), source, access), access);
            }
            _ => {
                let call =
                    self.call_leaf("CopyNumbers", &[source, target, ir.binary(Mul, count, ir.long(element_size))]);
                let call = call.try_as_basic_value().expect_instruction("it has no result");
                self.set_alias_class(call, element_access(ty));
            }
        }
    }

    pub(super) fn array_length(&self, array: Ir<'ctx>) -> Ir<'ctx> {
        let length = self.load(Type::Int, self.ir.offset(array, object::ARRAY_LENGTH), Access::Header);
        self.ir.annotate(instruction(length), "range", &[self.ir.int(0).into(), self.ir.int(i32::MIN).into()]);
        length
    }

    fn raw_address(&self, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        match args[0].into_pointer_value().is_null() {
            true => self.ir.pointer_to(args[1]),
            false => self.ir.index(args[0], Type::Byte, args[1], false),
        }
    }

    /// A plain access of a number may be unaligned.
    fn raw_access(ty: Type, order: Order, heap: Option<Heap>) -> Access {
        let may_be_unaligned = order == Order::Plain && ty != Type::Ref && ty.size() > 1;
        if may_be_unaligned { Access::Unaligned(heap) } else { access(heap, order) }
    }

    pub(super) fn load_raw(&self, ty: Type, is_volatile: bool, heap: Option<Heap>, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let value = self.load(ty, self.raw_address(args), Self::raw_access(ty, order_of_load(is_volatile), heap));
        match ty {
            Type::Boolean => self.ir.zero_extend(self.ir.is_nonzero(value), Kind::Int),
            _ => self.widen(value, ty),
        }
    }

    pub(super) fn store_raw(&self, ty: Type, order: Order, heap: Option<Heap>, args: &[Ir<'ctx>]) {
        let address = self.raw_address(args);
        self.store_java(ty, address, args[2], Self::raw_access(ty, order, heap));
        if ty == Type::Ref {
            self.mark_card(address);
        }
    }

    pub(super) fn compare_and_exchange(&self, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let address = self.raw_address(args);
        let [old, _] = self.exchange(address, args[2], args[3]);
        if old.is_pointer_value() {
            self.mark_card(address);
        }
        old
    }

    pub(super) fn read_and_modify(&self, op: AtomicRMWBinOp, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let address = self.raw_address(args);
        let old = self.modify_atomically(op, address, args[2]);
        if old.is_pointer_value() {
            self.mark_card(address);
        }
        old
    }
}
