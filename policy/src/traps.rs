//! What a failed speculation does to its code, and what the next compile may still assume.
//!
//! Deoptimization ends because a speculation that failed at a site is never made there again. What level 4 leaves to
//! the interpreter for good is watched too: a method that keeps getting there goes to level 1.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{Counts, History, Policy};

/// So many traps that keep their code, in so short a time, cost more than level 4 gains.
const STORM_TRAPS: u32 = 1000;
const STORM_TIME: Duration = Duration::from_millis(100);

macro_rules! reasons {
    ($($(#[$doc:meta])* $variant:ident $name:literal $action:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum Reason {
            $($(#[$doc])* $variant,)*
        }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$variant,)*];

            /// HotSpot's name for it.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Reason::$variant => $name,)*
                }
            }

            pub const fn action(self) -> Action {
                match self {
                    $(Reason::$variant => Action::$action,)*
                }
            }
        }
    };
}

reasons! {
    NullCheck "null_check" MaybeRecompile,
    RangeCheck "range_check" MakeNotEntrant,
    DivisionByZero "div0_check" MaybeRecompile,
    /// A failed cast.
    ClassCheck "class_check" MaybeRecompile,
    /// A failed array store.
    ArrayCheck "array_check" MaybeRecompile,
    /// A class that the profile had not seen.
    ProfiledClass "class_check" MaybeRecompile,
    /// The same again at one site, after the profile has grown.
    ProfiledClassAgain "bimorphic_or_optimized_type_check" MaybeRecompile,
    /// Arguments that an intrinsic's fast form does not cover.
    Intrinsic "intrinsic_or_type_checked_inlining" MakeNotEntrant,
    /// A branch or case that the profile had never seen taken.
    UnstableIf "unstable_if" Reinterpret,
    /// An instruction that had never been linked.
    Unloaded "unloaded" Reinterpret,
    /// A handler that had never run.
    Unreached "unreached" Reinterpret,
    /// A check that was moved out of a loop.
    Predicate "predicate" MaybeRecompile,
    /// The same before a short loop, in a cheaper form that may fail where the loop would not run at all.
    RoughPredicate "predicate" MaybeRecompile,
    /// The same for a check that only some iterations make.
    ProfilePredicate "profile_predicate" MaybeRecompile,
    /// A loop counter that could wrap, or miss its limit.
    LoopLimitCheck "loop_limit_check" MaybeRecompile,
    /// A loop that had always been short enough to do without a poll.
    LongLoop "loop_limit_check" MaybeRecompile,
    /// A branch or a class that a study has seen only from other callers.
    Context "unstable_context" None,
    /// Something rare that is left to the interpreter each time.
    Unhandled "unhandled" None,
}

impl Reason {
    /// A new class needs time in the profile to be weighed against the others.
    fn needs_new_profile(self) -> bool {
        self.action() == Action::Reinterpret || matches!(self, Reason::ProfiledClass | Reason::ProfiledClassAgain)
    }

    /// One failure before a loop sends the whole loop to the interpreter, so no second is awaited.
    pub fn guards_a_loop(self) -> bool {
        use Reason::*;
        matches!(self, Predicate | RoughPredicate | ProfilePredicate | LoopLimitCheck | LongLoop)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The code stays.
    None,
    /// The code stays until the trap has repeated.
    MaybeRecompile,
    /// The code is retired and the profile kept, so the method returns straight to level 4.
    MakeNotEntrant,
    /// The code is retired and the profile's counters restart, so that the new behaviour gets profiled.
    Reinterpret,
    /// The code is retired, and the method ends at level 1.
    MakeNotCompilable,
}

impl Action {
    pub const fn name(self) -> &'static str {
        match self {
            Action::None => "none",
            Action::MaybeRecompile => "maybe_recompile",
            Action::MakeNotEntrant => "make_not_entrant",
            Action::Reinterpret => "reinterpret",
            Action::MakeNotCompilable => "make_not_compilable",
        }
    }
}

/// What to do about one trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub action: Action,
    pub retires: bool,
    pub restarts_profile: bool,
    /// Why the method is now barred from level 4.
    pub bars: Option<&'static str>,
}

/// How often each speculation in a method has failed, wherever the method was inlined. A site is an instruction.
#[derive(Clone, Debug, Default)]
pub(crate) struct Traps(BTreeMap<(Reason, u32), u32>);

impl Traps {
    fn counts_of(&self, reason: Reason) -> impl Iterator<Item = u32> {
        self.0.range((reason, 0)..=(reason, u32::MAX)).map(|(_, &count)| count)
    }
}

