//! Fields, elements and `Unsafe`'s accesses.

use inkwell::values::InstructionOpcode::{LShr, Mul};
use inkwell::{AtomicOrdering, AtomicRMWBinOp};
use lanner_bytecode::{Kind, Type};
use lanner_vm::class::FieldRef;
use lanner_vm::layout::{card, object};

use super::Lowering;
use super::emit::{Ir, built};
use super::memory::{Access, instruction};
use crate::ssa::{Heap, Order};

/// LLVM vectorizes only plain accesses, and folds only those into other instructions.
fn ordering(order: Order) -> AtomicOrdering {
    match order {
        Order::Plain => AtomicOrdering::NotAtomic,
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

fn element_access(array: Type) -> Access {
    access(Some(Heap::elements(array)), Order::Plain)
}

impl<'ctx> Lowering<'_, 'ctx> {
    /// From a value as it is stored to the value on the operand stack.
    pub(super) fn widen(&self, stored: Ir<'ctx>, ty: Type) -> Ir<'ctx> {
        let is_signed = matches!(ty, Type::Byte | Type::Short);
        if ty.size() < 4 { self.ir.resize(stored, self.ir.kind_type(Kind::Int), is_signed) } else { stored }
    }

    fn store_java(&self, ty: Type, address: Ir<'ctx>, value: Ir<'ctx>, access: Access, alignment: usize) {
        let stored = if ty.size() < 4 { self.ir.resize(value, self.ir.storage_type(ty), false) } else { value };
        built(self.store(address, stored, access).set_alignment(alignment as u32));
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
        self.store_java(field.ty, address, args[args.len() - 1], access, field.ty.size());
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
        self.store_java(ty, address, args[2], element_access(array_type), ty.size());
        if ty == Type::Ref && needs_card {
            self.mark_card(address);
        }
    }

    pub(super) fn copy_elements(&self, ty: Type, args: &[Ir<'ctx>]) {
        let ir = &self.ir;
        let (source, target) = (self.element_address(ty, args[0], args[1]), self.element_address(ty, args[2], args[3]));
        let count = ir.zero_extend(args[4], Kind::Long);
        if ty == Type::Ref {
            self.call_leaf("CopyReferences", &[source, target, count]);
            return;
        }
        let size = ir.binary(Mul, count, ir.long(ty.size() as i64));
        let overloads = [target.get_type(), source.get_type(), size.get_type()];
        let call = ir.intrinsic("llvm.memmove", &overloads, &[target, source, size, ir.truth(false)]);
        self.set_alias_class(call.try_as_basic_value().expect_instruction("it has no result"), element_access(ty));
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
    fn raw_access(ty: Type, order: Order, heap: Option<Heap>) -> (Access, usize) {
        (access(heap, order), if order == Order::Plain && ty != Type::Ref { 1 } else { ty.size() })
    }

    pub(super) fn load_raw(&self, ty: Type, is_volatile: bool, heap: Option<Heap>, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let (access, alignment) = Self::raw_access(ty, order_of_load(is_volatile), heap);
        let value = self.load(ty, self.raw_address(args), access);
        built(instruction(value).set_alignment(alignment as u32));
        match ty {
            Type::Boolean => self.ir.zero_extend(self.ir.is_nonzero(value), Kind::Int),
            _ => self.widen(value, ty),
        }
    }

    pub(super) fn store_raw(&self, ty: Type, order: Order, heap: Option<Heap>, args: &[Ir<'ctx>]) {
        let ((access, alignment), address) = (Self::raw_access(ty, order, heap), self.raw_address(args));
        self.store_java(ty, address, args[2], access, alignment);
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
