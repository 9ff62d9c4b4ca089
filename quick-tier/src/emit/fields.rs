//! Fields and pool constants.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::{Constant, FieldRef, Link, LinkWord};

use super::Emitter;
use super::slots::{HeapSlot, RootSlot, StaticSlot};
use crate::x64::*;

impl Emitter<'_> {
    pub(super) fn load_constant(&mut self, kind: Kind) {
        let Some(Link::Constant { address }) = self.link() else {
            self.asm.load(Type::Int, RAX, RAX);
            return self.push_from_root(kind, RootSlot::addressed_by(RAX));
        };
        let known =
            if kind == Kind::Ref { self.linked_object() } else { self.query.linked_constant(&self.body, self.pc) };
        match known {
            Some(constant) => self.push_constant(kind, constant),
            None => self.push_from_root(kind, RootSlot::global(address)),
        }
    }

    /// The current instruction's constant or appendix, at a level that makes use of objects.
    pub(super) fn linked_object(&mut self) -> Option<Constant> {
        self.inlines_whole.then(|| self.query.linked_constant(&self.body, self.pc))?
    }

    /// `None` if the field is linked at run time: then rax has the `LinkWord`, and rcx its offset or address.
    fn link_field(&mut self) -> Option<FieldRef> {
        if let Some(Link::Field(field)) = self.link() {
            return Some(field);
        }
        self.asm.load(Type::Int, RCX, RAX);
        None
    }

    fn static_slot(ty: Type, field: Option<FieldRef>) -> StaticSlot {
        field.map_or(StaticSlot::addressed_by(ty, RCX), StaticSlot::of)
    }

    fn pop_field(&mut self, ty: Type, field: Option<FieldRef>) -> HeapSlot {
        let object = self.pop();
        let object = self.non_null(object);
        field.map_or(HeapSlot::field_at_offset(ty, object, RCX), |field| HeapSlot::field(object, field))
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
        if !field.is_some_and(|field| self.fold_field(field)) {
            self.push_from_static(Self::static_slot(ty, field));
        }
    }

    pub(super) fn put_static(&mut self, ty: Type) {
        let (field, value) = (self.link_field(), self.pop());
        self.store_in_static(Self::static_slot(ty, field), value);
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
        if field.is_some_and(|field| self.instead_of_faults.is_none() && self.fold_field(field)) {
            return;
        }
        let Some(field) = field else {
            let slot = self.pop_field(ty, None);
            return self.push_from_heap(slot);
        };
        let object = self.pop();
        let object = self.about_to_read(object, field.offset as i32);
        let (slot, result) = (HeapSlot::field(object.register, field), self.push_result(ty.kind()));
        self.check_by_next_access(object);
        self.load_from_heap(result, slot);
    }

    pub(super) fn write_field(&mut self, ty: Type, field: Option<FieldRef>) {
        let (value, slot) = (self.pop(), self.pop_field(ty, field));
        self.store_in_heap(slot, value);
        self.fence_if_volatile(field);
    }
}
