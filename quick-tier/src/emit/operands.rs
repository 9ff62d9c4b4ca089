//! The compile-time operand stack and the locals: a value moves only when an instruction needs it somewhere.

use lanner_bytecode::{Kind, Type};

use super::Emitter;
use super::slots::RootSlot;
use crate::frame;
use crate::state::{Place, Value};
use crate::x64::*;

impl Emitter<'_> {
    pub(super) fn depth(&self) -> usize {
        self.state.stack.len()
    }

    /// The slot that belongs to a position on the stack.
    pub(super) fn home(&self, position: usize) -> usize {
        self.frame.locals + position
    }

    pub(super) fn push(&mut self, value: Value) {
        self.state.stack.extend(&[Some(value), None][..value.kind.slots()]);
    }

    pub(super) fn push_register(&mut self, kind: Kind, temporary: Register) {
        self.push(Value::new(kind, Place::Register(temporary)));
    }

    /// Pushes a temporary, for the caller to fill. It may be that of an operand, so those are dead once it is filled.
    pub(super) fn push_result(&mut self, kind: Kind) -> Register {
        self.held = 0;
        let result = self.temporary(kind);
        self.push_register(kind, result);
        result
    }

    /// Pushes what `source` holds now, which is a register or a primitive. The instruction's operands are dead
    /// afterwards.
    pub(super) fn push_loaded(&mut self, ty: Type, source: impl Into<Operand>) {
        let source = source.into();
        assert!(ty != Type::Ref || matches!(source, Operand::Register(_)), "a reference in memory is in a slot");
        let result = self.push_result(ty.kind());
        self.asm.load(ty, result, source);
    }

    /// The value whose first slot is `slots` below the top. Its temporary stays put until the instruction ends.
    pub(super) fn peek(&mut self, slots: usize) -> Value {
        let value = self.state.stack[self.depth() - slots].expect("verified code reads whole values");
        if let Place::Register(register) = value.place {
            self.held |= 1 << register.0;
        }
        value
    }

    pub(super) fn pop(&mut self) -> Value {
        let slots = if matches!(self.state.stack.last(), Some(None)) { 2 } else { 1 };
        let value = self.peek(slots);
        self.drop_slots(slots);
        value
    }

    pub(super) fn drop_slots(&mut self, count: usize) {
        self.state.stack.truncate(self.depth() - count);
    }

    /// A register for the current instruction to write. If none is free, the deepest value gives up its own.
    pub(super) fn temporary(&mut self, kind: Kind) -> Register {
        let candidates = frame::temporaries(kind.is_floating()).iter().filter(|it| self.held >> it.0 & 1 == 0);
        let first_use = |register| self.state.values().position(|(_, it)| it.place == Place::Register(register));
        let register = *candidates
            .min_by_key(|&&register| first_use(register))
            .expect("no instruction holds more values than there are temporaries");
        self.spill_where(|value| value.place == Place::Register(register));
        self.held |= 1 << register.0;
        register
    }

    fn pin_of(&self, slot: usize, kind: Kind) -> Option<Register> {
        self.pinning.in_block(self.block).register(slot, kind.is_floating())
    }

    /// Where a slot's value can be read without emitting anything.
    pub(super) fn slot_operand(&self, slot: usize, kind: Kind) -> Operand {
        let copy = self.pin_of(slot, kind).filter(|&pin| self.state.has_copy(pin, slot, kind));
        copy.map_or(self.frame_slot(slot).into(), Operand::from)
    }

    /// Changes no other register but r11, and leaves the flags alone.
    pub(super) fn load_into(&mut self, target: Register, value: Value) {
        match value.place {
            Place::Constant(0) if target.is_floating() => self.asm.xor_floats(target, target),
            Place::Constant(bits) if target.is_floating() => {
                self.asm.set(R11, bits);
                self.asm.move_bits(value.kind, target, R11);
            }
            Place::Constant(bits) if value.kind == Kind::Int => self.asm.set(target, bits as u32),
            Place::Constant(bits) => self.asm.set(target, bits),
            Place::Object(object) => self.load_from_root(Kind::Ref, target, RootSlot::constant(object)),
            Place::Slot(slot) => self.asm.copy(value.kind, target, self.slot_operand(slot, value.kind)),
            Place::Register(register) => self.asm.copy(value.kind, target, register),
        }
    }

    /// Somewhere to read the value from.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        match value.place {
            Place::Register(register) => register.into(),
            Place::Constant(_) | Place::Object(_) => self.writable(value).into(),
            Place::Slot(slot) => {
                let Some(pin) = self.pin_of(slot, value.kind) else { return self.frame_slot(slot).into() };
                self.load_into(pin, value);
                self.state.note_copy(pin, slot, value.kind);
                pin.into()
            }
        }
    }

    /// A register that holds the value and must not be changed.
    pub(super) fn readable(&mut self, value: Value) -> Register {
        match self.operand(value) {
            Operand::Register(register) => register,
            Operand::Memory(_) => self.writable(value),
        }
    }

    /// A temporary that holds the popped value and that nothing on the stack shares.
    pub(super) fn writable(&mut self, value: Value) -> Register {
        match value.place {
            Place::Register(register) if !self.state.uses(value.place) => register,
            _ => {
                let register = self.temporary(value.kind);
                self.load_into(register, value);
                register
            }
        }
    }

    /// Moves the chosen stack values to their own slots.
    pub(super) fn spill_where(&mut self, chosen: impl Fn(Value) -> bool) {
        self.spill_at(|_, value| chosen(value));
    }

    /// The same, by their positions too.
    pub(super) fn spill_at(&mut self, chosen: impl Fn(usize, Value) -> bool) {
        for position in 0..self.depth() {
            let home = self.home(position);
            let must_move = |&value: &Value| value.place != Place::Slot(home) && chosen(position, value);
            if let Some(value) = self.state.stack[position].filter(must_move) {
                self.store_in_root(self.frame_slot(home), value);
                self.state.stack[position] = Some(Value { place: Place::Slot(home), ..value });
            }
        }
    }

    /// A constant stays one if all the paths of an inlined callee will bring it.
    pub(super) fn flush(&mut self) {
        let callee = self.callee.clone();
        self.spill_at(|position, value| !(value.is_constant() && callee.as_ref().is_some_and(|it| it.keeps(position))));
    }

    /// A call keeps no register, and the collector looks for each reference in its own slot. Within an inlined callee,
    /// the site lists those slots, so it can leave constants out.
    pub(super) fn spill_for_call(&mut self) {
        let lists_roots = self.callee.is_some();
        self.spill_where(|value| match value.place {
            Place::Register(_) => true,
            _ => value.kind == Kind::Ref && !(lists_roots && value.is_constant()),
        });
    }

    fn move_to_temporary(&mut self, position: usize, value: Value) {
        let register = self.writable(value);
        self.state.stack[position] = Some(Value { place: Place::Register(register), ..value });
    }

    /// Takes the top values out of the stack's slots, which stop being theirs when they change position.
    fn lift(&mut self, slots: usize) {
        let positions = self.depth() - slots..self.depth();
        for value in self.state.stack[positions.clone()].iter().flatten() {
            if let Place::Register(register) = value.place {
                self.held |= 1 << register.0;
            }
        }
        for position in positions {
            let is_in_stack_slot =
                |value: &Value| matches!(value.place, Place::Slot(slot) if slot >= self.frame.locals);
            if let Some(value) = self.state.stack[position].filter(is_in_stack_slot) {
                self.move_to_temporary(position, value);
            }
        }
    }

    pub(super) fn duplicate(&mut self, count: u8, skip: u8) {
        if skip > 0 {
            self.lift((count + skip).into());
        }
        lanner_bytecode::duplicate(&mut self.state.stack, count, skip);
    }

    pub(super) fn swap(&mut self) {
        self.lift(2);
        let depth = self.depth();
        self.state.stack.swap(depth - 1, depth - 2);
    }

    /// Gives the stack its own copies of a local that is about to change.
    fn detach(&mut self, local: usize) {
        let is_local = |value: Value| value.place == Place::Slot(local);
        if let Some(&Some(top)) = self.state.stack.last().filter(|top| top.is_some_and(is_local)) {
            self.move_to_temporary(self.depth() - 1, top);
        }
        self.spill_where(is_local);
        self.state.forget_ranges_of(local);
    }

    pub(super) fn store_local(&mut self, local: usize) {
        let value = self.pop();
        self.detach(local);
        let (slot, pin) = (self.frame_slot(local), self.pin_of(local, value.kind));
        match pin {
            Some(pin) => {
                self.load_into(pin, value);
                self.store_register_in_root(value.kind, slot, pin);
            }
            None => self.store_in_root(slot, value),
        }
        self.state.non_null.set(local, self.is_non_null(value));
        self.state.forget_copies_of(local);
        if let Some(pin) = pin {
            self.state.note_copy(pin, local, value.kind);
        }
    }

    pub(super) fn increment(&mut self, local: usize, amount: i32) {
        self.detach(local);
        let operand = self.operand(Value::new(Kind::Int, Place::Slot(local)));
        self.asm.alu_immediate(Alu::Add, Kind::Int, operand, amount);
        if let Operand::Register(pin) = operand {
            self.store_register_in_root(Kind::Int, self.frame_slot(local), pin);
        }
    }

    pub(super) fn is_non_null(&self, value: Value) -> bool {
        value.is_non_null || matches!(value.place, Place::Slot(slot) if self.state.non_null.contains(slot))
    }

    /// Remembers a passed null check of a value that came from a local.
    pub(super) fn note_non_null(&mut self, value: Value) {
        match value.place {
            Place::Slot(local) if local < self.frame.locals => self.state.non_null.set(local, true),
            Place::Slot(_) | Place::Register(_) if self.callee.is_some() => {
                let duplicates = self.state.stack.iter_mut().flatten().filter(|other| other.place == value.place);
                duplicates.for_each(|duplicate| duplicate.is_non_null = true);
            }
            _ => {}
        }
    }
}
