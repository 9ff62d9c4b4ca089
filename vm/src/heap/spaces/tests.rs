//! The bitmaps and the free space, on tables of their own.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use fastrand::Rng;

use super::bitmap::Bitmap;
use super::free::{FreeSpace, Maps};
use crate::base::{HEAP_START, HUGE_PAGE};
use crate::object::CARD_SIZE;

const SIZE: usize = 8 << 20;

fn table() -> Vec<AtomicU64> {
    (0..4 * SIZE / CARD_SIZE).map(|_| AtomicU64::new(0)).collect()
}

/// Objects end to end, in runs that live or die together. Gives the live ones.
fn scatter(dice: &mut Rng, maps: Maps) -> Vec<Range<usize>> {
    let (mut live, mut start) = (Vec::new(), HEAP_START);
    while start < HEAP_START + SIZE {
        let (is_live, most_words, longest_run) = (dice.bool(), 1 << dice.u32(1..11), 1 << dice.u32(0..8));
        for _ in 0..dice.usize(1..=longest_run) {
            let object = start..(start + 8 * dice.usize(1..most_words)).min(HEAP_START + SIZE);
            start = object.end;
            if !object.is_empty() {
                maps.starts.set(object.start);
                live.extend(is_live.then_some(object).filter(|object| maps.used.claim(object.clone(), false)));
            }
        }
    }
    live
}

#[test]
fn a_sweep_leaves_the_starts_of_live_objects_and_hands_out_each_card_once() {
    for seed in 0..10 {
        let ([starts, used, marks, taken], mut dice) = ([(); 4].map(|()| table()), Rng::with_seed(seed));
        let (maps, taken) =
            (Maps { starts: Bitmap(&starts), used: Bitmap(&used), marks: Bitmap(&marks) }, Bitmap(&taken));
        let mut free = FreeSpace::new();
        free.take_for_object(SIZE, usize::MAX, maps).unwrap();
        let live = scatter(&mut dice, maps);
        free.begin_sweep();
        let mut offered = 0;
        while free.top() <= HEAP_START + SIZE {
            let most_words = 1 << dice.u32(2..13);
            let size = 8 * dice.usize(1..most_words);
            let span = free.take_for_promotion(size, maps);
            assert_eq!(taken.find(true, span.clone()), span.end, "seed {seed}");
            taken.fill(span.clone());
            let holes = std::iter::successors(maps.used.find_run(false, span.clone()), |hole| {
                maps.used.find_run(false, hole.end..span.end)
            });
            assert!(holes.clone().any(|hole| hole.len() >= size), "seed {seed}: no hole for {size} bytes");
            offered += holes.map(|hole| hole.len()).sum::<usize>();
        }
        let dead = SIZE - live.iter().map(Range::len).sum::<usize>();
        assert!(offered > dead * 3 / 4, "seed {seed}: {offered} of {dead}");
        let mut rest = HEAP_START..HEAP_START + SIZE;
        for object in live {
            assert_eq!(maps.starts.find(true, rest.clone()), object.start, "seed {seed}");
            assert_eq!(maps.starts.find_last(HEAP_START, object.end - 8), Some(object.start), "seed {seed}");
            rest.start = object.start + 8;
        }
    }
}

#[test]
fn free_pages_are_released_from_the_top_down_and_used_ones_never() {
    let [starts, used, marks] = [(); 3].map(|()| table());
    let (maps, mut free) =
        (Maps { starts: Bitmap(&starts), used: Bitmap(&used), marks: Bitmap(&marks) }, FreeSpace::new());
    let page = |index: usize| HEAP_START + index * HUGE_PAGE;
    free.take_for_object(5 * HUGE_PAGE, usize::MAX, maps).unwrap();
    maps.used.fill(page(2) + 64..page(2) + 128);
    free.begin_sweep();
    while free.sweep_step(maps) {}
    assert_eq!((free.top(), free.occupied()), (page(2) + CARD_SIZE, CARD_SIZE));
    let mut released = Vec::new();
    free.trim(2 * HUGE_PAGE, |pages| released.push(pages.start));
    assert_eq!(released, [page(4), page(3), page(1)]);
    free.trim(0, |pages| released.push(pages.start));
    assert_eq!((&released[3..], free.resident()), (&[page(0)][..], HUGE_PAGE));
    assert_eq!(free.take_for_object(HUGE_PAGE, 0, maps), Some(page(0)..page(1)));
    assert_eq!(free.take_for_object(2 * HUGE_PAGE, page(4), maps), None);
}
