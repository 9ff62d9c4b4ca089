//! Taking and releasing a lock, and the queues of the threads that wait for one or for a notification.
//!
//! A release wakes one *successor*, which competes for the lock like any other thread. Until that has the lock or sleeps
//! again, nobody else is woken and `CONTENDED` stays clear, so the running threads lock and unlock inline.
//!
//! Invariant: while a thread sleeps for a lock, either there is a successor, or the object is `LOCKED` and `CONTENDED`.
//!
//! A virtual thread that is the successor may have to wait for a carrier, and all carriers may be waiting for this lock.
//! So once one has queued anywhere, the threads that sleep for a lock also try it now and then.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use crossbeam::atomic::AtomicCell;
use crossbeam::utils::CachePadded;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::spinning::Spinner;
use crate::base::{CONTENDED, HASH_SHIFT, LOCKED};
use crate::object::{Local, RawRef, ReferenceSlot, RootSlot};
use crate::thread::fiber::virtual_thread::Unmountable;
use crate::thread::state::Thread;
use crate::thread::waker::{INTERRUPT, MONITOR, Status, Waker, deadline_after};

const FIRST_RETRY: Duration = Duration::from_millis(1);
const LONGEST_RETRY: Duration = Duration::from_secs(1);

static HAS_QUEUED_VIRTUAL_THREAD: AtomicBool = AtomicBool::new(false);

/// A thread's part in all this.
#[derive(Default)]
pub struct Contender {
    /// It changes only while the queue is locked.
    place: AtomicCell<Place>,
    spinner: Spinner,
}

/// Where a thread is in a `Queue`.
#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Outside,
    Waiting,
    Entering,
    Successor,
}

/// Only its own thread takes it out of its queue for good, before the thread or the root goes away.
#[derive(Clone, Copy, PartialEq)]
struct Waiter {
    /// The address of its `Thread`.
    thread: usize,
    /// The address of the thread's root for the object.
    root: usize,
    /// Whether it is a virtual thread that gives up its carrier meanwhile.
    unmounts: bool,
}

/// How a thread is woken, once its queue is no longer locked.
enum Alarm {
    Signal(&'static Waker),
    Unblock(Unmountable),
}

impl Alarm {
    fn ring(self) {
        match self {
            Alarm::Signal(waker) => waker.signal(MONITOR),
            Alarm::Unblock(thread) => thread.unblock(),
        }
    }
}

impl Waiter {
    fn new(thread: &Thread, object: &Local, unmountable: Option<&Unmountable>) -> Waiter {
        let unmounts = unmountable.is_some();
        if unmounts {
            HAS_QUEUED_VIRTUAL_THREAD.store(true, Relaxed);
        }
        Waiter { thread: std::ptr::from_ref(thread) as usize, root: object.root_address(), unmounts }
    }

    fn virtual_thread(&self) -> Option<Unmountable> {
        self.unmounts.then(|| Unmountable::queued(self.thread()))?
    }

    fn alarm(&self) -> Alarm {
        self.virtual_thread().map_or_else(|| Alarm::Signal(self.thread().waker.get()), Alarm::Unblock)
    }

    /// Only for its waker, its object, its place and its status, and only while the queue is locked.
    fn thread(&self) -> &Thread {
        // SAFETY: as the type's comment says.
        unsafe { &*(self.thread as *const Thread) }
    }

    fn is_for(&self, object: RawRef) -> bool {
        // SAFETY: as the type's comment says, and only the collector writes the root.
        unsafe { RootSlot::at(self.root as *mut u64) }.load().map(RawRef::bits) == Some(object.bits())
    }

    fn placed(self, place: Place) -> Waiter {
        self.thread().contender.place.store(place);
        self
    }
}

/// The threads of one object.
#[derive(Default)]
struct Queue {
    waiting: VecDeque<Waiter>,
    entering: VecDeque<Waiter>,
    successor: Option<Waiter>,
}

impl Queue {
    fn any(&self) -> Option<&Waiter> {
        self.successor.as_ref().or(self.entering.front()).or(self.waiting.front())
    }

    fn contenders(&self) -> usize {
        self.entering.len() + usize::from(self.successor.is_some())
    }

