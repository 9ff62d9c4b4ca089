//! The young collection: a depth-first copy, which keeps an object near those that it points to. An object stays once in
//! a survivor space, and is then promoted.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use lanner_crew::{Claim, FORWARDED, Pool, claim_header, forward};
use parking_lot::Mutex;

use super::cards::{self, Cards, prefetch};
use super::mark::{Handover, Marking};
use super::references::{self, Discovered, SoftPolicy, Tracer};
use super::team::{Team, with_team};
use crate::base::{AGED, Global, flags};
use crate::heap::spaces::{Heap, Promoter};
use crate::object::{CARD_SIZE, HeapSlot, RawRef, ReferenceSlot, Strong, Weak, global_slots, mark_card, take_dirty};
use crate::thread::{World, fiber};

/// What was allocated near an object tends to be copied soon after it, so memory this far to each side is fetched.
const NEIGHBOURHOOD: usize = 512;
/// How much of the survivor space a thread takes at once.
const CHUNK: usize = 16 << 10;
/// How many slots a thread updates between two looks at the clock or at the other threads.
const STEPS: u32 = 256;
/// The slots of cards wait until there are so many, which gives their objects time to arrive in the cache.
const GATHERED: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Copied {
    pub survived: usize,
    pub promoted: usize,
    /// The part that had survived before.
    pub survived_again: usize,
    pub threads: u32,
    /// The time that the roots took, without what they lead to.
    pub roots: Duration,
}

/// What the threads of one collection share.
struct Job<'h, 'n> {
    heap: &'h Heap,
    /// Where young objects lie.
    targets: [Range<usize>; 2],
    cards: Cards,
    pool: Pool<HeapSlot<'n>>,
    soft: SoftPolicy,
    marking: Option<&'h Marking>,
    finished: Mutex<(Copied, Discovered<'n>)>,
}

struct Copier<'a, 'n> {
    job: &'a Job<'a, 'n>,
    young_start: usize,
    eden_start: usize,
    /// The survivor space being filled, and this thread's part of it.
    destination: Range<usize>,
    free: Range<usize>,
    is_destination_full: bool,
    promoter: Promoter<'a>,
    handover: Option<Handover<'a>>,
    /// Slots that still point to young objects.
    pending: Vec<HeapSlot<'n>>,
    discovered: Discovered<'n>,
    is_shared: bool,
    steps: u32,
    copied: Copied,
}

/// Up to `capacity` bytes stay young. Also gives the old generation's cards that were dirty.
pub fn collect(
    heap: &Heap,
    world: &World,
    capacity: usize,
    soft: SoftPolicy,
    marking: Option<&Marking>,
) -> (Copied, Cards) {
    let (young, token, start) = (&heap.young, world.token(), Instant::now());
    let mut pinned: Vec<_> = world.pinned().filter(|array| array.address() >= heap.young_start).collect();
    pinned.sort_by_key(|array| array.address());
    pinned.dedup();
    let obstacles: Vec<_> = pinned.iter().map(|array| array.address()..array.address() + array.size()).collect();
    let has_obstacles = !pinned.is_empty() || young.spaces().iter().any(|space| !space.obstacles().is_empty());
    // An obstacle in the destination is not moved, and so stays one, even if it is no longer pinned.
    young.spare().add_obstacles(&obstacles);
    young.spare().open(capacity);
    // A pinned array is its own copy. It has no slots.
    let headers: Vec<_> = pinned.iter().map(|it| it.header().swap(it.bits() | FORWARDED, Relaxed)).collect();

    // All cards are cleaned before any is marked anew.
    let (mut dirty, mut dirty_roots) = (Vec::new(), Vec::new());
    // SAFETY: the world is stopped, and both ranges have cards.
    unsafe {
        take_dirty(heap.old.range(), |card| dirty.push(card));
        take_dirty(Global::slots(), |card| dirty_roots.push(card));
    }
    let job = Job {
        heap,
        // An obstacle may lie anywhere, and a card that points to one must be marked again even if it does not move.
        targets: match has_obstacles {
            true => [heap.young_start..young.eden.range().start, young.eden.range()],
            false => [young.survivors().filled(), young.eden.filled()],
        },
        cards: Cards::new(dirty),
        pool: Pool::default(),
        soft,
        marking,
        finished: Mutex::new((Copied::default(), Discovered::new(soft))),
    };
    let mut copier = Copier::new(&job, false);
    for card in dirty_roots {
        global_slots(token, card..card + CARD_SIZE).for_each(|slot| copier.keep_alive(slot));
    }
    Strong::update_young(token, heap.young_start, |object| Some(copier.new_place(object)));
    world.threads().for_each(|thread| world.visit_roots_of(thread, &mut |object| copier.new_place(object)));
    fiber::visit_recent(world, heap.young_start, &mut |object| copier.new_place(object));
    let roots = start.elapsed();

    let help = || {
        let mut helper = Copier::new(&job, true);
        helper.work(None);
        helper.finish();
    };
    with_team(flags().heap.parallel_gc_threads, &help, |team| copier.work(Some(team)));
    copier.is_shared = false;
    copier.discovered.absorb(&mut job.finished.lock().1);
    references::process(heap, &mut copier);
    Weak::update_young(token, heap.young_start, |object| copier.is_live(object).then(|| copier.new_place(object)));
    copier.finish();

    pinned.iter().zip(headers).for_each(|(array, header)| array.header().store(header, Relaxed));
    for space in [&young.eden, young.survivors()] {
        // SAFETY: all else that lived there has been copied.
        unsafe { space.empty(&obstacles, flags().heap.poisons()) };
    }
    young.swap_survivors();
    (Copied { roots, ..job.finished.into_inner().0 }, job.cards)
}

impl<'a, 'n> Copier<'a, 'n> {
    fn new(job: &'a Job<'a, 'n>, is_shared: bool) -> Self {
        let heap = job.heap;
        Copier {
            job,
            young_start: heap.young_start,
            eden_start: heap.young.eden.range().start,
            destination: heap.young.spare().range(),
            free: 0..0,
            is_destination_full: false,
            promoter: Promoter::new(&heap.old, job.marking.is_some()),
            handover: job.marking.map(Handover::new),
            pending: Vec::new(),
            discovered: Discovered::new(job.soft),
            is_shared,
            steps: 1,
            copied: Copied::default(),
        }
    }

