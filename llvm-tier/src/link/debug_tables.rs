//! Reads the object's line table and its description of frames, for profilers.

use gimli::{CfaRule, CieOrFde, DebugFrame, DebugLine, DebugLineOffset, LittleEndian, UnwindSection, X86_64};
use lanner_vm::compiler::{Bailout, PositionRecorder};
use object::{Object, ObjectSection};

use super::{Elf, malformed};
use crate::lower::Lines;

const ADDRESS_SIZE: u8 = 8;

/// Only the compiled function has such tables. Their addresses are not relocated, so they count from its `entry`.
pub fn read(elf: &Elf, entry: u32, lines: &Lines, positions: &mut PositionRecorder) -> Result<(), Bailout> {
    let section = |name| elf.section_by_name(name).ok_or_else(|| malformed(format!("it has no {name}")));
    read_lines(section(".debug_line")?.data().map_err(malformed)?, entry, lines, positions).map_err(malformed)?;
    read_frames(section(".debug_frame")?.data().map_err(malformed)?, entry, positions).map_err(malformed)
}

/// An instruction without a line goes with the one before it.
fn read_lines(bytes: &[u8], entry: u32, lines: &Lines, positions: &mut PositionRecorder) -> gimli::Result<()> {
    let mut rows = DebugLine::new(bytes, LittleEndian).program(DebugLineOffset(0), ADDRESS_SIZE, None, None)?.rows();
    while let Some((_, row)) = rows.next_row()? {
        if let Some(position) = row.line().and_then(|number| lines.get(number.get() as u32)?.position) {
            positions.mark(entry + row.address() as u32, position);
        }
    }
    Ok(())
}

/// LLVM may open the frame late, or on some paths only.
fn read_frames(bytes: &[u8], entry: u32, positions: &mut PositionRecorder) -> gimli::Result<()> {
    let (mut section, bases) = (DebugFrame::new(bytes, LittleEndian), gimli::BaseAddresses::default());
    section.set_address_size(ADDRESS_SIZE);
    let (mut entries, mut context) = (section.entries(&bases), gimli::UnwindContext::new());
    while let Some(found) = entries.next()? {
        let CieOrFde::Fde(function) = found else { continue };
        let mut rows = function.parse(DebugFrame::cie_from_offset)?.rows(&section, &bases, &mut context)?;
        while let Some(row) = rows.next_row()? {
            // The return address lies just below the address that the rule gives.
            if let CfaRule::RegisterAndOffset { register: X86_64::RSP, offset } = *row.cfa() {
                let offsets = entry + row.start_address() as u32..entry + row.end_address() as u32;
                positions.mark_frameless(offsets, offset as u32 - u32::from(ADDRESS_SIZE));
            }
        }
    }
    Ok(())
}
