//! Which methods the logs show, and what `-XX:+StableJitOutput` keeps out of them.

use std::time::Duration;

use lanner_flags::MethodPatterns;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::base::{flags, is_output_stable, uptime};
use crate::code::Task;
use crate::model::{Class, MethodRef};

/// A time, an address or the like, unless the output is to be stable.
pub fn varying<T>(value: T) -> Option<T> {
    (!is_output_stable()).then_some(value)
}

pub fn shown_uptime() -> Option<Duration> {
    varying(uptime())
}

pub fn matches(pattern: &Option<MethodPatterns>, method: MethodRef) -> bool {
    pattern.as_ref().is_some_and(|it| it.matches(method.holder.name(), method.name(), method.descriptor()))
}

/// For the logs that have no pattern of their own.
pub fn shows(method: MethodRef) -> bool {
    match &flags().logs.print_only {
        None => shows_class(&method.holder),
        pattern => matches(pattern, method),
    }
}

/// How often the JDK's own methods run depends on the machine: on the length of its paths, for one.
pub fn shows_class(class: &Class) -> bool {
    let module = || class.module.get().and_then(|module| module.name.as_deref());
    !is_output_stable()
        || !(class.is_boot() || module().is_some_and(|it| it.starts_with("java.") || it.starts_with("jdk.")))
}

/// The compile's number. Stable output counts only those that it shows.
pub fn id(task: &Task) -> u32 {
    static SHOWN: Mutex<Option<FxHashMap<u32, u32>>> = Mutex::new(None);
    if !is_output_stable() {
        return task.id;
    }
    let mut shown = SHOWN.lock();
    let shown = shown.get_or_insert_default();
    let next = shown.len() as u32 + 1;
    *shown.entry(task.id).or_insert(next)
}
