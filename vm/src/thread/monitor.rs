//! Monitors. A lock is two bits of the object's header and an entry on its owner's lock stack (`layout::thread`), so
//! no frame holds anything that OSR or deoptimization would have to move.
//!
//! Threads that wait for a lock or a notification queue in a side table, keyed by the object's identity hash.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};

use super::stack::frame::Frame;
use super::state::Thread;
use super::waker::{INTERRUPT, MONITOR, Status, deadline_after};
use crate::base::{CONTENDED, LOCKED};
use crate::model::MethodRef;
use crate::object::{Local, NoCollection, RawRef, ReferenceSlot, RootSlot, Visitor};

const BUCKETS: usize = 256;
const SPINS: usize = 100;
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

struct Waiter {
    /// The address of its `Thread`.
    thread: usize,
    /// The address of the waiting thread's root for the object.
    root: usize,
    /// Whether it waits for the lock, rather than for a notification.
    is_entering: bool,
}

impl Waiter {
    fn new(thread: &Thread, object: &Local, is_entering: bool) -> Waiter {
        Waiter { thread: std::ptr::from_ref(thread) as usize, root: object.root_address(), is_entering }
    }

    /// Only for its waker and its status, and only while the queue is locked.
    fn thread(&self) -> &Thread {
        // SAFETY: a thread locks the queue before it stops waiting, unless its waker has been signalled.
        unsafe { &*(self.thread as *const Thread) }
    }

    fn is_for(&self, object: u64, entering: bool) -> bool {
        // SAFETY: a waiter leaves its queue before its root is dropped, and only the collector writes the root.
        self.is_entering == entering
            && unsafe { RootSlot::at(self.root as *mut u64) }.load().map(RawRef::bits) == Some(object)
    }
}

fn queue_of(object: RawRef) -> MutexGuard<'static, Vec<Waiter>> {
    static QUEUES: [Mutex<Vec<Waiter>>; BUCKETS] = [const { Mutex::new(Vec::new()) }; BUCKETS];
    QUEUES[object.identity_hash() as usize % BUCKETS].lock()
}

fn is_locked(object: RawRef) -> bool {
    object.status().load(Relaxed) & LOCKED != 0
}

fn try_acquire(object: RawRef) -> bool {
    object.status().fetch_update(Acquire, Relaxed, |status| (status & LOCKED == 0).then_some(status | LOCKED)).is_ok()
}

fn spin_to_acquire(object: RawRef) -> bool {
    for _ in 0..SPINS {
        std::hint::spin_loop();
        if try_acquire(object) {
            return true;
        }
    }
    false
}

fn acquire(thread: &Thread, object: &Local) {
    if !object.with_raw(spin_to_acquire) {
        thread.begin_pause(Status::Blocked);
        queue_to_acquire(thread, object);
        thread.set_status(Status::Runnable);
    }
}

fn queue_to_acquire(thread: &Thread, object: &Local) {
    thread.awaited.set(object);
    loop {
        let mut queue = object.with_raw(queue_of);
        let contend = |status| (status & LOCKED != 0).then_some(status | CONTENDED);
        if object.with_raw(|object| object.status().fetch_update(Relaxed, Relaxed, contend).is_ok()) {
            queue.push(Waiter::new(thread, object, true));
            drop(queue);
            thread.await_signal(MONITOR, None);
        } else {
            drop(queue);
        }
        if object.with_raw(spin_to_acquire) {
            return thread.awaited.clear();
        }
    }
}

/// Wakes one contender, which competes for the lock like any other thread.
fn release(object: RawRef) {
    if object
        .status()
        .fetch_update(Release, Relaxed, |status| (status & CONTENDED == 0).then_some(status & !LOCKED))
        .is_ok()
    {
        return;
    }
    let mut queue = queue_of(object);
    let next = queue.iter().position(|waiter| waiter.is_for(object.bits(), true)).map(|index| queue.remove(index));
    let has_more = queue.iter().any(|waiter| waiter.is_for(object.bits(), true));
    object.status().fetch_and(!(LOCKED | if has_more { 0 } else { CONTENDED }), Release);
    if let Some(next) = next {
        next.thread().waker.signal(MONITOR);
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
    unsafe { enter_raw(thread, object.raw(NoCollection::unchecked())) };
    let result = operation();
    exit_top(thread, 1);
    result
}

/// Lets other threads have a monitor that this one holds, until `operation` ends.
pub fn released(thread: &Thread, object: &Local, operation: impl FnOnce()) {
    object.with_raw(release);
    operation();
    acquire(thread, object);
}

pub fn enter_from_native(thread: &Thread, object: Local) {
    if !thread.locks.is_native(object.bits()) && !thread.locks.mark_lowest(object.bits(), RECURSIVE) {
        acquire(thread, &object);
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
    thread.begin_pause(if timeout.is_some() { Status::WaitingTimed } else { Status::Waiting });
    object.with_raw(queue_of).push(Waiter::new(thread, object, false));
    object.with_raw(release);
    let deadline = timeout.and_then(deadline_after);
    thread.awaited.set(object);
    while thread.await_signal(MONITOR | INTERRUPT, deadline) == INTERRUPT && !thread.is_interrupted() {}
    thread.awaited.clear();
    let mut queue = object.with_raw(queue_of);
    let own = queue.iter().position(|waiter| std::ptr::eq(waiter.thread(), thread));
    let was_notified = own.is_none_or(|index| queue.remove(index).is_entering);
    thread.waker.clear(MONITOR);
    drop(queue);
    if !was_notified {
        acquire(thread, object);
    } else if !object.with_raw(spin_to_acquire) {
        queue_to_acquire(thread, object);
    }
    thread.set_status(Status::Runnable);
    // A notification is not lost to an interrupt: the interrupt stays set instead.
    if was_notified { Ok(()) } else { thread.check_interrupt().map_err(|_| MonitorFault::Interrupted) }
}

/// Moves up to `count` waiting threads to the queue for the lock.
pub fn notify(thread: &Thread, object: &Local, count: usize) -> Outcome {
    check_owner(thread, object)?;
    for waiter in object.with_raw(queue_of).iter_mut().filter(|waiter| waiter.is_for(object.bits(), false)).take(count)
    {
        waiter.is_entering = true;
        waiter.thread().begin_pause(Status::Blocked);
        object.with_raw(|object| object.status().fetch_or(CONTENDED, Relaxed));
    }
    Ok(())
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
