//! Each method's place among the levels: gives the policy its counters, and carries out what it decides.

use std::sync::atomic::Ordering::{Relaxed, Release};

use lanner_bytecode::Pc;
use lanner_policy::{Action, Counts, Decision, Level, MethodState, TrapHistory, Trigger};

use super::profile::Profile;
use super::stubs::stubs;
use super::{CompiledMethod, Task, Trap};
use crate::class::Body;
use crate::events::{self, Event, Retirement};
use crate::memory::Meta;
use crate::thread::Thread;
use crate::vm;

const HUGE_METHOD_SIZE: u32 = 8000;

#[derive(Default)]
pub struct Tiering {
    /// The code in use: at most one for calls, and one for each loop.
    code: Vec<&'static CompiledMethod>,
    pub(super) traps: TrapHistory,
    /// The profile's counters when they were last restarted.
    restart: Counts,
    highest_level: u8,
    /// A method has at most one task at a time.
    is_queued: bool,
    quick_failed: bool,
    optimizing_failed: bool,
}

impl Tiering {
    fn code_for(&self, osr_entry: Option<Pc>) -> Option<&'static CompiledMethod> {
        self.code.iter().copied().find(|code| code.task.osr_entry == osr_entry)
    }

    fn level_of(&self, osr_entry: Option<Pc>) -> Level {
        self.code_for(osr_entry).map_or(Level::Interpreted, |code| code.task.level)
    }
}

impl Body {
    fn total_counts(&self) -> Counts {
        let (own, profiled) =
            (self.method.counters.read(), self.profile().map(|it| it.counters.read()).unwrap_or_default());
        Counts { calls: own.calls + profiled.calls, back_edges: own.back_edges + profiled.back_edges }
    }

    pub(super) fn priority(&self) -> (Level, u64) {
        lanner_policy::Policy::priority(Level::ALL[usize::from(self.tiering.lock().highest_level)], self.total_counts())
    }

    fn start_profile(&self) {
        self.profile.get_or_init(|| Meta::new(Profile::new(&self.code)));
    }

    fn is_compilable(&self) -> bool {
        let is_huge = vm().flags.tiering.dont_compile_huge_methods && self.method.bytecode_size > HUGE_METHOD_SIZE;
        !is_huge && self.analysis().has_balanced_monitors()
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
    if vm().broker.policy.stop_level == Level::Interpreted {
        return None;
    }
    let can_replace = trigger == Trigger::Loop
        && vm().flags.tiering.use_on_stack_replacement
        && body.analysis().shape_at(&body.code, pc).stack.is_empty();
    if can_replace {
        consider(thread, body, level, Some(pc));
    }
    consider(thread, body, Level::Interpreted, None);
    body.tiering.lock().code_for(Some(pc)).filter(|code| can_replace && code.task.level > level)
}

/// Asks the policy about one entry of the method, which already runs at `running` at least.
fn consider(thread: &Thread, body: &'static Body, running: Level, osr_entry: Option<Pc>) {
    let broker = &vm().broker;
    let mut tiering = body.tiering.lock();
    let since_restart = |now: Counts| Counts {
        calls: now.calls.saturating_sub(tiering.restart.calls),
        back_edges: now.back_edges.saturating_sub(tiering.restart.back_edges),
    };
    let state = MethodState {
        level: tiering.level_of(osr_entry).max(running),
        total: body.total_counts(),
        profiled: body.profile().map(|profile| since_restart(profile.counters.read())),
        is_trivial: body.is_trivial(),
        can_optimize: !tiering.optimizing_failed && tiering.traps.may_recompile(),
        loop_level: tiering.code.iter().filter(|code| code.task.osr_entry.is_some()).map(|code| code.task.level).max(),
    };
    let trigger = if osr_entry.is_some() { Trigger::Loop } else { Trigger::Call };
    let level = match broker.policy.decide(trigger, &state, broker.load()) {
        Decision::Stay => return,
        Decision::StartProfiling => return body.start_profile(),
        Decision::Compile(level) if level < Level::Optimized && tiering.quick_failed => return body.start_profile(),
        Decision::Compile(level) => level,
    };
    if tiering.is_queued || level == tiering.level_of(osr_entry) || !body.is_compilable() {
        return;
    }
    tiering.is_queued = true;
    drop(tiering);
    if level == Level::Profiling {
        body.start_profile();
    }
    broker.submit(thread, body, level, osr_entry);
}

/// Puts new code in the place of any older.
pub(super) fn publish(code: &'static CompiledMethod) {
    let Task { body, level, osr_entry, .. } = code.task;
    let mut tiering = body.tiering.lock();
    let older = tiering.code_for(osr_entry);
    tiering.code.retain(|other| other.task.osr_entry != osr_entry);
    tiering.code.push(code);
    tiering.highest_level = tiering.highest_level.max(level as u8);
    if osr_entry.is_none() {
        body.method.entry.store(code.entry(), Release);
    }
    drop(tiering);
    older.inspect(|older| retire(older, Retirement::Replaced));
}

/// After a task, whatever came of it. A failed compiler is not asked about the method again.
pub(super) fn finish(task: &Task, has_failed: bool) {
    let mut tiering = task.body.tiering.lock();
    tiering.is_queued = false;
    *(if task.level == Level::Optimized { &mut tiering.optimizing_failed } else { &mut tiering.quick_failed }) |=
        has_failed;
}

/// Makes the code not entrant. Frames that are in it go on.
pub(super) fn retire(code: &CompiledMethod, cause: Retirement) {
    if code.is_retired.swap(true, Relaxed) {
        return;
    }
    let body = code.task.body;
    let mut tiering = body.tiering.lock();
    tiering.code.retain(|&other| !std::ptr::eq(other, code));
    _ = body.method.entry.compare_exchange(code.entry(), stubs().interpret, Release, Relaxed);
    if cause != Retirement::Replaced {
        tiering.traps.record_recompilation();
    }
    drop(tiering);
    events::emit(Event::Retired { task: &code.task, cause });
}

/// A speculation has failed: it is not made again, and the code goes as the policy says.
pub(super) fn trapped(code: &CompiledMethod, trap: Trap) {
    events::emit(Event::Trapped { task: &code.task, trap });
    let Some(site) = trap.method.body().filter(|_| trap.reason.action() != Action::None) else { return };
    site.tiering.lock().traps.record(trap.pc, trap.reason);
    if trap.reason.action() == Action::Reinterpret && !code.is_retired.load(Relaxed) {
        site.start_profile();
        let body = code.task.body;
        body.tiering.lock().restart = body.profile().map(|profile| profile.counters.read()).unwrap_or_default();
    }
    retire(code, Retirement::Trapped);
}
