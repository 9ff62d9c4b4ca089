//! When a method moves to another level, and to which.
//!
//! The usual path is 0, 3, 4. Level 3 is slow, so while level 4's queue is long a method waits at level 2 first.
//! A method that level 4 cannot improve, or cannot compile, ends at level 1. Without tiering the path is 0, 4, and
//! the interpreter gathers the profile.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Interpreted = 0,
    /// Quick tier, no counters.
    Simple = 1,
    /// Quick tier, with call and back-edge counters.
    Counting = 2,
    /// Quick tier, with counters and a full profile.
    Profiling = 3,
    Optimized = 4,
}

impl Level {
    pub const ALL: [Level; 5] =
        [Level::Interpreted, Level::Simple, Level::Counting, Level::Profiling, Level::Optimized];

    /// Code at this level consults the policy when `count & mask` is 0.
    pub const fn notification_mask(self, trigger: Trigger) -> u64 {
        let log = match (self, trigger) {
            (Level::Counting, Trigger::Call) => 11,
            (Level::Counting, Trigger::Loop) => 14,
            (Level::Profiling, Trigger::Call) => 10,
            (Level::Profiling, Trigger::Loop) => 13,
            (_, Trigger::Call) => 7,
            (_, Trigger::Loop) => 10,
        };
        (1 << log) - 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Call,
    Loop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub calls: u64,
    pub back_edges: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct MethodState {
    /// The level of the code that is asking.
    pub level: Level,
    /// Over the method's life.
    pub total: Counts,
    /// Since the profile was started or last restarted.
    pub profiled: Option<Counts>,
    /// A bare getter or setter, or a constant.
    pub is_trivial: bool,
    pub can_optimize: bool,
    /// The highest level of the code for its loops.
    pub loop_level: Option<Level>,
}

/// Queued tasks for each compiler thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub quick: f64,
    pub optimizing: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Stay,
    /// Gather a profile in the interpreter.
    StartProfiling,
    Compile(Level),
}

#[derive(Clone, Copy, Debug)]
struct Thresholds {
    invocation: f64,
    min_invocation: f64,
    compile: f64,
    back_edge: f64,
}

const TIER3: Thresholds = Thresholds { invocation: 200., min_invocation: 100., compile: 2000., back_edge: 60_000. };
const TIER4: Thresholds = Thresholds { invocation: 5000., min_invocation: 600., compile: 15_000., back_edge: 40_000. };
const UNTIERED: Thresholds = Thresholds { compile: 10_000., back_edge: 15_000., ..TIER4 };
/// Queued tasks for each thread that double the thresholds.
const TIER3_LOAD_FEEDBACK: f64 = 5.;
const TIER4_LOAD_FEEDBACK: f64 = 3.;
/// The level-4 loads that start and end the detour through level 2.
const DELAY_ON: f64 = 5.;
const DELAY_OFF: f64 = 2.;
/// Without tiering, profiling starts at this part of the thresholds.
const INTERPRETER_PROFILE_SHARE: f64 = 0.33;
/// A method this far past the level-3 thresholds no longer takes the detour.
const OLD_SCALE: f64 = 10.;

impl Thresholds {
    fn reached(self, trigger: Trigger, counts: Counts, scale: f64) -> bool {
        let (calls, back_edges) = (counts.calls as f64 / scale, counts.back_edges as f64 / scale);
        match trigger {
            Trigger::Call => {
                calls >= self.invocation || (calls >= self.min_invocation && calls + back_edges >= self.compile)
            }
            Trigger::Loop => back_edges >= self.back_edge,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub tiered: bool,
    pub stop_level: Level,
}

impl Policy {
    /// For `Trigger::Loop`, the decision is about code that is entered in the loop.
    pub fn decide(&self, trigger: Trigger, method: &MethodState, load: Load) -> Decision {
        let decision =
            if self.tiered { self.tiered(trigger, method, load) } else { self.untiered(trigger, method, load) };
        // A method with a hot loop may be called rarely, and should not start each call far below that loop's code.
        let decision = match (decision, method.loop_level) {
            (Decision::Stay, Some(level)) if trigger == Trigger::Call && self.should_follow_loop(method, level) => {
                Decision::Compile(level)
            }
            _ => decision,
        };
        match decision {
            Decision::Compile(level) if level == method.level || level == Level::Interpreted => Decision::Stay,
            other => other,
        }
    }

    /// Level 4 waits until the profile has seen a whole call, or its code would trap at once.
    fn should_follow_loop(&self, method: &MethodState, level: Level) -> bool {
        let has_seen_calls = method.can_optimize && method.profiled.is_some_and(|counts| counts.calls > 0);
        method.level != Level::Simple && level > method.level && (level < Level::Optimized || has_seen_calls)
    }

    fn untiered(&self, trigger: Trigger, method: &MethodState, load: Load) -> Decision {
        let scale = 1. + load.optimizing / TIER4_LOAD_FEEDBACK;
        match method.profiled {
            _ if !method.can_optimize => Decision::Stay,
            Some(counts) if UNTIERED.reached(trigger, counts, scale) => Decision::Compile(Level::Optimized),
            None if UNTIERED.reached(trigger, method.total, INTERPRETER_PROFILE_SHARE) => Decision::StartProfiling,
            _ => Decision::Stay,
        }
    }

    fn tiered(&self, trigger: Trigger, method: &MethodState, load: Load) -> Decision {
        let is_warm = TIER3.reached(trigger, method.total, 1. + load.quick / TIER3_LOAD_FEEDBACK);
        let scale = 1. + load.optimizing / TIER4_LOAD_FEEDBACK;
        let is_hot = method.profiled.is_some_and(|counts| TIER4.reached(trigger, counts, scale));
        let is_old = [Trigger::Call, Trigger::Loop].iter().any(|&any| TIER3.reached(any, method.total, OLD_SCALE));
        let can_wait = trigger == Trigger::Call && !is_old;
        let next = match method.level {
            Level::Simple | Level::Optimized => return Decision::Stay,
            _ if method.is_trivial || (!method.can_optimize && is_warm) => Level::Simple,
            _ if is_hot && self.stop_level == Level::Optimized => Level::Optimized,
            Level::Interpreted if is_warm && can_wait && load.optimizing > DELAY_ON => Level::Counting,
            Level::Counting if can_wait && load.optimizing > DELAY_OFF => return Decision::Stay,
            _ if is_warm => Level::Profiling,
            _ => return Decision::Stay,
        };
        Decision::Compile(next.min(self.stop_level))
    }

    /// Among queued methods, the one of the highest priority compiles first.
    pub fn priority(highest_level_so_far: Level, total: Counts) -> (Level, u64) {
        (highest_level_so_far, total.calls.saturating_add(total.back_edges))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIERED: Policy = Policy { tiered: true, stop_level: Level::Optimized };
    const COLD: MethodState = MethodState {
        level: Level::Interpreted,
        total: Counts { calls: 0, back_edges: 0 },
        profiled: None,
        is_trivial: false,
        can_optimize: true,
        loop_level: None,
    };

    /// Counts events as the VM does, and gives the event number and level of each compile.
    fn story(policy: Policy, mut method: MethodState, trigger: Trigger, load: Load) -> Vec<(u64, u8)> {
        let bump = |counts: &mut Counts| {
            let count = if trigger == Trigger::Call { &mut counts.calls } else { &mut counts.back_edges };
            *count += 1;
            *count
        };
        let mut compiles = Vec::new();
        for event in 1..=200_000 {
            let total = bump(&mut method.total);
            let count = method.profiled.as_mut().map_or(total, bump);
            if count & method.level.notification_mask(trigger) != 0 {
                continue;
            }
            let decision = policy.decide(trigger, &method, load);
            if let Decision::StartProfiling | Decision::Compile(Level::Profiling) = decision {
                method.profiled = Some(Counts::default());
            }
            if let Decision::Compile(level) = decision {
                method.level = level;
                compiles.push((event, level as u8));
            }
        }
        compiles
    }

    #[test]
    fn a_hot_method_compiles_where_hotspot_does() {
        assert_eq!(story(TIERED, COLD, Trigger::Call, Load::default()), [(256, 3), (5376, 4)]);
        assert_eq!(story(TIERED, COLD, Trigger::Loop, Load::default()), [(60_416, 3), (101_376, 4)]);
    }

    #[test]
    fn without_tiering_the_interpreter_profiles() {
        let policy = Policy { tiered: false, ..TIERED };
        assert_eq!(story(policy, COLD, Trigger::Call, Load::default()), [(6784, 4)]);
        assert_eq!(story(policy, COLD, Trigger::Loop, Load::default()), [(20_480, 4)]);
    }

    #[test]
    fn a_long_queue_sends_a_method_through_level_2() {
        let load = Load { quick: 0., optimizing: 6. };
        assert_eq!(story(TIERED, COLD, Trigger::Call, load), [(256, 2), (2048, 3), (17_408, 4)]);
    }

    #[test]
    fn what_level_4_cannot_help_ends_at_level_1() {
        assert_eq!(story(TIERED, MethodState { is_trivial: true, ..COLD }, Trigger::Call, Load::default()), [(128, 1)]);
        assert_eq!(
            story(TIERED, MethodState { can_optimize: false, ..COLD }, Trigger::Call, Load::default()),
            [(256, 1)]
        );
    }

    #[test]
    fn calls_follow_a_hot_loop() {
        let decide = |loop_level, calls| {
            let method =
                MethodState { loop_level: Some(loop_level), profiled: Some(Counts { calls, back_edges: 0 }), ..COLD };
            TIERED.decide(Trigger::Call, &method, Load::default())
        };
        assert_eq!(decide(Level::Profiling, 0), Decision::Compile(Level::Profiling));
        assert_eq!(decide(Level::Optimized, 0), Decision::Stay);
        assert_eq!(decide(Level::Optimized, 1), Decision::Compile(Level::Optimized));
    }

    #[test]
    fn the_stop_level_is_never_passed() {
        for stop_level in [Level::Simple, Level::Counting, Level::Profiling] {
            let compiles = story(Policy { stop_level, ..TIERED }, COLD, Trigger::Call, Load::default());
            assert_eq!(compiles, [(256, stop_level as u8)]);
        }
    }
}
