//! Marks the old generation, and finds the live arenas of metadata. It can stop and go on, and the program may run
//! meanwhile.
//!
//! A store into an object that has been scanned could hide what it stores. But it dirties a card, each young collection
//! passes on the cards that it cleans, and those are scanned again. Young objects are not followed. Each is marked
//! as it is promoted, and the marking ends in a pause that has promoted them all and has looked at every root once more.
//!
//! The frames of a parked fiber count as slots of its `Continuation`. They are scanned only in such pauses, and again only
//! if the fiber has run.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use lanner_bytecode::BitSet;
use lanner_crew::Pool;
use parking_lot::Mutex;

use super::cards::{self, Cards, prefetch};
use super::references::{self, Discovered, SoftPolicy, Tracer};
use super::roots::{Reach, visit_fiber, visit_metadata, visit_roots};
use super::team::{Team, with_team};
use crate::base::{Arena, Global, HEAP_START, flags};
use crate::heap::spaces::{Bitmap, Heap};
use crate::object::{CARD_SIZE, HeapSlot, NoCollection, RawRef, ReferenceSlot, Weak, global_slots};
use crate::thread::fiber::{self, Unscanned};
use crate::thread::{Thread, World};

/// How many elements of an array one task covers.
const ELEMENTS: u32 = 256;
/// How many tasks a thread does between two looks at the clock or at the other threads.
const STEPS: u32 = 128;
/// How many tasks wait while their memory arrives.
const LOOKAHEAD: usize = 8;

/// Each has the address of an old object. Those stay where they are until the marking has ended or been dropped.
#[derive(Clone, Copy)]
enum Task {
    Mark(usize),
    /// From this index on.
    ScanElements(usize, u32),
    /// Of a marked object: its metadata and its referent.
    Revisit(usize),
}

pub type MustStop<'a> = &'a (dyn Fn() -> bool + Sync);

pub struct Marking {
    heap: &'static Heap,
    /// It tells this marking from the others, and is not 0.
    number: u32,
    /// From `add_last_roots` until the world goes on.
    is_in_pause: bool,
    pub soft: SoftPolicy,
    pool: Pool<Task>,
    /// The cards that are being scanned again, and by index those that are still to be.
    cards: Cards,
    changed: BitSet,
    passes: u32,
    /// A `Revisit` of each reference whose referent was not marked. There may be millions, so the lists are never joined.
    doubtful: Mutex<Vec<Vec<Task>>>,
    /// At the end, those references go here instead.
    settled: Option<Mutex<Discovered<'static>>>,
    live: AtomicUsize,
}

/// What one thread of a young collection owes a marking for the objects that it promotes, which count as marked. So
/// the marking need not keep up with promotion, however fast that is.
pub struct Handover<'a> {
    marking: &'a Marking,
    marks: Bitmap<'a>,
    tasks: Vec<Task>,
}

impl<'a> Handover<'a> {
    pub fn new(marking: &'a Marking) -> Self {
        Handover { marking, marks: marking.heap.old.marks(), tasks: Vec::new() }
    }

    /// `original` is being copied to `address`.
    #[inline(always)]
    pub fn note_promoted(&mut self, original: RawRef, address: usize) {
        let class = original.class();
        if class.strength.is_some() || class.metadata_link.is_some() || !class.arena().is_reached() {
            self.tasks.push(Task::Revisit(address));
        }
    }

    /// A promoted object points to this old one.
    #[inline(always)]
    pub fn note_target(&mut self, address: usize) {
        if !self.marks.has(address) {
            self.tasks.push(Task::Mark(address));
        }
    }

    pub fn finish(self, promoted: usize) {
        self.marking.pool.offer(self.tasks);
        self.marking.live.fetch_add(promoted, Relaxed);
    }
}

struct Marker<'a> {
    marking: &'a Marking,
    marks: Bitmap<'a>,
    young_start: usize,
    pending: Vec<Task>,
    discovered: Discovered<'static>,
    /// The references that have no referent.
    doubtful: Vec<Task>,
    live: usize,
    is_shared: bool,
}

