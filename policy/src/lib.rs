//! The tiered compilation policy, as pure functions: counters, queue lengths and times in, decisions out.
//!
//! It knows no VM type, clock or thread. `docs/tiering.md` explains the rules.

mod budget;
pub mod carrying;
mod decay;
mod gain;
mod history;
mod level;
mod queue;
pub mod studying;
pub mod sweeping;
mod thresholds;
mod tiering;
mod traps;

pub use budget::CpuBudget;
pub use gain::{Gain, Work};
pub use history::{History, Traits};
pub use level::{Counts, Level, Tier, Trigger};
pub use queue::{Standing, pick};
pub use thresholds::{Counter, Crossing};
pub use tiering::{Cause, Decision, Load, MethodState, Policy};
pub use traps::{Action, Reason, Verdict};
