//! The list of all fibers, and which of them have pages, are spare, or may hold young objects.
//!
//! A stack with pages costs about 12 KB with its page table, and a parked fiber uses about one. So only so many are
//! *resident*. Beyond that, those that have been parked longest are *packed*: their frames are copied, and their pages go.

use std::collections::VecDeque;
use std::io;

use lanner_host::limits;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::stacks::{Slot, Slots, ranges_of};
use super::{Fiber, Stage};
use crate::base::{flags, forget_pages};
use crate::thread::World;
use crate::thread::state::Thread;

/// One resident fiber for so many bytes of the machine's memory.
const MEMORY_FOR_EACH: usize = 384 << 10;
/// How many times the limit may be resident while packed ones keep waking.
const MOST_GROWTH: usize = 4;
const PACKED_AT_ONCE: usize = 256;
/// So many spare ones are never dropped.
const FEW_SPARES: usize = 256;

static RESIDENT_LIMIT: Lazy<usize> = Lazy::new(|| match flags().runtime.max_resident_virtual_threads {
    0 => (limits::memory() / MEMORY_FOR_EACH).clamp(4 * PACKED_AT_ONCE, 1 << 16),
    given => given as usize,
});

pub(super) struct Registry {
    pub all: Vec<&'static Fiber>,
    /// The latest last.
    spare: Vec<&'static Fiber>,
    /// The fewest that were spare since the last collection.
    unneeded: usize,
    pub abandoned: usize,
    pub recent: Vec<&'static Fiber>,
    /// In the order in which they are considered for packing.
    resident: VecDeque<&'static Fiber>,
    /// How many more than the limit may be resident.
    allowance: usize,
    slots: Slots,
}

// SAFETY: a fiber's cells are used only with a claim on it, or while the world is stopped.
unsafe impl Send for Registry {}

/// Only a running thread holds it, and reaches no safepoint meanwhile.
pub(super) static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    all: Vec::new(),
    spare: Vec::new(),
    unneeded: 0,
    abandoned: 0,
    recent: Vec::new(),
    resident: VecDeque::new(),
    allowance: 0,
    slots: Slots::new(),
});

/// # Safety
/// Their fibers need nothing in them.
unsafe fn forget_pages_of(slots: Vec<Slot>) {
    // SAFETY: the caller's promise.
    ranges_of(slots).into_iter().for_each(|range| unsafe { forget_pages(range) });
}

impl Registry {
    fn make_resident(&mut self, fiber: &'static Fiber) {
        // Threads that take turns would each be packed just before their turn, if there is no room for all of them.
        let wakes_again = fiber.stage.get() == Stage::Mounted && fiber.has_woken_packed.replace(true);
        if wakes_again && flags().runtime.max_resident_virtual_threads == 0 {
            self.allowance = (self.allowance + 1).min((MOST_GROWTH - 1) * *RESIDENT_LIMIT);
        }
        if self.resident.len() >= *RESIDENT_LIMIT + self.allowance {
            self.pack_some();
        }
        self.resident.push_back(fiber);
        fiber.unpack();
    }

    /// One that has run since the last look gets another round.
    fn pack_some(&mut self) {
        let mut packed = Vec::new();
        let wanted = PACKED_AT_ONCE.min(self.resident.len().div_ceil(2));
        for _ in 0..2 * self.resident.len() {
            let Some(fiber) = self.resident.pop_front_if(|_| packed.len() < wanted) else { break };
            if !fiber.try_claim() {
                self.resident.push_back(fiber);
            } else if fiber.has_run.replace(false) {
                fiber.let_go();
                self.resident.push_back(fiber);
            } else {
                fiber.pack();
                packed.push(fiber);
            }
        }
        // SAFETY: they are packed, and still claimed.
        unsafe { forget_pages_of(packed.iter().map(|fiber| fiber.slot).collect()) };
        packed.into_iter().for_each(Fiber::let_go);
    }
}

/// Gives a resident one.
pub(super) fn claim_spare(carrier: &Thread) -> io::Result<&'static Fiber> {
    let mut registry = REGISTRY.lock();
    let fiber = match registry.spare.pop() {
        Some(fiber) => {
            registry.unneeded = registry.unneeded.min(registry.spare.len());
            fiber.claim();
            fiber
        }
        None => {
            let fiber = Fiber::new(registry.slots.take()?, carrier.waker.get());
            registry.all.push(fiber);
            fiber
        }
    };
    if !fiber.is_resident.get() {
        registry.make_resident(fiber);
    }
    Ok(fiber)
}

/// For a claimed one that has ended.
pub(super) fn give_back(fiber: &'static Fiber) {
    fiber.let_go();
    REGISTRY.lock().spare.push(fiber);
}

#[cold]
pub(super) fn note_mounted(fiber: &'static Fiber) {
    let mut registry = REGISTRY.lock();
    if !fiber.is_resident.get() {
        registry.make_resident(fiber);
    }
    if !fiber.is_recent.replace(true) {
        registry.recent.push(fiber);
    }
}

/// Gives their slots.
///
/// # Safety
/// Nobody else can reach them.
unsafe fn free(fibers: Vec<&'static Fiber>) -> Vec<Slot> {
    // SAFETY: the caller's promise, and `Fiber::new` made each from a box.
    unsafe {
        forget_pages_of(fibers.iter().filter(|fiber| fiber.is_resident.get()).map(|fiber| fiber.slot).collect());
        fibers.into_iter().map(|fiber| Box::from_raw(std::ptr::from_ref(fiber).cast_mut()).slot).collect()
    }
}

/// Within a pause: takes the abandoned fibers out of the lists, and the spare ones that have not been needed since the
/// last. The result frees them, and should run once the world goes on. It reaches no safepoint.
pub fn drop_spares(_: &World) -> impl FnOnce() + use<> {
    let registry = &mut *REGISTRY.lock();
    let excess = registry.unneeded.saturating_sub(FEW_SPARES);
    let mut unlisted = Vec::new();
    // It takes a pass over all, which must be worth it.
    if excess + registry.abandoned > registry.all.len() / 16 {
        registry.spare.drain(..excess).for_each(|fiber| fiber.stage.set(Stage::Abandoned));
        let is_gone = |fiber: &Fiber| fiber.stage.get() == Stage::Abandoned;
        registry.recent.retain(|fiber| !is_gone(fiber));
        registry.resident.retain(|fiber| !is_gone(fiber));
        unlisted = registry.all.extract_if(.., |fiber| is_gone(fiber)).collect();
        registry.abandoned = 0;
    }
    registry.unneeded = registry.spare.len();
    registry.allowance = registry.allowance.min(registry.resident.len().saturating_sub(*RESIDENT_LIMIT));
    move || {
        if !unlisted.is_empty() {
            // SAFETY: no list has them, and no live object leads to them.
            let slots = unsafe { free(unlisted) };
            REGISTRY.lock().slots.free.extend(slots);
        }
    }
}