impl Marking {
    /// Its roots only give it a start. Those that count come at its end.
    pub fn begin(heap: &'static Heap, world: &World, soft: SoftPolicy) -> Marking {
        // The sweep clears the last marks.
        heap.old.finish_sweep();
        Arena::forget_reached();
        static BEGUN: AtomicU32 = AtomicU32::new(0);
        let marking = Marking {
            heap,
            number: BEGUN.fetch_add(1, Relaxed) % u32::MAX + 1,
            is_in_pause: false,
            soft,
            pool: Pool::default(),
            cards: Cards::new(Vec::new()),
            changed: BitSet::default(),
            passes: 0,
            doubtful: Mutex::default(),
            settled: None,
            live: 0.into(),
        };
        marking.alone(|marker| visit_roots(world, marker));
        marking
    }

    fn alone(&self, work: impl FnOnce(&mut Marker)) {
        let mut marker = Marker::new(self, false);
        work(&mut marker);
        marker.finish();
    }

    /// With the cards that a young collection has found dirty. Those still waiting join them, so that none is scanned twice.
    pub fn note_changed(&mut self, cards: &Cards) {
        let waiting = std::mem::replace(&mut self.cards, Cards::new(Vec::new()));
        for card in cards.addresses().iter().chain(waiting.rest()) {
            self.changed.insert((card - HEAP_START) / CARD_SIZE);
        }
    }

    /// How often it has had nothing left to do but cards.
    pub fn passes(&self) -> u32 {
        self.passes.saturating_sub(1)
    }

    /// Once no young object is left but pinned arrays. Says whether it has added all. If so, and `trace` then
    /// finishes in the same pause, all that is live has been found. If not, `give_up_for_now` must follow.
    pub fn add_last_roots(&mut self, world: &World, must_stop: MustStop) -> bool {
        self.is_in_pause = true;
        let mut has_all = true;
        self.alone(|marker| {
            for arena in Arena::judge_all() {
                arena.reach();
                marker.globals(world.token(), arena.roots());
            }
            visit_roots(world, marker);
            let is_kept =
                |thread: &&Thread| !marker.is_unmarked(fiber::continuation_of(thread)) || thread.is_awaiting_monitor();
            let kept: Vec<_> = fiber::parked(world).filter(is_kept).collect();
            for (count, fiber) in (1..).zip(kept.into_iter().filter_map(|thread| Unscanned::of(thread, self.number))) {
                visit_fiber(world.token(), fiber, marker);
                if count % STEPS == 0 && must_stop() {
                    has_all = false;
                    break;
                }
            }
        });
        has_all
    }

    /// At the end of a pause that has not finished it.
    pub fn give_up_for_now(&mut self) {
        self.is_in_pause = false;
        Arena::acquit_all();
    }

    /// Drops those whose referents have been marked since, and follows soft ones that have been used since.
    fn reconsider_references(&mut self) {
        self.doubtful.get_mut().drain(..).for_each(|tasks| self.pool.offer(tasks));
    }

    /// Says whether it has run out of work. No safepoint may come meanwhile, but one that is under way.
    pub fn trace(&mut self, threads: u32, must_stop: MustStop) -> bool {
        loop {
            if self.pool.is_empty() && self.cards.rest().is_empty() {
                self.passes += 1;
                // Most were met before their referents, and the last pause should not have to look at those.
                if self.passes == 1 {
                    self.reconsider_references();
                    continue;
                }
                let changed = std::mem::take(&mut self.changed);
                self.cards = Cards::new(changed.iter().map(|index| HEAP_START + index * CARD_SIZE).collect());
                if self.cards.rest().is_empty() {
                    return true;
                }
            }
            let run = |team: Option<&Team>| {
                let mut marker = Marker::new(self, team.is_none());
                marker.work(team, must_stop);
                marker.finish();
            };
            with_team(threads, &|| run(None), |team| run(Some(team)));
            if must_stop() {
                return false;
            }
        }
    }

    /// After the last `trace`.
    pub fn finish_and_free(self, world: &World) {
        let (old, live) = (&self.heap.old, self.finish(world));
        // SAFETY: the world is stopped, and what was not marked has just lost its last references.
        unsafe { old.free_unmarked(live, flags().heap.poisons()) };
    }

