//! Every load and store of a Java value in memory. No other file knows how wide a reference is, or marks a card.
//!
//! | Type | Is | Barrier |
//! |---|---|---|
//! | `HeapSlot` | A field or an array element | A card mark |
//! | `StaticSlot` | A static field | A card mark |
//! | `RootSlot` | A frame's slot, a constant, a mirror, a thread's field or an entry of its lock stack | None |
//!
//! A `RootSlot` holds a reference just as a register does, so an instruction may also read it as an operand. The other
//! two never give their address out. `Unsafe` reaches a static field as a `HeapSlot`, so those two must encode a
//! reference alike.

use lanner_bytecode::{Kind, Type};
use lanner_vm::compiler::layout::{card, object, thread};
use lanner_vm::compiler::{FieldRef, Object, ThreadRoot};

use super::Emitter;
use crate::frame::THREAD;
use crate::state::{Place, Value};
use crate::x64::*;

/// Its address does not use r11, which a store needs.
#[derive(Clone, Copy)]
pub(super) struct HeapSlot {
    ty: Type,
    address: Memory,
}

impl HeapSlot {
    pub fn field(object: Register, field: FieldRef) -> Self {
        HeapSlot { ty: field.ty, address: object.at(field.offset as i32) }
    }

    /// For a field that is linked at run time.
    pub fn field_at_offset(ty: Type, object: Register, offset: Register) -> Self {
        HeapSlot { ty, address: object.at(0).indexed(offset, 1) }
    }

    pub fn element(ty: Type, array: Register, index: Register) -> Self {
        HeapSlot { ty, address: array.at(object::ARRAY_DATA).indexed(index, Self::size(ty)) }
    }

    pub fn constant_element(ty: Type, array: Register, index: i32) -> Self {
        HeapSlot { ty, address: array.at(object::ARRAY_DATA + index * Self::size(ty) as i32) }
    }

    /// For `Unsafe`.
    pub fn addressed_by(ty: Type, address: Register) -> Self {
        HeapSlot { ty, address: address.at(0) }
    }

    /// In bytes.
    pub fn size(ty: Type) -> usize {
        object::stored_size(ty)
    }
}

#[derive(Clone, Copy)]
pub(super) struct StaticSlot {
    ty: Type,
    address: Memory,
}

impl StaticSlot {
    pub fn of(field: FieldRef) -> Self {
        StaticSlot { ty: field.ty, address: Memory::absolute(field.offset) }
    }

    /// For a field that is linked at run time.
    pub fn addressed_by(ty: Type, address: Register) -> Self {
        StaticSlot { ty, address: address.at(0) }
    }
}

/// A frame's slot or a constant may hold a primitive instead.
#[derive(Clone, Copy)]
pub(super) struct RootSlot(Memory);

impl RootSlot {
    /// A constant, an appendix or a mirror.
    pub fn global(address: u32) -> Self {
        RootSlot(Memory::absolute(address))
    }

    pub fn constant(object: Object) -> Self {
        RootSlot::global(object.slot.address())
    }

    pub fn addressed_by(address: Register) -> Self {
        RootSlot(address.at(0))
    }

    /// In a row of slots: the lock stack, or the locals for an on-stack replacement.
    pub fn in_row(start: Register, index: i32) -> Self {
        RootSlot(start.at(8 * index))
    }

    pub fn stack_argument(place: Memory) -> Self {
        RootSlot(place)
    }

    pub fn of_thread(root: ThreadRoot) -> Self {
        RootSlot(THREAD.at(thread::root(root)))
    }
}

impl From<RootSlot> for Operand {
    fn from(slot: RootSlot) -> Self {
        slot.0.into()
    }
}

/// Fields and array elements.
impl Emitter<'_> {
    pub(super) fn load_from_heap(&mut self, target: Register, slot: HeapSlot) {
        self.load_stored(slot.ty, target, slot.address);
    }

    /// The instruction's operands are dead afterwards.
    pub(super) fn push_from_heap(&mut self, slot: HeapSlot) {
        let result = self.push_result(slot.ty.kind());
        self.load_from_heap(result, slot);
    }

    pub(super) fn store_in_heap(&mut self, slot: HeapSlot, value: Value) {
        self.store_with_barrier(slot.ty, slot.address, value);
    }

    /// Replaces the value in rax by that in rcx. Leaves the value found in rax, and whether it was replaced in the low
    /// byte of rcx.
    pub(super) fn compare_and_swap_in_heap(&mut self, slot: HeapSlot) {
        if is_narrow(slot.ty) {
            self.encode(RAX);
            self.encode(RCX);
        }
        self.asm.compare_and_swap(object::stored_type(slot.ty).kind(), slot.address, RCX);
        self.asm.set_if(When::EQUAL, RCX);
        if is_narrow(slot.ty) {
            self.decode(RAX);
        }
        if slot.ty == Type::Ref {
            self.mark_card(slot.address);
        }
    }
}