    fn finish(mut self) {
        let promoted = self.promoter.finish();
        self.handover.into_iter().for_each(|handover| handover.finish(promoted));
        let (total, discovered) = &mut *self.job.finished.lock();
        total.survived += self.copied.survived;
        total.survived_again += self.copied.survived_again;
        total.promoted += promoted;
        total.threads += 1;
        discovered.absorb(&mut self.discovered);
    }

    /// Until no thread has anything left to copy. Only the leader has the team.
    fn work(&mut self, team: Option<&Team>) {
        let (job, old) = (self.job, &self.job.heap.old);
        job.pool.join();
        self.drain_with(team);
        while let Some(batch) = job.cards.take(old, old.used_words()) {
            for card in batch {
                let waiting = self.pending.len();
                // An old reference is not known to be live, so its referent waits for a marking.
                let gather = |_, slot: HeapSlot<'n>| {
                    prefetch(slot.peek());
                    self.pending.push(slot);
                };
                // SAFETY: it is an old card, and an object counts as used only once it is whole.
                unsafe { cards::scan((old, old.used_words()), card, &job.targets, |_| true, gather) };
                // An array's objects are then copied in its order.
                self.pending[waiting..].reverse();
                if self.pending.len() >= GATHERED {
                    self.drain_with(team);
                }
            }
            self.drain_with(team);
            self.cooperate(team);
        }
        while let Some(slots) = job.pool.steal(|| false) {
            self.pending.extend(slots);
            self.drain_with(team);
        }
    }

    fn drain_with(&mut self, team: Option<&Team>) {
        while let Some(slot) = self.pending.pop() {
            self.keep_alive(slot);
            self.steps -= 1;
            if self.steps == 0 {
                self.cooperate(team);
            }
        }
    }

    #[inline(never)]
    fn cooperate(&mut self, team: Option<&Team>) {
        self.steps = STEPS;
        self.is_shared |= team.is_some_and(Team::summon_if_long);
        self.job.pool.share(&mut self.pending);
    }

    #[inline(always)]
    fn is_condemned(&self, address: usize) -> bool {
        address >= self.young_start && !self.destination.contains(&address)
    }

