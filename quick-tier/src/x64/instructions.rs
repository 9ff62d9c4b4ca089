//! Instructions, sized by Java's kinds and types. Moves leave the flags alone.

use lanner_bytecode::{Kind, Type};

use super::buffer::Width;
use super::{Assembler, Memory, Operand, RSP, Register, When};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left = 4,
    Unsigned = 5,
    Signed = 7,
}

#[derive(Clone, Copy)]
pub enum Unary {
    Not = 2,
    Negate = 3,
    /// Of rax, into rdx and rax.
    WideMultiply = 5,
    /// Of rdx and rax, into a quotient in rax and a remainder in rdx.
    Divide = 7,
}

#[derive(Clone, Copy)]
pub enum Sse {
    Sqrt = 0x51,
    Add = 0x58,
    Multiply = 0x59,
    ToOtherPrecision = 0x5A,
    Subtract = 0x5C,
    Divide = 0x5E,
}

const OPERAND_SIZE: u8 = 0x66;
const LOCK: u8 = 0xF0;

fn width(kind: Kind) -> Width {
    if matches!(kind, Kind::Int | Kind::Float) { Width::Default } else { Width::Quad }
}

fn digit(digit: u8) -> Register {
    Register(digit)
}

impl Assembler {
    fn scalar(&mut self, kind: Kind, width: Width, opcode: u8, register: Register, operand: impl Into<Operand>) {
        self.emit(&[if kind == Kind::Float { 0xF3 } else { 0xF2 }]);
        self.encode(width, &[0x0F, opcode], register, operand);
    }

    /// Reads a value of this type, and extends a narrow one to an int.
    pub fn load(&mut self, ty: Type, target: Register, source: impl Into<Operand>) {
        let source = source.into();
        match ty {
            Type::Boolean => self.encode(Width::Byte, &[0x0F, 0xB6], target, source),
            Type::Byte => self.encode(Width::Byte, &[0x0F, 0xBE], target, source),
            Type::Char => self.encode(Width::Default, &[0x0F, 0xB7], target, source),
            Type::Short => self.encode(Width::Default, &[0x0F, 0xBF], target, source),
            Type::Int | Type::Long | Type::Ref => self.encode(width(ty.kind()), &[0x8B], target, source),
            Type::Float | Type::Double => match source {
                Operand::Register(_) => self.encode(Width::Default, &[0x0F, 0x28], target, source),
                Operand::Memory(_) => self.scalar(ty.kind(), Width::Default, 0x10, target, source),
            },
        }
    }

    /// As `load`, but nothing if the value is already there.
    pub fn copy(&mut self, kind: Kind, target: Register, source: impl Into<Operand>) {
        let source = source.into();
        if source != target.into() {
            self.load(kind.into(), target, source);
        }
    }

    /// An integer register may hold the bits of a float.
    pub fn store(&mut self, ty: Type, target: Memory, source: Register) {
        match ty.size() {
            _ if source.is_floating() => self.scalar(ty.kind(), Width::Default, 0x11, source, target),
            1 => self.encode(Width::Byte, &[0x88], source, target),
            size => {
                self.emit(if size == 2 { &[OPERAND_SIZE] } else { &[] });
                self.encode(width(ty.kind()), &[0x89], source, target);
            }
        }
    }

    pub fn store_immediate(&mut self, ty: Type, target: Memory, value: i32) {
        self.emit(if ty.size() == 2 { &[OPERAND_SIZE] } else { &[] });
        self.encode(width(ty.kind()), &[if ty.size() == 1 { 0xC6 } else { 0xC7 }], digit(0), target);
        self.emit(&value.to_le_bytes()[..ty.size().min(4)]);
    }

    fn with_register_in_opcode(&mut self, width: Width, opcode: u8, register: Register) {
        let rex = u8::from(width == Width::Quad) << 3 | register.number() >> 3;
        self.emit(&[0x40 | rex, opcode | register.number() & 7][usize::from(rex == 0)..]);
    }

    /// Sets all 64 bits of an integer register.
    pub fn set(&mut self, target: Register, value: impl Into<i64>) {
        let value = value.into();
        if let Ok(unsigned) = u32::try_from(value) {
            self.with_register_in_opcode(Width::Default, 0xB8, target);
            self.emit(&unsigned.to_le_bytes());
        } else if let Ok(signed) = i32::try_from(value) {
            self.encode(Width::Quad, &[0xC7], digit(0), target);
            self.emit(&signed.to_le_bytes());
        } else {
            self.with_register_in_opcode(Width::Quad, 0xB8, target);
            self.emit(&value.to_le_bytes());
        }
    }

    pub fn extend_int(&mut self, target: Register, source: impl Into<Operand>) {
        self.encode(Width::Quad, &[0x63], target, source);
    }

    pub fn load_address(&mut self, kind: Kind, target: Register, address: Memory) {
        self.encode(width(kind), &[0x8D], target, address);
    }

    pub fn copy_if(&mut self, when: When, kind: Kind, target: Register, source: impl Into<Operand>) {
        self.encode(width(kind), &[0x0F, 0x40 | when.0], target, source);
    }

    /// Writes only the low byte.
    pub fn set_if(&mut self, when: When, target: Register) {
        self.encode(Width::Byte, &[0x0F, 0x90 | when.0], digit(0), target);
    }

    pub fn alu(&mut self, op: Alu, kind: Kind, left: Register, right: impl Into<Operand>) {
        self.encode(width(kind), &[(op as u8) << 3 | 3], left, right);
    }

