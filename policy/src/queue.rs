//! Which queued task is next, and which are no longer worth compiling.

use std::time::Duration;

use crate::{Counts, History, Level, Policy};

/// How fast a queued method's counters run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Activity {
    /// The last sample that found new events.
    time: Duration,
    events: u64,
    pub rate: Option<f64>,
}

impl Activity {
    pub fn restart(&mut self, total: Counts, now: Duration) {
        (self.time, self.events) = (now, total.events());
    }
}

/// A task's place in its queue.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Standing {
    Stale,
    /// The greatest goes first. A recompile has a higher level than any first compile.
    Waiting {
        is_blocking: bool,
        highest_level: Level,
        weight: f64,
    },
}

impl Standing {
    pub fn with_weight(mut self, new: f64) -> Standing {
        if let Standing::Waiting { weight, .. } = &mut self {
            *weight = new;
        }
        self
    }
}

impl Policy {
    /// Measures the method's rate anew. `last_pause` is when the program last stood still, as for a collection.
    pub fn standing(
        &self,
        method: &mut History,
        total: Counts,
        is_blocking: bool,
        now: Duration,
        last_pause: Duration,
    ) -> Standing {
        let milliseconds = |count: u32| Duration::from_millis(count.into());
        let (is_old, activity) = (self.is_old(total, method.traits), &mut method.activity);
        let (new_events, elapsed) = (total.events().saturating_sub(activity.events), now.saturating_sub(activity.time));
        let silence = if new_events == 0 { elapsed.min(now.saturating_sub(last_pause)) } else { Duration::ZERO };
        if new_events > 0 && !elapsed.is_zero() && elapsed >= milliseconds(self.flags.tiered_rate_update_min_time) {
            activity.rate = Some(new_events as f64 / elapsed.as_secs_f64() / 1000.0);
            activity.restart(total, now);
        }
        if is_old || silence > milliseconds(self.flags.tiered_rate_update_max_time) {
            activity.rate = Some(0.0);
        }
        if !is_blocking && !is_old && silence > milliseconds(self.flags.tiered_compile_task_timeout) {
            return Standing::Stale;
        }
        let weight =
            (activity.rate.unwrap_or(0.0) + 1.0) * (total.calls as f64 + 1.0) * (total.back_edges as f64 + 1.0);
        Standing::Waiting { is_blocking, highest_level: method.highest_levels[0].max(method.highest_levels[1]), weight }
    }
}

/// Takes the first task, and the stale ones, out of `queue`. Among equals the earliest is first.
pub fn pick<T>(queue: &mut Vec<T>, mut standing: impl FnMut(&mut T) -> Standing) -> (Option<T>, Vec<T>) {
    let (mut standings, mut stale) = (Vec::with_capacity(queue.len()), Vec::new());
    let tasks = std::mem::replace(queue, Vec::with_capacity(queue.len()));
    for mut task in tasks {
        match standing(&mut task) {
            Standing::Stale => stale.push(task),
            waiting => {
                standings.push(waiting);
                queue.push(task);
            }
        }
    }
    let first = (0..queue.len()).reduce(|best, next| if standings[next] > standings[best] { next } else { best });
    let Some(index) = first else { return (None, stale) };
    (Some(queue.remove(index)), stale)
}
