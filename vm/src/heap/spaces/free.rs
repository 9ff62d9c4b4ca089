//! The old generation's free memory, and the sweep that finds it in the bitmap of what is used. Neither touches the
//! memory itself.
//!
//! A long run of free cards is an *extent*. The rest is divided into *spans*, which are whole cards too, and have
//! *holes* between their objects. A thread that takes either has it to itself.

use std::collections::BTreeMap;
use std::ops::Range;

use super::bitmap::Bitmap;
use crate::base::{HEAP_START, HUGE_PAGE};
use crate::object::CARD_SIZE;

const SMALLEST_EXTENT: usize = 32 << 10;
/// The size of a span, unless an extent cuts it short.
const SPAN: usize = 128 << 10;
/// One step of a sweep covers no more.
const LONGEST_STEP: usize = 8 << 20;
/// A span with less than this part free is not worth filling.
const WORTH_DIVISOR: usize = 16;
const BINS: usize = SMALLEST_EXTENT.ilog2() as usize + 1;

#[derive(Clone, Copy)]
pub struct Maps<'a> {
    pub starts: Bitmap<'a>,
    pub used: Bitmap<'a>,
    pub marks: Bitmap<'a>,
}

pub struct FreeSpace {
    /// All above it is free.
    top: usize,
    unswept: Range<usize>,
    /// A span in bin `n` has a hole of at least `2^n` bytes.
    bins: [Vec<Range<usize>>; BINS],
    /// The end of each, by its start.
    extents: BTreeMap<usize, usize>,
    in_extents: usize,
    /// For each huge page, whether it has been handed out since it was last released.
    is_resident: Vec<bool>,
    resident: usize,
}

impl FreeSpace {
    pub fn new() -> FreeSpace {
        FreeSpace {
            top: HEAP_START,
            unswept: 0..0,
            bins: Default::default(),
            extents: BTreeMap::new(),
            in_extents: 0,
            is_resident: Vec::new(),
            resident: 0,
        }
    }

    pub fn top(&self) -> usize {
        self.top
    }

    /// The bytes in spans, with their holes, and in what is still to be swept.
    pub fn occupied(&self) -> usize {
        self.top - HEAP_START - self.in_extents
    }

    pub fn resident(&self) -> usize {
        self.resident
    }

    /// Forgets what was free, since the bitmap has changed.
    pub fn begin_sweep(&mut self) {
        self.bins.iter_mut().for_each(Vec::clear);
        self.extents.clear();
        self.in_extents = 0;
        self.unswept = HEAP_START..self.top;
    }

    pub fn needs_sweep(&self) -> bool {
        !self.unswept.is_empty()
    }

    /// Says whether there was anything to sweep.
    pub fn sweep_step(&mut self, maps: Maps) -> bool {
        let has_work = self.needs_sweep();
        if has_work {
            let swept = self.unswept.start..self.sweep_from(self.unswept.clone(), maps);
            self.unswept.start = swept.end;
            swept.step_by(CARD_SIZE).for_each(|card| maps.marks.retain(card, 0));
        }
        has_work
    }

    /// Takes back a span or an extent, of which the bitmap tells what has been filled.
    pub fn give_back(&mut self, mut range: Range<usize>, maps: Maps) {
        while !range.is_empty() {
            range.start = self.sweep_from(range.clone(), maps);
        }
    }

    /// Files the extent or the span with which `range` starts, and gives its end.
    fn sweep_from(&mut self, range: Range<usize>, Maps { starts, used, .. }: Maps) -> usize {
        let step = range.start..range.end.min(range.start + LONGEST_STEP);
        let (mut holes, mut end) = (Holes::default(), step.start);
        while end < step.end {
            let word = used.word(end);
            let free_cards = holes.open / CARD_SIZE * CARD_SIZE;
            let is_all_free = free_cards == end - step.start;
            if free_cards >= SMALLEST_EXTENT && (word != 0 || !is_all_free) {
                break;
            }
            // A span ends within an object, so that no hole is cut in two.
            if end - step.start >= SPAN && word & 1 != 0 {
                break;
            }
            starts.retain(end, word);
            holes.add(word);
            end += CARD_SIZE;
        }
        let free_cards = holes.open / CARD_SIZE * CARD_SIZE;
        let joins_extent = free_cards >= SMALLEST_EXTENT || (end == self.top && free_cards > 0);
        if joins_extent && free_cards == end - step.start {
            self.add_extent(step.start..end);
            return end;
        }
        if joins_extent {
            end -= free_cards;
            holes.open -= free_cards;
            holes.free -= free_cards;
        }
        if holes.free * WORTH_DIVISOR >= end - step.start {
            self.bins[(holes.longest().ilog2() as usize).min(BINS - 1)].push(step.start..end);
        }
        end
    }

