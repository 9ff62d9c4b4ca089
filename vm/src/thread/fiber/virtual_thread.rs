//! How a virtual thread gives up its carrier to wait for a monitor, where the class library provides for that.
//!
//! It says why in its state, and yields. The library's side then takes over: it keeps the time of a wait, and has a
//! thread that schedules those which the VM lists as unblocked.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex};

use super::Stage;
use crate::base::{Global, release};
use crate::model::{ClassRef, FieldRef, required_field};
use crate::object::Local;
use crate::thread::state::Thread;
use crate::thread::waker::Status;

/// Values of `VirtualThread.state`.
pub const NEW: i32 = 0;
pub const STARTED: i32 = 1;
const RUNNING: i32 = 2;
const PARKED: i32 = 4;
const TIMED_PARKING: i32 = 6;
const TIMED_PARKED: i32 = 7;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;
pub const TERMINATED: i32 = 99;
/// Added to a state while the class library takes the thread's stack trace.
const SUSPENDED: i32 = 1 << 8;

/// Of one that is not mounted.
pub fn status_in(state: i32) -> Status {
    match state & !SUSPENDED {
        PARKED => Status::Parked,
        TIMED_PARKED => Status::ParkedTimed,
        BLOCKING | BLOCKED => Status::Blocked,
        WAIT => Status::Waiting,
        TIMED_WAIT => Status::WaitingTimed,
        _ => Status::Runnable,
    }
}

struct Fields {
    state: FieldRef,
    notified: FieldRef,
    timeout: FieldRef,
    is_listed: FieldRef,
    next: FieldRef,
}

static FIELDS: OnceCell<Fields> = OnceCell::new();
static UNBLOCKED: (Mutex<Vec<Global>>, Condvar) = (Mutex::new(Vec::new()), Condvar::new());

/// Whether the last collection has left no room for a small object. The class library makes the timer of a wait only
/// after the thread has unmounted, and would lose the thread if that failed. So until there is room, such a wait pins.
pub static HEAP_IS_FULL: AtomicBool = AtomicBool::new(false);

/// For a thread that is about to yield.
#[inline]
pub(super) fn may_lack_timer(thread: &Thread) -> bool {
    let is_timed = |it: Unmountable| it.object.get::<i32>(it.fields.state) == TIMED_PARKING;
    HEAP_IS_FULL.load(Relaxed) && Unmountable::queued(thread).is_some_and(is_timed)
}

/// Before the first virtual thread is made.
pub fn prepare(class: ClassRef) {
    if release().unmounts_with_monitors {
        let [state, notified, timeout, is_listed, next] =
            ["state", "notified", "timeout", "onWaitingList", "next"].map(|name| required_field(class, name));
        FIELDS.get_or_init(|| Fields { state, notified, timeout, is_listed, next });
    }
}

/// A virtual thread that is free to unmount.
pub struct Unmountable {
    object: Local,
    fields: &'static Fields,
}

impl Unmountable {
    pub fn of(thread: &Thread) -> Option<Unmountable> {
        if !thread.is_virtual_thread() || thread.why_pinned().is_some() {
            return None;
        }
        let it = Unmountable::queued(thread)?;
        (it.object.get::<i32>(it.fields.state) == RUNNING).then_some(it)
    }

    pub fn for_wait(thread: &Thread, is_timed: bool) -> Option<Unmountable> {
        Unmountable::of(thread).filter(|_| !is_timed || !HEAP_IS_FULL.load(Relaxed))
    }

    /// For one that has queued for a monitor as such. It may be parked by now.
    pub fn queued(thread: &Thread) -> Option<Unmountable> {
        let fields = FIELDS.get()?;
        let object = thread.current_object().filter(|object| object.class() == fields.state.holder)?;
        Some(Unmountable { object, fields })
    }

    fn leave_as(&self, thread: &Thread, state: i32) {
        self.object.set(self.fields.state, state);
        thread.fiber().inspect(|fiber| fiber.leave(Stage::Parked));
    }

    /// Until `unblock`. It may return for no reason.
    pub fn block(&self, thread: &Thread) {
        self.leave_as(thread, BLOCKING);
    }

    /// Before it joins those who wait.
    pub fn begin_wait(&self) {
        self.object.set(self.fields.notified, false);
    }

    /// Until `notify` and `unblock`, an interrupt, or the deadline. False if that had passed already.
    pub fn wait(&self, thread: &Thread, deadline: Option<Instant>) -> bool {
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        match left.map(|left| left.as_nanos().div_ceil(1_000_000)) {
            None => self.leave_as(thread, WAITING),
            Some(0) => return false,
            Some(milliseconds) => {
                self.object.set(self.fields.timeout, i64::try_from(milliseconds).unwrap_or(i64::MAX));
                self.leave_as(thread, TIMED_WAITING);
            }
        }
        true
    }

    /// If it has yet to unmount, the library sees the notification, and changes the state itself.
    pub fn notify(&self) {
        self.object.compare_and_set(self.fields.notified, false, true);
        _ = [WAIT, TIMED_WAIT].into_iter().any(|state| self.object.compare_and_set(self.fields.state, state, BLOCKED));
    }

    pub fn unblock(&self) {
        if self.object.compare_and_set(self.fields.is_listed, false, true) {
            UNBLOCKED.0.lock().push(self.object.to_global());
            UNBLOCKED.1.notify_one();
        }
    }
}

/// Waits for any, and gives the first of them. Each leads to the next by that field.
pub fn take_unblocked(thread: &Thread) -> Option<Local> {
    let roots = thread.blocking(|| {
        let mut roots = UNBLOCKED.0.lock();
        UNBLOCKED.1.wait_while(&mut roots, |roots| roots.is_empty());
        std::mem::take(&mut *roots)
    });
    let next = FIELDS.get()?.next;
    roots.iter().rev().filter_map(|root| thread.global(root)).fold(None, |rest: Option<Local>, object| {
        object.set_ref(next, rest.as_ref());
        Some(object)
    })
}
