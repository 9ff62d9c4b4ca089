//! Each method's place among the levels: gives the policy its counters, and carries out what it decides.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lanner_bytecode::Pc;
use lanner_flags::{Command, Flags};
use lanner_policy::{Cause, Decision, Level, MethodState, Policy, Standing, Tier, Traits, Trigger, Verdict};

use super::broker::broker;
use super::methods::{code_for, now, obstacle, policy, record_of};
use super::saved::claim::Prospect;
use super::sweep::sweep_if_due;
use super::{commands, saved, studies, trial};
use crate::base::{flags, has_jit_cache, passes_over_loop};
use crate::code::{CompiledMethod, Scope, Task, Trap, code_cache, site_of};
use crate::event;
use crate::event::{Event, Retirement};
use crate::model::{Body, BodyRef, Installed};
use crate::runtime::{stable, unload};
use crate::thread::Thread;

/// By `Trigger`: the shortest of any method's periods, so that the interpreter's test needs nothing of the method.
static INTERPRETER_MASKS: [AtomicU32; 2] = [AtomicU32::new(0), AtomicU32::new(0)];

fn trigger_of(osr_entry: Option<Pc>) -> Trigger {
    if osr_entry.is_some() { Trigger::Loop } else { Trigger::Call }
}

pub(super) fn set_interpreter_periods(policy: &Policy, flags: &Flags) {
    let scales = || flags.tiering.compile_commands.values(Command::CompileThresholdScaling).chain([1.0]);
    for trigger in [Trigger::Call, Trigger::Loop] {
        let mask = |scale| {
            policy.notification_mask(
                Level::Interpreted,
                trigger,
                Traits { scale, is_trivial: false, is_boot: false, needs_caller: false },
            )
        };
        INTERPRETER_MASKS[trigger as usize].store(scales().fold(u32::MAX, |all, scale| all & mask(scale)), Relaxed);
    }
}

/// For a run in which some methods have much shorter periods.
pub(super) fn notify_often() {
    INTERPRETER_MASKS.iter().zip([15, 255]).for_each(|(mask, often)| _ = mask.fetch_and(often, Relaxed));
}

pub(super) fn notify_at_every_count() {
    INTERPRETER_MASKS.iter().for_each(|mask| mask.store(0, Relaxed));
}

#[inline(always)]
pub fn interpreter_mask(trigger: Trigger) -> u64 {
    INTERPRETER_MASKS[trigger as usize].load(Relaxed).into()
}

/// A counter of code at `level` has reached a multiple of its period. For a loop, whose head is `pc`, gives better
/// code to go on in. Reaches a safepoint only before it looks for that code.
pub fn notify(
    thread: &Thread,
    body: BodyRef,
    level: Level,
    trigger: Trigger,
    pc: Pc,
) -> Option<&'static CompiledMethod> {
    if trial::is_open() {
        if level == Level::Interpreted {
            trial::counted(thread, &body, trigger);
        }
        return None;
    }
    if stable::is_off_the_record() || (level == Level::Interpreted && !is_due_in_interpreter(&body, trigger)) {
        return None;
    }
    if body.profile().is_none() && !unload::has_room_for(body.method) {
        return None;
    }
    sweep_if_due(thread);
    event::emit(Event::Notified { body, level, loop_head: (trigger == Trigger::Loop).then_some(pc) });
    let can_replace = trigger == Trigger::Loop
        && flags().tiering.use_on_stack_replacement
        && body.analysis().shape_at(&body.code, pc).stack.is_empty()
        && !passes_over_loop();
    if can_replace {
        consider(thread, body, level, Some(pc));
    }
    consider(thread, body, Level::Interpreted, None);
    // Level 2 is faster than level 3, but a frame that leaves it does so to be profiled.
    let is_better = |code: Level| code > level || (code.is_final() && code.is_faster_than(level));
    code_for(&body, Some(pc)).filter(|code| can_replace && is_better(code.task.level))
}

