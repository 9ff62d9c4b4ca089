//! The card table: which 512 bytes of the old generation and of the global roots have had a reference stored in them
//! since the last collection, or still point to young objects.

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

/// Cleans the dirty cards of `range`, and gives the start of each.
///
/// # Safety
/// As for `set_cards`. `range` starts at a page's worth of cards, and the world is stopped.
pub unsafe fn take_dirty(range: Range<usize>, mut visit: impl FnMut(usize)) {
    const GROUP: usize = 64;
    for first in range.step_by(GROUP * CARD_SIZE) {
        // SAFETY: the table covers the range, in whole groups, and nothing else uses it now.
        let group = unsafe { &mut *card_of(first).cast::<[u64; GROUP / 8]>() };
        if group.iter().fold(0, |any, eight| any | eight) != 0 {
            // The product gathers the lowest bit of each byte in the highest byte.
            let as_bits = |eight: u64| eight.wrapping_mul(0x0102_0408_1020_4080) >> 56;
            let mut dirty = std::mem::take(group).into_iter().rfold(0, |bits, eight| bits << 8 | as_bits(eight));
            while dirty != 0 {
                visit(first + dirty.trailing_zeros() as usize * CARD_SIZE);
                dirty &= dirty - 1;
            }
        }
    }
}
