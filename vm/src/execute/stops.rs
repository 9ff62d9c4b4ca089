//! Where compiled code throws what `Thread.stop` has asked for. Elsewhere the request waits for the next such place.

use lanner_policy::Level;

use crate::code::{Continuation, OnException};
use crate::thread::{CompiledFrame, Result, Thread};

fn frame_to_stop(thread: &Thread) -> Option<CompiledFrame> {
    thread.has_stop_request().then(|| CompiledFrame::calling_runtime(thread))?
}

/// At a method's entry the exception is its caller's. The entry into a loop would pass over the frame's handlers.
pub(super) fn at_stack_check(thread: &Thread) -> Result<()> {
    match frame_to_stop(thread) {
        Some(frame) if frame.site.continuation == Continuation::Enter => thread.check_stop(),
        _ => Ok(()),
    }
}

/// Level 4 also polls where nothing can throw, so it leaves the throwing to the interpreter.
pub(super) fn at_poll(thread: &Thread) -> Result<()> {
    match frame_to_stop(thread) {
        Some(frame) if frame.compiled.task.level == Level::Optimized => frame.doom(thread),
        Some(frame) if frame.site.on_exception == OnException::Dispatch => thread.check_stop()?,
        _ => {}
    }
    Ok(())
}
