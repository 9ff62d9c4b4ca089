//! Samples of threads' stacks, from when they are taken until a reader has them. Taking one neither waits nor allocates.
//!
//! A sample names methods and code that may be freed once their frames are gone. So all are read before anything is.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};
use std::time::Duration;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::stack::interrupted::{self, Context, RawFrame};
use super::state::Thread;
use crate::base::{Activity, CODE, own_thread_id, uptime};
use crate::event::Weight;
use crate::model::{ClassRef, Kernel};

/// A deeper stack loses its outermost frames.
const MAX_FRAMES: usize = 2048;
const SLOTS_FOR_EACH_CPU: usize = 64;
const FEWEST_SLOTS: usize = 256;
const LONGEST_ALLOCATION_INTERVAL: usize = 1 << 30;

const FREE: u8 = 0;
const BEING_WRITTEN: u8 = 1;
const READY: u8 = 2;

/// What compiled code or the interpreter has called without a frame. The stubs of such *leaves* write the first two.
#[derive(Default)]
pub struct Leaf {
    pub(crate) rsp: Cell<usize>,
    pub(crate) rbp: Cell<usize>,
    pub(crate) kernel: Cell<Option<Kernel>>,
}

/// Where a thread stands between two samples of its allocations.
#[derive(Default)]
pub struct AllocationCountdown {
    /// The count of allocated bytes at which the next is due, and the mean interval that it was drawn for.
    next: Cell<Option<(usize, usize)>>,
    /// The bytes of the samples for which there was no room.
    unreported: Cell<u64>,
}

impl AllocationCountdown {
    /// It goes with the buffer.
    #[inline]
    pub(super) fn take_from(&self, other: &AllocationCountdown) {
        self.next.set(other.next.take());
        self.unreported.set(other.unreported.take());
    }
}

pub struct RawSample {
    pub time: Duration,
    pub thread_id: i32,
    pub java_id: Option<i64>,
    pub activity: Activity,
    /// The instruction, if it is not in the code cache.
    pub native_pc: Option<usize>,
    pub weight: Weight,
    /// Innermost first.
    pub frames: Vec<RawFrame>,
    pub is_truncated: bool,
}

/// The state says whose turn it is, so nobody ever waits for the lock.
struct Slot {
    state: AtomicU8,
    sample: Mutex<RawSample>,
}

static SLOTS: OnceCell<Box<[Slot]>> = OnceCell::new();
static LOST: AtomicU64 = AtomicU64::new(0);
/// The mean bytes between two samples of one thread's allocations, or 0 for none.
pub static ALLOCATION_INTERVAL: AtomicUsize = AtomicUsize::new(0);

/// Until then, no sample is kept.
pub fn make_room(cpus: usize) {
    let slot = |_| {
        let (time, activity, frames) = (Duration::ZERO, Activity::Ordinary, Vec::with_capacity(MAX_FRAMES));
        let (thread_id, java_id, native_pc, is_truncated) = Default::default();
        let weight = Weight::Millis(0);
        let sample = RawSample { time, thread_id, java_id, activity, native_pc, weight, frames, is_truncated };
        Slot { state: FREE.into(), sample: Mutex::new(sample) }
    };
    SLOTS.get_or_init(|| (0..FEWEST_SLOTS.max(cpus * SLOTS_FOR_EACH_CPU)).map(slot).collect());
}

/// One reader at a time.
pub fn read_all(mut read: impl FnMut(&RawSample)) {
    for slot in SLOTS.get().into_iter().flatten().filter(|slot| slot.state.load(Acquire) == READY) {
        read(&slot.sample.lock());
        slot.state.store(FREE, Release);
    }
}

/// How many samples of time have found no room.
pub fn lost() -> u64 {
    LOST.load(Relaxed)
}

fn take(slots: &[Slot], thread: Option<&Thread>, context: &Context, weight: Weight) -> bool {
    let claim = |slot: &&Slot| slot.state.compare_exchange(FREE, BEING_WRITTEN, Acquire, Relaxed).is_ok();
    let Some(slot) = slots.iter().find(claim) else { return false };
    let mut sample = slot.sample.lock();
    (sample.time, sample.thread_id, sample.activity) = (uptime(), own_thread_id(), Activity::current());
    sample.native_pc = Some(context.pc).filter(|pc| *pc != 0 && !CODE.contains(pc));
    (sample.java_id, sample.weight) = (thread.and_then(|thread| thread.java_id.get()), weight);
    sample.frames.clear();
    let keep = |frame| (sample.frames.len() < MAX_FRAMES).then(|| sample.frames.push(frame)).is_some();
    sample.is_truncated = thread.is_some_and(|thread| interrupted::walk(thread, context, keep).is_none());
    drop(sample);
    slot.state.store(READY, Release);
    true
}

pub(super) fn take_time_sample(millis: u64, thread: Option<&Thread>, context: &Context) {
    if SLOTS.get().is_some_and(|slots| !take(slots, thread, context, Weight::Millis(millis))) {
        LOST.fetch_add(1, Relaxed);
    }
}

impl Thread {
    /// For an object that does not fit the thread's buffer. Gives the size of a new buffer that would end at the byte which
    /// is to be sampled next, if any is. Those bytes are drawn at random, so no pattern in the program can avoid them.
    pub(crate) fn consider_sampling(&self, class: ClassRef, size: usize) -> Option<usize> {
        let (countdown, interval) = (&self.allocation_countdown, ALLOCATION_INTERVAL.load(Relaxed));
        if interval == 0 {
            countdown.next.set(None);
            return None;
        }
        let start = self.buffer.allocated_bytes();
        let draw = |from: usize| (from + (-(1.0 - fastrand::f64()).ln() * interval as f64) as usize, interval);
        let (mut due, drawn_for) = countdown.next.get().unwrap_or_else(|| draw(start));
        countdown.next.set(Some((due, drawn_for)));
        if start + size > due {
            // An object is sampled with this chance, so it stands for the inverse.
            let chance = -(-(size as f64) / drawn_for as f64).exp_m1();
            self.sample_allocation(class, (size as f64 / chance) as u64);
            let next = draw(start + size);
            countdown.next.set(Some(next));
            due = next.0;
        }
        Some((due - start).next_multiple_of(8))
    }

    /// Half the slots are left for the samples of time.
    fn sample_allocation(&self, class: ClassRef, weight: u64) {
        let weight = weight + self.allocation_countdown.unreported.take();
        let slots = SLOTS.get().map_or(&[][..], |slots| &slots[slots.len() / 2..]);
        if !take(slots, Some(self), &Context::here(), Weight::Bytes(weight, class)) {
            self.allocation_countdown.unreported.set(weight);
            _ = ALLOCATION_INTERVAL.fetch_update(Relaxed, Relaxed, |it| Some(LONGEST_ALLOCATION_INTERVAL.min(2 * it)));
        }
    }
}
