//! Slides the marked objects of the old generation together.
//!
//! The marks have a bit for each live word, so an object's new address is a count of bits, and headers stay whole. Threads
//! take *stripes* in order. Each updates the slots of the objects that start in its stripe, waits until their
//! destination has been vacated, and moves them.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use lanner_crew::Turns;

use super::team::{Team, with_team};
use crate::base::{Global, HEAP_START, flags};
use crate::heap::spaces::{Bitmap, Heap, card_start, poison};
use crate::object::{CARD_SIZE, HeapSlot, RawRef, ReferenceSlot, Strong, Weak, global_slots, mark_card, set_cards};
use crate::thread::World;

const STRIPE: usize = 128 << 10;

struct Stripe {
    /// The first live object that starts in it, or else its end.
    first: usize,
    /// The new address of its first live word. `None` if it has a pinned array, so that its objects stay.
    base: Option<usize>,
}

struct Plan<'a> {
    heap: &'a Heap,
    marks: Bitmap<'a>,
    old: Range<usize>,
    stripes: Vec<Stripe>,
    /// For each card, the live words of its stripe that come before it.
    words_before: Vec<u16>,
    /// Where the last live word goes.
    end: usize,
    turns: Turns,
}

/// The young generation holds nothing but pinned arrays, and `live` bytes are marked.
pub fn compact(heap: &Heap, world: &World, live: usize) {
    let (plan, token) = (Plan::new(heap, world), world.token());
    // SAFETY: the world is stopped, every root is marked, and each is relocated once.
    unsafe {
        let mut moved = |object| plan.moved(object);
        world.visit_roots(&mut moved);
        Strong::update_all(token, |object| Some(moved(object)));
        Weak::update_all(token, |object| Some(moved(object)));
        global_slots(token, Global::slots())
            .for_each(|slot| slot.load().into_iter().for_each(|it| slot.relocate(moved(it))));
        set_cards(plan.old.clone(), false);
    }
    heap.old.forget_objects();
    heap.old.note_resident(HEAP_START..plan.end);
    with_team(flags().heap.parallel_gc_threads, &|| plan.work(None), |team| plan.work(Some(team)));
    if flags().heap.poisons() {
        let mut rest = plan.old.clone();
        while let Some(free) = heap.old.used_words().find_run(false, rest.clone()) {
            rest.start = free.end;
            // SAFETY: no object has been moved there.
            unsafe { poison(free) };
        }
    }
    heap.old.clear_marks();
    heap.old.after_marking(live);
    heap.old.finish_sweep();
}

fn stripe_of(address: usize) -> usize {
    (address - HEAP_START) / STRIPE
}

impl<'a> Plan<'a> {
    fn new(heap: &'a Heap, world: &World) -> Self {
        let (old, marks, starts) = (heap.old.range(), heap.old.marks(), heap.old.starts());
        let pinned: Vec<_> = world.pinned().map(|array| stripe_of(array.address())).collect();
        let (mut stripes, mut words_before) = (Vec::new(), Vec::with_capacity(old.len() / CARD_SIZE));
        let mut next = HEAP_START;
        for start in old.clone().step_by(STRIPE) {
            let (end, mut words, mut first) = (old.end.min(start + STRIPE), 0, None);
            for card in (start..end).step_by(CARD_SIZE) {
                words_before.push(words as u16);
                words += marks.word(card).count_ones() as usize;
                let live_starts = if first.is_none() { marks.word(card) & starts.word(card) } else { 0 };
                first = first.or((live_starts != 0).then(|| card + 8 * live_starts.trailing_zeros() as usize));
            }
            let stays = pinned.contains(&stripes.len());
            stripes.push(Stripe { first: first.unwrap_or(end), base: (!stays).then_some(next) });
            // The last object that stays may reach into the next stripe, where its words count as the first.
            next = if stays { end } else { next + 8 * words };
        }
        Plan { heap, marks, old, turns: Turns::new(stripes.len()), stripes, words_before, end: next }
    }

    /// For the start of a marked object.
    #[inline(always)]
    fn new_address(&self, address: usize) -> usize {
        let words = self.words_before[(address - HEAP_START) / CARD_SIZE] as usize + self.marks.count_before(address);
        self.stripes[stripe_of(address)].base.map_or(address, |base| base + 8 * words)
    }

    /// # Safety
    /// The object is marked or young, and the result is not followed before it has been moved.
    #[inline(always)]
    unsafe fn moved<'n>(&self, object: RawRef<'n>) -> RawRef<'n> {
        // SAFETY: the caller's promise.
        if object.address() < self.old.end { unsafe { RawRef::at(self.new_address(object.address())) } } else { object }
    }

    fn work(&self, team: Option<&Team>) {
        let mut runs = Vec::new();
        while let Some(index) = self.turns.take() {
            // SAFETY: only this thread has the stripe, and nothing is moved onto it before it is finished.
            unsafe { self.update_slots(index, &mut runs) };
            if let Some((last, to)) = runs.last() {
                self.turns.wait_for_those_before(index.min(stripe_of(to + last.len() - 1) + 1));
            }
            for (run, to) in runs.drain(..) {
                self.heap.old.used_words().fill(to..to + run.len());
                if to != run.start {
                    // SAFETY: what was there has been moved, or is this run's own.
                    unsafe { (to as *mut u8).copy_from(run.start as *const u8, run.len()) };
                }
            }
            self.turns.finish(index);
            team.map(Team::summon_if_long);
        }
    }

    /// Also notes where its objects will start, and lists each run of them with its destination.
    ///
    /// # Safety
    /// The stripe's objects are still in place, and their slots have not been updated.
    unsafe fn update_slots(&self, index: usize, runs: &mut Vec<(Range<usize>, usize)>) {
        let end = self.old.end.min(HEAP_START + (index + 1) * STRIPE);
        let (mut address, starts) = (self.stripes[index].first, self.heap.old.starts());
        // One card's bits are written together, since another thread may have the rest of that card.
        let (mut card, mut bits) = (HEAP_START, 0);
        while address < end {
            // SAFETY: a marked object starts there, and all that it refers to is marked or young.
            let (size, to) = unsafe {
                let (object, to) = (RawRef::at(address), self.new_address(address));
                let update = |slot: HeapSlot| match slot.load() {
                    Some(target) if target.address() < self.old.end => slot.relocate(self.moved(target)),
                    Some(_) => mark_card(to + (slot.address() - address)),
                    None => {}
                };
                object.for_each_slot(update);
                object.referent_slot().into_iter().for_each(update);
                (object.size(), to)
            };
            if card_start(to) != card && bits != 0 {
                starts.cell(card).fetch_or(std::mem::take(&mut bits), Relaxed);
            }
            (card, bits) = (card_start(to), bits | 1 << (to / 8 % 64));
            self.heap.old.note_if_large(to..to + size);
            match runs.last_mut() {
                Some((run, _)) if run.end == address => run.end += size,
                _ => runs.push((address..address + size, to)),
            }
            address = self.marks.find(true, address + size..end);
        }
        starts.cell(card).fetch_or(bits, Relaxed);
    }
}
