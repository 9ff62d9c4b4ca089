//! Registers, addresses and condition codes.

use std::fmt;

use lanner_bytecode::Condition;

/// 0 to 15 are the integer registers, and 16 to 31 are xmm0 to xmm15.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R10: Register = Register(10);
pub const R11: Register = Register(11);
pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const R15: Register = Register(15);

pub const fn xmm(number: u8) -> Register {
    Register(16 + number)
}

impl Register {
    pub const COUNT: usize = 32;

    pub fn dwarf_number(self) -> u16 {
        const OF_INTEGERS: [u16; 16] = [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15];
        OF_INTEGERS.get(self.index()).copied().unwrap_or(u16::from(self.0) + 1)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_floating(self) -> bool {
        self.0 >= 16
    }

    pub(super) fn number(self) -> u8 {
        self.0 & 15
    }

    /// The memory at this offset from the register.
    pub fn at(self, displacement: i32) -> Memory {
        Memory { base: Some(self), index: None, displacement }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"].get(self.index()) {
            Some(name) => f.write_str(name),
            None => write!(f, "{}{}", if self.is_floating() { "xmm" } else { "r" }, self.number()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub(super) base: Option<Register>,
    /// With the logarithm of its scale.
    pub(super) index: Option<(Register, u8)>,
    pub(super) displacement: i32,
}

impl Memory {
    /// An address in the first 2 GB.
    pub fn absolute(address: u32) -> Self {
        Memory { base: None, index: None, displacement: address as i32 }
    }

    /// `scale` is 1, 2, 4 or 8.
    pub fn indexed(self, index: Register, scale: usize) -> Self {
        Memory { index: Some((index, scale.trailing_zeros() as u8)), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Operand::Register(register)
    }
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Self {
        Operand::Memory(memory)
    }
}

/// A condition code, by its encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct When(pub(super) u8);

impl When {
    pub const OVERFLOW: When = When(0);
    pub const BELOW: When = When(2);
    pub const NOT_BELOW: When = When(3);
    pub const EQUAL: When = When(4);
    pub const NOT_EQUAL: When = When(5);
    pub const ABOVE: When = When(7);
    pub const UNORDERED: When = When(10);
    pub const LESS: When = When(12);
    pub const GREATER: When = When(15);

    pub fn negated(self) -> Self {
        When(self.0 ^ 1)
    }

    pub fn signed(condition: Condition) -> Self {
        match condition {
            Condition::Eq => When::EQUAL,
            Condition::Ne => When::NOT_EQUAL,
            Condition::Lt => When::LESS,
            Condition::Ge => When::LESS.negated(),
            Condition::Gt => When::GREATER,
            Condition::Le => When::GREATER.negated(),
        }
    }
}
