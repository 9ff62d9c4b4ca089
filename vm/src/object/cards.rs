//! The card table: which 512 bytes of the old generation and of the global roots may point to young objects.

use std::ops::Range;

use crate::base::CARDS;

pub const TABLE: i32 = CARDS.start as i32;
pub const SHIFT: u32 = 9;
pub const DIRTY: u8 = 1;

pub const CARD_SIZE: usize = 1 << SHIFT;

#[inline(always)]
fn card_of(address: usize) -> *mut u8 {
    (TABLE as usize + (address >> SHIFT)) as *mut u8
}

/// # Safety
/// `slot` is in the heap or among the global roots.
#[inline(always)]
pub unsafe fn mark_card(slot: usize) {
    // SAFETY: the table covers those.
    unsafe { card_of(slot).write_volatile(DIRTY) }
}

/// # Safety
/// As for `mark_card`, for all of `range`.
pub unsafe fn set_cards(range: Range<usize>, dirty: bool) {
    let count = range.end.div_ceil(CARD_SIZE) - range.start / CARD_SIZE;
    // SAFETY: the table covers the range.
    unsafe { card_of(range.start).write_bytes(if dirty { DIRTY } else { 0 }, count) }
}

pub fn is_dirty(slot: usize) -> bool {
    assert!(CARDS.contains(&(card_of(slot) as usize)));
    // SAFETY: the card is in the table.
    unsafe { *card_of(slot) == DIRTY }
}

/// Cleans the dirty cards of `range`, and gives the part of `range` under each.
///
/// # Safety
/// As for `set_cards`. `range` starts at a page's worth of cards, and the world is stopped.
pub unsafe fn take_dirty(range: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    for group in range.clone().step_by(8 * CARD_SIZE) {
        // SAFETY: the table covers the range, in whole groups of eight.
        if unsafe { *card_of(group).cast::<u64>() } == 0 {
            continue;
        }
        for start in (group..range.end).step_by(CARD_SIZE).take(8) {
            // SAFETY: as above.
            if unsafe { card_of(start).replace(0) } != 0 {
                visit(start..range.end.min(start + CARD_SIZE));
            }
        }
    }
}
