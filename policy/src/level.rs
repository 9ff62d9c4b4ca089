//! The levels, and what their code counts.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    #[default]
    Interpreted = 0,
    /// Quick tier, no counters.
    Simple = 1,
    /// Quick tier, with call and back-edge counters.
    Counting = 2,
    /// Quick tier, with counters and a full profile.
    Profiling = 3,
    Optimized = 4,
}

/// A compiler, with its queue and threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Quick,
    Optimizing,
}

impl Level {
    pub const ALL: [Level; 5] =
        [Level::Interpreted, Level::Simple, Level::Counting, Level::Profiling, Level::Optimized];

    pub fn tier(self) -> Tier {
        if self == Level::Optimized { Tier::Optimizing } else { Tier::Quick }
    }

    /// Code at such a level has no counters, and never consults the policy.
    pub fn is_final(self) -> bool {
        matches!(self, Level::Simple | Level::Optimized)
    }

    pub fn is_faster_than(self, other: Level) -> bool {
        let speed = |level| [0, 3, 2, 1, 4][level as usize];
        speed(self) > speed(other)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Call,
    Loop,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Counts {
    pub calls: u64,
    pub back_edges: u64,
}

impl Counts {
    pub fn events(self) -> u64 {
        self.calls.saturating_add(self.back_edges)
    }

    /// Racing threads can set a counter back a little.
    pub fn since(self, earlier: Counts) -> Counts {
        Counts {
            calls: self.calls.saturating_sub(earlier.calls),
            back_edges: self.back_edges.saturating_sub(earlier.back_edges),
        }
    }
}
