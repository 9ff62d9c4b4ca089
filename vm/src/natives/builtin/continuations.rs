//! `Continuation` and `VirtualThread`.

use crate::model::{known, required_field};
use crate::object::Local;
use crate::runtime::{CallJava, MakeArrays, Throw, exceptions, snapshot};
use crate::thread::Status;
use crate::thread::fiber::{CONTINUATIONS, ContinuationClass, virtual_thread};

builtins! { continuation {
    fn registerNatives(thread) -> () {
        let class = thread.boot_class("jdk/internal/vm/Continuation")?;
        let enter = thread.non_null(class.declared_method("enter", "(Ljdk/internal/vm/Continuation;Z)V"))?;
        CONTINUATIONS.get_or_init(|| ContinuationClass { link: required_field(class, "vmFiber"), enter });
        Ok(())
    }

    fn enterSpecial(thread, continuation: Local, _has_started: bool, is_virtual_thread: bool) -> () {
        let outcome = thread.non_null(CONTINUATIONS.get())?.run(thread, &continuation, is_virtual_thread);
        outcome.unwrap_or_else(|_| Err(exceptions::out_of_memory(thread, "unable to reserve the stack of a virtual thread")))
    }

    fn doYield(thread) -> i32 {
        Ok(thread.yield_to_carrier().err().map_or(0, |reason| reason as i32))
    }

    fn isPinned0(thread) -> i32 {
        Ok(thread.why_pinned().map_or(0, |reason| reason as i32))
    }

    /// Only assertions ask.
    fn isEmpty(thread, continuation: Local) -> bool {
        Ok(thread.non_null(CONTINUATIONS.get())?.with_parked(&continuation, |_| ()).is_none())
    }

    fn pin(thread) -> () {
        thread.pins.update(|count| count + 1);
        Ok(())
    }

    fn unpin(thread) -> () {
        match thread.pins.get().checked_sub(1) {
            Some(count) => thread.pins.set(count),
            None if thread.is_fiber() => return Err(thread.throw_named("java/lang/IllegalStateException", Some("not pinned"))),
            None => {}
        }
        Ok(())
    }
}}

builtins! { virtual_threads {
    fn registerNatives(thread) -> () {
        virtual_thread::prepare(thread.boot_class("java/lang/VirtualThread")?);
        Ok(())
    }

    /// They are for JVMTI, which Lanner does not have.
    fn notifyJvmtiStart | notifyJvmtiEnd | notifyJvmtiMount | notifyJvmtiUnmount | notifyJvmtiHideFrames | notifyJvmtiDisableSuspend(_) -> () {
        Ok(())
    }

    fn postPinnedEvent(thread, operation: Local) -> () {
        thread.report_failed_yield(&operation.text());
        Ok(())
    }

    fn takeVirtualThreadListToUnblock(thread) -> Option<Local> {
        Ok(virtual_thread::take_unblocked(thread))
    }
}}

/// The classes of what `Thread.dump_to_file` reads about one thread.
const SNAPSHOT: &str = "jdk/internal/vm/ThreadSnapshot";
const HELD_LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";
/// The ordinals of `ThreadSnapshot.BlockerLockType`.
const PARKED_ON: i32 = 0;
const WAITING_TO_LOCK: i32 = 1;
const WAITING_ON: i32 = 2;

builtins! { thread_snapshot {
    /// Null for a thread that is not alive.
    fn create(thread, subject: Local) -> Option<Local> {
        let Some(found) = snapshot::of_any(thread, &subject)? else { return Ok(None) };
        let (class, lock_class) = (thread.boot_class(SNAPSHOT)?, thread.boot_class(HELD_LOCK)?);
        let (result, field) = (thread.allocate(class)?, |name| required_field(class, name));
        let held_lock = |(object, depth): &(Local, i32)| {
            let lock = thread.allocate(lock_class)?;
            lock.set_ref(required_field(lock_class, "obj"), object);
            lock.set(required_field(lock_class, "depth"), *depth);
            Ok(lock)
        };
        result.set_ref(field("name"), subject.get_ref(known().thread_name).as_ref());
        result.set(field("threadStatus"), found.status);
        result.set_ref(field("carrierThread"), found.carrier.as_ref());
        result.set_ref(field("stackTrace"), &found.stack_trace(thread)?);
        result.set_ref(field("locks"), &thread.new_array_of(lock_class, &found.monitors, held_lock)?);
        let (sort, blocker) = match &found.awaited {
            Some(object) if found.status == Status::Blocked as i32 => (WAITING_TO_LOCK, Some(object.clone())),
            Some(object) => (WAITING_ON, Some(object.clone())),
            None => (PARKED_ON, subject.get_ref(required_field(known().thread, "parkBlocker"))),
        };
        result.set(field("blockerTypeOrdinal"), sort);
        result.set_ref(field("blockerObject"), blocker.as_ref());
        Ok(Some(result))
    }
}}