impl History {
    /// The failed speculations that a later run should not make either. What was only unlinked or unreached is not
    /// among them: the profile and the links say that anew.
    pub fn lasting_failures(&self) -> Vec<(Reason, u32)> {
        self.traps.0.keys().copied().filter(|site| !matches!(site.0, Reason::Unloaded | Reason::Unreached)).collect()
    }

    /// Takes over what an earlier run has learned. `added` is by how much its profile has raised the counters, which
    /// brings the method no nearer to level 4.
    pub fn inherit(&mut self, failures: &[(Reason, u32)], added: Counts) {
        for &site in failures {
            self.traps.0.entry(site).or_insert(1);
        }
        self.restart.calls += added.calls;
        self.restart.back_edges += added.back_edges;
    }
}

/// How often a method's own level-4 code has been thrown away.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recompilations {
    pub count: u32,
    /// For each site that caused any: how many, and whether one was for a storm.
    by_site: BTreeMap<u64, (u32, bool)>,
    /// When the latest run of traps that keep their code began, and its length.
    run: (Duration, u32),
}

fn is_past(count: u32, cutoff: i32) -> bool {
    u32::try_from(cutoff).is_ok_and(|cutoff| count > cutoff)
}

impl Policy {
    pub fn may_speculate(&self, method: &History, site: u32, reason: Reason) -> bool {
        !method.traps.0.contains_key(&(reason, site))
            && method.traps.counts_of(reason).count() < self.flags.per_method_trap_limit as usize
    }

    /// The first step after a trap, on the method whose instruction it is. Says whether it calls for a recompile.
    pub fn record_trap(&self, method: &mut History, site: u32, reason: Reason) -> bool {
        if reason.action() == Action::None {
            return false;
        }
        let here = method.traps.0.entry((reason, site)).or_default();
        *here = here.saturating_add(1);
        let limit = self.flags.per_bytecode_trap_limit;
        let has_repeated =
            *here >= limit.min(2) && method.traps.counts_of(reason).fold(0, u32::saturating_add) >= limit;
        reason.action() != Action::MaybeRecompile || reason.guards_a_loop() || has_repeated
    }

    /// The second step, on the method whose code is still in use. `site` is unique among all that it inlines.
    pub fn judge_trap(
        &self,
        compiled: &mut History,
        site: u64,
        reason: Reason,
        recompiles: bool,
        now: Duration,
    ) -> Verdict {
        // The code of the first compile takes over, and the number of studies has its own limit.
        if reason == Reason::Context {
            let retires = compiled.studies.record_trap(site, now);
            let action = if retires { Action::MakeNotEntrant } else { Action::None };
            return Verdict { action, retires, ..Verdict::keep(reason) };
        }
        let past = &mut compiled.recompilations;
        let is_storm = reason.action() == Action::None && {
            past.run = if now - past.run.0.min(now) > STORM_TIME { (now, 1) } else { (past.run.0, past.run.1 + 1) };
            past.run.1 >= STORM_TRAPS
        };
        if !recompiles && !is_storm {
            return Verdict::keep(reason);
        }
        past.run.1 = 0;
        let (count, has_stormed) = past.by_site.entry(site).or_default();
        *count += 1;
        // One recompile may help, since the instruction can have been linked in the meantime.
        let storms_again = is_storm && std::mem::replace(has_stormed, true);
        let bars = match is_past(*count, self.flags.per_bytecode_recompilation_cutoff) {
            _ if storms_again => Some("it keeps leaving compiled code"),
            true => Some("PerBytecodeRecompilationCutoff was passed"),
            false => None,
        };
        let bars = bars.or(self.count_recompilation(compiled));
        let action = match bars {
            Some(_) => Action::MakeNotCompilable,
            None if is_storm => Action::MakeNotEntrant,
            None => reason.action(),
        };
        Verdict { action, retires: true, restarts_profile: reason.needs_new_profile(), bars }
    }

    /// For code that is lost in any way. Gives the reason if that bars the method from level 4.
    pub fn count_recompilation(&self, method: &mut History) -> Option<&'static str> {
        method.recompilations.count += 1;
        is_past(method.recompilations.count, self.flags.per_method_recompilation_cutoff)
            .then_some("PerMethodRecompilationCutoff was passed")
    }
}

impl Verdict {
    /// For a trap that changes nothing.
    pub fn keep(reason: Reason) -> Verdict {
        Verdict { action: reason.action(), retires: false, restarts_profile: false, bars: None }
    }
}
