//! Closing a shared scope of `jdk.incubator.foreign`.
//!
//! The class library marks the scope as closing, asks here, and then frees its memory. Each access tests the mark with a
//! plain load, within a method of `ScopedMemoryAccess`. So a thread is safe once it has been seen outside those methods,
//! provided that its compiled code forgets any test that it has hoisted.

use lanner_policy::Level;

use crate::model::MethodRef;
use crate::thread::{PhysicalFrame, Thread, activations, physical_frames, safepoint};

#[derive(PartialEq)]
enum Finding {
    Safe,
    Accessing,
    /// It may never finish its access.
    SuspendedInAccess,
}

fn is_access(method: MethodRef) -> bool {
    let holder = method.holder;
    holder.name() == "jdk/internal/misc/ScopedMemoryAccess"
        && holder.is_boot()
        && !method.name().starts_with("closeScope")
}

/// A frame may no longer hold its scope, so an access to any scope counts.
fn examine(subject: &Thread) -> Finding {
    match activations(subject).any(|frame| is_access(frame.method)) {
        false => Finding::Safe,
        true if subject.is_suspended() => Finding::SuspendedInAccess,
        true => Finding::Accessing,
    }
}

/// The code stays installed: a new frame tests the mark anew.
fn deoptimize_frames(subject: &Thread) {
    for frame in physical_frames(subject) {
        if let PhysicalFrame::Compiled(frame) = frame
            && frame.compiled.task.level == Level::Optimized
        {
            frame.doom(subject);
        }
    }
}

/// Waits for the accesses that are under way. False if one may never end.
fn close(thread: &Thread) -> bool {
    let accessing: Vec<i64> = safepoint::stop_the_world(thread, "CloseScope", |world| {
        let others = || world.threads().filter(|&other| !std::ptr::eq(other, thread));
        others().for_each(deoptimize_frames);
        others().filter(|other| examine(other) != Finding::Safe).filter_map(Thread::id).collect()
    });
    accessing.into_iter().all(|id| await_end_of_access(thread, id))
}

fn await_end_of_access(thread: &Thread, id: i64) -> bool {
    loop {
        thread.blocking(std::thread::yield_now);
        match safepoint::stop_one(thread, id, |subject| subject.map_or(Finding::Safe, examine)) {
            Finding::Safe => return true,
            Finding::SuspendedInAccess => return false,
            Finding::Accessing => {}
        }
    }
}

builtins! { scoped {
    fn registerNatives(_) -> () {
        Ok(())
    }

    fn closeScope0(thread) -> bool {
        Ok(close(thread))
    }
}}
