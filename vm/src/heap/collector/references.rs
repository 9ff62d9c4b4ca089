//! Soft, weak, final and phantom references, for the young collection and for marking.

use lanner_crew::Turns;
use parking_lot::{Condvar, Mutex};

use super::cards::prefetch;
use super::team::{Team, with_team};
use crate::base::{flags, uptime};
use crate::heap::policy::MB;
use crate::heap::spaces::{Heap, heap};
use crate::model::{Strength, known};
use crate::object::{HeapSlot, Local, NoCollection, RawRef, RawValue, ReferenceSlot, RootSlot};
use crate::thread::Thread;

/// How many references a thread clears at once.
const BATCH: usize = 256;

/// Which soft references count as strong: those that the program has used lately. The class library stamps each with
/// the `clock`, in milliseconds, which every collection sets.
#[derive(Clone, Copy)]
pub struct SoftPolicy {
    used_since: i64,
}

impl SoftPolicy {
    /// The last step before `OutOfMemoryError`.
    pub const CLEAR: SoftPolicy = SoftPolicy { used_since: i64::MAX };

    /// The less was free after the last collection, the sooner one goes.
    pub(super) fn by_age(heap: &Heap, token: &NoCollection) -> SoftPolicy {
        let used = heap.old.used() + heap.young.kept();
        let free_megabytes = (heap.max_size.saturating_sub(used) / MB) as i64;
        let clock = token.static_field(known().soft_clock).map_or(0, |clock| clock.read().bits() as i64);
        SoftPolicy { used_since: clock - free_megabytes * i64::from(flags().heap.soft_ref_lru_policy_ms_per_mb) }
    }

    fn keeps(self, reference: RawRef) -> bool {
        reference.field(known().soft_timestamp).is_some_and(|time| time.read().bits() as i64 >= self.used_since)
    }
}

pub(super) fn advance_soft_clock(token: &NoCollection) {
    if let Some(clock) = token.static_field(known().soft_clock) {
        clock.write(RawValue::Bits(uptime().as_millis() as u64));
    }
}

pub(super) trait Tracer<'n>: Sized {
    fn discovered(&mut self) -> &mut Discovered<'n>;

    fn is_live(&self, object: RawRef<'n>) -> bool;

    /// Makes the slot's object live, and the slot current. The slot is a live object's, or a global root.
    fn keep_alive(&mut self, slot: impl ReferenceSlot<'n>);

    /// Makes all that live objects strongly reach live.
    fn drain(&mut self);

    /// Clears those whose referents are dead, and makes them pending.
    fn clear_dead(&mut self, heap: &Heap, references: Vec<RawRef<'n>>) {
        for reference in references {
            if holds_dead(self, referent_of(reference)) {
                make_pending(heap, [reference; 2]);
            }
            clear_if_dead(self, referent_of(reference));
        }
    }
}

/// The live references whose referents have not been followed.
pub struct Discovered<'n> {
    policy: SoftPolicy,
    weak: Vec<RawRef<'n>>,
    finalizers: Vec<RawRef<'n>>,
    phantom: Vec<RawRef<'n>>,
}

// SAFETY: it goes only between the collector's threads, among which no object moves unseen.
unsafe impl Send for Discovered<'_> {}

impl<'n> Discovered<'n> {
    pub fn new(policy: SoftPolicy) -> Self {
        Discovered { policy, weak: Vec::new(), finalizers: Vec::new(), phantom: Vec::new() }
    }

    pub fn absorb(&mut self, other: &mut Discovered<'n>) {
        self.weak.append(&mut other.weak);
        self.finalizers.append(&mut other.finalizers);
        self.phantom.append(&mut other.phantom);
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = RawRef<'n>> + use<'n> {
        [&mut self.weak, &mut self.finalizers, &mut self.phantom].map(std::mem::take).into_iter().flatten()
    }

    /// Takes note of a live object if it is a reference. Gives the referent's slot if that counts as strong.
    #[inline(always)]
    pub fn add(&mut self, object: RawRef<'n>) -> Option<HeapSlot<'n>> {
        match object.class().strength? {
            Strength::Soft if self.policy.keeps(object) => return object.referent_slot(),
            Strength::Final if is_enqueued(object) => return object.referent_slot(),
            Strength::Soft | Strength::Weak => self.weak.push(object),
            Strength::Final => self.finalizers.push(object),
            Strength::Phantom => self.phantom.push(object),
        }
        None
    }
}

/// For a weak slot, once tracing has finished.
pub(super) fn clear_if_dead<'n>(tracer: &mut impl Tracer<'n>, slot: impl ReferenceSlot<'n>) {
    if holds_dead(tracer, slot) { slot.store(None) } else { tracer.keep_alive(slot) }
}

fn holds_dead<'n>(tracer: &impl Tracer<'n>, slot: impl ReferenceSlot<'n>) -> bool {
    slot.load().is_some_and(|object| !tracer.is_live(object))
}

