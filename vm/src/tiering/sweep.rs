//! Frees code that is not entrant and has no frame, and under pressure evicts code that is cold.
//!
//! A Java thread sweeps when it consults the policy, so there is no sweeper thread, and `-Xbatch` repeats itself. Every
//! call goes through a method's entry word, so nothing points into a zombie, and the sweep that finds one frees it.
//!
//! Levels 1 and 4 have no counters to show that they run. So a sweep under pressure disconnects their entries: a
//! method that is still called counts in the interpreter, until its next notification connects it again.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::broker::broker;
use super::saved::claim;
use super::{assumptions, levels, studies};
use crate::base::{Arena, Global};
use crate::code::{CompiledMethod, code_cache};
use crate::event;
use crate::event::{Event, Retirement};
use crate::thread::{PhysicalFrame, Thread, World, safepoint};

/// The addresses of the code that has frames.
fn running_code(world: &World) -> FxHashSet<usize> {
    let start =
        |frame| if let PhysicalFrame::Compiled(frame) = frame { Some(frame.compiled.space.start()) } else { None };
    world.all_frames().filter_map(start).collect()
}

/// After a marking: drops the tasks and frees the code whose class or any of whose constants has died. Such
/// code can have no frame.
pub fn unload_code(world: &World) {
    broker().unload();
    studies::forget_dead();
    let is_dead =
        |code: &&CompiledMethod| !code.task.body.method.is_live() || code.constants.iter().any(Global::is_null);
    let dead: Vec<_> = code_cache().residents().into_iter().filter(is_dead).collect();
    assumptions::withdraw(world, &dead, Retirement::Unloaded);
    free(dead);
    if Arena::any_is_dead() {
        claim::forget_dead();
    }
}

/// For a thread that consults the policy. It may reach a safepoint.
pub(super) fn sweep_if_due(thread: &Thread) {
    if code_cache().note_notification() {
        safepoint::stop_the_world(thread, "SweepCodeCache", sweep);
    }
}

fn sweep(world: &World) {
    let cache = code_cache();
    // Another thread may have swept while this one waited.
    if !cache.needs_sweep() {
        return;
    }
    let (start, running, before) = (Instant::now(), running_code(world), cache.used_and_size().0);
    let is_zombie = |code: &&CompiledMethod| code.is_retired.load(Relaxed) && !running.contains(&code.space.start());
    let zombies = free(cache.residents().into_iter().filter(is_zombie).collect());
    let cold = cache.choose_cold(&running);
    cold.iter().for_each(|code| levels::retire(code, Retirement::Cold));
    let evicted = free(cold);
    cache.note_swept();
    let (freed, after) = (zombies + evicted, cache.used_and_size().0);
    event::emit(Event::Swept { freed, evicted, before, after, time: start.elapsed() });
}

/// Gives their number. The world is stopped, and each is retired and has no frame.
fn free(zombies: Vec<&'static CompiledMethod>) -> usize {
    let count = zombies.len();
    event::emit(Event::Sweeping);
    assumptions::unwatch(&zombies);
    for code in zombies {
        let (task, start, size) = (code.task, code.space.start(), code.space.size());
        code_cache().free(code);
        event::emit(Event::Freed { task: &task, start, size });
    }
    if code_cache().resume_if_there_is_room() {
        event::emit(Event::CompilationResumed);
    }
    count
}
