//! What compiled code takes for granted, and its invalidation when that stops being true.
//!
//! A change is made first, and then looks for code that it breaks. An installation checks and registers under one
//! lock. So either the check sees the change, or the change sees the code.

use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{CompiledMethod, Slot, tiering};
use crate::class::{ClassRef, FieldRef, MethodRef};
use crate::events::{self, Event, Retirement};
use crate::heap::{self, RawRef};
use crate::java::known::known;
use crate::stack::{PhysicalFrame, physical_frames};
use crate::thread::Thread;
use crate::thread::safepoint::{self, World};
use lanner_classfile::Type;

/// A hierarchy with more types than this is not searched, and counts as having many answers.
const LARGEST_HIERARCHY: usize = 256;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Assumption {
    UniqueTarget {
        receiver: ClassRef,
        resolved: MethodRef,
        target: MethodRef,
    },
    UniqueClass {
        class: ClassRef,
        only: ClassRef,
    },
    /// The code would stay right without this one, but would go on testing whether the class is ready.
    Initializing(ClassRef),
    CallSiteTarget {
        site: Slot,
        target: Slot,
    },
    /// Only its constructors write this final field.
    Unexposed(FieldRef),
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Assumption::UniqueTarget { receiver, target, .. } => write!(f, "every {receiver} runs {target}"),
            Assumption::UniqueClass { class, only } => write!(f, "every {class} is exactly a {only}"),
            Assumption::Initializing(class) => write!(f, "{class} is still being initialized"),
            Assumption::CallSiteTarget { .. } => f.write_str("a call site keeps its target"),
            Assumption::Unexposed(field) => write!(f, "nothing replaces the final field {field}"),
        }
    }
}

/// The code that watches each type. Those that watch call sites are under `None`.
static WATCHERS: Mutex<Option<FxHashMap<Option<ClassRef>, Vec<&'static CompiledMethod>>>> = Mutex::new(None);

/// The one answer that all concrete subtypes of `root` give.
fn unanimous<T: PartialEq>(root: ClassRef, answer: impl Fn(ClassRef) -> Option<T>) -> Option<T> {
    // Arrays are subtypes too, but are not listed.
    if root.is_array() || [known().object, known().cloneable, known().serializable].contains(&root) {
        return None;
    }
    let (mut pending, mut seen, mut found) = (vec![root], FxHashSet::default(), None);
    while let Some(class) = pending.pop() {
        if !class.access.is_abstract() {
            let answer = answer(class)?;
            if found.as_ref().is_some_and(|earlier| *earlier != answer) {
                return None;
            }
            found = Some(answer);
        }
        pending.extend(class.subtypes.lock().iter().filter(|&&subtype| seen.insert(subtype)));
        if seen.len() > LARGEST_HIERARCHY {
            return None;
        }
    }
    found
}

pub fn unique_target(receiver: ClassRef, resolved: MethodRef) -> Option<MethodRef> {
    unanimous(receiver, |class| class.select(resolved).filter(|method| !method.access.is_abstract()))
}

pub fn unique_class(class: ClassRef) -> Option<ClassRef> {
    unanimous(class, Some)
}

impl Assumption {
    fn subject(self) -> Option<ClassRef> {
        match self {
            Assumption::UniqueTarget { receiver: class, .. } | Assumption::UniqueClass { class, .. } => Some(class),
            Assumption::Initializing(class) => Some(class),
            Assumption::Unexposed(field) => Some(field.holder),
            Assumption::CallSiteTarget { .. } => None,
        }
    }

    /// The caller is a running Java thread, or excludes safepoints.
    pub(super) fn holds(self) -> bool {
        match self {
            Assumption::UniqueTarget { receiver, resolved, target } => {
                unique_target(receiver, resolved) == Some(target)
            }
            Assumption::UniqueClass { class, only } => unique_class(class) == Some(only),
            Assumption::Initializing(class) => !class.is_initialized(),
            Assumption::Unexposed(field) => !field.is_exposed.load(SeqCst),
            // SAFETY: the slots hold a call site and a handle, and nothing moves meanwhile.
            Assumption::CallSiteTarget { site, target } => unsafe {
                let [site, target] = [site, target].map(|slot| heap::load(slot.0 as usize, Type::Ref));
                RawRef::new(site).is_some_and(|site| {
                    heap::load(site.address() + known().call_site_target.offset as usize, Type::Ref) == target
                })
            },
        }
    }

    fn is_broken_by(self, new: ClassRef) -> bool {
        match self {
            Assumption::UniqueTarget { receiver, resolved, target } => {
                new.is_subtype_of(receiver) && new.select(resolved) != Some(target)
            }
            Assumption::UniqueClass { class, .. } => new.is_subtype_of(class),
            Assumption::Initializing(_) | Assumption::CallSiteTarget { .. } | Assumption::Unexposed(_) => false,
        }
    }
}

