//! The address map. All but the heap lies in the first 2 GB, so that machine code names a class, a method, a static
//! field or a card with a 32-bit constant.

pub mod arena;
mod extents;
pub mod mapping;
pub mod metadata;
pub mod reservation;
pub mod roots;

use std::io;
use std::ops::Range;

use once_cell::sync::OnceCell;

use self::reservation::Reservation;

/// The references that metadata and compiled code hold.
pub const ROOTS: Range<usize> = 0x0800_0000..0x1000_0000;
/// One byte for each card of the address space from 0 to the end of the heap, so the roots have cards too.
pub const CARDS: Range<usize> = 0x1000_0000..0x2000_0000;
pub const METADATA: Range<usize> = 0x2000_0000..0x4000_0000;
pub const CODE: Range<usize> = 0x4000_0000..0x8000_0000;
pub const HEAP_START: usize = 0x8000_0000;
/// Where the constants of a class snapshot lie. There are two places, so that a run can make one while it uses another.
pub const SNAPSHOTS: [Range<usize>; 2] = [0x100_0000_0000..0x100_4000_0000, 0x100_4000_0000..0x100_8000_0000];
pub const PAGE: usize = 4096;
pub const HUGE_PAGE: usize = 2 << 20;

/// Reserves the metadata, unless that has been done.
pub fn reserve_metadata() -> io::Result<&'static Reservation> {
    static DONE: OnceCell<Reservation> = OnceCell::new();
    DONE.get_or_try_init(|| Reservation::at(METADATA))
}

/// Reserves the global roots, unless that has been done.
pub fn reserve_roots() -> io::Result<&'static Reservation> {
    static DONE: OnceCell<Reservation> = OnceCell::new();
    DONE.get_or_try_init(|| Reservation::at(ROOTS))
}
