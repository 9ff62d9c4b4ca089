//! The tiered compilation policy, as pure functions: counters and queue lengths in, decisions out.
//!
//! It knows no VM type, clock or thread. The thresholds are HotSpot 17's defaults.

mod tiering;
mod traps;

pub use tiering::{Counts, Decision, Level, Load, MethodState, Policy, Trigger};
pub use traps::{Action, Reason, TrapHistory};
