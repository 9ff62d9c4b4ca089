//! Carries an exception through compiled frames, by their sites' tables, until one wants it or Rust is the caller.

use lanner_bytecode::Pc;
use lanner_policy::Level;

use super::deoptimize;
use crate::code::{OnException, Scope, stubs};
use crate::model::Body;
use crate::runtime::resolve_class;
use crate::thread::{CompiledFrame, Thread, Thrown, monitor};
use crate::tiering::trial;

/// Returned in rax and rdx.
#[repr(C)]
pub(super) struct Target {
    exception: u64,
    address: usize,
}

/// The stub gives back the stack of the frames that have been popped, and calls the unwinder again.
const CALL_AGAIN: Target = Target { exception: 0, address: 0 };

/// Leaves `exit_frame` at the call from which the target goes on.
pub(super) extern "C" fn unwind(thread: &Thread) -> Target {
    let first_exit = thread.exit_frame.get();
    while let Some(mut frame) = CompiledFrame::calling_runtime(thread) {
        let scopes = &frame.site.scopes;
        match frame.site.on_exception {
            OnException::Resume if !frame.is_doomed => return Target { exception: 0, address: frame.return_address() },
            OnException::Propagate => {}
            OnException::Resume | OnException::Dispatch if !scopes.iter().any(has_handler) => {}
            OnException::Resume | OnException::Dispatch => {
                // Resolving a handler's class can run Java code, for which an overflowed stack has no room.
                if thread.exit_frame.get() != first_exit {
                    return CALL_AGAIN;
                }
                let caught =
                    scopes.iter().rev().find_map(|scope| find_handler(thread, &*scope.method.body()?, scope.pc));
                if let Some(target) = caught {
                    return enter_handler(thread, target);
                }
                // Resolving a handler's class may have doomed the frame.
                frame = CompiledFrame::calling_runtime(thread).unwrap_or(frame);
            }
        }
        monitor::exit_top(thread, frame.site.lock_counts().sum());
        frame.pop(thread);
    }
    Target { exception: 0, address: thread.exit_return_address() }
}

fn has_handler(scope: &Scope) -> bool {
    scope.method.body().is_some_and(|body| body.code.handlers_at(scope.pc).next().is_some())
}

fn enter_handler(thread: &Thread, target: Pc) -> Target {
    let frame = CompiledFrame::calling_runtime(thread).expect("the frame that catches");
    if frame.compiled.task.level == Level::Optimized {
        deoptimize::for_exception(thread, &frame);
        return Target { exception: 0, address: stubs().resume_interpreted };
    }
    let handler = frame.compiled.code.handlers.iter().find(|handler| handler.0 == target);
    let offset = handler.expect("the quick tier compiles each reachable handler").1;
    Target { exception: thread.hand_over_pending(), address: frame.compiled.space.start() + offset as usize }
}

/// The handler for the pending exception at `pc`. If a handler's class fails to resolve, that error is thrown instead.
/// Reaches a safepoint, so the frame is ready for one.
pub(super) fn find_handler(thread: &Thread, body: &Body, pc: Pc) -> Option<Pc> {
    let mut handlers = body.code.handlers_at(pc).peekable();
    handlers.peek()?;
    let mut exception = thread.catch(Thrown(()));
    let mut target = None;
    for (index, handler) in handlers {
        let catches = handler.catch_type == 0
            || match resolve_class(thread, body.method.revision, handler.catch_type) {
                Ok(class) => exception.is_a(class),
                Err(thrown) => {
                    exception = thread.catch(thrown);
                    false
                }
            };
        if catches {
            if !trial::ignores(thread) {
                body.note_handler_entered(index);
            }
            target = Some(handler.target);
            break;
        }
    }
    thread.throw_object(&exception);
    target
}
