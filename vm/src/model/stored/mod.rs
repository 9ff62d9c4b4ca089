//! Classes as a snapshot holds them: derived, with bodies for some methods, but with no loader, mirror or links.
//!
//! Each is a *unit*, with two parts: its *metadata*, and its *constants*, which are the class file, what parsing made of
//! it, and decoded bytecode. A unit points only into itself and into the units of its supertypes. Both parts are read to
//! the addresses at which they were made, so no pointer is ever adjusted.
//!
//! A file has the header, the constants of all units, the table of units, their keys, and then their metadata.

mod shelf;
mod workshop;

use std::hash::Hash;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use lanner_flags::Command;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64, xxh3_64_with_seed};

pub use self::shelf::{Shelf, Unit};
pub use self::workshop::Workshop;
use super::kernels::Kernel;
use crate::base::{flags, jdk};

const MAGIC: [u8; 8] = *b"LANNERCS";

/// How a class came to be, as far as the class itself does not show.
#[derive(Clone, Copy)]
pub struct Provenance {
    /// How many classes were defined before it.
    pub serial: u32,
    /// The unit that has its bytes.
    pub unit: Option<u32>,
    /// Whether it is that unit's class.
    pub is_taken: bool,
    pub gives_hints: bool,
    /// Whether the boot loader has found it in the JDK's image.
    pub is_from_image: bool,
}

/// Offsets in the file, or addresses of metadata.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    fn of(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    /// Of the rest of the header, the units and the keys.
    checksum: u64,
    environment: [u8; 16],
    units: Span,
    keys: Span,
    metadata: Span,
    /// An index into `SNAPSHOTS`.
    place: u32,
    next_secondary_id: u32,
    /// How many snapshots of this name came just before it.
    streak: u32,
    common_units: u32,
    /// What its methods have as their entry. The size of the code cache moves it.
    interpreter_entry: u64,
}

impl Header {
    fn checksum_with(&self, units: &[UnitRow], keys: &[KeyRow]) -> u64 {
        let own = xxh3_64(bytemuck::bytes_of(&Header { checksum: 0, ..*self }));
        xxh3_64_with_seed(bytemuck::cast_slice(keys), xxh3_64_with_seed(bytemuck::cast_slice(units), own))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct UnitRow {
    /// Of both parts.
    checksum: u64,
    metadata: Span,
    /// They start with the class file's bytes, and end with the recipe.
    constants: Span,
    bytes_end: u32,
    recipe_start: u32,
    /// Where the `ClassFile` is.
    file: u32,
    /// The address of the `Class`.
    class: u32,
}

fn checksum_of(constants: &[u8], metadata: &[u8]) -> u64 {
    xxh3_64_with_seed(constants, xxh3_64(metadata))
}

/// They are sorted.
#[derive(Clone, Copy, Pod, Zeroable, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
struct KeyRow {
    key: u32,
    unit: u32,
}

/// All that deriving a class depends on, but for its bytes, its supertypes and its `Origin`.
pub fn environment() -> u128 {
    let (flags, mut hasher) = (flags(), Xxh3Default::new());
    (buildid::build_id(), jdk().stamp()).hash(&mut hasher);
    let heap = &flags.heap;
    (heap.use_compressed_oops, heap.enable_contended, heap.restrict_contended).hash(&mut hasher);
    (heap.contended_padding_width, flags.runtime.finalization, &flags.optimizer.disable_intrinsic).hash(&mut hasher);
    Kernel::all().for_each(|kernel| kernel.fits().hash(&mut hasher));
    let commands = &flags.tiering.compile_commands;
    commands.values(Command::Blackhole).next().map(|_| format!("{commands:?}")).hash(&mut hasher);
    hasher.digest128()
}
