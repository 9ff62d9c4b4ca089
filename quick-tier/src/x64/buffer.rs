//! The code buffer: operand encoding, labels, jumps and relocation.

use std::ops::Range;

use super::{Memory, Operand, Register, When};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// What four bytes of the code must come to hold.
enum Fixup {
    DistanceTo(Label),
    AddressOf(Label),
    DistanceToAddress(usize),
}

/// What decides an instruction's REX prefix, beyond its registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    /// Without a prefix, byte registers 4 to 7 are ah to bh.
    Byte,
    Default,
    Quad,
}

#[derive(Default)]
pub struct Assembler {
    bytes: Vec<u8>,
    labels: Vec<Option<u32>>,
    fixups: Vec<(u32, Fixup)>,
    /// The offsets that hold jump tables.
    pub tables: Vec<Range<u32>>,
}

impl Assembler {
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub(super) fn emit(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// An instruction with a ModRM byte. `field` is a register, or the digit that extends the opcode.
    pub(super) fn encode(&mut self, width: Width, opcode: &[u8], field: Register, operand: impl Into<Operand>) {
        let (field, operand) = (field.number(), operand.into());
        let (base, index) = match operand {
            Operand::Register(register) => (register.number(), 0),
            Operand::Memory(memory) => {
                (memory.base.map_or(0, Register::number), memory.index.map_or(0, |index| index.0.number()))
            }
        };
        let rex = u8::from(width == Width::Quad) << 3 | field >> 3 << 2 | index >> 3 << 1 | base >> 3;
        if rex != 0 || (width == Width::Byte && (field >= 4 || base >= 4)) {
            self.bytes.push(0x40 | rex);
        }
        self.emit(opcode);
        match operand {
            Operand::Register(_) => self.bytes.push(0xC0 | (field & 7) << 3 | base & 7),
            Operand::Memory(memory) => self.address((field & 7) << 3, memory),
        }
    }

    fn address(&mut self, field: u8, Memory { base, index, displacement }: Memory) {
        const HAS_INDEX_BYTE: u8 = 4;
        const NO_INDEX: u8 = 4 << 3;
        const NO_BASE: u8 = 5;
        let scaled = index.map_or(NO_INDEX, |(index, scale)| scale << 6 | (index.number() & 7) << 3);
        let base = base.map(|base| base.number() & 7);
        let (mode, length) = match base {
            None => (0, 4),
            Some(base) if displacement == 0 && base != NO_BASE => (0, 0),
            Some(_) if i8::try_from(displacement).is_ok() => (0x40, 1),
            Some(_) => (0x80, 4),
        };
        match base {
            Some(base) if index.is_none() && base != HAS_INDEX_BYTE => self.bytes.push(mode | field | base),
            _ => self.emit(&[mode | field | HAS_INDEX_BYTE, scaled | base.unwrap_or(NO_BASE)]),
        }
        self.emit(&displacement.to_le_bytes()[..length]);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.offset());
    }

    pub fn offset_of(&self, label: Label) -> Option<u32> {
        self.labels[label.0 as usize]
    }

    fn placeholder(&mut self, fixup: Fixup) {
        self.fixups.push((self.offset(), fixup));
        self.emit(&[0; 4]);
    }

    fn branch(&mut self, short: u8, long: &[u8], target: Label) {
        let distance = self.labels[target.0 as usize].map(|bound| i64::from(bound) - i64::from(self.offset() + 2));
        match distance.and_then(|distance| i8::try_from(distance).ok()) {
            Some(distance) => self.emit(&[short, distance as u8]),
            None => {
                self.emit(long);
                self.placeholder(Fixup::DistanceTo(target));
            }
        }
    }

    pub fn jump(&mut self, target: Label) {
        self.branch(0xEB, &[0xE9], target);
    }

    pub fn jump_if(&mut self, when: When, target: Label) {
        self.branch(0x70 | when.0, &[0x0F, 0x80 | when.0], target);
    }

    pub fn call_label(&mut self, target: Label) {
        self.emit(&[0xE8]);
        self.placeholder(Fixup::DistanceTo(target));
    }

    /// `address` is in the first 2 GB.
    pub fn call_address(&mut self, address: usize) {
        self.emit(&[0xE8]);
        self.placeholder(Fixup::DistanceToAddress(address));
    }

    /// Jumps to the target that `index` selects, which it overwrites. The table follows the jump.
    pub fn jump_through_table(&mut self, index: Register, targets: impl Iterator<Item = Label>) {
        let table = self.label();
        self.encode(Width::Default, &[0x8B], index, Memory::absolute(0).indexed(index, 4));
        self.fixups.push((self.offset() - 4, Fixup::AddressOf(table)));
        self.jump_to(index);
        self.align(4);
        self.bind(table);
        let start = self.offset();
        for target in targets {
            self.placeholder(Fixup::AddressOf(target));
        }
        self.tables.push(start..self.offset());
    }

    /// Pads with instructions that do nothing.
    pub fn align(&mut self, alignment: u32) {
        const LONG_NOP: [u8; 4] = [0x0F, 0x1F, 0x40, 0];
        let padding = (self.offset().wrapping_neg() % alignment) as usize;
        for _ in 0..padding / 4 {
            self.emit(&LONG_NOP);
        }
        self.emit(&[0x66, 0x66, 0x90][3 - padding % 4..]);
    }

    /// The code as it must be to run at `start`. `None` if a label in use was never bound.
    pub fn finish(mut self, start: usize) -> Option<Vec<u8>> {
        for (offset, fixup) in &self.fixups {
            let (offset, end) = (*offset as usize, offset + 4);
            let value = match *fixup {
                Fixup::DistanceTo(label) => self.labels[label.0 as usize]?.wrapping_sub(end),
                Fixup::AddressOf(label) => start as u32 + self.labels[label.0 as usize]?,
                Fixup::DistanceToAddress(address) => (address as u32).wrapping_sub(start as u32 + end),
            };
            self.bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
        }
        Some(self.bytes)
    }
}

#[cfg(test)]
mod tests {
    use lanner_bytecode::{Kind, Type};

    use crate::x64::*;

    fn assembled(write: impl FnOnce(&mut Assembler)) -> Vec<u8> {
        let mut assembler = Assembler::default();
        write(&mut assembler);
        assembler.finish(0x1000).unwrap()
    }

    #[test]
    fn irregular_base_registers_get_their_longer_forms() {
        assert_eq!(assembled(|it| it.copy(Kind::Int, RAX, R12.at(0))), [0x41, 0x8B, 0x04, 0x24]);
        assert_eq!(assembled(|it| it.copy(Kind::Int, RAX, R13.at(0))), [0x41, 0x8B, 0x45, 0]);
        assert_eq!(assembled(|it| it.copy(Kind::Int, RAX, Memory::absolute(16))), [0x8B, 0x04, 0x25, 16, 0, 0, 0]);
    }

    #[test]
    fn the_low_byte_of_rsi_takes_a_prefix() {
        assert_eq!(assembled(|it| it.store(Type::Byte, RAX.at(0), RSI)), [0x40, 0x88, 0x30]);
    }

    #[test]
    fn a_call_is_relative_to_where_the_code_is_placed() {
        assert_eq!(assembled(|it| it.call_address(0x1015)), [0xE8, 0x10, 0, 0, 0]);
    }
}
