//! `CompilerCPUPercent`: the pauses between level-4 compiles.

use std::time::Duration;

/// Shared by all level-4 threads. A compile is never interrupted: it is paid for by the pause after it. Idle time earns
/// nothing, so a burst of requests meets the cap at once.
#[derive(Clone, Copy, Debug)]
pub struct CpuBudget {
    /// 0 is no cap.
    percent: u32,
    ready_at: Duration,
}

impl CpuBudget {
    pub fn new(percent: u32) -> CpuBudget {
        CpuBudget { percent, ready_at: Duration::ZERO }
    }

    pub fn charge(&mut self, start: Duration, cpu_time: Duration) {
        if let Some(period) = (cpu_time * 100).checked_div(self.percent) {
            self.ready_at = self.ready_at.max(start) + period;
        }
    }

    /// How long to wait before the next compile.
    pub fn pause(&self, now: Duration) -> Duration {
        self.ready_at.saturating_sub(now)
    }
}
