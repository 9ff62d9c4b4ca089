//! A *trial*: a test has one method profiled and compiled, apart from all else that the VM has run.
//!
//! It starts with no compiled code and no profiles, and the policy is not consulted until it ends. Profiles count only
//! what runs within a call of its subject, so that the test's own work leaves no trace in the code.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use lanner_policy::{Cause, Level, Trigger};

use super::broker::broker;
use super::levels;
use super::methods::{obstacle, policy};
use crate::base::flags;
use crate::code::{Task, code_cache};
use crate::event::Retirement;
use crate::model::{Body, BodyRef, MethodRef, known};
use crate::thread::{Role, Thread, World, safepoint};

/// The subject's address, which is never followed. 0 while no trial is open.
static SUBJECT: AtomicU32 = AtomicU32::new(0);
/// Set while the test's inputs run. It spares the rest of the test the search for the subject's frame.
static IS_RECORDING: AtomicBool = AtomicBool::new(false);
static COMPILED_CALLS: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub fn is_open() -> bool {
    SUBJECT.load(Relaxed) != 0
}

pub fn is_subject(method: MethodRef) -> bool {
    SUBJECT.load(Relaxed) == method.address()
}

/// False if another trial is open.
pub fn open(thread: &Thread, subject: MethodRef) -> bool {
    if SUBJECT.compare_exchange(0, subject.address(), SeqCst, SeqCst).is_err() {
        return false;
    }
    levels::notify_at_every_count();
    // A compile that ended later would bring back code from an old profile.
    let forget_if_idle = |world: &World| broker().drain().then(|| forget_everything(world));
    while safepoint::stop_the_world(thread, "OpenTrial", forget_if_idle).is_none() {
        thread.blocking(|| std::thread::sleep(Duration::from_millis(2)));
    }
    true
}

/// The trial's code is dropped, since it suits only the test's inputs.
pub fn close(thread: &Thread) {
    retire_all_code(thread);
    IS_RECORDING.store(false, Relaxed);
    levels::set_interpreter_periods(policy(), flags());
    SUBJECT.store(0, SeqCst);
}

pub fn retire_all_code(thread: &Thread) {
    safepoint::stop_the_world(thread, "RetireForTrial", retire_residents);
}

fn retire_residents(_: &World) {
    code_cache().residents().into_iter().for_each(|code| levels::retire(code, Retirement::Trial));
}

fn forget_everything(world: &World) {
    retire_residents(world);
    let mut classes = vec![known().object];
    while let Some(class) = classes.pop() {
        class.declared_methods().filter_map(|method| method.body()).for_each(|body| body.forget_runs());
        classes.extend(class.subtypes.lock().iter().filter(|subtype| subtype.superclass == Some(class)));
    }
}

pub fn set_recording(is_on: bool) {
    IS_RECORDING.store(is_on, Relaxed);
}

/// Whether what the thread is doing must stay out of the profiles.
#[inline(always)]
pub fn ignores(thread: &Thread) -> bool {
    is_open() && !is_within_subject(thread)
}

#[cold]
fn is_within_subject(thread: &Thread) -> bool {
    let mut frames = std::iter::successors(thread.frames.top(), |frame| frame.caller);
    IS_RECORDING.load(Relaxed)
        && frames.any(|frame| matches!(frame.role, Role::Interpreted(body) if is_subject(body.method)))
}

/// The interpreter has just counted a call or a back edge, in the method's profile if it has one.
pub(super) fn counted(thread: &Thread, body: &Body, trigger: Trigger) {
    match (body.profile(), is_within_subject(thread)) {
        (None, true) => _ = body.start_profile().counters.count(trigger),
        (Some(profile), false) => profile.counters.take_back(trigger),
        (None, false) | (Some(_), true) => {}
    }
}

/// The interpreter is about to call the method's compiled code.
#[inline(always)]
pub fn note_compiled_call(method: MethodRef) {
    if is_subject(method) {
        COMPILED_CALLS.fetch_add(1, Relaxed);
    }
}

/// How often interpreted code has entered the compiled code of a subject, over all trials.
pub fn compiled_calls() -> u64 {
    COMPILED_CALLS.load(Relaxed)
}

/// The method's calls within the subject's, while it was interpreted.
pub fn recorded_calls(method: MethodRef) -> u64 {
    method.body().and_then(|body| body.profile_counts()).map_or(0, |counts| counts.calls)
}

pub fn has_code(method: MethodRef) -> bool {
    method.compiled_entry().is_some()
}

/// Waits for the compile. Whether the compiler gave up shows in the events.
pub fn compile(thread: &Thread, body: BodyRef, level: Level) -> Result<(), String> {
    if let Some(reason) = obstacle(&body, level.tier()) {
        return Err(reason.into());
    }
    if level == Level::Profiling {
        body.start_profile();
    }
    let (id, counts) = (broker().next_id(), body.total_counts());
    let task = Task { id, body, level, osr_entry: None, cause: Cause::Trial, counts, is_blocking: true, sponsor: None };
    broker().compile_apart(thread, task)
}
