//! Finds the hottest level-4 code, has the interpreter study it, and queues its second compile.
//!
//! One method is studied at a time. For each burst its entry is disconnected, so that its calls reach the interpreter.
//! Java threads do all of this as they answer the ticker, so no class is unloaded meanwhile.

mod reading;
mod ticker;

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use lanner_policy::studying::{FIRST_TICK_FOR_SAVED_CODE, HEAT_BY_DEPTH};
use lanner_policy::{Cause, Level, Reason, Tier};
use parking_lot::Mutex;

pub(super) use self::reading::Reading;
use super::broker::broker;
use super::methods::{code_for, now, record_of};
use super::{saved, trial};
use crate::base::flags;
use crate::code::{CompiledMethod, Task, Trap, code_cache, site_of};
use crate::model::study::{Context, Study};
use crate::model::{Body, BodyRef};
use crate::thread::{PhysicalFrame, Thread, physical_frames};

/// Many short bursts, one in each tick, see more of a program's phases than a long one.
const BURSTS: u32 = 100;
/// About 20 ms of interpreting.
const MOST_STEPS: u64 = 600_000;
/// A method that is seldom called has to do with the bursts of so many ticks.
const MOST_TICKS: u32 = 400;
/// A caller has little to gain from inlining studied code that is larger.
const MOST_BYTES_TO_PASS_HEAT: usize = 6000;

struct Current {
    body: BodyRef,
    study: Arc<Mutex<Study>>,
    ticks: u32,
}

static CURRENT: Mutex<Option<Current>> = Mutex::new(None);
/// The addresses of the method that is being studied, and of the one whose second compile is not yet done. 0 is none.
static SUBJECT: AtomicU32 = AtomicU32::new(0);
static AWAITED: AtomicU32 = AtomicU32::new(0);

/// For new code, whose entry has been connected.
pub(super) fn note_published(code: &CompiledMethod) {
    let (flags, task) = (flags(), &code.task);
    if task.level != Level::Optimized || !flags.tiering.study_hot_code || task.cause == Cause::Trial {
        return;
    }
    if !flags.stress.studies {
        if code.code.is_improvable && flags.tiering.background_compilation {
            ticker::start();
        }
    } else if task.osr_entry.is_none() && could_gain(code) {
        begin(&mut CURRENT.lock(), code);
    }
}

/// After a task, whatever came of it.
pub(super) fn note_finished(task: &Task) {
    if task.cause == Cause::Studied {
        AWAITED.store(0, Relaxed);
    }
}

/// The world is stopped.
pub(super) fn forget_dead() {
    if CURRENT.lock().take_if(|current| !current.body.method.is_live()).is_some() {
        SUBJECT.store(0, Relaxed);
    }
}

/// For a thread that compiled code has called at a poll. It reaches no safepoint.
pub fn answer_tick(thread: &Thread) {
    if !thread.is_ticked.swap(false, Relaxed) || trial::is_open() {
        return;
    }
    let Some(mut current) = CURRENT.try_lock() else { return };
    if let Some(ongoing) = &mut *current {
        if advance(ongoing) {
            let finished = take(&mut current);
            drop(current);
            finished.into_iter().for_each(|finished| submit(thread, finished));
        }
    } else if let Some(code) = warm_frames(thread) {
        ticker::hurry();
        begin(&mut current, code);
    }
}

fn could_gain(code: &CompiledMethod) -> bool {
    let is_improvable = code.code.is_improvable || (flags().stress.studies && code.task.cause != Cause::Studied);
    is_improvable && record_of(&code.task.body).history.studies.could_gain(code.task.id)
}

/// Gives the hottest code among the top frames that is due for a study.
fn warm_frames(thread: &Thread) -> Option<&'static CompiledMethod> {
    let (tick, waiting, mut hottest) = (ticker::ticks(), broker().load().optimizing, None);
    let mut warmed = Vec::new();
    for (frame, heat) in physical_frames(thread).zip(HEAT_BY_DEPTH) {
        let PhysicalFrame::Compiled(frame) = frame else { break };
        let (code, method) = (frame.compiled, frame.compiled.task.body.method);
        // Its new code may inline those above it.
        if method.address() == AWAITED.load(Relaxed) {
            return None;
        }
        if code.task.level != Level::Optimized || code.task.osr_entry.is_some() || warmed.contains(&method) {
            continue;
        }
        warmed.push(method);
        if could_gain(code) && code_for(&code.task.body, None).is_some_and(|it| std::ptr::eq(it, code)) {
            let studies = &mut record_of(&code.task.body).history.studies;
            let heat = studies.warm(heat, tick);
            let may_begin = code.task.cause != Cause::Saved || tick >= FIRST_TICK_FOR_SAVED_CODE;
            if may_begin && studies.is_hot(waiting) && hottest.is_none_or(|(most, _)| heat > most) {
                hottest = Some((heat, code));
            }
        } else if code.size > MOST_BYTES_TO_PASS_HEAT {
            break;
        }
    }
    hottest.map(|(_, code)| code)
}

