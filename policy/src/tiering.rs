//! When a method moves to another level, and to which.
//!
//! The usual path is 0, 3, 4. Level 3 is slow, so while level 4's queue is long a method waits at level 2,
//! before it is profiled and again afterwards.
//! A method that level 4 cannot improve, or cannot compile, ends at level 1. Without the quick tier the path is 0, 4,
//! and the interpreter gathers the profile.

use std::fmt;

use lanner_flags::{Flags, TieringFlags, scaled_period_log};

use crate::thresholds::Thresholds;
use crate::{Counts, Crossing, Level, Tier, Traits, Trigger};

/// Under `-Xcomp`, a method whose code has been thrown away this often climbs by its counters: LLVM is too slow to
/// follow each of its first steps.
const EAGER_RECOMPILATIONS: u32 = 3;

/// The class library's own start-up makes a few of its methods hot, which is not worth setting LLVM up for.
const FIRST_BOOT_TASK_SCALE: f64 = 20.0;

/// One loop of the Vector API calls hundreds of its methods. They would all be in the queue before the loop, whose code
/// then calls none of them.
const CALLERS_FIRST_SCALE: f64 = 200.0;

/// One entry of a method, as `History::state` gives it.
#[derive(Clone, Copy, Debug)]
pub struct MethodState {
    /// The level of the code that is asking.
    pub level: Level,
    /// The highest level of the code for the method's loops.
    pub loop_level: Option<Level>,
    /// Over the method's life.
    pub total: Counts,
    /// Since the profile was started or last restarted.
    pub profiled: Option<Counts>,
    pub traits: Traits,
    pub recompilations: u32,
    /// By `Tier`.
    pub is_barred: [bool; 2],
    pub is_queued: [bool; 2],
    /// An earlier run has left level-4 code for it, which is likely to become usable soon.
    pub awaits_saved_code: bool,
    /// By the last run, it will not run long enough to repay level 4.
    pub is_lukewarm: bool,
}

/// Queued tasks for each compiler thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub quick: f64,
    pub optimizing: f64,
    /// Level 4 has not been asked for anything yet, so its first task also has to set LLVM up.
    pub is_llvm_asleep: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Stay,
    /// Gather a profile in the interpreter.
    StartProfiling,
    Compile(Level, Cause),
}

/// Why a method is compiled, and why at that level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Threshold(Crossing),
    /// To level 2, because level 4's queue is long.
    Detour(Crossing),
    /// To level 1, because level 4 cannot compile it.
    NotOptimizable(Crossing),
    Trivial,
    FollowsLoop,
    /// To level 2, so as not to wait for level 4 in the interpreter or at level 3.
    Waiting,
    /// `-Xcomp`
    Eager,
    /// To level 2, because a profile would be wasted.
    AwaitsSaved,
    /// The same, because the last run has shown that it does not get hot enough.
    Lukewarm,
    /// No compiler runs: the code comes from an earlier run.
    Saved,
    /// A test has asked for it.
    Trial,
    /// A second compile at level 4.
    Studied,
}

impl Cause {
    pub fn crossing(self) -> Option<Crossing> {
        match self {
            Cause::Threshold(crossing) | Cause::Detour(crossing) | Cause::NotOptimizable(crossing) => Some(crossing),
            Cause::Trivial | Cause::FollowsLoop | Cause::Waiting | Cause::Eager => None,
            Cause::AwaitsSaved | Cause::Lukewarm | Cause::Saved | Cause::Trial | Cause::Studied => None,
        }
    }

