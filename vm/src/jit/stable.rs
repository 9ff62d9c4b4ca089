//! What `-XX:+StableJitOutput` changes in the VM itself, so that a program is compiled alike on every machine.
//!
//! Starting the class library and finding a class run methods such as `String.charAt` once for each character of the
//! machine's paths. Programs inline those methods, so such work must leave no trace in counters and profiles.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::class::unload::UNLOADED_CLASSES;
use crate::class::{Loader, MethodRef};
use crate::vm;

thread_local! {
    static IS_OFF_THE_RECORD: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn is_on() -> bool {
    vm().flags.logs.stable_jit_output
}

/// The time for the policy's decisions. It stands still if they are to repeat: no counter decays.
pub(super) fn now() -> Duration {
    if is_on() && !vm().flags.tiering.background_compilation { Duration::ZERO } else { super::broker::now() }
}

/// If so, the policy is not consulted.
pub(super) fn is_off_the_record() -> bool {
    is_on() && IS_OFF_THE_RECORD.get()
}

/// Runs `work`, and then puts the boot classes' counters and profiles back as they were.
pub(crate) fn off_the_record<T>(work: impl FnOnce() -> T) -> T {
    if !is_on() || IS_OFF_THE_RECORD.replace(true) {
        return work();
    }
    let read = |method| (method, cells(method).map(|cell| cell.load(Relaxed)).collect());
    let (before, unloaded): (FxHashMap<_, Vec<u64>>, _) =
        (boot_methods().map(read).collect(), UNLOADED_CLASSES.load(Relaxed));
    let result = work();
    // The copy of a profile may name a class that has gone since.
    if UNLOADED_CLASSES.load(Relaxed) == unloaded {
        for method in boot_methods() {
            let values = before.get(&method).into_iter().flatten().copied().chain(std::iter::repeat(0));
            cells(method).zip(values).for_each(|(cell, value)| cell.store(value, Relaxed));
        }
    }
    IS_OFF_THE_RECORD.set(false);
    result
}

/// Those that have run.
fn boot_methods() -> impl Iterator<Item = MethodRef> {
    let methods = Loader::boot().classes().into_iter().flat_map(|class| class.methods);
    methods.filter(|method| method.body().is_some()).map(MethodRef::of)
}

fn cells(method: MethodRef) -> impl Iterator<Item = &'static AtomicU64> {
    let profile = method.body().and_then(|body| body.profile());
    let counters = std::iter::once(&method.get().counters).chain(profile.map(|profile| &profile.counters));
    counters.flat_map(|it| [&it.calls, &it.back_edges]).chain(profile.into_iter().flat_map(|profile| profile.cells))
}

/// What makes a hidden class's name unique: its address, or in stable output its place among those of that name.
pub(crate) fn hidden_class_number(name: &str, address: u32) -> u32 {
    static COUNTS: Mutex<Option<FxHashMap<String, u32>>> = Mutex::new(None);
    if !is_on() {
        return address;
    }
    *COUNTS.lock().get_or_insert_default().entry(name.into()).and_modify(|count| *count += 1).or_insert(1)
}
