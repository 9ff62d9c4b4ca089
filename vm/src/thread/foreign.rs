//! Threads that native code has started, and attaches for a time.

use std::cell::Cell;
use std::mem::MaybeUninit;

use super::waker::Waker;
use super::{STACK_RESERVE, Thread, lifecycle, stack_pointer};
use crate::heap::Local;
use crate::stack::FrameStack;

thread_local! {
    /// Whether the VM waits for this thread, if it was attached here. No destructor runs for it, since native code
    /// often detaches from a destructor of its own.
    static IS_USER: Cell<Option<bool>> = const { Cell::new(None) };
}

/// The thread comes back as in native code. `None` if there is no memory for it, or its constructor throws.
pub fn attach(name: Option<String>, group: impl FnOnce() -> Option<Local>, is_daemon: bool) -> Option<&'static Thread> {
    let room = stack_pointer().checked_sub(stack_end()?)?;
    let size = room - STACK_RESERVE.min(room / 2);
    let thread = &*Box::leak(Thread::new(size, FrameStack::new(FrameStack::reserve(size).ok()?), Waker::take()));
    thread.attach();
    IS_USER.set(Some(!is_daemon));
    lifecycle::count_user_threads((!is_daemon).into());
    let start = || {
        let group = group().unwrap_or_else(lifecycle::main_group);
        let object = lifecycle::become_thread(thread, &group, name.as_deref(), is_daemon)?;
        thread.call_exact(group.class(), "add", "(Ljava/lang/Thread;)V", crate::args![group, &object])?;
        crate::Result::Ok(())
    };
    let has_started = start().map_err(|thrown| drop(thread.catch(thrown))).is_ok();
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

/// The lowest address of this thread's stack.
fn stack_end() -> Option<usize> {
    let (mut attributes, mut end, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are initialized.
    unsafe {
        (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then_some(())?;
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut end, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(end as usize)
}
