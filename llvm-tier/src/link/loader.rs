//! Lays out an object's code and read-only data in one piece, and applies its relocations.

use std::ops::Range;

use lanner_vm::compiler::{Bailout, Encoding, Placer, Relocation, Symbol};
use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, SectionKind, SymbolIndex, elf,
};
use rustc_hash::FxHashMap;

use super::{Elf, aligned_moves, malformed};
use crate::ir::ENTRY_SYMBOL;
use crate::lower::Tables;

/// The code cache aligns to this.
const MAX_ALIGNMENT: u64 = 64;
const TRAP_INSTRUCTION: u8 = 0xCC;

pub struct Loaded {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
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
            if tables.has_vectors && section.kind() == SectionKind::Text {
                aligned_moves::loosen(&mut bytes[starts[&section.index()]..]);
            }
        }
    }
    let symbol_of = |index: SymbolIndex| {
        let symbol = elf.symbol_by_index(index).map_err(malformed)?;
        let name = symbol.name().map_err(malformed)?;
        let found = match symbol.section_index() {
            Some(section) => starts.get(&section).map(|&start| Symbol::Own(start as u32 + symbol.address() as u32)),
            None => tables.symbols.get(name).copied().or_else(|| Symbol::library_function(name)),
        };
        found.ok_or_else(|| malformed(format!("nothing defines '{name}'")))
    };
    let mut relocations = Vec::new();
    for section in elf.sections() {
        let Some(&start) = starts.get(&section.index()) else { continue };
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else {
                return Err(malformed("a relocation has no symbol"));
            };
            let (offset, encoding) = (start as u32 + offset as u32, encoding(relocation.flags())?);
            relocations.push(Relocation { offset, encoding, symbol: symbol_of(symbol)?, addend: relocation.addend() });
        }
    }
    let base = placer.place(bytes.len())?;
    for relocation in &relocations {
        relocation.apply(&mut bytes, base)?;
    }
    let entry = elf.symbol_by_name(ENTRY_SYMBOL).ok_or_else(|| malformed("it has no entry"))?;
    Ok(Loaded { bytes, relocations, entry: symbol_of(entry.index())?.address(0) as u32, data })
}

fn encoding(flags: RelocationFlags) -> Result<Encoding, Bailout> {
    match flags {
        RelocationFlags::Elf { r_type: elf::R_X86_64_64 } => Ok(Encoding::Absolute64),
        RelocationFlags::Elf { r_type: elf::R_X86_64_32 | elf::R_X86_64_32S } => Ok(Encoding::Absolute32),
        RelocationFlags::Elf { r_type: elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 } => Ok(Encoding::Relative32),
        other => Err(malformed(format!("it has a relocation of type {other:?}"))),
    }
}