    /// What an object that is locked must have set, for the invariant.
    fn contended_bit(&self) -> u32 {
        if self.successor.is_none() && !self.entering.is_empty() { CONTENDED } else { 0 }
    }
}

/// The queues of the objects whose identity hashes end alike. None is empty.
struct Bucket {
    /// By the whole hash, since a million virtual threads may each wait on an object of their own.
    queues: Mutex<FxHashMap<u32, SmallVec<[Queue; 1]>>>,
    /// Sums over the queues, for those who would rather not lock them.
    waiting: AtomicUsize,
    contenders: AtomicUsize,
}

fn bucket_of(hash: u32) -> &'static Bucket {
    const fn empty() -> CachePadded<Bucket> {
        CachePadded::new(Bucket {
            queues: Mutex::new(FxHashMap::with_hasher(FxBuildHasher)),
            waiting: AtomicUsize::new(0),
            contenders: AtomicUsize::new(0),
        })
    }
    static BUCKETS: [CachePadded<Bucket>; 256] = [const { empty() }; _];
    &BUCKETS[hash as usize % BUCKETS.len()]
}

/// `None` if no thread has ever queued for the object, since that gives it a hash.
fn used_bucket_of(object: RawRef) -> Option<&'static Bucket> {
    Some(object.status().load(Relaxed) >> HASH_SHIFT).filter(|&hash| hash != 0).map(bucket_of)
}

fn with_queue<T>(object: RawRef, work: impl FnOnce(&mut Queue) -> T) -> T {
    let hash = object.identity_hash() as u32;
    let bucket = bucket_of(hash);
    let mut by_hash = bucket.queues.lock();
    let queues = by_hash.entry(hash).or_default();
    let found = queues.iter().position(|queue| queue.any().is_some_and(|waiter| waiter.is_for(object)));
    let mut queue = found.map(|index| queues.swap_remove(index)).unwrap_or_default();
    let other_waiting = bucket.waiting.load(Relaxed) - queue.waiting.len();
    let other_contenders = bucket.contenders.load(Relaxed) - queue.contenders();
    let result = work(&mut queue);
    bucket.waiting.store(other_waiting + queue.waiting.len(), Relaxed);
    bucket.contenders.store(other_contenders + queue.contenders(), Relaxed);
    if queue.any().is_some() {
        queues.push(queue);
    } else if queues.is_empty() {
        by_hash.remove(&hash);
    }
    result
}

pub fn is_locked(object: RawRef) -> bool {
    object.status().load(Relaxed) & LOCKED != 0
}

pub fn try_acquire(object: RawRef) -> bool {
    object.status().fetch_update(Acquire, Relaxed, |status| (status & LOCKED == 0).then_some(status | LOCKED)).is_ok()
}

fn spin_to_acquire(thread: &Thread, object: &Local) -> bool {
    object.with_raw(try_acquire) || thread.contender.spinner.spin(|| object.with_raw(try_acquire))
}

fn has_contenders(object: RawRef) -> bool {
    used_bucket_of(object).is_some_and(|bucket| bucket.contenders.load(Relaxed) != 0)
}

pub fn acquire(thread: &Thread, object: &Local) {
    // Where threads already queue, one more that spins would only take a processor from the owner.
    let has_lock = match object.with_raw(has_contenders) {
        true => object.with_raw(try_acquire),
        false => spin_to_acquire(thread, object),
    };
    if !has_lock {
        let unmountable = Unmountable::of(thread);
        if unmountable.is_none() {
            thread.begin_pause(Status::Blocked);
        }
        thread.reporting_pin("Contended monitor enter", || {
            if !take_lock_or_queue(Waiter::new(thread, object, unmountable.as_ref()), object) {
                await_lock(thread, object, unmountable.as_ref());
            }
        });
        thread.set_status(Status::Runnable);
        release_while_suspended(thread, object);
    }
}

/// A thread that was suspended while it waited for a lock keeps nobody else from that.
pub fn release_while_suspended(thread: &Thread, object: &Local) {
    if thread.is_suspended() {
        object.with_raw(release);
        // Whoever looks for the lock's owner passes over a thread that awaits it.
        thread.awaited.set(object);
        thread.wait_while_suspended();
        thread.awaited.clear();
        acquire(thread, object);
    }
}

/// For a thread that is outside the queue or is the successor. Says whether it has the lock.
fn take_lock_or_queue(waiter: Waiter, object: &Local) -> bool {
    object.with_raw(|object| {
        with_queue(object, |queue| {
            let was_successor = queue.successor.take_if(|successor| *successor == waiter).is_some();
            let if_held = if queue.successor.is_none() { CONTENDED } else { 0 };
            let if_free = LOCKED | queue.contended_bit();
            let update = |status| Some(status | if status & LOCKED == 0 { if_free } else { if_held });
            let (Ok(before) | Err(before)) = object.status().fetch_update(Acquire, Relaxed, update);
            match (before & LOCKED == 0, was_successor) {
                (true, _) => _ = waiter.placed(Place::Outside),
                (false, true) => queue.entering.push_front(waiter.placed(Place::Entering)),
                (false, false) => queue.entering.push_back(waiter.placed(Place::Entering)),
            }
            before & LOCKED == 0
        })
    })
}

