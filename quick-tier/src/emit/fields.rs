//! Fields and pool constants, and the one place that writes a value to the heap.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::layout::card;
use lanner_vm::compiler::{Constant, FieldRef, Link, LinkWord};

use super::Emitter;
use crate::state::Value;
use crate::x64::*;

impl Emitter<'_> {
    /// Narrows the value to `ty`, and marks the card for a reference. `target` does not use r11.
    pub(super) fn write_heap(&mut self, ty: Type, target: Memory, value: Value) {
        if ty == Type::Boolean {
            self.load_into(R11, value);
            self.asm.alu_immediate(Alu::And, Kind::Int, R11, 1);
            return self.asm.store(ty, target, R11);
        }
        self.store_into(ty, target, value);
        if ty == Type::Ref && value.bits().is_none() {
            self.mark_card(target);
        }
    }

    pub(super) fn mark_card(&mut self, slot: Memory) {
        self.asm.load_address(Kind::Long, R11, slot);
        self.asm.shift(Shift::Unsigned, Kind::Long, R11, card::SHIFT);
        self.asm.store_immediate(Type::Byte, R11.at(card::TABLE), card::DIRTY.into());
    }

    pub(super) fn load_constant(&mut self, kind: Kind) {
        let Some(Link::Constant { address }) = self.link() else {
            self.asm.load(Type::Int, RAX, RAX);
            return self.push_loaded(kind.into(), RAX.at(0));
        };
        match (kind != Kind::Ref).then(|| self.query.linked_constant(self.body, self.pc)) {
            Some(Some(Constant::Bits(bits))) => self.push(Value::constant(kind, bits)),
            _ => self.push_loaded(kind.into(), Memory::absolute(address)),
        }
    }

    /// `None` if the field is linked at run time: then rax has the `LinkWord`, and rcx its offset or address.
    fn link_field(&mut self) -> Option<FieldRef> {
        if let Some(Link::Field(field)) = self.link() {
            return Some(field);
        }
        self.asm.load(Type::Int, RCX, RAX);
        None
    }

    fn static_address(field: Option<FieldRef>) -> Memory {
        field.map_or(RCX.at(0), |field| Memory::absolute(field.offset))
    }

    fn pop_field_address(&mut self, field: Option<FieldRef>) -> Memory {
        let object = self.pop();
        let object = self.non_null(object);
        field.map_or(object.at(0).indexed(RCX, 1), |field| object.at(field.offset as i32))
    }

    fn fence_if_volatile(&mut self, field: Option<FieldRef>) {
        match field {
            Some(field) if field.access.is_volatile() => self.asm.fence(),
            Some(_) => {}
            None => {
                let done = self.asm.label();
                self.asm.shift(Shift::Unsigned, Kind::Long, RAX, LinkWord::VOLATILE_BIT);
                self.asm.test_bits(RAX, 1);
                self.asm.jump_if(When::EQUAL, done);
                self.asm.fence();
                self.asm.bind(done);
            }
        }
    }

    pub(super) fn get_static(&mut self, ty: Type) {
        let field = self.link_field();
        match field.filter(|_| ty != Type::Ref).and_then(|field| self.query.constant_field(None, field)) {
            Some(Constant::Bits(bits)) => self.push(Value::constant(ty.kind(), bits)),
            _ => self.push_loaded(ty, Self::static_address(field)),
        }
    }

    pub(super) fn put_static(&mut self, ty: Type) {
        let (field, value) = (self.link_field(), self.pop());
        self.write_heap(ty, Self::static_address(field), value);
        self.fence_if_volatile(field);
    }

    pub(super) fn get_field(&mut self, ty: Type) {
        let field = self.link_field();
        self.read_field(ty, field);
    }

    pub(super) fn put_field(&mut self, ty: Type) {
        let field = self.link_field();
        self.write_field(ty, field);
    }

    pub(super) fn read_field(&mut self, ty: Type, field: Option<FieldRef>) {
        let address = self.pop_field_address(field);
        self.push_loaded(ty, address);
    }

    pub(super) fn write_field(&mut self, ty: Type, field: Option<FieldRef>) {
        let (value, address) = (self.pop(), self.pop_field_address(field));
        self.write_heap(ty, address, value);
        self.fence_if_volatile(field);
    }
}
