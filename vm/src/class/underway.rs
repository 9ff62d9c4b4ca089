//! The loads that a loader has begun and not finished. They reveal a cyclic hierarchy, also when several threads share
//! the work, and they keep a loader that is not parallel capable from being asked twice for one class.

use parking_lot::{Condvar, Mutex};

use super::{ClassRef, Loader};
use crate::Result;
use crate::heap::Local;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::thread::{Thread, monitor};

#[derive(Default)]
pub struct Underway {
    tasks: Mutex<Vec<Task>>,
    task_ended: Condvar,
}

#[derive(Clone, PartialEq)]
struct Task {
    thread: usize,
    class: String,
    /// The supertype that the thread is loading for the class. Without one, it is in `loadClass` for the class itself.
    supertype: Option<String>,
}

impl Task {
    fn new(thread: &Thread, class: &str, supertype: Option<&str>) -> Task {
        Task { thread: std::ptr::from_ref(thread) as usize, class: class.into(), supertype: supertype.map(Into::into) }
    }
}

impl Underway {
    fn find(&self, is_wanted: impl Fn(&Task) -> bool) -> Option<Task> {
        self.tasks.lock().iter().find(|task| is_wanted(task)).cloned()
    }

    fn perform<T>(&self, task: Task, work: impl FnOnce() -> T) -> T {
        self.tasks.lock().push(task.clone());
        let outcome = work();
        self.tasks.lock().retain(|other| *other != task);
        self.task_ended.notify_all();
        outcome
    }

    fn await_end_of(&self, task: &Task) {
        self.task_ended.wait_while(&mut self.tasks.lock(), |tasks| tasks.contains(task));
    }
}

impl Loader {
    /// The loader's object, if it is not parallel capable. The VM then holds its monitor while it loads or defines.
    pub(super) fn serial_lock(&self) -> Option<Local> {
        self.object.get().filter(|object| object.get_ref(known().loader_parallel_locks).is_none())
    }

    /// Loads a direct supertype of `class`, which is being defined.
    pub(super) fn load_supertype(&self, thread: &Thread, class: &str, supertype: &str) -> Result<ClassRef> {
        if let Some(loaded) = self.find_loaded(supertype) {
            return Ok(loaded);
        }
        let task = Task::new(thread, class, Some(supertype));
        let is_repeat = |other: &Task| other.thread == task.thread && other.class == class && other.supertype.is_some();
        if self.underway.find(is_repeat).is_some() {
            return Err(thread.throw(Exception::ClassCircularity, class));
        }
        self.underway.perform(task, || self.load(thread, supertype))
    }

    /// If `class` is waiting for a supertype, this thread loads that too. So it walks a whole cycle by itself and gets
    /// the error, where it would otherwise block on a lock of the other thread, which is blocked on one of its own.
    pub(super) fn join_supertype_load(&self, thread: &Thread, class: &str) -> Result<()> {
        match self.underway.find(|task| task.class == class && task.supertype.is_some()) {
            Some(Task { supertype: Some(supertype), .. }) => self.load_supertype(thread, class, &supertype).map(drop),
            _ => Ok(()),
        }
    }

    /// Runs `ask` under the monitor `lock`, unless the class is loaded by the time that this thread has its turn.
    pub(super) fn ask_in_turn(
        &self,
        thread: &Thread,
        lock: &Local,
        class: &str,
        ask: impl FnOnce() -> Result<Option<ClassRef>>,
    ) -> Result<Option<ClassRef>> {
        let (task, underway) = (Task::new(thread, class, None), &self.underway);
        monitor::synchronized(thread, lock, || {
            self.join_supertype_load(thread, class)?;
            // Another thread can be in `loadClass` now only if it has given up the monitor, by `wait`.
            while let Some(earlier) = underway.find(|other| other.class == class && other.supertype.is_none()) {
                if earlier == task {
                    return Err(thread.throw(Exception::ClassCircularity, class));
                }
                monitor::notify(thread, lock, usize::MAX)?;
                monitor::released(thread, lock, || thread.blocking(|| underway.await_end_of(&earlier)));
            }
            match self.find_loaded(class) {
                None => underway.perform(task, ask),
                loaded => Ok(loaded),
            }
        })
    }
}
