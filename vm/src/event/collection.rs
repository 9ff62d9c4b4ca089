//! What the collector reports of a pause.

use std::time::Duration;

#[derive(Clone, Copy, Default, PartialEq, Eq, strum::EnumCount)]
pub enum Pause {
    #[default]
    Young,
    /// It also compacts the old generation.
    Full,
    /// It also tries to finish a concurrent marking.
    Remark,
}

impl Pause {
    pub const ALL: [Pause; 3] = [Pause::Young, Pause::Full, Pause::Remark];

    /// The name of the collector that the beans and the flight recorder put it down to. Metrics libraries
    /// know by these names which generation it collects.
    pub fn collector(self) -> &'static str {
        ["Copy", "MarkSweepCompact", "ConcurrentMarkSweep"][self as usize]
    }
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub used: usize,
    /// The size that it is meant to stay within, for now.
    pub committed: usize,
    pub max: usize,
}

/// Of eden, the survivors and the old generation.
pub type Usages = [Usage; 3];

#[derive(Clone, Default)]
pub struct Collection {
    /// From 0.
    pub number: u64,
    pub kind: Pause,
    pub cause: &'static str,
    pub begins_marking: bool,
    pub has_freed_old: bool,
    pub before: Usages,
    pub after: Usages,
    /// The heap's, afterwards.
    pub capacity: usize,
    /// Since the VM started.
    pub start: Duration,
    pub time: Duration,
    pub phases: Vec<(&'static str, Duration)>,
    /// How many have copied young objects.
    pub threads: u32,
}

pub fn total_used(usages: &Usages) -> usize {
    usages.iter().map(|usage| usage.used).sum()
}
