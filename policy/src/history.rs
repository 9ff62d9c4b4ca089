//! What the policy remembers about one method.

use std::time::Duration;

use crate::decay::Decay;
use crate::queue::Activity;
use crate::studying::Studies;
use crate::traps::{Recompilations, Traps};
use crate::{Counts, Level, MethodState, Policy, Tier, Trigger};

/// What never changes about a method.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    /// Its own `CompileThresholdScaling`.
    pub scale: f64,
    /// A bare getter or setter, or a constant.
    pub is_trivial: bool,
    pub is_boot: bool,
    /// It is a part of the Vector API, and is fast only within a caller that has constants for it.
    pub needs_caller: bool,
}

#[derive(Clone, Debug)]
pub struct History {
    pub traits: Traits,
    /// Of any code that it has had, by `Trigger`.
    pub highest_levels: [Level; 2],
    /// The profile's counters when they were last restarted.
    pub restart: Counts,
    pub studies: Studies,
    /// By `Tier`: each compiler has at most one task for a method.
    pub(crate) is_queued: [bool; 2],
    pub(crate) is_barred: [bool; 2],
    pub(crate) activity: Activity,
    pub(crate) traps: Traps,
    pub(crate) recompilations: Recompilations,
    /// For the total and the profiled calls. Only under `UseCounterDecay`.
    decay: Option<Box<[Decay; 2]>>,
}

impl History {
    pub fn new(policy: &Policy, traits: Traits, now: Duration) -> History {
        History {
            traits,
            highest_levels: [Level::Interpreted; 2],
            restart: Counts::default(),
            studies: Studies::default(),
            is_queued: [false; 2],
            is_barred: [false; 2],
            activity: Activity::default(),
            traps: Traps::default(),
            recompilations: Recompilations::default(),
            decay: policy.flags.use_counter_decay.then(|| Box::new([Decay::new(policy.half_lives(now)); 2])),
        }
    }

    /// Applies counter decay. `total` and `profile` are the counters, which themselves never go down.
    pub fn age(&mut self, policy: &Policy, total: Counts, profile: Option<Counts>, now: Duration) {
        if let Some([of_total, of_profile]) = self.decay.as_deref_mut() {
            of_total.advance(total.calls, policy.half_lives(now));
            of_profile.advance(profile.unwrap_or_default().since(self.restart).calls, policy.half_lives(now));
        }
    }

    pub fn state(
        &self,
        level: Level,
        loop_level: Option<Level>,
        total: Counts,
        profile: Option<Counts>,
    ) -> MethodState {
        let forgotten =
            |index: usize| Counts { calls: self.decay.as_ref().map_or(0, |it| it[index].forgotten), back_edges: 0 };
        MethodState {
            level,
            loop_level,
            total: total.since(forgotten(0)),
            profiled: profile.map(|counts| counts.since(self.restart).since(forgotten(1))),
            traits: self.traits,
            recompilations: self.recompilations.count,
            is_barred: self.is_barred,
            is_queued: self.is_queued,
            awaits_saved_code: false,
            is_lukewarm: false,
        }
    }

    /// From now on level 4 waits for a new profile.
    pub fn restart_profile(&mut self, profile: Counts) {
        self.restart = profile;
        if let Some([_, of_profile]) = self.decay.as_deref_mut() {
            of_profile.restart();
        }
    }

    pub fn queued(&mut self, tier: Tier, total: Counts, now: Duration) {
        self.is_queued[tier as usize] = true;
        self.activity.restart(total, now);
    }

    pub fn compiled(&mut self, trigger: Trigger, level: Level) {
        self.highest_levels[trigger as usize] = self.highest_levels[trigger as usize].max(level);
    }

    /// After a task, whatever came of it.
    pub fn finished(&mut self, tier: Tier) {
        self.is_queued[tier as usize] = false;
    }

    /// The compiler is never asked about the method again. Says whether that is news.
    pub fn bar(&mut self, tier: Tier) -> bool {
        !std::mem::replace(&mut self.is_barred[tier as usize], true)
    }

    /// Calls and back edges for each millisecond, as last measured in a queue.
    pub fn rate(&self) -> Option<f64> {
        self.activity.rate
    }
}
