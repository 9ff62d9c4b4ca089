//! Array elements and lengths.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::Fault;
use lanner_vm::compiler::layout::{class, object};

use super::Emitter;
use super::slots::HeapSlot;
use super::slow_paths::Argument;
use super::type_checks::ClassOperand;
use crate::state::{Place, Value};
use crate::x64::*;

/// A constant index below this fits the displacement.
const DISPLACED_INDEX_LIMIT: i32 = 1 << 24;

impl Emitter<'_> {
    pub(super) fn array_length(&mut self) {
        let array = self.pop();
        let array = self.about_to_read(array, object::ARRAY_LENGTH);
        let (length, result) = (array.register.at(object::ARRAY_LENGTH), self.push_result(Kind::Int));
        self.check_by_next_access(array);
        self.asm.copy(Kind::Int, result, length);
    }

    /// Pops an index and an array, checks them, and gives the array and its element.
    fn pop_element(&mut self, ty: Type) -> (Register, HeapSlot) {
        let (index, array) = (self.pop(), self.pop());
        if let (Place::Slot(array_slot), Place::Slot(index_slot)) = (array.place, index.place)
            && array_slot.max(index_slot) < self.frame.locals
        {
            if self.state.is_in_range([array_slot, index_slot]) {
                let array = self.readable(array);
                return (array, HeapSlot::element(ty, array, self.readable(index)));
            }
            self.state.note_in_range([array_slot, index_slot]);
        }
        let unchecked = self.about_to_read(array, object::ARRAY_LENGTH);
        let array = unchecked.register;
        let length = array.at(object::ARRAY_LENGTH);
        let (index, when_outside, element) = match index.immediate() {
            Some(index @ 0..DISPLACED_INDEX_LIMIT) => {
                self.check_by_next_access(unchecked);
                self.asm.alu_immediate(Alu::Compare, Kind::Int, length, index);
                ((index as u32).into(), When::ABOVE.negated(), HeapSlot::constant_element(ty, array, index))
            }
            _ => {
                let index = self.readable(index);
                self.check_by_next_access(unchecked);
                self.asm.alu(Alu::Compare, Kind::Int, index, length);
                (index.into(), When::NOT_BELOW, HeapSlot::element(ty, array, index))
            }
        };
        let outside = self.fault(Fault::IndexOutOfBounds, [index, Argument::In(length.into())]);
        self.asm.jump_if(when_outside, outside);
        (array, element)
    }

    pub(super) fn array_load(&mut self, ty: Type) {
        let (_, element) = self.pop_element(ty);
        self.push_from_heap(element);
    }

    pub(super) fn array_store(&mut self, ty: Type) {
        let (mut value, (array, element)) = (self.pop(), self.pop_element(ty));
        if ty == Type::Ref && self.profile.is_some() {
            self.asm.copy(Kind::Int, RCX, array.at(object::CLASS));
            self.count_class();
        }
        match ty {
            Type::Ref if value.bits().is_none() => value = self.check_store(array, value),
            Type::Byte if !matches!(value.bits(), Some(0 | 1)) => value = self.narrow_for_boolean_array(array, value),
            _ => {}
        }
        self.store_in_heap(element, value);
    }

    fn check_store(&mut self, array: Register, value: Value) -> Value {
        let (register, done) = (self.readable(value), self.asm.label());
        let refused = self.fault(Fault::ArrayStore, [RCX.into()]);
        if !self.is_non_null(value) {
            self.asm.test(Kind::Ref, register);
            self.asm.jump_if(When::EQUAL, done);
        }
        self.asm.copy(Kind::Int, RCX, register.at(object::CLASS));
        self.asm.copy(Kind::Int, RAX, array.at(object::CLASS));
        self.asm.copy(Kind::Int, RAX, RAX.at(class::ELEMENT_CLASS));
        self.jump_unless_subtype(ClassOperand::InRax, refused);
        self.asm.bind(done);
        Value::new(Kind::Ref, Place::Register(register))
    }

    /// `bastore` serves two types of array.
    fn narrow_for_boolean_array(&mut self, array: Register, value: Value) -> Value {
        let booleans = self.query.primitive_array_class(Type::Boolean).address();
        self.load_into(RAX, value);
        self.asm.copy(Kind::Int, RCX, RAX);
        self.asm.alu_immediate(Alu::And, Kind::Int, RCX, 1);
        self.asm.alu_immediate(Alu::Compare, Kind::Int, array.at(object::CLASS), booleans as i32);
        self.asm.copy_if(When::EQUAL, Kind::Int, RAX, RCX);
        Value::new(Kind::Int, Place::Register(RAX))
    }
}
