//! Each method's place among the levels: gives the policy its counters, and carries out what it decides.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Duration;

use lanner_bytecode::{Instruction, Pc};
use lanner_flags::{Command, Flags};
use lanner_policy::{
    Cause, Counts, Decision, History, Level, MethodState, Policy, Reason, Standing, Tier, Traits, Trigger, Verdict,
};
use parking_lot::{MappedMutexGuard, MutexGuard};

use super::profile::Profile;
use super::saved::{self, Prospect};
use super::stable::{self, now};
use super::stubs::stubs;
use super::{CompiledMethod, Scope, Task, Trap, commands};
use crate::class::Body;
use crate::events::{self, Event, Retirement};
use crate::thread::Thread;
use crate::vm;

const HUGE_METHOD_SIZE: u32 = 8000;
/// Past this, LLVM takes seconds, and time that grows with the square of the count.
const MOST_CALLS_OR_BLOCKS: usize = 3000;

/// The reason in `Event::NotCompilable` for a method that the user has excluded.
pub(crate) const EXCLUDED: &str = "excluded by CompileCommand";

/// By `Trigger`: the shortest of any method's periods, so that the interpreter's test needs nothing of the method.
static INTERPRETER_MASKS: [AtomicU32; 2] = [AtomicU32::new(0), AtomicU32::new(0)];

/// Most methods never consult the policy, and never get a record.
#[derive(Default)]
pub struct Tiering(Option<Box<Record>>);

struct Record {
    /// The code in use: at most one for calls, and one for each loop.
    code: Vec<&'static CompiledMethod>,
    history: History,
}

fn policy() -> &'static Policy {
    &vm().broker.policy
}

fn trigger_of(osr_entry: Option<Pc>) -> Trigger {
    if osr_entry.is_some() { Trigger::Loop } else { Trigger::Call }
}

pub(super) fn set_interpreter_periods(policy: &Policy, flags: &Flags) {
    let scales = || flags.tiering.compile_commands.values(Command::CompileThresholdScaling).chain([1.0]);
    for trigger in [Trigger::Call, Trigger::Loop] {
        let mask = |scale| {
            policy.notification_mask(Level::Interpreted, trigger, Traits { scale, is_trivial: false, is_boot: false })
        };
        INTERPRETER_MASKS[trigger as usize].store(scales().fold(u32::MAX, |all, scale| all & mask(scale)), Relaxed);
    }
}

#[inline(always)]
pub(crate) fn interpreter_mask(trigger: Trigger) -> u64 {
    INTERPRETER_MASKS[trigger as usize].load(Relaxed).into()
}

impl Record {
    fn code_for(&self, osr_entry: Option<Pc>) -> Option<&'static CompiledMethod> {
        self.code.iter().copied().find(|code| code.task.osr_entry == osr_entry)
    }

    fn level_of(&self, osr_entry: Option<Pc>) -> Level {
        self.code_for(osr_entry).map_or(Level::Interpreted, |code| code.task.level)
    }

    fn state(&self, body: &Body, level: Level) -> MethodState {
        let loop_level =
            self.code.iter().filter(|code| code.task.osr_entry.is_some()).map(|code| code.task.level).max();
        self.history.state(level, loop_level, body.total_counts(), body.profile_counts())
    }
}

