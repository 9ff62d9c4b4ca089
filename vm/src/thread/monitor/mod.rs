//! Monitors. A lock is two bits of the object's header and an entry on its owner's lock stack (`layout::thread`), so
//! no frame holds anything that OSR or deoptimization would have to move.
//!
//! This file is a thread's own side of it. `contention.rs` has what happens between threads.

mod contention;
mod spinning;

use std::cell::{Cell, RefCell};
use std::time::Duration;

pub use self::contention::Contender;
use self::contention::{acquire, is_locked, release, try_acquire};
use super::stack::frame::Frame;
use super::state::Thread;
use super::waker::{Status, deadline_after};
use crate::model::MethodRef;
use crate::object::{Local, NoCollection, RawRef, ReferenceSlot, RootSlot, Visitor};

/// Added to the entry of a lock that the thread already held. Popping such an entry is the whole unlock.
pub const RECURSIVE: u64 = 1;

/// Why a wait, a notification or an exit has failed.
#[derive(Debug, PartialEq)]
pub enum MonitorFault {
    NotOwner,
    Interrupted,
}

type Outcome = std::result::Result<(), MonitorFault>;

#[derive(Default)]
#[repr(C)]
pub struct LockStack {
    pub(crate) top: Cell<usize>,
    pub(crate) end: Cell<usize>,
    pub(crate) start: Cell<usize>,
    storage: RefCell<Box<[Cell<u64>]>>,
    /// JNI's monitors outlive frames, so they are kept apart. While an object is here, this list holds its lock, and
    /// all its entries on the stack are recursive.
    native: RefCell<Vec<Local>>,
}

impl LockStack {
    fn with_entries<T>(&self, read: impl FnOnce(&[Cell<u64>]) -> T) -> T {
        let storage = self.storage.borrow();
        read(&storage[..storage.len() - (self.end.get() - self.top.get()) / 8])
    }

    fn push(&self, entry: u64) {
        let mut storage = self.storage.borrow_mut();
        let depth = storage.len() - (self.end.get() - self.top.get()) / 8;
        if depth == storage.len() {
            *storage = storage.iter().cloned().chain(std::iter::repeat_n(Cell::new(0), depth + 16)).collect();
            self.start.set(storage.as_ptr() as usize);
            self.end.set(storage.as_ptr_range().end as usize);
        }
        storage[depth].set(entry);
        self.top.set(storage.as_ptr() as usize + 8 * (depth + 1));
    }

    /// Removes the entry that has `above` others above it.
    fn remove(&self, above: usize) -> u64 {
        let entry = self.with_entries(|entries| {
            let moved = &entries[entries.len() - 1 - above..];
            moved.windows(2).for_each(|pair| pair[0].swap(&pair[1]));
            moved[above].get()
        });
        self.top.set(self.top.get() - 8);
        entry
    }

    /// Moves the top entry below so many others.
    fn sink(&self, above: usize) {
        self.with_entries(|entries| {
            entries[entries.len() - 1 - above..].windows(2).rev().for_each(|pair| pair[0].swap(&pair[1]));
        });
    }

    /// How many entries are above the topmost for the object at this address.
    fn find(&self, object: u64) -> Option<usize> {
        self.with_entries(|entries| entries.iter().rev().position(|entry| entry.get() & !RECURSIVE == object))
    }

    /// Bottom first. The thread is this one, or is stopped.
    pub fn objects(&self) -> Vec<Local> {
        // SAFETY: an entry is a reference, but for its tag.
        let object = |entry: &Cell<u64>| unsafe { Local::from_bits(entry.get() & !RECURSIVE) };
        self.with_entries(|entries| entries.iter().filter_map(object).collect())
    }

    pub fn native_objects(&self) -> Vec<Local> {
        self.native.borrow().clone()
    }

    fn is_native(&self, object: u64) -> bool {
        self.native.borrow().iter().any(|held| held.bits() == object)
    }

    /// Gives the lowest entry for `object` this mark or none, and says whether there is one.
    fn mark_lowest(&self, object: u64, mark: u64) -> bool {
        self.with_entries(|entries| {
            let Some(entry) = entries.iter().find(|entry| entry.get() & !RECURSIVE == object) else { return false };
            entry.set(object | mark);
            true
        })
    }

    fn has_entry_for(&self, object: u64) -> bool {
        self.find(object).is_some() || self.is_native(object)
    }

    pub(super) fn holds_any(&self) -> bool {
        self.top.get() != self.start.get()
    }

    pub(super) fn holds_any_from_native(&self) -> bool {
        !self.native.borrow().is_empty()
    }

    pub fn holds(&self, object: &Local) -> bool {
        object.with_raw(is_locked) && self.has_entry_for(object.bits())
    }

    /// # Safety
    /// The world is stopped.
    pub(super) unsafe fn visit(&self, visitor: &mut Visitor<'_, '_>) {
        self.with_entries(|entries| {
            for entry in entries {
                let mut object = entry.get() & !RECURSIVE;
                // SAFETY: an entry is a reference, but for its mark.
                unsafe { RootSlot::at(&raw mut object) }.visit(visitor);
                entry.set(object | entry.get() & RECURSIVE);
            }
        });
    }
}

