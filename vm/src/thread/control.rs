//! `Thread.stop`, `suspend` and `resume`. One thread leaves a request with another, which answers it at a poll.
//!
//! A thread can be held at any poll. Only some can throw, so a stop waits for one of those: a method's entry, the head of
//! a loop, or the return of a native method.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::pending::Result;
use super::safepoint;
use super::stack::frame::Role;
use super::state::Thread;
use super::waker::{INTERRUPT, PERMIT, RESUME, Status, Waker};
use crate::model::known;
use crate::object::Local;

#[derive(Default)]
pub struct Suspension {
    is_asked: AtomicBool,
    is_held: AtomicBool,
}

/// Runs `operation` while the thread of `object` is stopped. `None` if that is not alive.
fn with_thread_of<T>(thread: &Thread, object: &Local, operation: impl Fn(&Thread) -> T) -> Option<T> {
    let id = object.get(known().thread_id);
    while Waker::of(object).is_some() {
        if let Some(result) = safepoint::stop_one(thread, id, |subject| subject.map(&operation)) {
            return Some(result);
        }
        // It has been started, and the system has yet to run it.
        thread.blocking(std::thread::yield_now);
    }
    None
}

/// Makes the thread of `object` throw `exception`. As on HotSpot, that is interrupted too, which ends any wait.
pub fn stop(thread: &Thread, object: &Local, exception: &Local) -> Result<()> {
    if thread.object().as_ref() == Some(object) {
        return Err(thread.throw_object(exception));
    }
    with_thread_of(thread, object, |subject| {
        subject.stop_request.set(exception);
        subject.ask_to_call_in();
        object.set(known().thread_interrupted, true);
        subject.waker.get().signal(INTERRUPT | PERMIT);
    });
    Ok(())
}

/// Returns once the thread of `object` will run no more Java code until it is resumed.
pub fn suspend(thread: &Thread, object: &Local) {
    with_thread_of(thread, object, |subject| {
        subject.suspension.is_asked.store(true, SeqCst);
        subject.ask_to_call_in();
    });
    let is_still_running = |subject: &Thread| subject.is_suspended() && !subject.is_out_of_java(object);
    while with_thread_of(thread, object, is_still_running) == Some(true) {
        thread.blocking(std::thread::yield_now);
    }
    // It may have suspended itself, or have been suspended by the other meanwhile.
    thread.wait_while_suspended();
}

pub fn resume(thread: &Thread, object: &Local) {
    with_thread_of(thread, object, |subject| {
        subject.suspension.is_asked.store(false, SeqCst);
        subject.waker.get().signal(RESUME);
    });
}

impl Thread {
    #[inline]
    pub(crate) fn is_suspended(&self) -> bool {
        self.suspension.is_asked.load(SeqCst)
    }

    /// Whether it is held, or is in a wait or a native method, at whose end it will be.
    fn is_out_of_java(&self, object: &Local) -> bool {
        self.suspension.is_held.load(SeqCst)
            || self.frames.top().is_some_and(|frame| matches!(frame.role, Role::Native(_)))
            || self.awaited_class.get().is_some()
            || object.thread_status() != Status::Runnable as i32
    }

    #[inline]
    pub(super) fn wait_while_suspended(&self) {
        while self.is_suspended() {
            self.suspension.is_held.store(true, SeqCst);
            self.await_signal(RESUME, None);
            self.suspension.is_held.store(false, SeqCst);
        }
    }

    #[inline]
    pub(crate) fn has_stop_request(&self) -> bool {
        !self.stop_request.is_null()
    }

    /// Throws what another thread has asked this one to. It reaches no safepoint.
    #[inline]
    pub(crate) fn check_stop(&self) -> Result<()> {
        let Some(exception) = self.stop_request.get(self) else { return Ok(()) };
        self.stop_request.clear();
        Err(self.throw_object(&exception))
    }
}
