//! What `-XX:+StableJitOutput` changes in the VM itself, so that a program is compiled alike on every machine.
//!
//! Starting the class library and finding a class run methods such as `String.charAt` once for each character of the
//! machine's paths. Programs inline those methods, so such work must leave no trace in counters and profiles.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::classes::unload::UNLOADED_CLASSES;
use crate::base::is_output_stable;
use crate::model::{Loader, MethodRef, Profile};

thread_local! {
    static IS_OFF_THE_RECORD: Cell<bool> = const { Cell::new(false) };
}

/// If so, the policy is not consulted.
pub fn is_off_the_record() -> bool {
    is_output_stable() && IS_OFF_THE_RECORD.get()
}

/// Runs `work`, and then puts the boot classes' counters and profiles back as they were.
pub fn off_the_record<T>(work: impl FnOnce() -> T) -> T {
    if !is_output_stable() || IS_OFF_THE_RECORD.replace(true) {
        return work();
    }
    let read = |method| {
        let mut values = Vec::new();
        for_each_cell(method, |cell| values.push(cell.load(Relaxed)));
        (method, values)
    };
    let (before, unloaded): (FxHashMap<_, Vec<u64>>, _) =
        (boot_methods().map(read).collect(), UNLOADED_CLASSES.load(Relaxed));
    let result = work();
    // The copy of a profile may name a class that has gone since.
    if UNLOADED_CLASSES.load(Relaxed) == unloaded {
        for method in boot_methods() {
            let mut values = before.get(&method).into_iter().flatten().copied();
            for_each_cell(method, |cell| cell.store(values.next().unwrap_or(0), Relaxed));
        }
    }
    IS_OFF_THE_RECORD.set(false);
    result
}

/// Those that have run.
fn boot_methods() -> impl Iterator<Item = MethodRef> {
    let methods = Loader::boot().classes().into_iter().flat_map(|class| class.declared_methods());
    methods.filter(|method| method.body().is_some())
}

fn for_each_cell(method: MethodRef, visit: impl FnMut(&AtomicU64)) {
    let body = method.body();
    let profile = body.as_ref().and_then(|body| body.profile());
    let counters = std::iter::once(&method.counters).chain(profile.map(|profile| &profile.counters));
    let cells = profile.into_iter().flat_map(Profile::all_cells);
    counters.flat_map(|it| [&it.calls, &it.back_edges]).chain(cells).for_each(visit);
}
