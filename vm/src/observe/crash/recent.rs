//! The last few events of the JIT, kept as text for a crash report.

use std::collections::VecDeque;

use parking_lot::Mutex;

use crate::base::uptime;
use crate::event::Event;

const KEPT: usize = 32;

static LINES: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

pub fn remember_for_crash(event: &Event) {
    let (task, what) = match *event {
        Event::Compiled { task, code, .. } => (task, format!("compiled at {:#x}", code.space.start())),
        Event::Skipped { task, reason, .. } => (task, format!("given up: {reason}")),
        Event::Retired { task, cause } => (task, format!("made not entrant: {}", cause.name())),
        Event::Trapped { task, trap, .. } => {
            (task, format!("trapped: {} in {} at bci {}", trap.reason.name(), trap.method, trap.method.bci(trap.pc)))
        }
        _ => return,
    };
    let (time, level) = (uptime().as_secs_f64(), task.level as u8);
    let line = format!("{time:9.3} s  #{} level {level} {} {what}\n", task.id, task.body.method);
    let mut lines = LINES.lock();
    if lines.len() == KEPT {
        lines.pop_front();
    }
    lines.push_back(line);
}

/// Oldest first. Nothing, if the crash has come in the middle of an update.
pub(super) fn text() -> String {
    LINES.try_lock().map(|lines| lines.iter().cloned().collect()).unwrap_or_default()
}
