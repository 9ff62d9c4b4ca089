//! Fields, elements and `Unsafe`'s accesses. Those of references are passed on to a `HeapSlot`.

use std::num::NonZero;

use inkwell::AtomicRMWBinOp;
use inkwell::attributes::AttributeLoc;
use inkwell::values::InstructionOpcode::{Add, And, Mul, UDiv};
use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::FieldRef;
use lanner_vm::compiler::layout::object;

use super::emit::{Ir, attribute, built, result};
use super::memory::{Access, HeapSlot, instruction};
use super::{Lowering, masked};
use crate::ssa::{Heap, Order};

/// A copy of a constant size up to this is one load and one store of a vector.
const LARGEST_INLINE_COPY: i64 = 128;
const CACHE_LINE: i64 = 64;

fn order_of_load(is_volatile: bool) -> Order {
    if is_volatile { Order::Volatile } else { Order::Plain }
}

/// A plain access of a number may be unaligned.
fn raw_access(ty: Type, order: Order, heap: Option<Heap>) -> Access {
    let may_be_unaligned = order == Order::Plain && ty.size() > 1;
    if may_be_unaligned { Access::Unaligned(heap) } else { Access::java(heap, order) }
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// From a value as it is stored to the value on the operand stack.
    pub(super) fn widen(&self, stored: Ir<'ctx>, ty: Type) -> Ir<'ctx> {
        let is_signed = matches!(ty, Type::Byte | Type::Short);
        if ty.size() < 4 { self.ir.resize(stored, self.ir.kind_type(Kind::Int), is_signed) } else { stored }
    }

    fn load_number(&self, ty: Type, address: Ir<'ctx>, access: Access) -> Ir<'ctx> {
        self.widen(self.load(ty, address, access), ty)
    }

    fn store_number(&self, ty: Type, address: Ir<'ctx>, value: Ir<'ctx>, access: Access) {
        let stored = if ty.size() < 4 { self.ir.resize(value, self.ir.storage_type(ty), false) } else { value };
        self.store(address, stored, access);
    }

    fn field_address(&mut self, field: FieldRef, object: Option<Ir<'ctx>>) -> Ir<'ctx> {
        match object {
            Some(object) => self.ir.offset(object, field.offset as i32),
            None => self.static_symbol(field),
        }
    }

    pub(super) fn load_field(&mut self, field: FieldRef, object: Option<Ir<'ctx>>, is_volatile: bool) -> Ir<'ctx> {
        let (address, order) = (self.field_address(field, object), order_of_load(is_volatile));
        match field.ty {
            Type::Ref => self.load_slot(HeapSlot::of_field(address, field), order),
            ty => self.load_number(ty, address, Access::of_field(field, order)),
        }
    }

    pub(super) fn store_field(&mut self, field: FieldRef, order: Order, args: &[Ir<'ctx>], needs_card: bool) {
        let (object, value) = if field.access.is_static() { (None, args[0]) } else { (Some(args[0]), args[1]) };
        let address = self.field_address(field, object);
        match field.ty {
            Type::Ref => self.store_slot(HeapSlot::of_field(address, field), value, order, needs_card),
            ty => self.store_number(ty, address, value, Access::of_field(field, order)),
        }
    }

    pub(super) fn element_address(&self, ty: Type, array: Ir<'ctx>, index: Ir<'ctx>) -> Ir<'ctx> {
        let first = self.ir.offset(array, object::ARRAY_DATA);
        self.ir.index(first, object::stored_type(ty), self.ir.zero_extend(index, Kind::Long), true)
    }

    pub(super) fn rest_of_line(&self, ty: Type, array: Ir<'ctx>, index: Ir<'ctx>) -> Ir<'ctx> {
        let (ir, size) = (&self.ir, self.ir.long(object::stored_size(ty) as i64));
        let offset = ir.binary(Add, ir.binary(Mul, index, size), ir.long(object::ARRAY_DATA.into()));
        let place = ir.binary(Add, result(self.call_leaf("place_in_line", &[array])), offset);
        ir.binary(UDiv, ir.binary(And, self.negate(place), ir.long(CACHE_LINE - 1)), size)
    }

    pub(super) fn load_element(&self, array_type: Type, ty: Type, array: Ir<'ctx>, index: Ir<'ctx>) -> Ir<'ctx> {
        match ty {
            Type::Ref => self.load_slot(self.element_slot(array, index), Order::Plain),
            _ => self.load_number(ty, self.element_address(ty, array, index), Access::of_elements(array_type)),
        }
    }

    pub(super) fn store_element(&self, array_type: Type, ty: Type, args: &[Ir<'ctx>], needs_card: bool) {
        let (array, index, value) = (args[0], args[1], args[2]);
        match ty {
            Type::Ref => self.store_slot(self.element_slot(array, index), value, Order::Plain, needs_card),
            _ => self.store_number(ty, self.element_address(ty, array, index), value, Access::of_elements(array_type)),
        }
    }

    /// `known` is the count, if that is a constant.
    pub(super) fn copy_elements(&self, ty: Type, args: &[Ir<'ctx>], known: Option<i64>) {
        if ty == Type::Ref {
            return self.copy_slots(self.element_slot(args[0], args[1]), self.element_slot(args[2], args[3]), args[4]);
        }
        let ir = &self.ir;
        let (source, target) = (self.element_address(ty, args[0], args[1]), self.element_address(ty, args[2], args[3]));
        let (count, element_size) = (ir.zero_extend(args[4], Kind::Long), ty.size() as i64);
        match known {
            Some(count @ 1..) if count * element_size <= LARGEST_INLINE_COPY => {
                let lane = built(
                    ir.context.custom_width_int_type(NonZero::new(8 * ty.size() as u32).expect("a type has a size")),
                );
                let access = Access::Unaligned(Some(Heap::elements(ty)));
                self.store(target, self.load_as(lane.vec_type(count as u32).into(), source, access), access);
            }
            _ => {
                let call = match self.has_masked_moves {
                    true => self.call_leaf(&masked::copy_name(ty), &[source, target, count]),
                    false => {
                        self.call_leaf("CopyNumbers", &[source, target, ir.binary(Mul, count, ir.long(element_size))])
                    }
                };
                let call = call.try_as_basic_value().expect_instruction("it has no result");
                self.set_alias_class(call, Access::of_elements(ty));
            }
        }
    }

    pub(super) fn array_length(&self, array: Ir<'ctx>) -> Ir<'ctx> {
        let length = self.load(Type::Int, self.ir.offset(array, object::ARRAY_LENGTH), Access::Header);
        self.ir.annotate(instruction(length), "range", &[self.ir.int(0).into(), self.ir.int(i32::MIN).into()]);
        length
    }

    pub(super) fn raw_address(&self, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        if !args[0].into_pointer_value().is_null() {
            return self.ir.index(args[0], Type::Byte, args[1], false);
        }
        // LLVM follows an offset from one iteration to the next, but not a number that is made a pointer.
        self.ir.function.add_attribute(AttributeLoc::Function, attribute(self.ir.context, "null_pointer_is_valid", 0));
        self.ir.index(self.ir.pointer_type().const_zero(), Type::Byte, args[1], false)
    }

    pub(super) fn load_raw(&self, ty: Type, is_volatile: bool, heap: Option<Heap>, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let (address, order) = (self.raw_address(args), order_of_load(is_volatile));
        match ty {
            Type::Ref => self.load_slot(HeapSlot::raw(address, heap), order),
            Type::Boolean => {
                let byte = self.load(ty, address, raw_access(ty, order, heap));
                self.ir.zero_extend(self.ir.is_nonzero(byte), Kind::Int)
            }
            _ => self.load_number(ty, address, raw_access(ty, order, heap)),
        }
    }

    pub(super) fn store_raw(&self, ty: Type, order: Order, heap: Option<Heap>, args: &[Ir<'ctx>]) {
        let address = self.raw_address(args);
        match ty {
            Type::Ref => self.store_slot(HeapSlot::raw(address, heap), args[2], order, true),
            _ => self.store_number(ty, address, args[2], raw_access(ty, order, heap)),
        }
    }

    pub(super) fn compare_and_exchange(&self, kind: Kind, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let address = self.raw_address(args);
        match kind {
            Kind::Ref => self.compare_and_exchange_slot(HeapSlot::raw(address, None), args[2], args[3]),
            _ => self.exchange(address, args[2], args[3])[0],
        }
    }

    pub(super) fn atomic_swap(&self, kind: Kind, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let address = self.raw_address(args);
        match kind {
            Kind::Ref => self.swap_slot(HeapSlot::raw(address, None), args[2]),
            _ => self.modify_atomically(AtomicRMWBinOp::Xchg, address, args[2]),
        }
    }

    pub(super) fn atomic_add(&self, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        self.modify_atomically(AtomicRMWBinOp::Add, self.raw_address(args), args[2])
    }
}
