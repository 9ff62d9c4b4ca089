//! Threads that native code has started, and attaches for a time.
//!
//! Such a thread may run Java code from a destructor, after Rust has dropped its own thread-locals. So what a Java thread
//! runs must not rely on `std::thread::current`, as parking and channels do, nor on a thread-local that has a destructor.

use std::cell::Cell;
use std::ffi::c_void;

use super::lifecycle;
use crate::base::call_at_thread_end;
use crate::object::Local;
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Thread, attach_foreign, detach_foreign, exit_handlers};

/// The C library runs a thread's destructors in up to four rounds. Native code often detaches in one of the first, and
/// the allocator needs the last.
const DETACHING_ROUND: usize = 3;

thread_local! {
    /// Whether the VM waits for this thread, if it was attached here.
    static IS_USER: Cell<Option<bool>> = const { Cell::new(None) };
}

/// For a thread that ends without detaching.
extern "C" fn at_thread_end(round: *mut c_void) {
    match round as usize {
        _ if IS_USER.get().is_none() || exit_handlers::have_begun() => {}
        DETACHING_ROUND => _ = detach(),
        earlier => call_at_thread_end(at_thread_end, earlier + 1),
    }
}

/// The thread comes back as in native code. False if there is no memory for it, or its constructor throws.
pub fn attach(name: Option<String>, group: impl FnOnce(&Thread) -> Option<Local>, is_daemon: bool) -> bool {
    let has_started = attach_foreign(|thread| {
        IS_USER.set(Some(!is_daemon));
        call_at_thread_end(at_thread_end, 1);
        lifecycle::count_user_threads((!is_daemon).into());
        let group = group(thread).unwrap_or_else(|| lifecycle::main_group(thread));
        let joined = lifecycle::join_group(thread, &group, name.as_deref(), is_daemon);
        let has_joined = joined.is_ok();
        thread.ignore_exception(joined);
        has_joined
    });
    if has_started == Some(false) {
        detach();
    }
    has_started == Some(true)
}

/// Refuses a thread that the VM started, or that has Java frames.
pub fn detach() -> bool {
    let is_detached = detach_foreign(|thread| lifecycle::end(thread, thread.check_pending()));
    if is_detached && IS_USER.take() == Some(true) {
        lifecycle::count_user_threads(-1);
    }
    is_detached
}
