//! Lays out an object's code and read-only data in one piece, and applies its relocations.

use std::ops::Range;

use lanner_vm::jit::{Bailout, Placer, library_function};
use object::{
    Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationTarget, SectionIndex, SectionKind,
    SymbolIndex, elf,
};
use rustc_hash::FxHashMap;

use super::{Elf, malformed};
use crate::lower::{ENTRY_SYMBOL, Tables};

/// The code cache aligns to this.
const MAX_ALIGNMENT: u64 = 64;
const TRAP_INSTRUCTION: u8 = 0xCC;

pub struct Loaded {
    pub bytes: Vec<u8>,
    pub entry: u32,
    /// The offsets that hold no instructions.
    pub data: Vec<Range<u32>>,
}

/// For the address that `placer` gives.
pub fn load(elf: &Elf, tables: &Tables, placer: &mut Placer) -> Result<Loaded, Bailout> {
    let (mut bytes, mut data) = (Vec::new(), Vec::new());
    let mut starts: FxHashMap<SectionIndex, usize> = FxHashMap::default();
    for section in elf.sections() {
        if section.name().is_ok_and(|name| name.starts_with(".text") || name.starts_with(".rodata")) {
            if section.align() > MAX_ALIGNMENT {
                return Err(malformed("a section needs more alignment than the code cache gives"));
            }
            bytes.resize(bytes.len().next_multiple_of(section.align().max(1) as usize), TRAP_INSTRUCTION);
            starts.insert(section.index(), bytes.len());
            if section.kind() != SectionKind::Text {
                data.push(bytes.len() as u32..bytes.len() as u32 + section.size() as u32);
            }
            bytes.extend(section.data().map_err(malformed)?);
        }
    }
    let base = placer.place(bytes.len())?;
    let address_of = |index: SymbolIndex| {
        let symbol = elf.symbol_by_index(index).map_err(malformed)?;
        let name = symbol.name().map_err(malformed)?;
        let address = match symbol.section_index() {
            Some(section) => starts.get(&section).map(|start| base + start + symbol.address() as usize),
            None => tables.symbols.get(name).copied().or_else(|| library_function(name)),
        };
        address.ok_or_else(|| malformed(format!("nothing defines '{name}'")))
    };
    for section in elf.sections() {
        let Some(&start) = starts.get(&section.index()) else { continue };
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else {
                return Err(malformed("a relocation has no symbol"));
            };
            let place = start + offset as usize;
            relocate(&mut bytes[place..], base + place, &relocation, address_of(symbol)?)?;
        }
    }
    let entry = elf.symbol_by_name(ENTRY_SYMBOL).ok_or_else(|| malformed("it has no entry"))?;
    let entry = address_of(entry.index())? - base;
    Ok(Loaded { bytes, entry: entry as u32, data })
}

/// `field` will lie at `address`.
fn relocate(field: &mut [u8], address: usize, relocation: &Relocation, symbol: usize) -> Result<(), Bailout> {
    let target = symbol as i64 + relocation.addend();
    let value = match relocation.flags() {
        RelocationFlags::Elf { r_type: elf::R_X86_64_64 } => {
            field[..8].copy_from_slice(&target.to_le_bytes());
            return Ok(());
        }
        RelocationFlags::Elf { r_type: elf::R_X86_64_32 | elf::R_X86_64_32S } => target,
        RelocationFlags::Elf { r_type: elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 } => target - address as i64,
        other => return Err(malformed(format!("it has a relocation of type {other:?}"))),
    };
    let value = i32::try_from(value).map_err(|_| malformed("a relocation does not fit 32 bits"))?;
    field[..4].copy_from_slice(&value.to_le_bytes());
    Ok(())
}
