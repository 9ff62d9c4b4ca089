//! A bit for each 8 bytes of the old generation. So one word of a bitmap covers one card.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use lanner_crew::claim_bits;

use crate::base::HEAP_START;
use crate::object::CARD_SIZE;

/// Every position is given as an address in the old generation.
#[derive(Clone, Copy)]
pub struct Bitmap<'a>(pub(super) &'a [AtomicU64]);

#[inline(always)]
fn bit_of(address: usize) -> usize {
    address / 8 % 64
}

#[inline(always)]
pub fn card_start(address: usize) -> usize {
    address & !(CARD_SIZE - 1)
}

/// The bits of the part of `range` that lies in its first card.
#[inline(always)]
fn leading_bits(range: &Range<usize>) -> u64 {
    u64::MAX >> (64 - (range.len() / 8).min(64)) << bit_of(range.start)
}

impl<'a> Bitmap<'a> {
    #[inline(always)]
    pub fn cell(self, address: usize) -> &'a AtomicU64 {
        &self.0[(address - HEAP_START) / CARD_SIZE]
    }

    /// The bits of the card that has this address.
    #[inline(always)]
    pub fn word(self, address: usize) -> u64 {
        self.cell(address).load(Acquire)
    }

    #[inline(always)]
    pub fn has(self, address: usize) -> bool {
        self.word(address) >> bit_of(address) & 1 != 0
    }

    /// How many bits of its card come before this address.
    #[inline(always)]
    pub fn count_before(self, address: usize) -> usize {
        (self.word(address) & ((1 << bit_of(address)) - 1)).count_ones() as usize
    }

    /// No other thread writes this card's bits meanwhile.
    #[inline(always)]
    pub fn set(self, address: usize) {
        self.cell(address).store(self.word(address) | 1 << bit_of(address), Release);
    }

    /// Other threads may be setting bits just outside `range`.
    pub fn fill(self, range: Range<usize>) {
        let mut start = range.start;
        while start < range.end {
            match leading_bits(&(start..range.end)) {
                u64::MAX => self.cell(start).store(u64::MAX, Release),
                bits => _ = self.cell(start).fetch_or(bits, Release),
            }
            start = card_start(start) + CARD_SIZE;
        }
    }

    /// Sets the bits of an object, and says whether this call was the first to.
    #[inline(always)]
    pub fn claim(self, object: Range<usize>, is_shared: bool) -> bool {
        let is_first = claim_bits(self.cell(object.start), leading_bits(&object), is_shared);
        let rest = card_start(object.start) + CARD_SIZE..object.end;
        if is_first && !rest.is_empty() {
            self.fill(rest);
        }
        is_first
    }

    /// Clears those bits of a card that `bits` lacks. It touches no page needlessly.
    #[inline(always)]
    pub fn retain(self, card: usize, bits: u64) {
        let word = self.word(card);
        if word & !bits != 0 {
            self.cell(card).store(word & bits, Relaxed);
        }
    }

    /// The first address in `range` whose bit is `value`, or else the range's end.
    #[inline(always)]
    pub fn find(self, value: bool, range: Range<usize>) -> usize {
        let mut start = range.start;
        while start < range.end {
            let rest = if value { self.word(start) } else { !self.word(start) } >> bit_of(start);
            if rest != 0 {
                return range.end.min(start + 8 * rest.trailing_zeros() as usize);
            }
            start = card_start(start) + CARD_SIZE;
        }
        range.end
    }

    /// The first run of bits in `range` that are all `value`.
    #[inline(always)]
    pub fn find_run(self, value: bool, range: Range<usize>) -> Option<Range<usize>> {
        let start = self.find(value, range.clone());
        (start < range.end).then(|| start..self.find(!value, start..range.end))
    }

    /// The last address with its bit set, from the card that starts at `lowest` up to `address` itself.
    #[inline(always)]
    pub fn find_last(self, lowest: usize, address: usize) -> Option<usize> {
        let (mut card, mut word) = (card_start(address), self.word(address) & u64::MAX >> (63 - bit_of(address)));
        while word == 0 {
            card = Some(card - CARD_SIZE).filter(|&card| card >= lowest)?;
            word = self.word(card);
        }
        Some(card + 8 * word.ilog2() as usize)
    }
}