/// Static fields.
impl Emitter<'_> {
    /// The instruction's operands are dead afterwards.
    pub(super) fn push_from_static(&mut self, slot: StaticSlot) {
        let result = self.push_result(slot.ty.kind());
        self.load_stored(slot.ty, result, slot.address);
    }

    pub(super) fn store_in_static(&mut self, slot: StaticSlot, value: Value) {
        self.store_with_barrier(slot.ty, slot.address, value);
    }
}

/// The other roots. None of these changes the flags.
impl Emitter<'_> {
    /// A local, or after the locals a position on the operand stack.
    pub(super) fn frame_slot(&self, slot: usize) -> RootSlot {
        RootSlot(RBP.at(self.frame.offset(slot)))
    }

    pub(super) fn load_frame_address(&mut self, target: Register, slot: usize) {
        self.asm.load_address(Kind::Long, target, self.frame_slot(slot).0);
    }

    pub(super) fn load_from_root(&mut self, kind: Kind, target: Register, slot: RootSlot) {
        self.asm.copy(kind, target, slot);
    }

    /// The instruction's operands are dead afterwards.
    pub(super) fn push_from_root(&mut self, kind: Kind, slot: RootSlot) {
        let result = self.push_result(kind);
        self.load_from_root(kind, result, slot);
    }

    /// Changes no register but r11.
    pub(super) fn store_in_root(&mut self, slot: RootSlot, value: Value) {
        self.store_value(value.kind.into(), slot.0, value);
    }

    pub(super) fn store_register_in_root(&mut self, kind: Kind, slot: RootSlot, source: Register) {
        self.asm.store(kind.into(), slot.0, source);
    }
}

fn is_narrow(ty: Type) -> bool {
    object::stored_type(ty) != ty
}

impl Emitter<'_> {
    fn encode(&mut self, reference: Register) {
        self.asm.shift(Shift::Unsigned, Kind::Long, reference, object::NARROW_SHIFT);
    }

    fn decode(&mut self, reference: Register) {
        self.asm.shift(Shift::Left, Kind::Long, reference, object::NARROW_SHIFT);
    }

    fn load_stored(&mut self, ty: Type, target: Register, source: Memory) {
        self.asm.load(object::stored_type(ty), target, source);
        if is_narrow(ty) {
            self.decode(target);
        }
    }

    /// Narrows the value to `ty`, and marks the card unless the value is a primitive or the constant null.
    fn store_with_barrier(&mut self, ty: Type, target: Memory, value: Value) {
        if ty == Type::Boolean {
            self.load_into(R11, value);
            self.asm.alu_immediate(Alu::And, Kind::Int, R11, 1);
            return self.asm.store(ty, target, R11);
        }
        let is_object = ty == Type::Ref && value.bits().is_none();
        if is_object && is_narrow(ty) {
            self.load_into(R11, value);
            self.encode(R11);
            self.asm.store(Type::Int, target, R11);
        } else {
            self.store_value(object::stored_type(ty), target, value);
        }
        if is_object {
            self.mark_card(target);
        }
    }

    fn mark_card(&mut self, slot: Memory) {
        self.asm.load_address(Kind::Long, R11, slot);
        self.asm.shift(Shift::Unsigned, Kind::Long, R11, card::SHIFT);
        self.asm.store_immediate(Type::Byte, R11.at(card::TABLE), card::DIRTY.into());
    }

    /// Changes no register but r11, and leaves the flags alone.
    fn store_value(&mut self, ty: Type, target: Memory, value: Value) {
        let source = match (value.place, value.immediate()) {
            (_, Some(immediate)) => return self.asm.store_immediate(ty, target, immediate),
            (Place::Constant(bits), _) => {
                self.asm.set(R11, bits);
                R11.into()
            }
            (Place::Object(object), _) => RootSlot::constant(object).into(),
            (Place::Slot(slot), _) => self.slot_operand(slot, value.kind),
            (Place::Register(register), _) => register.into(),
        };
        match source {
            Operand::Register(register) => self.asm.store(ty, target, register),
            Operand::Memory(memory) => {
                self.asm.copy(if ty.size() == 8 { Kind::Long } else { Kind::Int }, R11, memory);
                self.asm.store(ty, target, R11);
            }
        }
    }
}