impl Body {
    fn record(&self) -> MappedMutexGuard<'_, Record> {
        MutexGuard::map(self.tiering.lock(), |tiering| {
            &mut **tiering.0.get_or_insert_with(|| {
                let scale = commands::option(Command::CompileThresholdScaling, self.method).unwrap_or(1.0);
                let traits = Traits { scale, is_trivial: self.is_trivial(), is_boot: self.method.holder.is_boot() };
                Box::new(Record { code: Vec::new(), history: History::new(policy(), traits, now()) })
            })
        })
    }

    pub(crate) fn profile_counts(&self) -> Option<Counts> {
        self.profile().map(|profile| profile.counters.read())
    }

    pub(crate) fn total_counts(&self) -> Counts {
        let (own, profiled) = (self.method.counters.read(), self.profile_counts().unwrap_or_default());
        Counts { calls: own.calls + profiled.calls, back_edges: own.back_edges + profiled.back_edges }
    }

    /// What the policy knows of the method, whose calls run at the state's level.
    pub(crate) fn policy_view(&self) -> (MethodState, History) {
        let record = self.record();
        (record.state(self, record.level_of(None)), record.history.clone())
    }

    /// The method's code at `level` consults the policy when `count & mask` is 0.
    pub fn notification_mask(&self, level: Level, trigger: Trigger) -> u32 {
        policy().notification_mask(level, trigger, self.record().history.traits)
    }

    /// The bytes of its level-4 code, if it has any.
    pub fn optimized_size(&self) -> Option<usize> {
        let code = self.tiering.lock().0.as_ref()?.code_for(None)?;
        (code.task.level == Level::Optimized).then_some(code.size)
    }

    pub(super) fn may_speculate(&self, pc: Pc, reason: Reason) -> bool {
        policy().may_speculate(&self.record().history, pc, reason)
    }

    pub(super) fn start_profile(&'static self) -> &'static Profile {
        self.profile.get_or_init(|| Profile::new(self))
    }

    pub(super) fn lasting_failures(&self) -> Vec<(Reason, Pc)> {
        self.record().history.lasting_failures()
    }

    pub(super) fn inherit(&self, failures: &[(Reason, Pc)], added: Counts) {
        self.record().history.inherit(failures, added);
    }

    fn is_too_large_for_llvm(&self) -> bool {
        let calls = self.code.instructions.iter().filter(|it| matches!(it, Instruction::Invoke(_))).count();
        calls.max(self.analysis().blocks.all.len()) > MOST_CALLS_OR_BLOCKS
    }

    /// Why this compiler may not have it.
    pub(crate) fn obstacle(&self, tier: Tier) -> Option<&'static str> {
        let (flags, method) = (&vm().flags.tiering, self.method);
        if commands::is_excluded(tier, method) {
            Some(EXCLUDED)
        } else if flags.dont_compile_huge_methods && method.bytecode_size > HUGE_METHOD_SIZE {
            Some("it has over 8000 bytes of bytecode (DontCompileHugeMethods)")
        } else if tier == Tier::Optimizing && self.is_too_large_for_llvm() {
            Some("it is too large for level 4, with over 3000 calls or blocks")
        } else {
            (!self.analysis().has_balanced_monitors()).then_some("its monitors are not balanced")
        }
    }
}

/// A counter of code at `level` has reached a multiple of its period. For a loop, whose head is `pc`, gives better
/// code to go on in. Reaches a safepoint only before it looks for that code.
pub fn notify(
    thread: &Thread,
    body: &'static Body,
    level: Level,
    trigger: Trigger,
    pc: Pc,
) -> Option<&'static CompiledMethod> {
    if stable::is_off_the_record() || (level == Level::Interpreted && !is_due_in_interpreter(body, trigger)) {
        return None;
    }
    if body.profile().is_none() && !crate::class::unload::has_room_for(body.method) {
        return None;
    }
    vm().code_cache.note_notification(thread);
    events::emit(Event::Notified { body, level, loop_head: (trigger == Trigger::Loop).then_some(pc) });
    let can_replace = trigger == Trigger::Loop
        && vm().flags.tiering.use_on_stack_replacement
        && body.analysis().shape_at(&body.code, pc).stack.is_empty()
        && !crate::stress::passes_over_loop();
    if can_replace {
        consider(thread, body, level, Some(pc));
    }
    consider(thread, body, Level::Interpreted, None);
    // Level 2 is faster than level 3, but a frame that leaves it does so to be profiled.
    let is_better = |code: Level| code > level || (code.is_final() && code.is_faster_than(level));
    body.record().code_for(Some(pc)).filter(|code| can_replace && is_better(code.task.level))
}

