//! The loads that a loader has begun and not finished. They reveal a cyclic hierarchy, also when several threads share
//! the work, and they keep a loader that is not parallel capable from being asked twice for one class.

use super::loader::Load;
use crate::model::{ClassRef, Exception, LoaderRef, PendingLoad, known};
use crate::object::Local;
use crate::runtime::java::exceptions;
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread, monitor};

fn pending_load(thread: &Thread, class: &str, supertype: Option<&str>) -> PendingLoad {
    PendingLoad {
        thread: std::ptr::from_ref(thread) as usize,
        class: class.into(),
        supertype: supertype.map(Into::into),
    }
}

/// The loader's object, if it is not parallel capable. The VM then holds its monitor while it loads or defines.
pub(super) fn serial_lock(thread: &Thread, loader: LoaderRef) -> Option<Local> {
    thread.global(&loader.object).filter(|object| object.get_ref(known().loader_parallel_locks).is_none())
}

/// Loads a direct supertype of `class`, which is being defined.
pub(super) fn load_supertype(thread: &Thread, loader: LoaderRef, class: &str, supertype: &str) -> Result<ClassRef> {
    if let Some(loaded) = loader.find_loaded(supertype) {
        return Ok(loaded);
    }
    let task = pending_load(thread, class, Some(supertype));
    let is_repeat =
        |other: &PendingLoad| other.thread == task.thread && other.class == class && other.supertype.is_some();
    if loader.underway.find(is_repeat).is_some() {
        return Err(thread.throw(Exception::ClassCircularity, class));
    }
    loader.underway.perform(task, || loader.load(thread, supertype))
}

/// If `class` is waiting for a supertype, this thread loads that too. So it walks a whole cycle by itself and gets
/// the error, where it would otherwise block on a lock of the other thread, which is blocked on one of its own.
pub(super) fn join_supertype_load(thread: &Thread, loader: LoaderRef, class: &str) -> Result<()> {
    match loader.underway.find(|task| task.class == class && task.supertype.is_some()) {
        Some(PendingLoad { supertype: Some(supertype), .. }) => {
            load_supertype(thread, loader, class, &supertype).map(drop)
        }
        _ => Ok(()),
    }
}

/// Runs `ask` under the monitor `lock`, unless the class is loaded by the time that this thread has its turn.
pub(super) fn ask_in_turn(
    thread: &Thread,
    loader: LoaderRef,
    lock: &Local,
    class: &str,
    ask: impl FnOnce() -> Result<Option<ClassRef>>,
) -> Result<Option<ClassRef>> {
    let (task, underway) = (pending_load(thread, class, None), &loader.underway);
    monitor::synchronized(thread, lock, || {
        join_supertype_load(thread, loader, class)?;
        // Another thread can be in `loadClass` now only if it has given up the monitor, by `wait`.
        while let Some(earlier) = underway.find(|other| other.class == class && other.supertype.is_none()) {
            if earlier == task {
                return Err(thread.throw(Exception::ClassCircularity, class));
            }
            monitor::notify(thread, lock, usize::MAX).map_err(|fault| exceptions::monitor_fault(thread, fault))?;
            monitor::released(thread, lock, || thread.blocking(|| underway.await_end_of(&earlier)));
        }
        match loader.find_loaded(class) {
            None => underway.perform(task, ask),
            loaded => Ok(loaded),
        }
    })
}
