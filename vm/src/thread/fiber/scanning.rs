//! The parked fibers, as the collector sees them. The world is stopped.

use std::sync::atomic::Ordering::Relaxed;

use super::registry::REGISTRY;
use super::{Fiber, Stage};
use crate::object::{NoCollection, RawRef, Visitor};
use crate::thread::World;
use crate::thread::stack::walk::{PhysicalFrame, physical_frames};
use crate::thread::state::Thread;

pub fn parked(_: &World) -> impl Iterator<Item = &Thread> {
    let all = REGISTRY.lock().all.clone();
    all.into_iter().filter(|fiber| fiber.stage.get() == Stage::Parked).map(|fiber| &fiber.thread)
}

/// For a young collection: visits the roots of the parked fibers that may hold objects at or above `young_start`.
pub fn visit_recent<'n>(world: &'n World, young_start: usize, visitor: &mut Visitor<'_, 'n>) {
    REGISTRY.lock().recent.retain(|fiber| {
        let mut stays = fiber.stage.get() == Stage::Mounted;
        if fiber.stage.get() == Stage::Parked {
            world.visit_roots_of(&fiber.thread, &mut |object: RawRef<'n>| {
                let moved = visitor(object);
                stays |= moved.address() >= young_start;
                moved
            });
        }
        fiber.is_recent.set(stays);
        stays
    });
}

/// At the end of a marking: gives up the frames of the parked fibers whose continuations it has not reached.
pub fn end_unreachable(_: &World, is_dead: impl Fn(usize) -> bool) {
    let registry = &mut *REGISTRY.lock();
    for fiber in registry.all.iter().filter(|fiber| fiber.stage.get() == Stage::Parked) {
        if is_dead(fiber.thread.continuation.bits() as usize) {
            fiber.stage.set(Stage::Abandoned);
            registry.abandoned += 1;
        }
    }
}

/// A parked fiber whose frames a marking has yet to scan.
pub struct Unscanned<'a>(&'a Thread);

impl<'a> Unscanned<'a> {
    /// For what a `Continuation` has in the field that the VM adds. Of a marking's threads, only one gets it. A marking
    /// with the number 0 always does.
    ///
    /// # Safety
    /// The world is stopped, and the object is live.
    pub unsafe fn at(link: u64, marking: u32) -> Option<Unscanned<'a>> {
        // SAFETY: the caller's promise.
        Unscanned::of(&unsafe { (link as *const Fiber).as_ref() }?.thread, marking)
    }

    /// For one that `parked` has given.
    pub fn of(thread: &'a Thread, marking: u32) -> Option<Unscanned<'a>> {
        let fiber = thread.fiber().filter(|fiber| fiber.stage.get() == Stage::Parked)?;
        (marking == 0 || fiber.scanned_by.swap(marking, Relaxed) != marking).then_some(Unscanned(thread))
    }

    pub fn frames(&self) -> impl Iterator<Item = PhysicalFrame> {
        physical_frames(self.0)
    }

    pub fn visit_roots(&self, token: &'a NoCollection, visitor: &mut Visitor<'_, 'a>) {
        // SAFETY: both ways to get one need a stopped world.
        unsafe { self.0.visit_roots(token, visitor) }
    }
}

/// The address of the `Continuation` of one that `parked` has given.
pub fn continuation_of(thread: &Thread) -> usize {
    thread.continuation.bits() as usize
}
