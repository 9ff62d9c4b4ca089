//! The free parts of a range of addresses. Neighbours merge, so what small users have given back serves a large one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub struct Extents {
    /// The length of each, by its start.
    by_start: BTreeMap<usize, usize>,
    /// The length and the start of each.
    by_length: BTreeSet<(usize, usize)>,
    total: usize,
}

impl Extents {
    pub fn total(&self) -> usize {
        self.total
    }

    pub fn longest(&self) -> usize {
        self.by_length.last().map_or(0, |extent| extent.0)
    }

    /// From the shortest extent that is long enough.
    pub fn take(&mut self, length: usize) -> Option<Range<usize>> {
        let &(found, start) = self.by_length.range((length, 0)..).next()?;
        self.remove(start, found);
        if found > length {
            self.insert(start + length, found - length);
        }
        Some(start..start + length)
    }

    /// Says whether all of it was free.
    pub fn take_exactly(&mut self, range: &Range<usize>) -> bool {
        let around = self.by_start.range(..=range.start).next_back().map(|(&start, &length)| start..start + length);
        let Some(around) = around.filter(|around| !range.is_empty() && range.end <= around.end) else { return false };
        self.remove(around.start, around.len());
        for rest in [around.start..range.start, range.end..around.end].into_iter().filter(|rest| !rest.is_empty()) {
            self.insert(rest.start, rest.len());
        }
        true
    }

    pub fn give(&mut self, Range { mut start, mut end }: Range<usize>) {
        if let Some(&length) = self.by_start.get(&end) {
            self.remove(end, length);
            end += length;
        }
        if let Some((&earlier, &length)) = self.by_start.range(..start).next_back()
            && earlier + length == start
        {
            self.remove(earlier, length);
            start = earlier;
        }
        self.insert(start, end - start);
    }

    fn insert(&mut self, start: usize, length: usize) {
        self.by_start.insert(start, length);
        self.by_length.insert((length, start));
        self.total += length;
    }

    fn remove(&mut self, start: usize, length: usize) {
        self.by_start.remove(&start);
        self.by_length.remove(&(length, start));
        self.total -= length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_merge_in_any_order() {
        for order in [[0, 1, 2], [2, 1, 0], [0, 2, 1], [1, 0, 2]] {
            let mut extents = Extents::default();
            extents.give(100..130);
            let pieces = [(); 3].map(|()| extents.take(10).unwrap());
            assert_eq!(extents.take(1), None);
            order.into_iter().for_each(|index| extents.give(pieces[index].clone()));
            assert_eq!((extents.total(), extents.take(30)), (30, Some(100..130)));
        }
    }

    #[test]
    fn a_range_is_taken_only_if_all_of_it_is_free() {
        let mut extents = Extents::default();
        extents.give(100..130);
        assert!(!extents.take_exactly(&(90..110)) && !extents.take_exactly(&(120..131)));
        assert!(extents.take_exactly(&(110..120)) && !extents.take_exactly(&(115..125)));
        assert_eq!((extents.total(), extents.longest()), (20, 10));
    }

    #[test]
    fn a_hole_is_filled_before_a_longer_extent_is_cut() {
        let mut extents = Extents::default();
        extents.give(0..50);
        extents.give(60..70);
        assert_eq!((extents.take(8), extents.longest()), (Some(60..68), 50));
    }
}