    /// Copies the object if it is young and has no copy yet.
    fn new_place(&mut self, object: RawRef<'n>) -> RawRef<'n> {
        // SAFETY: it is condemned.
        if self.is_condemned(object.address()) { unsafe { self.evacuate(object) } } else { object }
    }

    /// Memory for the copy of an object that has this header.
    #[inline(always)]
    fn allocate(&mut self, header: u64, size: usize) -> usize {
        if header & u64::from(AGED) == 0 {
            if self.free.start + size <= self.free.end {
                self.free.start += size;
                return self.free.start - size;
            }
            if !self.is_destination_full
                && let Some(address) = self.take_from_destination(size)
            {
                return address;
            }
        }
        self.promoter.allocate(size)
    }

    #[inline(never)]
    fn take_from_destination(&mut self, size: usize) -> Option<usize> {
        let destination = self.job.heap.young.spare();
        if size > CHUNK / 8 {
            return destination.take(size);
        }
        let start = destination.take(CHUNK);
        self.is_destination_full = start.is_none();
        self.free = start? + size..start? + CHUNK;
        start
    }

    /// # Safety
    /// `object` is condemned.
    #[inline(always)]
    unsafe fn evacuate(&mut self, object: RawRef<'n>) -> RawRef<'n> {
        let from = object.address();
        // SAFETY: the copy goes to free space of the object's size, and the original keeps all but its status word.
        unsafe {
            let header = match claim_header(object.header(), self.is_shared) {
                Claim::Won(header) => header,
                Claim::Copied(address) => return RawRef::at(address),
            };
            let (size, is_reference) = (object.size(), object.class().strength.is_some());
            let address = self.allocate(header, size);
            self.copied.survived += size;
            self.copied.survived_again += if from < self.eden_start { size } else { 0 };
            prefetch(from + NEIGHBOURHOOD);
            prefetch(from - NEIGHBOURHOOD);
            prefetch(address + NEIGHBOURHOOD);
            let mut handover = self.handover.as_mut().filter(|_| address < self.young_start);
            handover.iter_mut().for_each(|it| it.note_promoted(object, address));
            // The original is the one to read: a load from the copy would have to wait for its wider stores.
            object.for_each_slot(
                #[inline(always)]
                |slot| {
                    let target = slot.peek();
                    if target >= self.young_start {
                        prefetch(target);
                        self.pending.push(HeapSlot::at(address + (slot.address() - from)));
                    } else if let Some(handover) = handover.as_mut().filter(|_| target != 0) {
                        handover.note_target(target);
                    }
                },
            );
            copy_object(from as *const u8, address as *mut u8, size);
            AtomicU64::from_ptr(address as *mut u64).store(header | u64::from(AGED), Relaxed);
            forward(object.header(), address);
            let copy = RawRef::at(address);
            if is_reference {
                self.pending.extend(self.discovered.add(copy));
            }
            copy
        }
    }
}

/// Most objects are a few words, for which a call of `memcpy` costs more than the copy.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
unsafe fn copy_object(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: each copy lies within `size` bytes.
    unsafe {
        let both_ends = |width: usize| {
            to.copy_from_nonoverlapping(from, width);
            to.add(size - width).copy_from_nonoverlapping(from.add(size - width), width);
        };
        match size {
            16..=32 => both_ends(16),
            33..=64 => both_ends(32),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}

impl<'n> Tracer<'n> for Copier<'_, 'n> {
    fn discovered(&mut self) -> &mut Discovered<'n> {
        &mut self.discovered
    }

    fn is_live(&self, object: RawRef<'n>) -> bool {
        !self.is_condemned(object.address()) || object.header().load(Relaxed) & FORWARDED != 0
    }

    /// Two threads may update one slot, since a card may cover an object that was just promoted. Both write the same.
    #[inline(always)]
    fn keep_alive(&mut self, slot: impl ReferenceSlot<'n>) {
        let Some(mut target) = slot.load() else { return };
        // SAFETY: only a condemned object is evacuated. The slot is in the heap or a global root, and its card is seen to.
        unsafe {
            if self.is_condemned(target.address()) {
                target = self.evacuate(target);
                slot.relocate(target);
            }
            if target.address() >= self.young_start && slot.address() < self.young_start {
                mark_card(slot.address());
            }
        }
    }

    fn drain(&mut self) {
        self.drain_with(None);
    }
}
