//! `java.lang.Thread`.

use crate::base::set_own_name;
use crate::model::{FieldRef, known};
use crate::object::{Local, args};
use crate::runtime::{CallJava, MakeArrays, lifecycle, snapshot};
use crate::thread::{INTERRUPT, PERMIT, Waker, control};

/// It marks a thread that was stopped before its start, and so runs nothing.
fn stillborn_field() -> Option<FieldRef> {
    known().thread.declared_field("stillborn")
}

jvm_functions! {
    fn JVM_StartThread(thread, object: Local) -> () {
        lifecycle::start(thread, &object, |thread, object| {
            if stillborn_field().is_some_and(|field| object.get(field)) {
                return Ok(());
            }
            thread.call_virtual(known().thread, "run", "()V", args![object]).map(drop)
        })
    }

    fn JVM_StopThread(thread, object: Local, exception: Local) -> () {
        if let Some(field) = stillborn_field().filter(|_| Waker::of(&object).is_none()) {
            object.set(field, true);
        }
        control::stop(thread, &object, &exception)
    }

    fn JVM_SuspendThread(thread, object: Local) -> () {
        control::suspend(thread, &object);
        Ok(())
    }

    fn JVM_ResumeThread(thread, object: Local) -> () {
        control::resume(thread, &object);
        Ok(())
    }

    /// Some updates of JDK 17 ask the VM.
    fn JVM_IsThreadAlive(_, object: Local) -> bool {
        Ok(Waker::of(&object).is_some())
    }

    /// As in HotSpot on Linux, a priority does not reach the scheduler.
    fn JVM_SetThreadPriority(_, object: Local, priority: i32) -> () {
        object.set_thread_priority(priority);
        Ok(())
    }

    /// Only a thread itself can set its name in the system.
    fn JVM_SetNativeThreadName(thread, object: Local, name: Local) -> () {
        if thread.object() == Some(object) {
            set_own_name(&name.text());
        }
        Ok(())
    }

    fn JVM_Yield(thread) -> () {
        thread.blocking(std::thread::yield_now);
        Ok(())
    }

    fn JVM_Interrupt(_, object: Local) -> () {
        if let Some(waker) = Waker::of(&object) {
            waker.signal(INTERRUPT | PERMIT);
        }
        Ok(())
    }

    fn JVM_GetAllThreads(thread) -> Local {
        thread.new_array_of(known().thread, snapshot::all(thread, 0), |snapshot| Ok(snapshot.object))
    }

    fn JVM_DumpThreads(thread, _: usize, objects: Local) -> Local {
        let ids: Vec<i64> = objects.elements().map(|object| object.map_or(0, |object| object.get(known().thread_id))).collect();
        let found = snapshot::of_ids(thread, &ids, usize::MAX);
        thread.new_array_of(thread.boot_class("[Ljava/lang/StackTraceElement;")?, ids, |id| found.get(&id).map(|it| it.stack_trace(thread)).transpose())
    }
}
