//! Reads LLVM's fault map (version 1), which lists the accesses that stand in for a test for null.

use lanner_vm::compiler::Bailout;

use super::malformed;

/// The version and the count of functions, then the function's address and its count of faults.
const HEADER_SIZE: usize = 24;

/// The offset of each access, and that of the code for null, in order. `entry` is the function's offset in the code.
pub fn parse(bytes: &[u8], entry: u32) -> Result<Vec<(u32, u32)>, Bailout> {
    let Some(([1, _, _, _, 1, 0, 0, 0, ..], records)) = bytes.split_first_chunk::<HEADER_SIZE>() else {
        return Err(malformed("its fault map is not of version 1, for one function"));
    };
    let (words, _) = records.as_chunks::<4>();
    let offsets = |[_kind, access, handler]: &[[u8; 4]; 3]| {
        (entry + u32::from_le_bytes(*access), entry + u32::from_le_bytes(*handler))
    };
    let mut faults: Vec<(u32, u32)> = words.as_chunks().0.iter().map(offsets).collect();
    faults.sort();
    Ok(faults)
}
