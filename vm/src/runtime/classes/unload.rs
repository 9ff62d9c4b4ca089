//! Unloads the classes whose arena a marking did not reach, and starts one as metadata grows.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::constraints;
use crate::base::{Arena, METADATA, flags, metadata_has_room, metadata_used};
use crate::event::Event;
use crate::heap::Cause;
use crate::model::{ClassRef, MethodRef, amendments, identity, method_tables, module, profile, programs};
use crate::runtime::java::exceptions;
use crate::thread::{PhysicalFrame, Result, Thread, World};
use crate::{event, heap};

/// Metadata grows by this much, or by half, before a collection looks for dead classes.
const SMALLEST_GROWTH: usize = 16 << 20;
/// New classes and loaders leave this much, so that those that exist can still run.
const RESERVE_FOR_RUNNING: usize = 64 << 20;
/// Methods that run for the first time, and their profiles, leave this much. It is for what cannot fail: the boot
/// classes, with which the error is thrown and reported, and the constants of methods that have run.
const LAST_RESERVE: usize = 24 << 20;
const LARGEST_SIZE: usize = METADATA.end - METADATA.start - RESERVE_FOR_RUNNING;

pub static UNLOADED_CLASSES: AtomicUsize = AtomicUsize::new(0);
static MORTAL_CLASSES: Mutex<Vec<ClassRef>> = Mutex::new(Vec::new());
static NEXT_COLLECTION: AtomicUsize = AtomicUsize::new(2 * SMALLEST_GROWTH);

pub fn metadata_limit() -> usize {
    Some(flags().runtime.max_metaspace_size.0).filter(|&size| size > 0).unwrap_or(usize::MAX).min(LARGEST_SIZE)
}

/// For bytes of metadata that the last run's classes still had at its end, and that no collection would free.
pub fn expect_growth(size: usize) {
    NEXT_COLLECTION.fetch_add(size, Relaxed);
}

/// Before a loader is made, or a class that is not the class library's.
pub fn make_room(thread: &Thread) -> Result<()> {
    let threshold = NEXT_COLLECTION.load(Relaxed).max(flags().runtime.metaspace_size.0);
    if metadata_used() > threshold && flags().runtime.class_unloading && !heap::is_marking() {
        heap::collect(thread, Cause::MetadataHasGrown);
    }
    collect_until(thread, || metadata_used() <= metadata_limit() && metadata_has_room(RESERVE_FOR_RUNNING))
}

/// Whether the method can be prepared for its first call, or profiled.
pub fn has_room_for(method: MethodRef) -> bool {
    method.holder.is_boot() || metadata_has_room(LAST_RESERVE)
}

pub fn make_room_for(thread: &Thread, method: MethodRef) -> Result<()> {
    collect_until(thread, || has_room_for(method))
}

fn collect_until(thread: &Thread, has_room: impl Fn() -> bool) -> Result<()> {
    for is_last_resort in [false, true] {
        if has_room() {
            return Ok(());
        }
        heap::collect(thread, Cause::MetadataIsFull { is_last_resort });
    }
    if has_room() { Ok(()) } else { Err(exceptions::out_of_memory(thread, "Metaspace")) }
}

/// Lists a new class among the subtypes of its parents.
pub(super) fn register(class: ClassRef) {
    method_tables::register(class);
    class.parents().for_each(|parent| parent.subtypes.lock().push(class));
    if !class.arena().is_permanent() {
        MORTAL_CLASSES.lock().push(class);
    }
}

/// Follows each marking, once the compilers and their code have let go of the dead classes.
pub fn unload_classes(_: &World) {
    if Arena::any_is_dead() {
        let dead: Vec<_> = MORTAL_CLASSES.lock().extract_if(.., |class| !class.is_live()).collect();
        let parents: FxHashSet<_> = dead.iter().flat_map(|class| class.parents()).collect();
        parents.into_iter().for_each(|parent| parent.subtypes.lock().retain(|subtype| subtype.is_live()));
        dead.iter().for_each(|&class| event::emit(Event::ClassUnloaded { class }));
        UNLOADED_CLASSES.fetch_add(dead.len(), Relaxed);
        amendments::forget_dead().into_iter().for_each(|revision| event::emit(Event::RevisionUnloaded { revision }));
        profile::forget_dead_receivers();
        programs::forget_dead();
        identity::forget_dead();
        constraints::forget_dead();
        module::forget_dead();
        method_tables::forget_dead();
        // SAFETY: those are all the places that name metadata without keeping it alive.
        unsafe { Arena::free_dead() };
    }
    NEXT_COLLECTION.store(metadata_used() + SMALLEST_GROWTH.max(metadata_used() / 2), Relaxed);
}

/// Follows each pause.
pub fn drop_cold_programs(world: &World) {
    if programs::may_have_cold_programs() {
        let body_of = |frame| match frame {
            PhysicalFrame::Interpreted(_, body) => Some(body),
            PhysicalFrame::Compiled(frame) => Some(frame.compiled.task.body),
            PhysicalFrame::Native(..) => None,
        };
        let running: FxHashSet<_> = world.all_frames().filter_map(body_of).collect();
        // SAFETY: those are all the frames.
        unsafe { programs::drop_cold_programs(|body| running.contains(&body)) };
    }
}

/// Keeps `class` loaded as long as `holder` lives.
pub fn keep_loaded(thread: &Thread, class: ClassRef, holder: &Arena) {
    if !class.arena().is_permanent() && !std::ptr::eq(class.arena(), holder) {
        thread.mirror(class).root_in(holder);
    }
}
