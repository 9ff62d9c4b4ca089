//! Threads that native code has started, and attaches for a time.

use std::cell::Cell;
use std::ffi::c_void;

use once_cell::sync::Lazy;

use super::waker::Waker;
use super::{STACK_RESERVE, Thread, lifecycle, stack_pointer, system};
use crate::exit_handlers;
use crate::heap::Local;
use crate::stack::FrameStack;

/// The C library runs a thread's destructors in up to four rounds. Native code often detaches in one of the first, and
/// the allocator needs the last.
const DETACHING_ROUND: usize = 3;

thread_local! {
    /// Whether the VM waits for this thread, if it was attached here.
    static IS_USER: Cell<Option<bool>> = const { Cell::new(None) };
}

/// For a thread that ends without detaching.
fn detach_at_end(round: usize) {
    extern "C" fn destructor(round: *mut c_void) {
        match round as usize {
            _ if IS_USER.get().is_none() || exit_handlers::have_begun() => {}
            DETACHING_ROUND => _ = detach(),
            earlier => detach_at_end(earlier + 1),
        }
    }
    static KEY: Lazy<Option<libc::pthread_key_t>> = Lazy::new(|| {
        let mut key = 0;
        // SAFETY: the pointer is to a local.
        (unsafe { libc::pthread_key_create(&mut key, Some(destructor)) } == 0).then_some(key)
    });
    // SAFETY: the key exists, and its value is only a number.
    KEY.inspect(|&key| _ = unsafe { libc::pthread_setspecific(key, round as *const c_void) });
}

/// The thread comes back as in native code. `None` if there is no memory for it, or its constructor throws.
pub fn attach(name: Option<String>, group: impl FnOnce() -> Option<Local>, is_daemon: bool) -> Option<&'static Thread> {
    let room = stack_pointer().checked_sub(system::own_stack_end()?)?;
    let size = room - STACK_RESERVE.min(room / 2);
    let thread = &*Box::leak(Thread::new(size, FrameStack::new(FrameStack::reserve(size).ok()?), Waker::take()));
    thread.attach();
    IS_USER.set(Some(!is_daemon));
    detach_at_end(1);
    lifecycle::count_user_threads((!is_daemon).into());
    let joined =
        lifecycle::join_group(thread, &group().unwrap_or_else(lifecycle::main_group), name.as_deref(), is_daemon);
    let has_started = joined.map_err(|thrown| drop(thread.catch(thrown))).is_ok();
    thread.jni.is_outside.set(true);
    thread.stop_running();
    if !has_started {
        detach();
    }
    has_started.then_some(thread)
}

/// Refuses a thread that the VM started, or that has Java frames.
pub fn detach() -> bool {
    let thread = Thread::current();
    let Some(is_user) = IS_USER.get().filter(|_| thread.frames.top().is_none()) else { return false };
    thread.resume_running();
    thread.jni.is_outside.set(false);
    lifecycle::end(thread, thread.check_pending());
    thread.jni.release_to((0, 0));
    thread.detach();
    thread.waker.give_back();
    IS_USER.set(None);
    lifecycle::count_user_threads(-isize::from(is_user));
    // SAFETY: `attach` made it from a box, and the VM no longer knows it.
    drop(unsafe { Box::from_raw(std::ptr::from_ref(thread).cast_mut()) });
    true
}
