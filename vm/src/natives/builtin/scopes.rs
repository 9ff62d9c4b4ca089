//! Closing a shared arena, or on JDK 17 a shared scope.
//!
//! The class library marks the scope as closed, asks here, and then frees its memory. Each access tests the mark with a
//! plain load, within a `@Scoped` method that keeps the scope in a local to its end. So a thread is safe
//! once it has been seen in no such method with that scope, provided that its code forgets any test that it has hoisted.

use std::time::Duration;

use lanner_policy::Level;

use crate::code::{CompiledMethod, Roots};
use crate::natives::convert::Unused;
use crate::object::{Local, NoCollection};
use crate::thread::{PhysicalFrame, Thread, physical_frames, safepoint};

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

/// For one of the frame's methods. One that is only being entered may list no values, and has yet to test the mark.
fn holds(thread: &Thread, token: &NoCollection, frame: PhysicalFrame, index: usize, scope: &Local) -> bool {
    if let PhysicalFrame::Compiled(frame) = frame
        && let Roots::Pairs(_) = frame.site.roots
    {
        return frame.site.scopes[index].values.iter().any(|value| frame.read(token, value.1) == Some(scope.bits()));
    }
    let mut arguments = 0..u32::from(frame.activation(index).method.argument_slots);
    arguments.any(|local| frame.reference(thread, index, local).as_ref() == Some(scope))
}

/// The code stays installed: a new frame tests the mark anew.
fn may_have_hoisted_test(code: &CompiledMethod) -> bool {
    code.task.level == Level::Optimized && code.code.inlined.iter().any(|method| method.hints.accesses_scope)
}

/// `subject` is stopped. The first look at it also makes its frames forget what they have tested.
fn examine(thread: &Thread, token: &NoCollection, subject: &Thread, scope: &Local, is_first: bool) -> Finding {
    let mut is_in_access = false;
    for frame in physical_frames(subject) {
        let mut accesses =
            (0..frame.scope_count()).filter(|&index| frame.activation(index).method.hints.accesses_scope);
        is_in_access |= accesses.any(|index| holds(thread, token, frame, index, scope));
        if let PhysicalFrame::Compiled(frame) = frame
            && is_first
            && may_have_hoisted_test(frame.compiled)
        {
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