/// Calls `install` if the assumptions still hold, and watches the code that it gives.
pub(super) fn install_if_valid(
    assumptions: &[Assumption],
    install: impl FnOnce() -> &'static CompiledMethod,
) -> Option<&'static CompiledMethod> {
    let mut watchers = WATCHERS.lock();
    let code = assumptions.iter().all(|assumption| assumption.holds()).then(install)?;
    for subject in assumptions.iter().map(|assumption| assumption.subject()).collect::<FxHashSet<_>>() {
        watchers.get_or_insert_default().entry(subject).or_default().push(code);
    }
    Some(code)
}

/// Before any instance of a new class can exist.
pub fn class_added(thread: &Thread, class: ClassRef) {
    if !class.access.is_abstract() {
        let subjects: Vec<_> = class.ancestry().chain(class.all_interfaces()).map(Some).collect();
        invalidate(thread, &subjects, Some(class), |assumption| assumption.is_broken_by(class));
    }
}

pub fn class_initialized(thread: &Thread, class: ClassRef) {
    invalidate(thread, &[Some(class)], None, |assumption| assumption == Assumption::Initializing(class));
}

/// After a call site's target has been replaced.
pub fn call_site_changed(thread: &Thread) {
    invalidate(thread, &[None], None, |assumption| assumption.subject().is_none() && !assumption.holds());
}

/// Before a program gets the field's offset, or writes it through JNI.
pub fn field_exposed(thread: &Thread, field: FieldRef) {
    if field.access.is_final() && field.holder.is_boot() {
        field.is_exposed.store(true, SeqCst);
        invalidate(thread, &[Some(field.holder)], None, |assumption| assumption == Assumption::Unexposed(field));
    }
}

/// Code that allocates without a safepoint takes for granted that there is room.
pub fn heap_is_full(thread: &Thread, address_in_code: usize) {
    safepoint::stop_the_world(thread, "Deoptimize", |world| {
        withdraw(world, crate::vm().code_cache.find(address_in_code).as_slice(), Retirement::HeapFull);
    });
}

/// Code stays listed until its frames are doomed, so that a second change cannot slip past it meanwhile.
fn invalidate(
    thread: &Thread,
    subjects: &[Option<ClassRef>],
    new_class: Option<ClassRef>,
    is_broken: impl Fn(Assumption) -> bool,
) {
    let broken = || -> Vec<&'static CompiledMethod> {
        (WATCHERS.lock().iter())
            .flat_map(|watchers| subjects.iter().filter_map(|subject| watchers.get(subject)).flatten().copied())
            .filter(|code| code.assumptions.iter().any(|&assumption| is_broken(assumption)))
            .collect()
    };
    if !broken().is_empty() {
        // A sweep may free some of it while this thread waits, so it looks again.
        safepoint::stop_the_world(thread, "Deoptimize", |world| {
            let all = broken();
            announce(world, &all, new_class, &is_broken);
            withdraw(world, &all, Retirement::AssumptionBroken);
        });
    }
}

fn announce(
    world: &World,
    all: &[&CompiledMethod],
    new_class: Option<ClassRef>,
    is_broken: impl Fn(Assumption) -> bool,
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
        let assumption = code.assumptions.iter().copied().find(|&assumption| is_broken(assumption));
        if let Some(assumption) = assumption.filter(|_| live_frames > 0 || !code.is_retired.load(Relaxed)) {
            events::emit(Event::Invalidated { task: &code.task, assumption, new_class, live_frames });
        }
    }
}

fn addresses(all: &[&CompiledMethod]) -> FxHashSet<usize> {
    all.iter().map(|code| code.space.start()).collect()
}

/// Retires the code, and makes its frames deoptimize when control returns to them.
pub(super) fn withdraw(world: &World, all: &[&CompiledMethod], cause: Retirement) {
    all.iter().for_each(|code| tiering::retire(code, cause));
    let withdrawn = addresses(all);
    for owner in world.threads() {
        for frame in physical_frames(owner) {
            if let PhysicalFrame::Compiled(frame) = frame
                && withdrawn.contains(&frame.compiled.space.start())
            {
                frame.doom(owner);
            }
        }
    }
    unwatch(all);
}

pub(super) fn unwatch(all: &[&CompiledMethod]) {
    let (gone, mut watchers) = (addresses(all), WATCHERS.lock());
    let subjects: FxHashSet<_> = all.iter().flat_map(|code| &code.assumptions).map(|it| it.subject()).collect();
    for subject in subjects {
        if let Entry::Occupied(mut list) = watchers.get_or_insert_default().entry(subject) {
            list.get_mut().retain(|code| !gone.contains(&code.space.start()));
            if list.get().is_empty() {
                list.remove();
            }
        }
    }
}