/// # Safety
/// It may reach a safepoint, so the caller uses no raw reference afterwards.
pub unsafe fn enter_raw(thread: &Thread, object: RawRef) {
    if try_acquire(object) {
        thread.locks.push(object.bits());
    } else if thread.locks.has_entry_for(object.bits()) {
        thread.locks.push(object.bits() | RECURSIVE);
    } else {
        let object = Local::of(object);
        acquire(thread, &object);
        thread.locks.push(object.bits());
    }
}

/// Enters a monitor whose lock was elided, as if before the last `above` others. No other thread can hold it.
pub fn enter_late(thread: &Thread, object: RawRef, above: usize) {
    thread.locks.push(object.bits() | if try_acquire(object) { 0 } else { RECURSIVE });
    thread.locks.sink(above);
}

fn exit_entry(thread: &Thread, above: usize) {
    let entry = thread.locks.remove(above);
    if entry & RECURSIVE == 0 {
        // SAFETY: an entry without its mark is a reference.
        unsafe { RawRef::new(entry) }.into_iter().for_each(release);
    }
}

/// Exits the object's monitor if it is among the top `entered` entries, and says whether it was.
pub fn exit_raw(thread: &Thread, object: RawRef, entered: usize) -> bool {
    let Some(above) = thread.locks.find(object.bits()).filter(|&above| above < entered) else { return false };
    exit_entry(thread, above);
    true
}

pub fn exit_top(thread: &Thread, count: usize) {
    (0..count).for_each(|_| exit_entry(thread, 0));
}

pub fn synchronized<T>(thread: &Thread, object: &Local, operation: impl FnOnce() -> T) -> T {
    // SAFETY: the reference is not used again.
    thread.pinned(|| unsafe { enter_raw(thread, object.raw(NoCollection::unchecked())) });
    let result = operation();
    exit_top(thread, 1);
    result
}

/// Lets other threads have a monitor that this one holds, until `operation` ends.
pub fn released(thread: &Thread, object: &Local, operation: impl FnOnce()) {
    object.with_raw(release);
    operation();
    thread.pinned(|| acquire(thread, object));
}

pub fn enter_from_native(thread: &Thread, object: Local) {
    if !thread.locks.is_native(object.bits()) && !thread.locks.mark_lowest(object.bits(), RECURSIVE) {
        thread.pinned(|| acquire(thread, &object));
    }
    thread.locks.native.borrow_mut().push(object);
}

pub fn exit_from_native(thread: &Thread, object: &Local) -> Outcome {
    let index = thread.locks.native.borrow().iter().rposition(|held| held == object);
    let index = index.ok_or(MonitorFault::NotOwner)?;
    thread.locks.native.borrow_mut().remove(index);
    if !thread.locks.is_native(object.bits()) && !thread.locks.mark_lowest(object.bits(), 0) {
        object.with_raw(release);
    }
    Ok(())
}

pub fn exit_all_native(thread: &Thread) {
    for object in thread.locks.native_objects() {
        _ = exit_from_native(thread, &object);
    }
}

fn check_owner(thread: &Thread, object: &Local) -> Outcome {
    if thread.locks.holds(object) { Ok(()) } else { Err(MonitorFault::NotOwner) }
}

/// `Object.wait`. The lock stack keeps its entries meanwhile.
pub fn wait(thread: &Thread, object: &Local, timeout: Option<Duration>) -> Outcome {
    check_owner(thread, object)?;
    thread.check_interrupt().map_err(|_| MonitorFault::Interrupted)?;
    let deadline = timeout.and_then(deadline_after);
    let was_notified = thread.reporting_pin("Object.wait", || contention::await_notification(thread, object, deadline));
    contention::release_while_suspended(thread, object);
    thread.set_status(Status::Runnable);
    // A notification is not lost to an interrupt: the interrupt stays set instead.
    if was_notified { Ok(()) } else { thread.check_interrupt().map_err(|_| MonitorFault::Interrupted) }
}

/// Moves up to `count` waiting threads to the queue for the lock.
pub fn notify(thread: &Thread, object: &Local, count: usize) -> Outcome {
    check_owner(thread, object)?;
    object.with_raw(|object| contention::notify(object, count));
    Ok(())
}

/// Whether some thread holds the object's lock.
pub fn is_held(object: &Local) -> bool {
    object.with_raw(is_locked)
}

/// Enters the monitor of a synchronized method that has just got its frame. May reach a safepoint.
///
/// # Safety
/// The frame's first local is the receiver, if there is one.
#[inline(always)]
pub unsafe fn take_own_monitor(thread: &Thread, frame: &Frame, method: MethodRef) {
    if !method.access.is_synchronized() {
        return;
    }
    // SAFETY: the caller's promise, and the reference is not used after the entry.
    unsafe {
        let object = match method.access.is_static() {
            true => NoCollection::unchecked().global(&method.holder.mirror),
            false => RootSlot::at(frame.locals).load(),
        };
        if let Some(object) = object {
            enter_raw(thread, object);
            frame.locks.set(1);
        }
    }
}