    fn add_extent(&mut self, Range { mut start, mut end }: Range<usize>) {
        self.in_extents += end - start;
        end = self.extents.remove(&end).unwrap_or(end);
        if let Some((&earlier, _)) = self.extents.range(..start).next_back().filter(|(_, end)| **end == start) {
            start = earlier;
        }
        self.extents.insert(start, end);
        if end == self.top {
            self.extents.remove(&start);
            self.in_extents -= end - start;
            self.top = start;
        }
    }

    /// A span or an extent with room for `size` bytes in one piece. The smallest holes that will do are filled first.
    pub fn take_for_promotion(&mut self, size: usize, maps: Maps) -> Range<usize> {
        let bin = (size.next_power_of_two().ilog2() as usize).min(BINS);
        loop {
            if let Some(span) = self.bins[bin..].iter_mut().find_map(Vec::pop) {
                return span;
            }
            if let Some(extent) = self.take_extent(size, SPAN) {
                return extent;
            }
            if !self.sweep_step(maps) {
                return self.take_from_top(size.max(SPAN));
            }
        }
    }

    /// Whole cards for one object, that end at `limit` or before.
    pub fn take_for_object(&mut self, size: usize, limit: usize, maps: Maps) -> Option<Range<usize>> {
        while self.sweep_step(maps) {}
        self.take_extent(size, 0).or_else(|| (self.top + size <= limit).then(|| self.take_from_top(size)))
    }

    /// From the lowest extent that has `least` bytes: up to `wanted`, if that is more.
    fn take_extent(&mut self, least: usize, wanted: usize) -> Option<Range<usize>> {
        let (&start, &end) = self.extents.iter().find(|(start, end)| *end - *start >= least)?;
        let taken = start..end.min(start + least.max(wanted).next_multiple_of(CARD_SIZE));
        self.extents.remove(&start);
        if taken.end < end {
            self.extents.insert(taken.end, end);
        }
        self.in_extents -= taken.len();
        self.note_resident(&taken);
        Some(taken)
    }

    fn take_from_top(&mut self, size: usize) -> Range<usize> {
        let taken = self.top..self.top + size.next_multiple_of(CARD_SIZE);
        self.top = taken.end;
        self.note_resident(&taken);
        taken
    }

    pub fn note_resident(&mut self, range: &Range<usize>) {
        let pages = (range.start - HEAP_START) / HUGE_PAGE..(range.end - HEAP_START).div_ceil(HUGE_PAGE);
        self.is_resident.resize(self.is_resident.len().max(pages.end), false);
        for is_resident in &mut self.is_resident[pages] {
            self.resident += if std::mem::replace(is_resident, true) { 0 } else { HUGE_PAGE };
        }
    }

    /// Gives `release` free huge pages, highest first, until no more than `keep` bytes are resident or none is left.
    pub fn trim(&mut self, keep: usize, mut release: impl FnMut(Range<usize>)) {
        let above_top = self.top..HEAP_START + self.is_resident.len() * HUGE_PAGE;
        let extents = self.extents.iter().rev().map(|(&start, &end)| start..end);
        for free in std::iter::once(above_top).chain(extents) {
            for page in ((free.start - HEAP_START).div_ceil(HUGE_PAGE)..(free.end - HEAP_START) / HUGE_PAGE).rev() {
                if self.resident <= keep {
                    return;
                }
                if std::mem::take(&mut self.is_resident[page]) {
                    self.resident -= HUGE_PAGE;
                    release(HEAP_START + page * HUGE_PAGE..HEAP_START + (page + 1) * HUGE_PAGE);
                }
            }
        }
    }
}

/// Sums up the holes in the words of a bitmap, in bytes, with no work for each hole.
#[derive(Default)]
struct Holes {
    free: usize,
    /// The hole that reaches the end of the last word.
    open: usize,
    /// Of those that reach the end of a word.
    longest_outer: usize,
    /// At `n`: not 0 if some word has `2^n` clear bits in a row.
    inner: [u64; 6],
}

impl Holes {
    #[inline(always)]
    fn add(&mut self, word: u64) {
        self.free += 8 * word.count_zeros() as usize;
        self.open += 8 * word.trailing_zeros() as usize;
        if word != 0 {
            self.longest_outer = self.longest_outer.max(self.open);
            self.open = 8 * word.leading_zeros() as usize;
            let mut runs = !word;
            for (log, seen) in self.inner.iter_mut().enumerate() {
                *seen |= runs;
                runs &= runs >> (1 << log);
            }
        }
    }

    /// At least half the true figure, and no more than it.
    fn longest(&self) -> usize {
        let inner = self.inner.iter().rposition(|&seen| seen != 0).map_or(0, |log| 8 << log);
        self.longest_outer.max(self.open).max(inner)
    }
}