/// By the method's own period. Also connects code that a sweep has disconnected.
fn is_due_in_interpreter(body: &Body, trigger: Trigger) -> bool {
    let record = record_of(body);
    if let Some(code) = record.code_for(None) {
        body.method.connect(code.entry);
    }
    let mask = u64::from(policy().notification_mask(Level::Interpreted, trigger, record.history.traits));
    let counts = body.profile_counts().unwrap_or_else(|| body.method.counters.read());
    let count = if trigger == Trigger::Call { counts.calls } else { counts.back_edges };
    // Other threads may have counted on a little.
    count & mask & !interpreter_mask(trigger) == 0
}

/// Asks the policy about one entry of the method, which already runs at `running` at least.
fn consider(thread: &Thread, body: BodyRef, running: Level, osr_entry: Option<Pc>) {
    let (broker, flags, now) = (broker(), &flags().tiering, now());
    let prospect =
        if wants_saved_code(&body, osr_entry) { saved::try_to_load(thread, body, osr_entry) } else { Prospect::None };
    let mut record = record_of(&body);
    record.history.age(policy(), body.total_counts(), body.profile_counts(), now);
    let own = record.level_of(osr_entry);
    let state = record.state(&body, if own.is_final() { own } else { own.max(running) });
    let is_lukewarm = saved::is_lukewarm(&body, &state);
    let state = MethodState { awaits_saved_code: prospect == Prospect::Soon, is_lukewarm, ..state };
    let has_room = |level: Level| !code_cache().is_full() && broker.takes_tasks(level.tier());
    let (level, cause) = match policy().decide(trigger_of(osr_entry), &state, broker.load()) {
        Decision::Compile(level, cause) if level != own && has_room(level) => (level, cause),
        Decision::StartProfiling => {
            body.start_profile();
            return;
        }
        _ => return,
    };
    if let Some(reason) = obstacle(&body, level.tier()) {
        for tier in [Tier::Quick, Tier::Optimizing].into_iter().filter(|&tier| obstacle(&body, tier).is_some()) {
            record.history.bar(tier);
        }
        drop(record);
        return event::emit(Event::NotCompilable { body, level, reason });
    }
    record.history.queued(level.tier(), body.total_counts(), now);
    drop(record);
    if level == Level::Profiling {
        body.start_profile();
    }
    let runs_in_background = commands::option(Command::BackgroundCompilation, body.method)
        .map_or(flags.background_compilation, |it| it != 0.0);
    let is_awaited = level == Level::Optimized && saved::is_awaited(&body);
    let is_blocking = !runs_in_background || !flags.use_interpreter || is_awaited;
    let (id, counts, sponsor) = (broker.next_id(), state.total, saved::sponsor(thread, body.method, level));
    broker.submit(thread, Task { id, body, level, osr_entry, cause, counts, is_blocking, sponsor });
}

fn wants_saved_code(body: &Body, osr_entry: Option<Pc>) -> bool {
    has_jit_cache() && !code_cache().is_full() && {
        let record = record_of(body);
        policy().may_optimize(&record.state(body, record.level_of(osr_entry)))
    }
}

/// Compiles whatever the counters say, and waits for it. Gives the task's id. The method has no obstacle.
pub fn compile_now(thread: &Thread, body: BodyRef, level: Level) -> u32 {
    let (broker, counts) = (broker(), body.total_counts());
    if level == Level::Profiling {
        body.start_profile();
    }
    record_of(&body).history.queued(level.tier(), counts, now());
    let id = broker.next_id();
    broker.submit(
        thread,
        Task { id, body, level, osr_entry: None, cause: Cause::Eager, counts, is_blocking: true, sponsor: None },
    );
    id
}

/// Retires the code for the method's calls, and sweeps if that is due.
pub fn evict(thread: &Thread, body: &Body) {
    if let Some(code) = code_for(body, None) {
        retire(code, Retirement::Cold);
    }
    sweep_if_due(thread);
}

pub(super) fn standing(task: &Task, now: Duration, last_pause: Duration) -> Standing {
    let mut record = record_of(&task.body);
    if task.cause == Cause::Studied {
        return Standing::Waiting { is_blocking: task.is_blocking, highest_level: task.level, weight: 0.0 };
    }
    // Saved code has come meanwhile.
    if !task.is_blocking && record.level_of(task.osr_entry) == Level::Optimized {
        return Standing::Stale;
    }
    policy().standing(&mut record.history, task.body.total_counts(), task.is_blocking, now, last_pause)
}