/// By the method's own period. Also connects code that a sweep has disconnected.
fn is_due_in_interpreter(body: &Body, trigger: Trigger) -> bool {
    let record = body.record();
    if let Some(code) = record.code_for(None) {
        body.method.entry.store(code.entry(), Release);
    }
    let mask = u64::from(policy().notification_mask(Level::Interpreted, trigger, record.history.traits));
    let counts = body.profile_counts().unwrap_or_else(|| body.method.counters.read());
    let count = if trigger == Trigger::Call { counts.calls } else { counts.back_edges };
    // Other threads may have counted on a little.
    count & mask & !interpreter_mask(trigger) == 0
}

/// Asks the policy about one entry of the method, which already runs at `running` at least.
fn consider(thread: &Thread, body: &'static Body, running: Level, osr_entry: Option<Pc>) {
    let (broker, flags, now) = (&vm().broker, &vm().flags.tiering, now());
    let prospect =
        if wants_saved_code(body, osr_entry) { saved::try_to_load(thread, body, osr_entry) } else { Prospect::None };
    let mut record = body.record();
    record.history.age(policy(), body.total_counts(), body.profile_counts(), now);
    let own = record.level_of(osr_entry);
    let state = record.state(body, if own.is_final() { own } else { own.max(running) });
    let state = MethodState { awaits_saved_code: prospect == Prospect::Soon, ..state };
    let has_room = |level: Level| !vm().code_cache.is_full() && broker.takes_tasks(level.tier());
    let (level, cause) = match policy().decide(trigger_of(osr_entry), &state, broker.load()) {
        Decision::Compile(level, cause) if level != own && has_room(level) => (level, cause),
        Decision::StartProfiling => {
            body.start_profile();
            return;
        }
        _ => return,
    };
    if let Some(reason) = body.obstacle(level.tier()) {
        for tier in [Tier::Quick, Tier::Optimizing].into_iter().filter(|&tier| body.obstacle(tier).is_some()) {
            record.history.bar(tier);
        }
        drop(record);
        return events::emit(Event::NotCompilable { body, level, reason });
    }
    record.history.queued(level.tier(), body.total_counts(), now);
    drop(record);
    if level == Level::Profiling {
        body.start_profile();
    }
    let runs_in_background = commands::option(Command::BackgroundCompilation, body.method)
        .map_or(flags.background_compilation, |it| it != 0.0);
    let is_blocking = !runs_in_background || !flags.use_interpreter;
    let (id, counts, sponsor) = (broker.next_id(), state.total, saved::sponsor(thread, body.method, level));
    broker.submit(thread, Task { id, body, level, osr_entry, cause, counts, is_blocking, sponsor });
}

fn wants_saved_code(body: &Body, osr_entry: Option<Pc>) -> bool {
    saved::is_on() && !vm().code_cache.is_full() && {
        let record = body.record();
        policy().may_optimize(&record.state(body, record.level_of(osr_entry)))
    }
}

/// Compiles whatever the counters say, and waits for it. Gives the task's id. The method has no obstacle.
pub(crate) fn compile_now(thread: &Thread, body: &'static Body, level: Level) -> u32 {
    let (broker, counts) = (&vm().broker, body.total_counts());
    if level == Level::Profiling {
        body.start_profile();
    }
    body.record().history.queued(level.tier(), counts, now());
    let id = broker.next_id();
    broker.submit(
        thread,
        Task { id, body, level, osr_entry: None, cause: Cause::Eager, counts, is_blocking: true, sponsor: None },
    );
    id
}

/// Retires the code for the method's calls, and sweeps if that is due.
pub(crate) fn evict(thread: &Thread, body: &Body) {
    let code = body.record().code_for(None);
    code.inspect(|code| retire(code, Retirement::Cold));
    vm().code_cache.note_notification(thread);
}

pub(super) fn standing(task: &Task, now: Duration, last_pause: Duration) -> Standing {
    let mut record = task.body.record();
    // Saved code has come meanwhile.
    if !task.is_blocking && record.level_of(task.osr_entry) == Level::Optimized {
        return Standing::Stale;
    }
    policy().standing(&mut record.history, task.body.total_counts(), task.is_blocking, now, last_pause)
}

