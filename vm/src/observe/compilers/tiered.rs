//! `-XX:+PrintTieredEvents`

use std::fmt::Write;

use lanner_host::streams::print;
use lanner_policy::{Level, Tier};

use crate::event::Event;
use crate::observe::logs::stable;
use crate::tiering::{broker, methods};

pub(super) fn read(event: &Event) {
    let (kind, body, level, loop_head) = match *event {
        Event::Notified { body, level, loop_head } => {
            (if loop_head.is_some() { "loop" } else { "call" }, body, level, loop_head)
        }
        Event::Reprofiling { body } => ("reprofile", body, Level::Interpreted, None),
        Event::Queued { task, .. } => ("compile", task.body, task.level, task.osr_entry),
        Event::Dropped { task, .. } => ("remove-from-queue", task.body, task.level, task.osr_entry),
        Event::Updated { task } => ("update-in-queue", task.body, task.level, task.osr_entry),
        Event::Retired { task, .. } => ("make-not-entrant", task.body, task.level, task.osr_entry),
        _ => return,
    };
    let (broker, method, (state, history)) = (broker(), body.method, methods::policy_view(&body));
    let tiers = [Tier::Quick, Tier::Optimizing];
    let (queues, k) =
        (tiers.map(|it| broker.queue_length(it)), tiers.map(|it| broker.policy.feedback(it, broker.load())));
    let time = stable::shown_uptime().map(|time| format!("{:.6}: ", time.as_secs_f64())).unwrap_or_default();
    let mut line = format!("{time}[{kind} level={} ", level as u8);
    let bci = loop_head.map_or(-1, |pc| i32::from(body.code.bci(pc)));
    let rate = history.rate().and_then(stable::varying).map_or("n/a".into(), |rate| format!("{rate:.6}"));
    _ = write!(line, "[{}.{}{}] @{bci} ", method.holder, method.name(), method.descriptor());
    _ = write!(line, "queues={},{} rate={rate} k={:.2},{:.2}", queues[0], queues[1], k[0], k[1]);
    if !matches!(event, Event::Queued { .. }) {
        let (total, profile, restart) = (state.total, body.profile_counts().unwrap_or_default(), history.restart);
        _ = write!(line, " total={},{}", total.calls, total.back_edges);
        _ = write!(line, " mdo={}({}),{}({})", profile.calls, restart.calls, profile.back_edges, restart.back_edges);
        let compilers = ["c1,c1-osr", "c2,c2-osr"].into_iter().zip(state.is_barred).filter(|it| !it.1).map(|it| it.0);
        let status = if state.is_queued.contains(&true) { "in-queue" } else { "idle" };
        _ = write!(line, " max levels={},{}", history.highest_levels[0] as u8, history.highest_levels[1] as u8);
        _ = write!(line, " compilable={} status={status}", compilers.collect::<Vec<_>>().join(","));
    }
    print(&(line + "]\n"));
}
