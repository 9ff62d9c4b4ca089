//! Closing a shared arena, or on JDK 17 a shared scope.
//!
//! The class library marks the scope as closed, asks here, and then frees its memory. Each access tests the mark with a
//! plain load, within a `@Scoped` method that keeps the scope in a local to its end. So a thread is safe
//! once it has been seen in no such method with that scope, provided that its code forgets any test that it has hoisted.

use std::time::Duration;

use lanner_policy::Level;

use crate::natives::convert::Unused;
use crate::object::{Local, NoCollection};
use crate::thread::{CompiledFrame, PhysicalFrame, Thread, physical_frames, safepoint};

/// Before it looks again at a thread that was in an access. Each pause is twice as long as the last.
const FIRST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(10);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Finding {
    Safe,
    Accessing,
    /// It may never finish its access.
    SuspendedInAccess,
}

fn optimized(frame: PhysicalFrame) -> Option<CompiledFrame> {
    let PhysicalFrame::Compiled(frame) = frame else { return None };
    (frame.compiled.task.level == Level::Optimized).then_some(frame)
}

fn is_accessing(thread: &Thread, token: &NoCollection, frame: PhysicalFrame, scope: &Local) -> bool {
    (0..frame.scope_count()).any(|index| {
        let method = frame.activation(index).method;
        method.hints.accesses_scope
            && match optimized(frame) {
                Some(frame) => {
                    frame.site.scopes[index].values.iter().any(|it| frame.read(token, it.1) == Some(scope.bits()))
                }
                None => (0..method.argument_slots)
                    .any(|it| frame.reference(thread, index, it.into()).as_ref() == Some(scope)),
            }
    })
}

/// The code stays installed: a new frame tests the mark anew.
fn may_have_hoisted_test(frame: &CompiledFrame) -> bool {
    frame.compiled.code.inlined.iter().any(|method| method.hints.accesses_scope)
}

/// `subject` is stopped. The first look at it also makes its frames forget what they have tested.
fn examine(thread: &Thread, token: &NoCollection, subject: &Thread, scope: &Local, is_first: bool) -> Finding {
    let mut is_in_access = false;
    for frame in physical_frames(subject) {
        is_in_access |= is_accessing(thread, token, frame, scope);
        if let Some(frame) = optimized(frame).filter(|frame| is_first && may_have_hoisted_test(frame)) {
            frame.doom(subject);
        }
    }
    match is_in_access {
        false => Finding::Safe,
        true if subject.is_suspended() => Finding::SuspendedInAccess,
        true => Finding::Accessing,
    }
}

/// Waits for the accesses that are under way. False if one may never end.
fn close(thread: &Thread, scope: &Local) -> bool {
    let mut pause = FIRST_PAUSE;
    loop {
        let worst = safepoint::stop_the_world(thread, "CloseScope", |world| {
            let others = world.threads().filter(|&other| !std::ptr::eq(other, thread));
            others.map(|other| examine(thread, world.token(), other, scope, pause == FIRST_PAUSE)).max()
        });
        match worst.unwrap_or(Finding::Safe) {
            Finding::Safe => return true,
            Finding::SuspendedInAccess => return false,
            Finding::Accessing => thread.blocking(|| std::thread::sleep(pause)),
        }
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

builtins! { scoped {
    fn registerNatives(_) -> () {
        Ok(())
    }

    /// JDK 25 takes no result, and can suspend no thread.
    fn closeScope0(thread, _: Unused, scope: Local) -> bool {
        Ok(close(thread, &scope))
    }
}}