    /// One word, for logs that programs read.
    pub fn name(self) -> &'static str {
        match self {
            Cause::Threshold(_) => "threshold",
            Cause::Detour(_) => "detour",
            Cause::NotOptimizable(_) => "not_optimizable",
            Cause::Trivial => "trivial",
            Cause::FollowsLoop => "follows_loop",
            Cause::Waiting => "waiting",
            Cause::Eager => "eager",
            Cause::AwaitsSaved => "awaits_saved",
            Cause::Lukewarm => "lukewarm",
            Cause::Saved => "saved",
            Cause::Trial => "trial",
            Cause::Studied => "studied",
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::Threshold(crossing) => crossing.fmt(f),
            Cause::Detour(crossing) => write!(f, "{crossing}, and level 4's queue is too long to start profiling"),
            Cause::NotOptimizable(crossing) => write!(f, "{crossing}, and level 4 cannot compile it"),
            Cause::Trivial => f.write_str("it is trivial, so level 4 could not improve it"),
            Cause::FollowsLoop => f.write_str("one of its loops runs at that level"),
            Cause::Waiting => f.write_str("it is profiled, and waits for level 4"),
            Cause::Eager => f.write_str("-Xcomp compiles each method when it is called"),
            Cause::AwaitsSaved => f.write_str("it waits until its code in the JitCache can be used"),
            Cause::Lukewarm => f.write_str("in the last run it was too little used to repay level 4"),
            Cause::Saved => f.write_str("an earlier run saved its code in the JitCache"),
            Cause::Trial => f.write_str("a test asked for it"),
            Cause::Studied => f.write_str("its level-4 code is among the hottest, and has been studied"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Policy {
    pub stop_level: Level,
    pub(crate) flags: TieringFlags,
    tier3: Thresholds,
    tier4: Thresholds,
}

impl Policy {
    /// The flags have been finished.
    pub fn new(flags: &Flags) -> Policy {
        let flags = flags.tiering.clone();
        Policy {
            stop_level: match flags.tiered_compilation {
                _ if !flags.use_compiler => Level::Interpreted,
                true => Level::ALL[flags.tiered_stop_at_level as usize],
                false => Level::Optimized,
            },
            tier3: Thresholds {
                invocation: (flags.tier3_invocation_threshold, "Tier3InvocationThreshold"),
                min_invocation: flags.tier3_min_invocation_threshold,
                compile: (flags.tier3_compile_threshold, "Tier3CompileThreshold"),
                back_edge: (flags.tier3_back_edge_threshold, "Tier3BackEdgeThreshold"),
            },
            tier4: Thresholds {
                invocation: (flags.tier4_invocation_threshold, "Tier4InvocationThreshold"),
                min_invocation: flags.tier4_min_invocation_threshold,
                compile: (flags.tier4_compile_threshold, "Tier4CompileThreshold"),
                back_edge: (flags.tier4_back_edge_threshold, "Tier4BackEdgeThreshold"),
            },
            flags,
        }
    }

    pub fn uses(&self, tier: Tier) -> bool {
        match tier {
            Tier::Quick => self.flags.tiered_compilation && self.stop_level > Level::Interpreted,
            Tier::Optimizing => self.stop_level == Level::Optimized,
        }
    }

    pub fn threads(&self, tier: Tier) -> usize {
        let all = self.flags.ci_compiler_count as usize;
        match (tier, self.uses(Tier::Quick), self.uses(Tier::Optimizing)) {
            (Tier::Quick, true, true) => (all / 3).max(1),
            (Tier::Optimizing, true, true) => all - self.threads(Tier::Quick),
            _ if self.uses(tier) => all,
            _ => 0,
        }
    }

    /// Code at `level` consults the policy when `count & mask` is 0.
    pub fn notification_mask(&self, level: Level, trigger: Trigger, traits: Traits) -> u32 {
        let flags = &self.flags;
        let log = match (level, trigger) {
            _ if self.stop_level == Level::Interpreted || traits.scale == 0.0 => return u32::MAX,
            (Level::Interpreted, Trigger::Call) if !flags.use_interpreter => return 0,
            (Level::Profiling, Trigger::Call) if self.goes_straight_on(traits) => return 0,
            (Level::Counting, Trigger::Call) => flags.tier2_invoke_notify_freq_log,
            (Level::Counting, Trigger::Loop) => flags.tier2_backedge_notify_freq_log,
            (Level::Profiling, Trigger::Call) => flags.tier3_invoke_notify_freq_log,
            (Level::Profiling, Trigger::Loop) => flags.tier3_backedge_notify_freq_log,
            (_, Trigger::Call) => flags.tier0_invoke_notify_freq_log,
            (_, Trigger::Loop) => flags.tier0_backedge_notify_freq_log,
        };
        (1 << scaled_period_log(log, traits.scale)) - 1
    }

    fn goes_straight_on(&self, traits: Traits) -> bool {
        !self.flags.use_interpreter && !traits.is_boot && self.uses(Tier::Optimizing)
    }

    /// What a compiler's load multiplies its thresholds by.
    pub fn feedback(&self, tier: Tier, load: Load) -> f64 {
        let (load, feedback) = match tier {
            Tier::Quick => (load.quick, self.flags.tier3_load_feedback),
            Tier::Optimizing => (load.optimizing, self.flags.tier4_load_feedback),
        };
        if feedback == 0 { 1.0 } else { 1.0 + load / f64::from(feedback) }
    }

    /// The thresholds by which a method leaves the interpreter.
    fn first_thresholds(&self) -> &Thresholds {
        if self.flags.tiered_compilation { &self.tier3 } else { &self.tier4 }
    }

    pub(crate) fn is_old(&self, total: Counts, traits: Traits) -> bool {
        let share = f64::from(self.flags.tiered_old_percentage) / 100.0;
        self.first_thresholds().is_any_crossed(total, traits.scale * share)
    }

    pub(crate) fn is_hot(&self, counts: Counts, scale: f64) -> bool {
        self.tier4.is_any_crossed(counts, scale)
    }

    /// Its profile is good enough for it to wait for level 4 at level 2.
    fn is_mature(&self, method: &MethodState) -> bool {
        let scale = method.traits.scale * f64::from(self.flags.tier3_maturity_percentage) / 100.0;
        scale > 0.0 && method.profiled.is_some_and(|counts| self.tier4.crossed(Trigger::Call, counts, scale).is_some())
    }

    fn can_use(&self, tier: Tier, method: &MethodState) -> bool {
        self.uses(tier) && !method.is_barred[tier as usize]
    }

    /// Whether level-4 code would be a step up that the flags and the method's past allow.
    pub fn may_optimize(&self, method: &MethodState) -> bool {
        !method.level.is_final() && method.traits.scale != 0.0 && self.can_use(Tier::Optimizing, method)
    }

    /// For `Trigger::Loop`, the decision is about code that is entered in the loop.
    pub fn decide(&self, trigger: Trigger, method: &MethodState, load: Load) -> Decision {
        if method.level.is_final() || method.traits.scale == 0.0 {
            return Decision::Stay;
        }
        let next = match self.reason_not_to_profile(method) {
            Some(cause) => self.go_to_level_2(trigger, method, cause),
            None => self.next_level(trigger, method, load).or_else(|| self.follow_loop(trigger, method)),
        };
        let next = next.map(|(level, cause)| (level.min(self.stop_level), cause)).filter(|&(level, _)| {
            level != method.level && self.can_use(level.tier(), method) && !method.is_queued[level.tier() as usize]
        });
        match next {
            Some((level, cause)) => Decision::Compile(level, cause),
            None if self.should_start_profiling(trigger, method, load) => Decision::StartProfiling,
            None => Decision::Stay,
        }
    }

    fn next_level(&self, trigger: Trigger, method: &MethodState, load: Load) -> Option<(Level, Cause)> {
        let scale = |tier| method.traits.scale * self.feedback(tier, load);
        let warm = self.tier3.crossed(trigger, method.total, scale(Tier::Quick));
        let has_rested = trigger == Trigger::Call && method.level == Level::Counting && self.is_mature(method);
        let spares_llvm = load.is_llvm_asleep && method.traits.is_boot && self.flags.background_compilation;
        let hot_scale = scale(Tier::Optimizing)
            * match () {
                _ if method.traits.needs_caller => CALLERS_FIRST_SCALE,
                _ if spares_llvm => FIRST_BOOT_TASK_SCALE,
                _ => 1.0,
            };
        // Level 2 does not count in the profile.
        let has_no_profiler = !self.flags.profile_interpreter && !self.can_use(Tier::Quick, method);
        let hot = if has_rested || has_no_profiler { Some(method.total) } else { method.profiled };
        let hot = hot.and_then(|counts| self.tier4.crossed(trigger, counts, hot_scale));
        let is_eager = !self.flags.use_interpreter && trigger == Trigger::Call;
        let is_eager_for_4 =
            is_eager && self.goes_straight_on(method.traits) && method.recompilations < EAGER_RECOMPILATIONS;
        let to_4 = hot.map(Cause::Threshold).or(is_eager_for_4.then_some(Cause::Eager));
        if !self.can_use(Tier::Quick, method) {
            return Some((Level::Optimized, to_4?));
        }
        let is_interpreted = method.level == Level::Interpreted;
        let can_wait = trigger == Trigger::Call && !self.is_old(method.total, method.traits);
        let is_longer_than = |tasks: u32| can_wait && load.optimizing > f64::from(tasks);
        let may_rest = trigger == Trigger::Call
            && method.level == Level::Profiling
            && load.optimizing > f64::from(self.flags.tier3_delay_on)
            && self.is_mature(method);
        Some(match () {
            _ if method.traits.is_trivial => (Level::Simple, Cause::Trivial),
            _ if self.uses(Tier::Optimizing) && !self.can_use(Tier::Optimizing, method) => {
                (Level::Simple, warm.map(Cause::NotOptimizable).or(is_eager.then_some(Cause::Eager))?)
            }
            _ if is_interpreted && hot.is_some() && method.is_queued[Tier::Optimizing as usize] => {
                (Level::Counting, Cause::Waiting)
            }
            _ if may_rest && (hot.is_none() || method.is_queued[Tier::Optimizing as usize]) => {
                (Level::Counting, Cause::Waiting)
            }
            _ if is_interpreted && is_eager && hot.is_none() => (Level::Profiling, Cause::Eager),
            _ if let Some(cause) = to_4.filter(|_| self.uses(Tier::Optimizing)) => (Level::Optimized, cause),
            _ if is_interpreted && is_longer_than(self.flags.tier3_delay_on) => (Level::Counting, Cause::Detour(warm?)),
            _ if has_rested => return None,
            _ if method.level == Level::Counting && is_longer_than(self.flags.tier3_delay_off) => return None,
            // It is at level 2 to wait for that task.
            _ if method.level == Level::Counting && method.is_queued[Tier::Optimizing as usize] => return None,
            _ => (Level::Profiling, Cause::Threshold(warm?)),
        })
        .filter(|&(level, _)| level != method.level)
    }

    fn reason_not_to_profile(&self, method: &MethodState) -> Option<Cause> {
        let has_both_tiers = self.can_use(Tier::Quick, method) && self.can_use(Tier::Optimizing, method);
        match () {
            _ if method.awaits_saved_code => Some(Cause::AwaitsSaved),
            _ => (method.is_lukewarm && has_both_tiers && !method.traits.is_trivial).then_some(Cause::Lukewarm),
        }
    }

    fn go_to_level_2(&self, trigger: Trigger, method: &MethodState, cause: Cause) -> Option<(Level, Cause)> {
        let is_warm = self.tier3.crossed(trigger, method.total, method.traits.scale).is_some();
        (is_warm && method.level == Level::Interpreted).then_some((Level::Counting, cause))
    }

    /// A method with a hot loop may be called rarely, and should not start each call far below that loop's code.
    /// Level 4 waits until the profile has seen a whole call, or its code would trap at once.
    fn follow_loop(&self, trigger: Trigger, method: &MethodState) -> Option<(Level, Cause)> {
        let level = method.loop_level.filter(|&level| trigger == Trigger::Call && level > method.level)?;
        let is_ready = match level {
            Level::Optimized => method.profiled.is_some_and(|counts| counts.calls > 0),
            _ => method.level == Level::Interpreted,
        };
        is_ready.then_some((level, Cause::FollowsLoop))
    }

    fn should_start_profiling(&self, trigger: Trigger, method: &MethodState, load: Load) -> bool {
        let scale = method.traits.scale * f64::from(self.flags.tier0_profiling_start_percentage) / 100.0;
        let is_due = self.first_thresholds().crossed(trigger, method.total, scale).is_some()
            && load.optimizing <= f64::from(self.flags.tier0_delay);
        self.flags.profile_interpreter
            && method.level == Level::Interpreted
            && method.profiled.is_none()
            && self.reason_not_to_profile(method).is_none()
            && self.can_use(Tier::Optimizing, method)
            && (is_due || self.is_old(method.total, method.traits))
    }

    /// The level at which to compile a task when its turn comes. If the interpreter has finished the profile
    /// meanwhile, level 3 would only be slower than level 2.
    pub fn level_at_turn(&self, requested: Level, method: &MethodState) -> Level {
        let is_profiled = |counts| self.tier4.crossed(Trigger::Call, counts, method.traits.scale).is_some();
        let is_needless = self.can_use(Tier::Optimizing, method) && method.profiled.is_some_and(is_profiled);
        if requested == Level::Profiling && method.level == Level::Interpreted && is_needless {
            Level::Counting
        } else {
            requested
        }
    }
}