pub(super) fn update_at_turn(task: &mut Task) {
    let record = record_of(&task.body);
    let level = policy().level_at_turn(task.level, &record.state(&task.body, record.level_of(task.osr_entry)));
    drop(record);
    if level != task.level {
        (task.level, task.cause) = (level, Cause::Waiting);
        event::emit(Event::Updated { task });
    }
}

/// Both compilers can have a task for one entry, and the quick tier's must not replace the other's code.
pub(super) fn is_overtaken(task: &Task) -> bool {
    task.level != Level::Optimized && record_of(&task.body).level_of(task.osr_entry) == Level::Optimized
}

/// Puts new code in the place of any older.
pub(super) fn publish(code: &'static CompiledMethod) {
    let Task { body, level, osr_entry, .. } = code.task;
    let mut record = record_of(&body);
    let mut older = record.code_for(osr_entry);
    if code.task.cause == Cause::Studied && older.is_some_and(|older| older.level == level) {
        older = std::mem::replace(&mut record.reserve, older);
    }
    let older = older.and_then(|older| code_cache().find(older.entry));
    record.code.retain(|other| other.osr_entry != osr_entry);
    record.code.push(Installed { entry: code.entry(), size: code.size, level, osr_entry });
    record.history.compiled(trigger_of(osr_entry), level);
    if osr_entry.is_none() {
        body.method.connect(code.entry());
    }
    drop(record);
    if let Some(older) = older {
        retire(older, Retirement::Replaced);
    }
    studies::note_published(code);
}

/// After a task, whatever came of it.
pub(super) fn finish(task: &Task) {
    record_of(&task.body).history.finished(task.level.tier());
    studies::note_finished(task);
}

/// The compiler of `level` is not asked about the method again.
pub(super) fn bar(body: BodyRef, level: Level, reason: &str) {
    let is_news = record_of(&body).history.bar(level.tier());
    if is_news {
        event::emit(Event::NotCompilable { body, level, reason });
    }
}

/// For level-4 code that is lost without a trap.
pub(super) fn count_recompilation(body: BodyRef) {
    let reason = policy().count_recompilation(&mut record_of(&body).history);
    if let Some(reason) = reason {
        bar(body, Level::Optimized, reason);
    }
}

/// Makes the code not entrant. Frames that are in it go on.
pub(super) fn retire(code: &CompiledMethod, cause: Retirement) {
    if code.is_retired.swap(true, Relaxed) {
        return;
    }
    let body = code.task.body;
    let mut record = record_of(&body);
    record.code.retain(|other| other.entry != code.entry());
    record.reserve.take_if(|reserve| reserve.entry == code.entry());
    body.method.disconnect(code.entry());
    if code.task.cause == Cause::Studied {
        record.history.studies.unsettle();
    }
    if record.code_for(None).is_none()
        && let Some(reserve) = record.reserve.take()
    {
        record.code.push(reserve);
        body.method.connect(reserve.entry);
    }
    drop(record);
    code_cache().note_retired(code);
    event::emit(Event::Retired { task: &code.task, cause });
    if matches!(cause, Retirement::AssumptionBroken) {
        count_recompilation(body);
    }
}

/// A speculation has failed: it is not made again, and the code goes as the policy says.
pub fn trapped(code: &CompiledMethod, trap: Trap, scopes: &[Scope]) {
    let (body, site) = (code.task.body, trap.method.body().expect("a compiled method has a body"));
    let recompiles = policy().record_trap(&mut record_of(&site).history, trap.pc, trap.reason);
    let place = site_of(trap.method, trap.pc);
    let verdict = match code.is_retired.load(Relaxed) {
        true => Verdict::keep(trap.reason),
        false => policy().judge_trap(&mut record_of(&body).history, place, trap.reason, recompiles, now()),
    };
    event::emit(Event::Trapped { task: &code.task, trap, action: verdict.action, scopes });
    if verdict.restarts_profile {
        site.start_profile();
        record_of(&body).history.restart_profile(body.profile_counts().unwrap_or_default());
        event::emit(Event::Reprofiling { body });
    }
    if let Some(reason) = verdict.bars {
        bar(body, Level::Optimized, reason);
    }
    if verdict.retires {
        retire(code, Retirement::Trapped);
    }
}