    /// Deals with references and weak roots. Gives the size of what is marked.
    fn finish(mut self, world: &World) -> usize {
        self.reconsider_references();
        self.settled = Some(Mutex::new(Discovered::new(self.soft)));
        self.trace(flags().heap.parallel_gc_threads, &|| false);
        self.alone(|marker| {
            let token = marker.token();
            self.settled.iter().for_each(|settled| marker.discovered.absorb(&mut settled.lock()));
            references::process(self.heap, marker);
            global_slots(token, Global::slots()).for_each(|slot| references::clear_if_dead(marker, slot));
            Weak::update_all(token, |object| marker.is_live(object).then_some(object));
            fiber::end_unreachable(world, |continuation| marker.is_unmarked(continuation));
        });
        self.live.into_inner()
    }
}

impl<'a> Marker<'a> {
    fn new(marking: &'a Marking, is_shared: bool) -> Self {
        let (heap, discovered) = (marking.heap, Discovered::new(marking.soft));
        let (marks, young_start) = (heap.old.marks(), heap.young_start);
        Marker {
            marking,
            marks,
            young_start,
            pending: Vec::new(),
            discovered,
            doubtful: Vec::new(),
            live: 0,
            is_shared,
        }
    }

    fn token(&self) -> &'static NoCollection {
        // SAFETY: no safepoint begins while a marker exists, and what it leaves behind are old objects, as `Task` says.
        unsafe { NoCollection::unchecked() }
    }

    fn finish(mut self) {
        self.marking.pool.offer(self.pending);
        self.marking.settled.iter().for_each(|settled| settled.lock().absorb(&mut self.discovered));
        self.doubtful.extend(self.discovered.take_all().map(|reference| Task::Revisit(reference.address())));
        self.marking.doubtful.lock().extend(Some(self.doubtful).filter(|tasks| !tasks.is_empty()));
        self.marking.live.fetch_add(self.live, Relaxed);
    }

    /// Until no thread has anything left to mark, or it must stop. Only the leader has the team.
    fn work(&mut self, team: Option<&Team>, must_stop: MustStop) {
        let (Marking { pool, cards, heap, .. }, marks) = (self.marking, self.marks);
        let old = [heap.old.range()];
        let cooperate = |this: &mut Self| {
            this.is_shared |= team.is_some_and(Team::summon_if_long);
            pool.share(&mut this.pending);
            !must_stop()
        };
        pool.join();
        while self.drain_while(cooperate) && cooperate(self) {
            if let Some(batch) = cards.take(&heap.old, marks) {
                batch.for_each(|card| self.rescan(card, &old));
            } else if let Some(tasks) = pool.steal(must_stop) {
                self.pending = tasks;
            } else {
                return;
            }
        }
        pool.leave(std::mem::take(&mut self.pending));
    }

    /// Says whether it has run out of tasks.
    #[inline(always)]
    fn drain_while(&mut self, may_go_on: impl Fn(&mut Self) -> bool) -> bool {
        let mut waiting = VecDeque::new();
        loop {
            for _ in 0..STEPS {
                while waiting.len() < LOOKAHEAD
                    && let Some(task) = self.pending.pop()
                {
                    let (Task::Mark(address) | Task::ScanElements(address, _) | Task::Revisit(address)) = task;
                    prefetch(address);
                    waiting.push_back(task);
                }
                let Some(task) = waiting.pop_front() else { return true };
                self.perform(task);
            }
            if !may_go_on(self) {
                self.pending.extend(waiting);
                return false;
            }
        }
    }

    #[inline(always)]
    fn perform(&mut self, task: Task) {
        // SAFETY: each task names an old object.
        let at = |address| unsafe { RawRef::at(address) };
        match task {
            Task::Mark(address) => self.mark(at(address)),
            Task::ScanElements(address, first) => self.scan_elements(at(address), first),
            Task::Revisit(address) => {
                visit_metadata(at(address), self);
                self.judge_referent(at(address));
            }
        }
    }

    #[inline(always)]
    fn mark(&mut self, object: RawRef<'static>) {
        let (class, size) = (object.class(), object.size());
        if !self.marks.claim(object.address()..object.address() + size, self.is_shared) {
            return;
        }
        self.live += size;
        visit_metadata(object, self);
        if class.element_class.is_some() {
            return self.scan_elements(object, 0);
        }
        object.for_each_slot(|slot| self.object(slot.peek()));
        if class.strength.is_some() {
            self.judge_referent(object);
        }
    }

    fn scan_elements(&mut self, array: RawRef<'static>, first: u32) {
        let end = (array.length() as u32).min(first + ELEMENTS);
        if end < array.length() as u32 {
            self.pending.push(Task::ScanElements(array.address(), end));
        }
        array.for_each_element(first as usize..end as usize, |slot| self.object(slot.peek()));
    }

    /// No card brings a reference back here, or it would be listed again and again. A young referent is marked as it is
    /// promoted, and a missing one may yet be stored by the reference's constructor.
    fn judge_referent(&mut self, reference: RawRef<'static>) {
        let Some(referent) = reference.referent_slot().map(HeapSlot::peek) else { return };
        if referent == 0 && !references::is_enqueued(reference) {
            self.doubtful.push(Task::Revisit(reference.address()));
        } else if self.is_unmarked(referent)
            && let Some(strong) = self.discovered.add(reference)
        {
            self.keep_alive(strong);
        }
    }

    /// Only marked objects matter: any other will be scanned whole, if at all.
    fn rescan(&mut self, card: usize, old: &[Range<usize>; 1]) {
        let (heap, marks, all) = (self.marking.heap, self.marks, &old[0]);
        let visit = |holder: RawRef<'static>, slot: HeapSlot<'static>| {
            if holder.referent_slot().is_none_or(|referent| referent.address() != slot.address()) {
                self.keep_alive(slot);
            }
        };
        // The program may have changed the word since it matched. Then the card is dirty again.
        let is_unmarked = |target| all.contains(&target) && !marks.has(target);
        // SAFETY: it is an old card, and only whole objects are marked.
        unsafe { cards::scan((&heap.old, marks), card, old, is_unmarked, visit) };
    }

    /// False for null, and for a young object.
    #[inline(always)]
    fn is_unmarked(&self, address: usize) -> bool {
        (HEAP_START..self.young_start).contains(&address) && !self.marks.has(address)
    }
}

