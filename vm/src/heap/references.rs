//! Soft, weak, final and phantom references, for both collections.

use lanner_classfile::Type;
use parking_lot::{Condvar, Mutex};

use super::{Heap, Local, RawRef, load, store};
use crate::class::{FieldRef, Strength};
use crate::java::known::known;
use crate::thread::Thread;
use crate::vm;

/// Soft references are cleared only as the last step before `OutOfMemoryError`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SoftPolicy {
    Keep,
    Clear,
}

pub(super) trait Tracer {
    fn discovered(&mut self) -> &mut Discovered;

    fn is_live(&self, object: RawRef) -> bool;

    /// Makes the slot's object live, and the slot current.
    ///
    /// # Safety
    /// `slot` is a reference slot of a live object or a global root.
    unsafe fn keep_alive(&mut self, slot: usize);

    /// Makes all that live objects strongly reach live.
    fn drain(&mut self);
}

/// The live references whose referents have not been followed.
pub(super) struct Discovered {
    policy: SoftPolicy,
    weak: Vec<RawRef>,
    finalizers: Vec<RawRef>,
    phantom: Vec<RawRef>,
}

fn slot_of(reference: RawRef, field: FieldRef) -> usize {
    reference.address() + field.offset as usize
}

#[inline(always)]
pub(super) fn referent_slot(object: RawRef) -> Option<usize> {
    object.class().strength.map(|_| slot_of(object, known().referent))
}

impl Discovered {
    pub fn new(policy: SoftPolicy) -> Self {
        Discovered { policy, weak: Vec::new(), finalizers: Vec::new(), phantom: Vec::new() }
    }

    /// Takes note of a live object if it is a reference. Gives the referent's slot if that counts as strong.
    #[inline(always)]
    pub fn add(&mut self, object: RawRef) -> Option<usize> {
        // SAFETY: it is used only for a reference, which has the field.
        let is_enqueued = || unsafe { load(slot_of(object, known().reference_next), Type::Ref) } != 0;
        match object.class().strength? {
            Strength::Soft if self.policy == SoftPolicy::Keep => return referent_slot(object),
            Strength::Final if is_enqueued() => return referent_slot(object),
            Strength::Soft | Strength::Weak => self.weak.push(object),
            Strength::Final => self.finalizers.push(object),
            Strength::Phantom => self.phantom.push(object),
        }
        None
    }
}

/// # Safety
/// `slot` is a weak reference slot, and tracing has finished.
pub(super) unsafe fn clear_if_dead(tracer: &mut impl Tracer, slot: usize) {
    // SAFETY: the caller's promise.
    unsafe { if holds_dead(tracer, slot) { *(slot as *mut u64) = 0 } else { tracer.keep_alive(slot) } }
}

/// # Safety
/// `slot` is a reference slot.
unsafe fn holds_dead(tracer: &impl Tracer, slot: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe { RawRef::new(*(slot as *const u64)) }.is_some_and(|object| !tracer.is_live(object))
}

/// Finishes tracing: clears or revives each referent that is not strongly reachable, and makes its reference pending.
///
/// # Safety
/// The world is stopped, and the tracer has been given all roots.
pub(super) unsafe fn process(heap: &Heap, tracer: &mut impl Tracer) {
    let referent = |reference| slot_of(reference, known().referent);
    // SAFETY: the discovered objects are live references, which have these fields.
    unsafe {
        let make_pending = |reference: RawRef| {
            store(
                slot_of(reference, known().reference_discovered),
                Type::Ref,
                heap.pending_references.raw().map_or(0, RawRef::bits),
            );
            heap.pending_references.set_raw(Some(reference));
        };
        let clear_dead = |tracer: &mut _, references: Vec<RawRef>| {
            for reference in references {
                if holds_dead(tracer, referent(reference)) {
                    make_pending(reference);
                }
                clear_if_dead(tracer, referent(reference));
            }
        };
        loop {
            tracer.drain();
            let weak = std::mem::take(&mut tracer.discovered().weak);
            clear_dead(tracer, weak);
            let finalizers = std::mem::take(&mut tracer.discovered().finalizers);
            if finalizers.is_empty() {
                break;
            }
            // All are judged before any is revived, since one finalizable object may hold another.
            for &finalizer in finalizers.iter().filter(|&&finalizer| holds_dead(tracer, referent(finalizer))) {
                store(slot_of(finalizer, known().reference_next), Type::Ref, finalizer.bits());
                make_pending(finalizer);
            }
            finalizers.into_iter().for_each(|finalizer| tracer.keep_alive(referent(finalizer)));
        }
        let phantom = std::mem::take(&mut tracer.discovered().phantom);
        clear_dead(tracer, phantom);
    }
}

static ANNOUNCED: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());

pub(super) fn announce_pending() {
    if has_pending() {
        *ANNOUNCED.0.lock() = true;
        ANNOUNCED.1.notify_all();
    }
}

pub fn has_pending() -> bool {
    vm().heap.pending_references.raw().is_some()
}

pub fn wait_for_pending(thread: &Thread) {
    while !has_pending() {
        thread.blocking(|| ANNOUNCED.1.wait_while(&mut ANNOUNCED.0.lock(), |announced| !std::mem::take(announced)));
    }
}

pub fn take_pending() -> Option<Local> {
    let list = &vm().heap.pending_references;
    list.get().inspect(|_| list.set(None))
}
