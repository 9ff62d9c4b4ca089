//! Turns LLVM's object into code for the cache.
//!
//! It reads the object and the lowering's `Tables`. It must not call LLVM, change the graph, or install the code.

mod aligned_moves;
mod debug_tables;
mod fault_maps;
mod loader;
mod stack_maps;

use lanner_vm::compiler::notes::{Listing, Mark, Part};
use lanner_vm::compiler::{Bailout, Code, Placer, Query};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

use self::loader::Loaded;
use crate::lower::Tables;
use crate::ssa::Graph;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

pub fn link(object: &[u8], graph: &Graph, tables: Tables, query: &Query, placer: &mut Placer) -> Result<Code, Bailout> {
    let elf = Elf::parse(object).map_err(malformed)?;
    let Loaded { bytes, relocations, entry, data } = loader::load(&elf, &tables, placer)?;
    if query.wanted.listing {
        let symbols = tables.symbols.iter().map(|(name, symbol)| (symbol.address(0), name.clone())).collect();
        let marks = vec![Mark { offset: entry, part: Part::Entry, state: String::new() }];
        query.notes().listing = Listing { marks, data, symbols };
    }
    let sites = match elf.section_by_name(".llvm_stackmaps") {
        Some(section) => stack_maps::parse(section.data().map_err(malformed)?, entry, graph, &tables)?,
        None => Vec::new(),
    };
    let null_faults = match elf.section_by_name(".llvm_faultmaps") {
        Some(section) => fault_maps::parse(section.data().map_err(malformed)?, entry)?,
        None => Vec::new(),
    };
    let mut positions = graph.inlined.clone();
    debug_tables::read(&elf, entry, &tables.lines, &mut positions)?;
    let (traps, positions) = (tables.traps, positions.finish());
    Ok(Code { bytes, relocations, entry, sites, traps, null_faults, positions, ..Code::default() })
}

fn malformed(fault: impl std::fmt::Display) -> Bailout {
    Bailout(format!("LLVM's object is not as expected: {fault}"))
}
