//! The native methods of `java.lang.Thread` that are hot, or that mean different things under one name in C.

use std::sync::atomic::AtomicI64;
use std::time::Duration;

use once_cell::sync::Lazy;

use crate::base::release;
use crate::model::Exception;
use crate::object::Local;
use crate::runtime::{Throw, scoped_values, snapshot};
use crate::thread::{Result, Thread};

fn sleep_for(thread: &Thread, time: i64, unit: fn(u64) -> Duration) -> Result<()> {
    let time = time.try_into().map_err(|_| thread.throw(Exception::IllegalArgument, "timeout value is negative"))?;
    thread.sleep(unit(time)).map_err(|_| thread.throw(Exception::Interrupted, "sleep interrupted"))
}

builtins! { thread {
    fn currentThread(thread) -> Option<Local> {
        Ok(thread.current_object())
    }

    fn currentCarrierThread(thread) -> Option<Local> {
        Ok(thread.object())
    }

    fn setCurrentThread(thread, _carrier: Local, current: Local) -> () {
        thread.java_thread.set(&current);
        Ok(())
    }

    fn holdsLock(thread, object: Local) -> bool {
        Ok(thread.locks.holds(&object))
    }

    fn sleep(thread, milliseconds: i64) -> () {
        sleep_for(thread, milliseconds, Duration::from_millis)
    }

    fn sleep0 | sleepNanos0(thread, nanoseconds: i64) -> () {
        sleep_for(thread, nanoseconds, Duration::from_nanos)
    }

    /// The address of a counter, from which the class library takes each new thread's id.
    fn getNextThreadIdOffset(_) -> usize {
        static NEXT_ID: Lazy<AtomicI64> = Lazy::new(|| release().second_thread_id.into());
        Ok(NEXT_ID.as_ptr() as usize)
    }

    /// Null if the thread is not alive.
    fn getStackTrace0(thread, object: Local) -> Option<Local> {
        snapshot::of_any(thread, &object)?.map(|snapshot| snapshot.stack_trace(thread)).transpose()
    }

    fn scopedValueCache(thread) -> Option<Local> {
        Ok(thread.scoped_value_cache.get(thread))
    }

    fn setScopedValueCache(thread, cache: Option<Local>) -> () {
        thread.scoped_value_cache.set_or_clear(cache.as_ref());
        Ok(())
    }

    fn findScopedValueBindings(thread) -> Option<Local> {
        Ok(scoped_values::bindings_on_stack(thread))
    }

    /// Only Windows has such an event.
    fn clearInterruptEvent(_) -> () {
        Ok(())
    }

    /// An object that is passed to a native method escapes, which is all that this is for.
    fn ensureMaterializedForStackWalk(_) -> () {
        Ok(())
    }
}}
