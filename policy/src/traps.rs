//! What a failed speculation does to its code, and what the next compile may still assume.
//!
//! Deoptimization ends because a speculation that failed at a site is never made there again.

use std::collections::BTreeSet;

/// After this many failed sites of one reason, a method stops speculating on that reason anywhere.
const PER_METHOD_TRAP_LIMIT: usize = 100;
/// After this many retired level-4 compiles, a method stays below level 4.
const RECOMPILATION_CUTOFF: u32 = 400;

macro_rules! reasons {
    ($($(#[$doc:meta])* $variant:ident $name:literal $action:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Reason {
            $($(#[$doc])* $variant,)*
        }

        impl Reason {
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
    NullCheck "null_check" MakeNotEntrant,
    RangeCheck "range_check" MakeNotEntrant,
    DivisionByZero "div0_check" MakeNotEntrant,
    /// A failed cast.
    ClassCheck "class_check" MakeNotEntrant,
    /// A failed array store.
    ArrayCheck "array_check" MakeNotEntrant,
    /// A class that the profile had not seen. The profile needs time to weigh it.
    ProfiledClass "speculate_class_check" Reinterpret,
    /// The same again at one site, after the profile has grown.
    ProfiledClassAgain "bimorphic_or_optimized_type_check" Reinterpret,
    /// Arguments that an intrinsic's fast form does not cover.
    Intrinsic "intrinsic_or_type_checked_inlining" MakeNotEntrant,
    /// A branch or case that the profile had never seen taken.
    UnstableIf "unstable_if" Reinterpret,
    /// An instruction that had never been linked.
    Unloaded "unloaded" Reinterpret,
    /// A handler that had never run.
    Unreached "unreached" Reinterpret,
    /// A check that was moved out of a loop.
    Predicate "predicate" MakeNotEntrant,
    /// A loop counter that could wrap.
    LoopLimitCheck "loop_limit_check" MakeNotEntrant,
    /// Something rare that is left to the interpreter each time.
    Unhandled "unhandled" None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// The code stays.
    None,
    /// The code is retired and the profile kept, so the method returns straight to level 4.
    MakeNotEntrant,
    /// The code is retired and the profile's counters restart, so that the new behaviour gets profiled.
    Reinterpret,
}

impl Action {
    pub const fn name(self) -> &'static str {
        match self {
            Action::None => "none",
            Action::MakeNotEntrant => "make_not_entrant",
            Action::Reinterpret => "reinterpret",
        }
    }
}

/// One method's failed speculations. A site is an instruction's position.
#[derive(Clone, Debug, Default)]
pub struct TrapHistory {
    failed: BTreeSet<(Reason, u32)>,
    recompilations: u32,
}

impl TrapHistory {
    pub fn record(&mut self, site: u32, reason: Reason) {
        self.failed.insert((reason, site));
    }

    pub fn record_recompilation(&mut self) {
        self.recompilations += 1;
    }

    pub fn may_speculate(&self, site: u32, reason: Reason) -> bool {
        !self.failed.contains(&(reason, site))
            && self.failed.range((reason, 0)..=(reason, u32::MAX)).count() < PER_METHOD_TRAP_LIMIT
    }

    pub fn may_recompile(&self) -> bool {
        self.recompilations < RECOMPILATION_CUTOFF
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_bars_only_its_own_site_and_reason() {
        let mut history = TrapHistory::default();
        history.record(7, Reason::NullCheck);
        assert!(!history.may_speculate(7, Reason::NullCheck));
        assert!(history.may_speculate(7, Reason::RangeCheck) && history.may_speculate(8, Reason::NullCheck));
    }

    #[test]
    fn many_failures_bar_the_reason_everywhere() {
        let mut history = TrapHistory::default();
        (0..100).for_each(|site| history.record(site, Reason::UnstableIf));
        assert!(!history.may_speculate(500, Reason::UnstableIf));
    }
}
