//! Makes a Java thread of an OS thread: a new one, or one that native code has started.

use std::cell::Cell;
use std::io;
use std::ptr::NonNull;

use parking_lot::Mutex;

use super::stack::frame::FrameStack;
use super::state::{STACK_RESERVE, Thread};
use super::waker::Waker;
use crate::base::{
    Mapping, flags, has_mappings_for, own_stack_end, set_own_name, signals, spawn_thread, stack_pointer, timers,
};

/// Counts of Java threads.
pub struct Census {
    pub started: usize,
    pub live: usize,
    pub peak: usize,
}

pub static CENSUS: Mutex<Census> = Mutex::new(Census { started: 0, live: 0, peak: 0 });

const SMALLEST_STACK: usize = 128 << 10;

/// Address space that threads leave to the compilers and the collector, whose failed allocations would be fatal.
const HEADROOM: usize = 256 << 20;

pub(super) fn default_stack_size() -> usize {
    (flags().runtime.thread_stack_size as usize) << 10
}

/// `size` is how much of the native stack, from here down, is Java's to use.
fn on_this_stack(size: usize, frames: Mapping, waker: &'static Waker) -> Box<Thread> {
    let end = stack_pointer();
    let thread = Box::new(Thread::new(end - size..end, FrameStack::new(frames), waker));
    thread.environment.set(std::ptr::from_ref::<Thread>(&thread) as usize);
    thread
}

/// Runs `body` on a new, attached thread. A `stack_size` of 0 is the default.
pub fn spawn(
    name: String,
    stack_size: usize,
    waker: &'static Waker,
    body: impl FnOnce(&Thread) + Send + 'static,
) -> io::Result<()> {
    let stack_size = if stack_size == 0 { default_stack_size() } else { stack_size.max(SMALLEST_STACK) };
    // Here a failure can still be thrown to the parent.
    let memory = FrameStack::reserve(stack_size)?;
    drop(Mapping::anywhere(HEADROOM)?);
    if !has_mappings_for(CENSUS.lock().live) {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    spawn_thread(stack_size + STACK_RESERVE, move || {
        set_own_name(&name);
        let thread = on_this_stack(stack_size, memory, waker);
        let run = || {
            // SAFETY: it is detached before it is dropped.
            unsafe { thread.attach() };
            body(&thread);
            thread.detach();
        };
        // SAFETY: no frame goes there, and the thread outlives the call.
        unsafe { signals::with_handler_stack(thread.frames.handler_stack(), run) };
        waker.give_back();
    })
}

/// A thread that may stop the world. Java code cannot see it until it has a `java.lang.Thread`.
pub fn spawn_hidden(name: &str, body: impl FnOnce(&Thread) + Send + 'static) -> io::Result<()> {
    spawn(name.into(), 0, Waker::take(), body)
}

thread_local! {
    /// The `Thread` of one that native code has started. It has no destructor, so it outlasts those of native code.
    static FOREIGN: Cell<Option<NonNull<Thread>>> = const { Cell::new(None) };
}

/// Attaches the calling thread, runs `begin` on it, and leaves it as in native code. `None` if there is no memory for it.
pub fn attach_foreign<T>(begin: impl FnOnce(&Thread) -> T) -> Option<T> {
    assert!(Thread::current_address().is_null());
    let room = stack_pointer().checked_sub(own_stack_end()?)?;
    let size = room - STACK_RESERVE.min(room / 2);
    let thread = &*Box::leak(on_this_stack(size, FrameStack::reserve(size).ok()?, Waker::take()));
    // SAFETY: only `detach_foreign` frees it.
    unsafe { thread.attach() };
    FOREIGN.set(Some(thread.into()));
    let result = begin(thread);
    timers::enrol(&thread.name());
    thread.jni.is_outside.set(true);
    thread.stop_running();
    Some(result)
}

/// Runs `end` on the calling thread, and detaches it. Refuses a thread that the VM started, or that has Java frames.
pub fn detach_foreign(end: impl FnOnce(&Thread)) -> bool {
    let Some(pointer) = FOREIGN.get() else { return false };
    // SAFETY: it lives until the end of this function.
    let thread = unsafe { pointer.as_ref() };
    if thread.frames.top().is_some() || !thread.jni.is_outside.get() {
        return false;
    }
    thread.resume_running();
    thread.jni.is_outside.set(false);
    end(thread);
    thread.detach();
    thread.waker.get().give_back();
    FOREIGN.set(None);
    // SAFETY: `attach_foreign` made it from a box, and the VM no longer knows it.
    drop(unsafe { Box::from_raw(pointer.as_ptr()) });
    true
}
