//! What a thread sleeps on, and what other threads know of it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::state::Thread;
use crate::base::{sleep_while_equal, wake_sleeper};
use crate::model::known;

/// `Unsafe.unpark`'s permit.
pub const PERMIT: u32 = 1;
pub const INTERRUPT: u32 = 2;
/// The monitor that the thread queued for may have been released.
pub const MONITOR: u32 = 4;
pub const RESUME: u32 = 8;
/// Not a signal: the thread sleeps or is about to, so whoever sends one must wake it.
const ASLEEP: u32 = 16;

/// `Thread.threadStatus`.
#[derive(Clone, Copy)]
pub enum Status {
    Runnable = 0x5,
    Sleeping = 0xE1,
    Waiting = 0x191,
    WaitingTimed = 0x1A1,
    Parked = 0x291,
    ParkedTimed = 0x2A1,
    Blocked = 0x401,
    Terminated = 0x2,
}

/// Reused and never freed, so that a signal may race with the thread's end: at worst another wakes for nothing.
#[derive(Default)]
pub struct Waker {
    signals: AtomicU32,
}

static UNUSED: Mutex<Vec<&'static Waker>> = Mutex::new(Vec::new());

impl Waker {
    pub(crate) fn take() -> &'static Waker {
        let waker = UNUSED.lock().pop().unwrap_or_else(|| Box::leak(Box::default()));
        waker.signals.store(0, SeqCst);
        waker
    }

    pub(crate) fn give_back(&'static self) {
        UNUSED.lock().push(self);
    }

    pub fn signal(&self, signals: u32) {
        let (Ok(before) | Err(before)) = self.signals.fetch_update(SeqCst, SeqCst, |it| Some(it & !ASLEEP | signals));
        if before & ASLEEP != 0 {
            wake_sleeper(&self.signals);
        }
    }

    /// Gives those of `wanted` that have come, and forgets them.
    fn receive(&self, wanted: u32) -> u32 {
        self.signals.fetch_and(!(wanted | ASLEEP), SeqCst) & wanted
    }

    fn sleep_until(&self, wanted: u32, deadline: Option<Instant>) {
        loop {
            let signals = self.signals.fetch_or(ASLEEP, SeqCst) | ASLEEP;
            let timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if signals & wanted != 0 || timeout == Some(Duration::ZERO) {
                return;
            }
            sleep_while_equal(&self.signals, signals, timeout);
        }
    }
}

/// The thread has been interrupted, and its interrupt is now cleared.
pub struct Interrupted;

/// `None` is never.
pub fn deadline_after(duration: Duration) -> Option<Instant> {
    Instant::now().checked_add(duration)
}

impl Thread {
    pub(crate) fn set_status(&self, status: Status) {
        self.pause_clock.note(status);
        if let Some(object) = self.object() {
            object.set_thread_status(status as i32);
        }
    }

    /// Shows and counts that the thread does not run, until its status is set again.
    pub(super) fn begin_pause(&self, status: Status) {
        self.set_status(status);
        match status {
            Status::Blocked => _ = self.blocked_count.fetch_add(1, Relaxed),
            _ => self.waited_count.update(|count| count + 1),
        }
    }

    /// Waits for any of `wanted`, and takes and returns those that came: none, if the deadline did.
    pub(super) fn await_signal(&self, wanted: u32, deadline: Option<Instant>) -> u32 {
        let waker = self.waker.get();
        self.blocking(|| waker.sleep_until(wanted, deadline));
        waker.receive(wanted)
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.object().is_some_and(|object| object.get(known().thread_interrupted))
    }

    /// Clears the interrupt, and fails if there was one.
    pub(super) fn check_interrupt(&self) -> std::result::Result<(), Interrupted> {
        let Some(object) = self.object().filter(|_| self.is_interrupted()) else { return Ok(()) };
        object.set(known().thread_interrupted, false);
        Err(Interrupted)
    }

    pub(crate) fn sleep(&self, duration: Duration) -> std::result::Result<(), Interrupted> {
        let deadline = deadline_after(duration);
        if !self.is_interrupted() {
            self.begin_pause(Status::Sleeping);
            while self.await_signal(INTERRUPT, deadline) != 0 && !self.is_interrupted() {}
            self.set_status(Status::Runnable);
        }
        self.check_interrupt()
    }

    pub(crate) fn park(&self, timeout: Option<Duration>) {
        if self.waker.get().receive(PERMIT) != 0 || self.is_interrupted() {
            return;
        }
        self.begin_pause(if timeout.is_some() { Status::ParkedTimed } else { Status::Parked });
        self.await_signal(PERMIT, timeout.and_then(deadline_after));
        self.wait_while_suspended();
        self.set_status(Status::Runnable);
    }
}
