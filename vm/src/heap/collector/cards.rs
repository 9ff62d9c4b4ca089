//! Finds the slots of old objects that dirty cards cover.
//!
//! Few words of a card point where the collector is looking. So all are first compared with that range of addresses, as
//! if each were a reference, and an object is looked at only to tell whether a match is one.

use std::arch::x86_64::*;
use std::ops::Range;

use lanner_crew::Turns;

use crate::base::{NARROW_SHIFT, has_narrow_references};
use crate::heap::spaces::{Bitmap, Old};
use crate::object::{CARD_SIZE, HeapSlot, RawRef};

/// How many cards a thread takes at once.
const BATCH: usize = 64;
/// How many cards ahead it asks for their memory.
const LOOKAHEAD: usize = 4;

/// A list of cards, by address, that threads share out.
pub struct Cards {
    addresses: Vec<usize>,
    batches: Turns,
}

impl Cards {
    pub fn new(addresses: Vec<usize>) -> Cards {
        Cards { batches: Turns::new(addresses.len().div_ceil(BATCH)), addresses }
    }

    pub fn addresses(&self) -> &[usize] {
        &self.addresses
    }

    /// Those that no thread has taken.
    pub fn rest(&self) -> &[usize] {
        &self.addresses[self.addresses.len().min(BATCH * self.batches.taken())..]
    }

    /// The next batch. Each card's memory is fetched while those before it are scanned.
    pub fn take<'a>(&'a self, old: &'a Old, objects: Bitmap<'a>) -> Option<impl Iterator<Item = usize> + use<'a>> {
        let first = BATCH * self.batches.take()?;
        let (batch, starts) = (&self.addresses[first..self.addresses.len().min(first + BATCH)], old.starts());
        let fetch = move |&card: &usize| {
            (0..CARD_SIZE).step_by(64).for_each(|line| prefetch(card + line));
            [objects, starts].into_iter().for_each(|bitmap| prefetch(bitmap.cell(card).as_ptr() as usize));
        };
        batch.iter().take(LOOKAHEAD).for_each(fetch);
        Some(batch.iter().enumerate().map(move |(index, &card)| {
            batch.get(index + LOOKAHEAD).into_iter().for_each(fetch);
            card
        }))
    }
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: this is only a hint, which any address may be given.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

/// A bit for each slot that the card could have, set if it points into one of the ranges. Other threads may be writing
/// the card. Each aligned word is read whole, and is then either value.
///
/// # Safety
/// `card` is the start of one in the old generation.
#[inline(always)]
unsafe fn matches<const N: usize>(card: usize, targets: &[Range<usize>; N]) -> u128 {
    // SAFETY: the caller's promise, and every x86-64 has SSE2.
    unsafe {
        if !has_narrow_references() {
            let is_match = |index| {
                let value = (card as *const usize).add(index).read_volatile();
                targets.iter().fold(false, |any, range| any | (value.wrapping_sub(range.start) < range.len()))
            };
            return (0..CARD_SIZE / 8).fold(0u64, |bits, index| bits | u64::from(is_match(index)) << index).into();
        }
        // SSE2 compares only signed numbers, so each range is moved to the least of those.
        let signed = |address: usize| _mm_set1_epi32((address >> NARROW_SHIFT) as i32 ^ i32::MIN);
        let bounds = targets.each_ref().map(|range| (signed(range.start), signed(range.len())));
        let of_four = |index: usize| {
            let values = (card as *const __m128i).add(index).read_volatile();
            let is_within = |&(start, length)| _mm_cmplt_epi32(_mm_sub_epi32(values, start), length);
            bounds.iter().fold(_mm_setzero_si128(), |any, range| _mm_or_si128(any, is_within(range)))
        };
        let of_eight = |index| _mm_packs_epi32(of_four(2 * index), of_four(2 * index + 1));
        let of_sixteen = |index| _mm_movemask_epi8(_mm_packs_epi16(of_eight(2 * index), of_eight(2 * index + 1)));
        (0..CARD_SIZE / 64).fold(0, |bits, index| bits | (of_sixteen(index) as u128) << (16 * index))
    }
}

/// Gives `visit` each slot in the card, a referent too, that points into one of the `targets`, with the object that has
/// it. It leaves out those whose value `is_wanted` refuses, which need not be an object.
///
/// # Safety
/// `card` is the start of one in the old generation. `objects` covers only whole objects, which do not move meanwhile.
#[inline(always)]
pub unsafe fn scan<'n, const N: usize>(
    (old, objects): (&Old, Bitmap),
    card: usize,
    targets: &[Range<usize>; N],
    is_wanted: impl Fn(usize) -> bool,
    mut visit: impl FnMut(RawRef<'n>, HeapSlot<'n>),
) {
    let covered = objects.word(card);
    if covered == 0 {
        return;
    }
    // SAFETY: the caller's promise. What is loaded as a slot is followed only if the object says that it is one.
    unsafe {
        let (found, size, mut holder) = (matches(card, targets), HeapSlot::size(), None::<(RawRef, usize)>);
        for (first, mut bits) in [(card, found as u64), (card + 64 * size, (found >> 64) as u64)] {
            while bits != 0 {
                let address = first + size * bits.trailing_zeros() as usize;
                bits &= bits - 1;
                if is_wanted(HeapSlot::at(address).peek()) && covered >> (address / 8 % 64) & 1 != 0 {
                    let around = || Some(old.object_around(address)).map(|it| (it, it.address() + it.size()));
                    holder = holder.filter(|&(_, end)| address < end).or_else(around);
                    if let Some((object, slot)) = holder.and_then(|(it, _)| Some((it, it.slot_at(address)?))) {
                        visit(object, slot);
                    }
                }
            }
        }
    }
}