impl Reach for Marker<'_> {
    #[inline(always)]
    fn object(&mut self, address: usize) {
        if self.is_unmarked(address) {
            self.pending.push(Task::Mark(address));
        }
    }

    fn fiber(&mut self, link: u64) {
        if !self.marking.is_in_pause {
            return;
        }
        // SAFETY: the world is stopped, and the object is marked.
        if let Some(fiber) = unsafe { Unscanned::at(link, self.marking.number) } {
            visit_fiber(self.token(), fiber, self);
        }
    }

    #[inline(always)]
    fn arena(&mut self, arena: &Arena) {
        if arena.reach() {
            self.globals(self.token(), arena.roots());
        }
    }
}

impl Tracer<'static> for Marker<'_> {
    fn discovered(&mut self) -> &mut Discovered<'static> {
        &mut self.discovered
    }

    fn is_live(&self, object: RawRef<'static>) -> bool {
        !self.is_unmarked(object.address())
    }

    fn keep_alive(&mut self, slot: impl ReferenceSlot<'static>) {
        self.object(slot.load().map_or(0, RawRef::address));
    }

    fn drain(&mut self) {
        self.drain_while(|_| true);
    }

    fn clear_dead(&mut self, heap: &Heap, references: Vec<RawRef<'static>>) {
        let (marks, old) = (self.marks, HEAP_START..self.young_start);
        references::clear_unmarked(heap, &references, |address| old.contains(&address) && !marks.has(address));
    }
}

/// For a pause that may take as long as it needs.
pub fn mark_all(heap: &'static Heap, world: &World, soft: SoftPolicy) -> usize {
    let mut marking = Marking::begin(heap, world, soft);
    marking.add_last_roots(world, &|| false);
    marking.trace(flags().heap.parallel_gc_threads, &|| false);
    marking.finish(world)
}