pub(super) fn update_at_turn(task: &mut Task) {
    let record = task.body.record();
    let level = policy().level_at_turn(task.level, &record.state(task.body, record.level_of(task.osr_entry)));
    drop(record);
    if level != task.level {
        (task.level, task.cause) = (level, Cause::Waiting);
        events::emit(Event::Updated { task });
    }
}

/// Both compilers can have a task for one entry, and the quick tier's must not replace the other's code.
pub(super) fn is_overtaken(task: &Task) -> bool {
    task.level != Level::Optimized && task.body.record().level_of(task.osr_entry) == Level::Optimized
}

/// Puts new code in the place of any older.
pub(super) fn publish(code: &'static CompiledMethod) {
    let Task { body, level, osr_entry, .. } = code.task;
    let mut record = body.record();
    let older = record.code_for(osr_entry);
    record.code.retain(|other| other.task.osr_entry != osr_entry);
    record.code.push(code);
    record.history.compiled(trigger_of(osr_entry), level);
    if osr_entry.is_none() {
        body.method.entry.store(code.entry(), Release);
    }
    drop(record);
    older.inspect(|older| retire(older, Retirement::Replaced));
}

/// After a task, whatever came of it.
pub(super) fn finish(task: &Task) {
    task.body.record().history.finished(task.level.tier());
}

/// The compiler of `level` is not asked about the method again.
pub(super) fn bar(body: &'static Body, level: Level, reason: &str) {
    let is_news = body.record().history.bar(level.tier());
    if is_news {
        events::emit(Event::NotCompilable { body, level, reason });
    }
}

/// For level-4 code that is lost without a trap.
pub(super) fn count_recompilation(body: &'static Body) {
    let reason = policy().count_recompilation(&mut body.record().history);
    reason.inspect(|reason| bar(body, Level::Optimized, reason));
}

/// Sends the calls of code that has no counters to the interpreter, until the method's next notification.
pub(super) fn disconnect(code: &CompiledMethod) {
    if code.task.level.is_final() {
        _ = code.task.body.method.entry.compare_exchange(code.entry(), stubs().interpret, Release, Relaxed);
    }
}

/// Makes the code not entrant. Frames that are in it go on.
pub(super) fn retire(code: &CompiledMethod, cause: Retirement) {
    if code.is_retired.swap(true, Relaxed) {
        return;
    }
    let body = code.task.body;
    let mut record = body.record();
    record.code.retain(|&other| !std::ptr::eq(other, code));
    _ = body.method.entry.compare_exchange(code.entry(), stubs().interpret, Release, Relaxed);
    drop(record);
    vm().code_cache.note_retired(code);
    events::emit(Event::Retired { task: &code.task, cause });
    if matches!(cause, Retirement::AssumptionBroken) {
        count_recompilation(body);
    }
}

/// A speculation has failed: it is not made again, and the code goes as the policy says.
pub(super) fn trapped(code: &CompiledMethod, trap: Trap, scopes: &[Scope]) {
    let (body, site) = (code.task.body, trap.method.body().expect("a compiled method has a body"));
    let recompiles = policy().record_trap(&mut site.record().history, trap.pc, trap.reason);
    let place = u64::from(trap.method.address()) << 32 | u64::from(trap.pc);
    let verdict = match code.is_retired.load(Relaxed) {
        true => Verdict::keep(trap.reason),
        false => policy().judge_trap(&mut body.record().history, place, trap.reason, recompiles, now()),
    };
    events::emit(Event::Trapped { task: &code.task, trap, action: verdict.action, scopes });
    if verdict.restarts_profile {
        site.start_profile();
        body.record().history.restart_profile(body.profile_counts().unwrap_or_default());
        events::emit(Event::Reprofiling { body });
    }
    verdict.bars.inspect(|reason| bar(body, Level::Optimized, reason));
    if verdict.retires {
        retire(code, Retirement::Trapped);
    }
}