fn begin(current: &mut Option<Current>, code: &CompiledMethod) {
    take(current);
    let (body, mut record) = (code.task.body, record_of(&code.task.body));
    record.history.studies.begin(code.task.id);
    let of_traps = record.study.take().filter(|study| !study.lock().is_outdated());
    let study = of_traps.unwrap_or_else(|| Arc::new(Mutex::new(Study::new(body.method))));
    SUBJECT.store(body.method.address(), Relaxed);
    study.lock().begin_burst();
    code.disconnect();
    *current = Some(Current { body, study, ticks: 0 });
}

/// Begins another burst, or says that the study is over.
fn advance(current: &mut Current) -> bool {
    let Some(code) = code_for(&current.body, None).filter(|code| code.task.level == Level::Optimized) else {
        return true;
    };
    let mut study = current.study.lock();
    if study.bursts_of(Context::ROOT) >= BURSTS || study.steps() >= MOST_STEPS || current.ticks >= MOST_TICKS {
        return AWAITED.load(Relaxed) == 0;
    }
    current.ticks += 1;
    ticker::hurry();
    study.begin_burst();
    code.disconnect();
    false
}

/// Ends the study.
fn take(current: &mut Option<Current>) -> Option<Current> {
    let finished = current.take()?;
    SUBJECT.store(0, Relaxed);
    finished.study.lock().end_burst();
    reconnect(&finished.body);
    Some(finished)
}

fn reconnect(body: &Body) {
    if let Some(code) = record_of(body).code_for(None) {
        body.method.connect(code.entry);
    }
}

/// It reaches a safepoint only under `-Xbatch`.
fn submit(thread: &Thread, Current { body, study, .. }: Current) {
    let (broker, level, counts) = (broker(), Level::Optimized, body.total_counts());
    let mut record = record_of(&body);
    let is_wanted = record.level_of(None) == level && !record.state(&body, level).is_queued[Tier::Optimizing as usize];
    let has_room = !code_cache().is_full() && broker.takes_tasks(Tier::Optimizing);
    if !is_wanted || !has_room || study.lock().bursts_of(Context::ROOT) == 0 {
        return;
    }
    record.history.queued(Tier::Optimizing, counts, now());
    record.study = Some(study);
    drop(record);
    AWAITED.store(body.method.address(), Relaxed);
    let (id, sponsor) = (broker.next_id(), saved::sponsor(thread, body.method, level));
    let is_blocking = !flags().tiering.background_compilation;
    broker
        .submit(thread, Task { id, body, level, osr_entry: None, cause: Cause::Studied, counts, is_blocking, sponsor });
}

#[inline(always)]
pub fn is_subject(body: &Body) -> bool {
    SUBJECT.load(Relaxed) == body.method.address()
}

/// For a call of the subject that has reached the interpreter. Says whether the thread is to study it. If not, the
/// subject has its code back. It may reach a safepoint.
#[cold]
pub fn admit_call(thread: &Thread, body: BodyRef) -> bool {
    let mut current = CURRENT.lock();
    let Some(study) = current.as_ref().filter(|it| it.body == body).map(|it| it.study.clone()) else { return false };
    if study.lock().takes_calls() {
        study.lock().count_call(Context::ROOT);
        thread.burst.join(study);
        return true;
    }
    reconnect(&body);
    if flags().stress.studies {
        let finished = take(&mut current);
        drop(current);
        finished.into_iter().for_each(|finished| submit(thread, finished));
    }
    false
}

/// After a trap, whose frames the interpreter is about to run. If a study has missed that case, the next one sees it.
pub fn follow_trap(thread: &Thread, code: &CompiledMethod, trap: Trap) {
    let (body, mut record) = (code.task.body, record_of(&code.task.body));
    if trap.reason == Reason::Context && record.history.studies.follows_trap(site_of(trap.method, trap.pc)) {
        let study = record.study.get_or_insert_with(|| Arc::new(Mutex::new(Study::new(body.method))));
        study.lock().begin_burst();
        thread.burst.join_at_trap(study.clone());
    }
}
