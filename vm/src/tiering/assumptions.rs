//! What compiled code takes for granted, and its invalidation when that stops being true.
//!
//! A change is made first, and then looks for code that it breaks. An installation checks and registers under one
//! lock. So either the check sees the change, or the change sees the code.

use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::levels;
use crate::code::assumption::Subject;
use crate::code::{Assumption, CompiledMethod, code_cache};
use crate::event::{Event, Retirement};
use crate::heap::Unpaid;
use crate::model::{ClassRef, FieldRef};
use crate::object::{Local, NoCollection};
use crate::thread::{PhysicalFrame, Thread, World, fiber, physical_frames, safepoint};
use crate::{event, heap};

struct Watchers {
    of_subject: FxHashMap<Subject, Vec<&'static CompiledMethod>>,
    /// The same the other way round, by the code's address.
    subjects: FxHashMap<usize, FxHashSet<Subject>>,
}

static WATCHERS: Mutex<Watchers> = Mutex::new(Watchers {
    of_subject: FxHashMap::with_hasher(FxBuildHasher),
    subjects: FxHashMap::with_hasher(FxBuildHasher),
});

/// Calls `install` if the assumptions still hold, and watches the code that it gives. Otherwise gives a broken one.
pub(super) fn install_if_valid(
    token: &NoCollection,
    assumptions: &[Assumption],
    install: impl FnOnce() -> &'static CompiledMethod,
) -> Result<&'static CompiledMethod, Assumption> {
    let mut watchers = WATCHERS.lock();
    if let Some(&broken) = assumptions.iter().find(|assumption| !assumption.holds(token)) {
        return Err(broken);
    }
    let code = install();
    let subjects: FxHashSet<_> = assumptions.iter().map(|assumption| assumption.subject(token)).collect();
    for &subject in &subjects {
        watchers.of_subject.entry(subject).or_default().push(code);
    }
    if !subjects.is_empty() {
        watchers.subjects.insert(code.space.start(), subjects);
    }
    Ok(code)
}

/// Before any instance of a new class can exist.
pub fn class_added(thread: &Thread, class: ClassRef) {
    if !class.access.is_abstract() {
        let subjects: Vec<_> = class.ancestry().chain(class.all_interfaces()).map(Subject::Class).collect();
        invalidate(thread, &subjects, Some(class), |assumption| assumption.is_broken_by(class));
    }
}

pub fn class_initialized(thread: &Thread, class: ClassRef) {
    invalidate(thread, &[Subject::Class(class)], None, |assumption| assumption == Assumption::Initializing(class));
}

/// After a call site's target has been replaced.
pub fn call_site_changed(thread: &Thread, site: &Local) {
    let is_broken = |assumption: Assumption| {
        matches!(assumption, Assumption::CallSiteTarget { .. })
            && !thread.without_collection(|token| assumption.holds(token))
    };
    invalidate(thread, &[site.with_raw(Subject::call_site)], None, is_broken);
}

/// Before a program gets the field's offset, or writes it through JNI.
pub fn field_exposed(thread: &Thread, field: FieldRef) {
    if field.access.is_final() && field.holder.is_boot() {
        field.is_exposed.store(true, SeqCst);
        invalidate(thread, &[Subject::Class(field.holder)], None, |assumption| {
            assumption == Assumption::Unexposed(field)
        });
    }
}

/// At a poll that an overdraft has asked for. Code that allocates without a safepoint takes for granted that there is
/// room, so it goes if there is none.
pub fn settle_overdraft(thread: &Thread) {
    if let Err(Unpaid { address_in_code }) = heap::pay_overdraft(thread) {
        safepoint::stop_the_world(thread, "Deoptimize", |world| {
            withdraw(world, code_cache().find(address_in_code).as_slice(), Retirement::HeapFull);
        });
    }
}

/// Code stays listed until its frames are doomed, so that a second change cannot slip past it meanwhile.
fn invalidate(
    thread: &Thread,
    subjects: &[Subject],
    new_class: Option<ClassRef>,
    is_broken: impl Fn(Assumption) -> bool,
) {
    let broken = || -> Vec<&'static CompiledMethod> {
        let watchers = WATCHERS.lock();
        (subjects.iter().filter_map(|subject| watchers.of_subject.get(subject)).flatten().copied())
            .filter(|code| code.assumptions.iter().any(|&assumption| is_broken(assumption)))
            .collect()
    };
    if !broken().is_empty() {
        // A sweep may free some of it while this thread waits, so it looks again.
        safepoint::stop_the_world(thread, "Deoptimize", |world| {
            let all = broken();
            let first_broken = |code: &CompiledMethod| code.assumptions.iter().copied().find(|&it| is_broken(it));
            announce(world, &all, new_class, first_broken);
            withdraw(world, &all, Retirement::AssumptionBroken);
        });
    }
}

pub(super) fn announce(
    world: &World,
    all: &[&CompiledMethod],
    new_class: Option<ClassRef>,
    broken_in: impl Fn(&CompiledMethod) -> Option<Assumption>,
) {
    let mut frames: FxHashMap<u32, usize> = FxHashMap::default();
    for frame in world.threads().flat_map(physical_frames) {
        if let PhysicalFrame::Compiled(frame) = frame {
            *frames.entry(frame.compiled.task.id).or_default() += 1;
        }
    }
    // Code that watches two supertypes of the new class is listed twice.
    let mut seen = FxHashSet::default();
    for code in all.iter().filter(|code| seen.insert(code.task.id)) {
        let live_frames = frames.get(&code.task.id).copied().unwrap_or(0);
        if let Some(assumption) = broken_in(code).filter(|_| live_frames > 0 || !code.is_retired.load(Relaxed)) {
            event::emit(Event::Invalidated { task: &code.task, assumption, new_class, live_frames });
        }
    }
}

fn addresses(all: &[&CompiledMethod]) -> FxHashSet<usize> {
    all.iter().map(|code| code.space.start()).collect()
}

/// Retires the code, and makes its frames deoptimize when control returns to them.
pub(super) fn withdraw(world: &World, all: &[&CompiledMethod], cause: Retirement) {
    if all.is_empty() {
        return;
    }
    for code in all {
        levels::retire(code, cause);
        code.is_withdrawn.store(true, Relaxed);
    }
    fiber::note_withdrawal(world);
    for owner in world.threads() {
        for frame in physical_frames(owner) {
            if let PhysicalFrame::Compiled(frame) = frame
                && frame.compiled.is_withdrawn.load(Relaxed)
            {
                frame.doom(owner);
            }
        }
    }
    unwatch(all);
}

pub(super) fn unwatch(all: &[&CompiledMethod]) {
    let (gone, mut watchers) = (addresses(all), WATCHERS.lock());
    let subjects: FxHashSet<_> = gone.iter().filter_map(|code| watchers.subjects.remove(code)).flatten().collect();
    for subject in subjects {
        if let Entry::Occupied(mut list) = watchers.of_subject.entry(subject) {
            list.get_mut().retain(|code| !gone.contains(&code.space.start()));
            if list.get().is_empty() {
                list.remove();
            }
        }
    }
}