/// For a thread that is entering, or is the successor.
fn await_lock(thread: &Thread, object: &Local, unmountable: Option<&Unmountable>) {
    thread.awaited.set(object);
    let (waiter, mut retry) = (Waiter::new(thread, object, unmountable), FIRST_RETRY);
    loop {
        if thread.contender.place.load() == Place::Successor {
            if spin_to_acquire(thread, object) {
                object.with_raw(|object| leave_with_lock(waiter, object));
                break;
            }
            if take_lock_or_queue(waiter, object) {
                break;
            }
        } else if let Some(unmountable) = unmountable {
            unmountable.block(thread);
        } else if !HAS_QUEUED_VIRTUAL_THREAD.load(Relaxed) {
            thread.await_signal(MONITOR, None);
        } else if thread.await_signal(MONITOR, deadline_after(retry)) == 0 {
            if object.with_raw(try_acquire) {
                object.with_raw(|object| leave_with_lock(waiter, object));
                break;
            }
            retry = LONGEST_RETRY.min(8 * retry);
        }
    }
    thread.awaited.clear();
}

/// For a thread in the queue that has got the lock.
fn leave_with_lock(waiter: Waiter, object: RawRef) {
    with_queue(object, |queue| {
        if queue.successor.take_if(|successor| *successor == waiter).is_none() {
            queue.entering.retain(|other| *other != waiter);
        }
        waiter.placed(Place::Outside);
        object.status().fetch_or(queue.contended_bit(), Relaxed);
    });
}

pub fn release(object: RawRef) {
    let quietly = |status| (status & CONTENDED == 0).then_some(status & !LOCKED);
    if object.status().fetch_update(Release, Relaxed, quietly).is_ok() {
        return;
    }
    let woken = with_queue(object, |queue| {
        object.status().fetch_and(!(LOCKED | CONTENDED), Release);
        if queue.successor.is_some() {
            return None;
        }
        let successor = queue.entering.pop_front()?.placed(Place::Successor);
        Some(queue.successor.insert(successor).alarm())
    });
    woken.into_iter().for_each(Alarm::ring);
}

/// Releases the lock until a notification, an interrupt or the deadline, and says whether it was a notification.
pub fn await_notification(thread: &Thread, object: &Local, deadline: Option<Instant>) -> bool {
    let unmountable = Unmountable::for_wait(thread, deadline.is_some());
    match &unmountable {
        Some(unmountable) => unmountable.begin_wait(),
        None => thread.begin_pause(if deadline.is_some() { Status::WaitingTimed } else { Status::Waiting }),
    }
    let own = Waiter::new(thread, object, unmountable.as_ref()).placed(Place::Waiting);
    object.with_raw(|object| with_queue(object, |queue| queue.waiting.push_back(own)));
    object.with_raw(release);
    thread.awaited.set(object);
    let is_waiting = || thread.contender.place.load() == Place::Waiting;
    let sleep = || match &unmountable {
        Some(unmountable) => unmountable.wait(thread, deadline),
        None => thread.await_signal(MONITOR | INTERRUPT, deadline) != 0,
    };
    while is_waiting() && sleep() && !thread.is_interrupted() {}
    let leave = |queue: &mut Queue| {
        let index = queue.waiting.iter().position(|other| *other == own)?;
        queue.waiting.remove(index).map(|waiter| waiter.placed(Place::Outside))
    };
    let has_given_up = is_waiting() && object.with_raw(|object| with_queue(object, leave).is_some());
    if has_given_up {
        thread.awaited.clear();
        acquire(thread, object);
    } else {
        await_lock(thread, object, unmountable.as_ref());
    }
    !has_given_up
}

/// For the owner. A thread begins to wait only while it holds the lock, so the bucket's count misses none.
pub fn notify(object: RawRef, count: usize) {
    if used_bucket_of(object).is_none_or(|bucket| bucket.waiting.load(Relaxed) == 0) {
        return;
    }
    with_queue(object, |queue| {
        for waiter in queue.waiting.drain(..count.min(queue.waiting.len())) {
            if !waiter.unmounts {
                waiter.thread().begin_pause(Status::Blocked);
            }
            queue.entering.push_back(waiter.placed(Place::Entering));
            match waiter.alarm() {
                Alarm::Unblock(thread) => thread.notify(),
                // So that it starts to try the lock.
                signal if HAS_QUEUED_VIRTUAL_THREAD.load(Relaxed) => signal.ring(),
                Alarm::Signal(_) => {}
            }
        }
        object.status().fetch_or(queue.contended_bit(), Relaxed);
    });
}