pub(super) fn is_enqueued(reference: RawRef) -> bool {
    reference.slot(known().reference_next).load().is_some()
}

fn referent_of(reference: RawRef) -> HeapSlot {
    reference.slot(known().referent)
}

/// Puts a chain of references, given by its two ends, at the head of those that wait to be enqueued.
fn make_pending(heap: &Heap, [first, last]: [RawRef; 2]) {
    let head = RootSlot::global(first.token(), heap.pending_references.address());
    last.slot(known().reference_discovered).store(head.load());
    head.store(Some(first));
}

/// As `Tracer::clear_dead`, for old references once nothing is young. There may be millions, so all threads help, and
/// the list gets no dirty cards.
pub(super) fn clear_unmarked(heap: &Heap, references: &[RawRef], is_unmarked: impl Fn(usize) -> bool + Sync) {
    let addresses: Vec<usize> = references.iter().map(|reference| reference.address()).collect();
    let (turns, splicing) = (Turns::new(addresses.len().div_ceil(BATCH)), Mutex::new(()));
    let work = |team: Option<&Team>| {
        while let Some(batch) = turns.take().and_then(|index| addresses.chunks(BATCH).nth(index)) {
            batch.iter().for_each(|&address| prefetch(address + known().referent.offset as usize));
            // SAFETY: each is a reference that no other thread has. All that it is given is old, and so needs no card.
            unsafe {
                let all = batch.iter().map(|&address| RawRef::at(address));
                let dead: Vec<_> = all.filter(|&it| is_unmarked(referent_of(it).peek())).collect();
                dead.iter().for_each(|&reference| referent_of(reference).clear());
                dead.windows(2).for_each(|pair| pair[0].slot(known().reference_discovered).relocate(pair[1]));
                if let (Some(&first), Some(&last)) = (dead.first(), dead.last()) {
                    let _one_at_a_time = splicing.lock();
                    make_pending(heap, [first, last]);
                }
            }
            team.map(Team::summon_if_long);
        }
    };
    with_team(flags().heap.parallel_gc_threads, &|| work(None), |team| work(Some(team)));
}

/// Finishes tracing, once the tracer has been given all roots: clears or revives each referent that is not strongly
/// reachable, and makes its reference pending.
pub(super) fn process<'n>(heap: &Heap, tracer: &mut impl Tracer<'n>) {
    loop {
        tracer.drain();
        let weak = std::mem::take(&mut tracer.discovered().weak);
        tracer.clear_dead(heap, weak);
        let finalizers = std::mem::take(&mut tracer.discovered().finalizers);
        if finalizers.is_empty() {
            break;
        }
        // All are judged before any is revived, since one finalizable object may hold another.
        for &finalizer in finalizers.iter().filter(|&&it| holds_dead(tracer, referent_of(it))) {
            finalizer.slot(known().reference_next).store(Some(finalizer));
            make_pending(heap, [finalizer; 2]);
        }
        finalizers.into_iter().for_each(|finalizer| tracer.keep_alive(referent_of(finalizer)));
    }
    let phantom = std::mem::take(&mut tracer.discovered().phantom);
    tracer.clear_dead(heap, phantom);
}

static ANNOUNCED: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());

pub(in crate::heap) fn announce_pending() {
    if has_pending() {
        *ANNOUNCED.0.lock() = true;
        ANNOUNCED.1.notify_all();
    }
}

pub fn has_pending() -> bool {
    !heap().pending_references.is_null()
}

pub fn wait_for_pending(thread: &Thread) {
    while !has_pending() {
        thread.blocking(|| ANNOUNCED.1.wait_while(&mut ANNOUNCED.0.lock(), |announced| !std::mem::take(announced)));
    }
}

pub fn take_pending(thread: &Thread) -> Option<Local> {
    let list = thread.global(&heap().pending_references);
    heap().pending_references.clear();
    list
}
