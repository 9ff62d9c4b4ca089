//! Fields, elements, `Unsafe`'s accesses and allocation.

use inkwell::values::InstructionOpcode::{Add, And, LShr, Mul};
use inkwell::{AtomicOrdering, IntPredicate};
use lanner_bytecode::{Kind, Type};
use lanner_vm::class::{ClassRef, FieldRef};
use lanner_vm::jit::OnException;
use lanner_vm::layout::{card, object, thread};

use super::Lowering;
use super::emit::{Ir, built, result};
use super::memory::{Access, instruction};
use crate::ssa::{Fence, Heap, State};

fn ordering(is_volatile: bool) -> AtomicOrdering {
    if is_volatile { AtomicOrdering::SequentiallyConsistent } else { AtomicOrdering::Unordered }
}

/// LLVM vectorizes only plain accesses. A reference must never be seen in halves.
fn element_access(array: Type) -> Access {
    let ordering = if array == Type::Ref { AtomicOrdering::Unordered } else { AtomicOrdering::NotAtomic };
    Access::Java(Some(Heap::elements(array)), ordering)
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
        self.widen(
            self.load(field.ty, address, Access::Java(Some(Heap::Field(field)), ordering(is_volatile))),
            field.ty,
        )
    }

    pub(super) fn store_field(&mut self, field: FieldRef, args: &[Ir<'ctx>], needs_card: bool) {
        let address = self.field_address(field, (!field.access.is_static()).then_some(args[0]));
        let access = Access::Java(Some(Heap::Field(field)), ordering(field.access.is_volatile()));
        self.store_java(field.ty, address, args[args.len() - 1], access, field.ty.size());
        if field.ty == Type::Ref && needs_card {
            self.mark_card(address);
        }
    }

    fn element_address(&self, ty: Type, array: Ir<'ctx>, index: Ir<'ctx>) -> Ir<'ctx> {
        self.ir.index(self.ir.offset(array, object::ARRAY_DATA), ty, self.ir.zero_extend(index, Kind::Long), true)
    }

    pub(super) fn load_element(&self, array_type: Type, ty: Type, array: Ir<'ctx>, index: Ir<'ctx>) -> Ir<'ctx> {
        let value = self.load(ty, self.element_address(ty, array, index), element_access(array_type));
        if ty == Type::Ref { value } else { self.widen(self.freeze(value), ty) }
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
        ir.intrinsic("llvm.memmove", &overloads, &[target, source, size, ir.truth(false)]);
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

    /// A plain access of a number may be unaligned, which an atomic one must not be.
    fn raw_access(ty: Type, is_volatile: bool) -> (Access, usize) {
        match is_volatile || ty == Type::Ref {
            true => (Access::Java(None, ordering(is_volatile)), ty.size()),
            false => (Access::Java(None, AtomicOrdering::NotAtomic), 1),
        }
    }

    pub(super) fn load_raw(&self, ty: Type, is_volatile: bool, args: &[Ir<'ctx>]) -> Ir<'ctx> {
        let (access, alignment) = Self::raw_access(ty, is_volatile);
        let value = self.load(ty, self.raw_address(args), access);
        built(instruction(value).set_alignment(alignment as u32));
        match ty {
            Type::Ref => value,
            Type::Boolean => self.ir.zero_extend(self.ir.is_nonzero(self.freeze(value)), Kind::Int),
            _ => self.widen(self.freeze(value), ty),
        }
    }

    pub(super) fn store_raw(&self, ty: Type, is_volatile: bool, args: &[Ir<'ctx>]) {
        let ((access, alignment), address) = (Self::raw_access(ty, is_volatile), self.raw_address(args));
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

    /// Takes `size` zeroed bytes from the thread's buffer for an object of `class`, or calls `routine` with `args`,
    /// which are the class and an array's length.
    fn allocate(&mut self, size: Ir<'ctx>, routine: &str, args: &[Ir<'ctx>], state: State) -> Ir<'ctx> {
        let from_buffer = |this: &mut Self, slow| {
            let (ir, reference) = (&this.ir, this.ir.kind_type(Kind::Ref));
            let object = this.load_as(reference, this.thread(thread::ALLOCATION_TOP), Access::Vm);
            let top = ir.index(object, Type::Byte, size, false);
            let end = this.load_as(reference, this.thread(thread::ALLOCATION_END), Access::Vm);
            ir.proceed_if(ir.compare(IntPredicate::ULE, top, end), slow);
            this.store(this.thread(thread::ALLOCATION_TOP), top, Access::Vm);
            for (&word, offset) in args.iter().zip([object::CLASS, object::ARRAY_LENGTH]) {
                this.store(ir.offset(object, offset), word, Access::Header);
            }
            this.fence(Fence::Release);
            object
        };
        self.either_value(from_buffer, |this| result(this.call_runtime(routine, args, state, OnException::Dispatch)))
    }

    pub(super) fn new_object(&mut self, class: ClassRef, state: State) -> Ir<'ctx> {
        let args = [self.class_constant(class)];
        if !class.allocates_inline() {
            return result(self.call_runtime("New", &args, state, OnException::Dispatch));
        }
        self.allocate(self.ir.long(class.instance_size.into()), "New", &args, state)
    }

    pub(super) fn new_array(&mut self, class: ClassRef, length: Ir<'ctx>, state: State) -> Ir<'ctx> {
        let (args, ir) = ([self.class_constant(class), length], &self.ir);
        let element_size = class.element_type().expect("it is an array class").size();
        let data_size = ir.binary(Mul, ir.zero_extend(length, Kind::Long), ir.long(element_size as i64));
        let size = ir.binary(And, ir.binary(Add, data_size, ir.long(i64::from(object::ARRAY_DATA) + 7)), ir.long(-8));
        self.allocate(size, "NewArray", &args, state)
    }

    pub(super) fn new_multi_array(&mut self, class: ClassRef, lengths: &[Ir<'ctx>], state: State) -> Ir<'ctx> {
        let (class, ir) = (self.class_constant(class), &self.ir);
        // Only an `alloca` in the entry block has a fixed place in the frame.
        let (entry, at_entry) = (self.blocks[&crate::ssa::Graph::ENTRY], ir.context.create_builder());
        entry
            .get_first_instruction()
            .map_or_else(|| at_entry.position_at_end(entry), |it| at_entry.position_before(&it));
        let slots =
            built(at_entry.build_alloca(ir.context.i64_type().array_type(lengths.len() as u32), "lengths")).into();
        for (index, &length) in lengths.iter().enumerate() {
            self.store(ir.offset(slots, 8 * index as i32), ir.zero_extend(length, Kind::Long), Access::Vm);
        }
        let args = [class, ir.int(lengths.len() as i32), slots];
        result(self.call_runtime("NewMultiArray", &args, state, OnException::Dispatch))
    }
}