    fn with_immediate(&mut self, kind: Kind, long_opcode: u8, field: Register, operand: Operand, value: i32) {
        let is_short = i8::try_from(value).is_ok();
        self.encode(width(kind), &[long_opcode | u8::from(is_short) << 1], field, operand);
        self.emit(&value.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    pub fn alu_immediate(&mut self, op: Alu, kind: Kind, left: impl Into<Operand>, right: i32) {
        self.with_immediate(kind, 0x81, digit(op as u8), left.into(), right);
    }

    pub fn compare_byte(&mut self, left: Memory, right: u8) {
        self.encode(Width::Default, &[0x80], digit(Alu::Compare as u8), left);
        self.emit(&[right]);
    }

    /// Sets the flags as a comparison with 0 does.
    pub fn test(&mut self, kind: Kind, register: Register) {
        self.encode(width(kind), &[0x85], register, register);
    }

    pub fn test_bits(&mut self, operand: impl Into<Operand>, mask: u32) {
        self.encode(Width::Default, &[0xF7], digit(0), operand);
        self.emit(&mask.to_le_bytes());
    }

    pub fn multiply(&mut self, kind: Kind, left: Register, right: impl Into<Operand>) {
        self.encode(width(kind), &[0x0F, 0xAF], left, right);
    }

    pub fn multiply_immediate(&mut self, kind: Kind, target: Register, left: impl Into<Operand>, right: i32) {
        self.with_immediate(kind, 0x69, target, left.into(), right);
    }

    pub fn unary(&mut self, op: Unary, kind: Kind, operand: impl Into<Operand>) {
        self.encode(width(kind), &[0xF7], digit(op as u8), operand);
    }

    /// Fills rdx with the sign of rax.
    pub fn spread_sign(&mut self, kind: Kind) {
        self.emit(if kind == Kind::Int { &[0x99] } else { &[0x48, 0x99] });
    }

    /// The processor masks the count as Java does.
    pub fn shift(&mut self, op: Shift, kind: Kind, register: Register, count: u32) {
        self.encode(width(kind), &[0xC1], digit(op as u8), register);
        self.emit(&[count as u8]);
    }

    pub fn shift_by_rcx(&mut self, op: Shift, kind: Kind, register: Register) {
        self.encode(width(kind), &[0xD3], digit(op as u8), register);
    }

    /// Atomically replaces the value in rax by `new`. Sets `EQUAL` on success, and leaves the value found in rax.
    pub fn compare_and_swap(&mut self, kind: Kind, target: Memory, new: Register) {
        self.emit(&[LOCK]);
        self.encode(width(kind), &[0x0F, 0xB1], new, target);
    }

    /// Orders earlier stores before later loads. A locked addition costs less than `mfence`.
    pub fn fence(&mut self) {
        self.emit(&[LOCK]);
        self.alu_immediate(Alu::Add, Kind::Int, RSP.at(-64), 0);
    }

    pub fn nop(&mut self) {
        self.emit(&[0x90]);
    }

    pub fn pause(&mut self) {
        self.emit(&[0xF3, 0x90]);
    }

    pub fn push(&mut self, source: impl Into<Operand>) {
        match source.into() {
            Operand::Register(register) => self.with_register_in_opcode(Width::Default, 0x50, register),
            memory => self.encode(Width::Default, &[0xFF], digit(6), memory),
        }
    }

    pub fn pop(&mut self, target: Register) {
        self.with_register_in_opcode(Width::Default, 0x58, target);
    }

    pub fn call(&mut self, target: Memory) {
        self.encode(Width::Default, &[0xFF], digit(2), target);
    }

    pub fn jump_to(&mut self, target: Register) {
        self.encode(Width::Default, &[0xFF], digit(4), target);
    }

    pub fn leave(&mut self) {
        self.emit(&[0xC9]);
    }

    pub fn ret(&mut self) {
        self.emit(&[0xC3]);
    }

    pub fn trap(&mut self) {
        self.emit(&[0xCC]);
    }

    pub fn sse(&mut self, op: Sse, kind: Kind, left: Register, right: impl Into<Operand>) {
        self.scalar(kind, Width::Default, op as u8, left, right);
    }

    pub fn xor_floats(&mut self, left: Register, right: Register) {
        self.encode(Width::Default, &[0x0F, 0x57], left, right);
    }

    pub fn and_floats(&mut self, left: Register, right: Register) {
        self.encode(Width::Default, &[0x0F, 0x54], left, right);
    }

    /// Sets the flags as an unsigned comparison does. NaN sets `UNORDERED`, `BELOW` and `EQUAL`.
    pub fn compare_floats(&mut self, kind: Kind, left: Register, right: impl Into<Operand>) {
        self.emit(if kind == Kind::Double { &[OPERAND_SIZE] } else { &[] });
        self.encode(Width::Default, &[0x0F, 0x2E], left, right);
    }

    pub fn integer_to_float(&mut self, from: Kind, to: Kind, target: Register, source: impl Into<Operand>) {
        self.scalar(to, width(from), 0x2A, target, source);
    }

    /// Gives the least integer for NaN and for a value out of range.
    pub fn truncate_float(&mut self, from: Kind, to: Kind, target: Register, source: Register) {
        self.scalar(from, width(to), 0x2C, target, source);
    }

    /// Between an integer register and an xmm register, either way.
    pub fn move_bits(&mut self, kind: Kind, target: Register, source: Register) {
        self.emit(&[OPERAND_SIZE]);
        if target.is_floating() {
            self.encode(width(kind), &[0x0F, 0x6E], target, source);
        } else {
            self.encode(width(kind), &[0x0F, 0x7E], source, target);
        }
    }
}
