//! The readers that write text.

use std::io::Write;

use super::{Event, Retirement};
use crate::vm;

pub(super) fn read(event: &Event) {
    let flags = &vm().flags.logs;
    if flags.print_compilation {
        print_compilation(event);
    }
    if flags.trace_deoptimization {
        trace_deoptimization(event);
    }
}

/// Writes to stdout in one piece, so that records never interleave. A closed stdout does not stop the program.
pub fn print(text: &str) {
    let mut out = std::io::stdout().lock();
    _ = out.write_all(text.as_bytes()).and_then(|()| out.flush());
}

fn print_compilation(event: &Event) {
    let (task, is_blocking, note) = match *event {
        Event::Compiling { task } => (task, task.is_blocking, String::new()),
        Event::Skipped { task, reason, .. } => (task, task.is_blocking, format!("   COMPILE SKIPPED: {reason}")),
        Event::Retired { task, .. } => (task, false, "   made not entrant".into()),
        Event::Freed { task, .. } => (task, false, "   made zombie".into()),
        _ => return,
    };
    let (body, method) = (task.body, task.body.method);
    let marks = [
        (task.osr_entry.is_some(), '%'),
        (method.access.is_synchronized(), 's'),
        (!body.code.handlers.is_empty(), '!'),
        (is_blocking, 'b'),
    ];
    let marks: String = marks.iter().map(|&(applies, mark)| if applies { mark } else { ' ' }).collect();
    let level = if vm().flags.tiering.tiered_compilation { format!("{} ", task.level as u8) } else { String::new() };
    let entry = task.osr_entry.map(|pc| format!(" @ {}", body.code.bci(pc))).unwrap_or_default();
    let time = vm().start.elapsed().as_millis();
    print(&format!(
        "{time:7} {:4} {marks}  {level}      {method}{entry} ({} bytes){note}\n",
        task.id, method.bytecode_size
    ));
}

fn trace_deoptimization(event: &Event) {
    let (task, what) = match *event {
        Event::Trapped { task, trap, action, .. } => {
            let bci = trap.method.body().map_or(0, |body| body.code.bci(trap.pc));
            (task, format!("{} at {} @ {bci}, action {}", trap.reason.name(), trap.method, action.name()))
        }
        Event::Retired { task, cause: Retirement::AssumptionBroken } => (task, "an assumption broke".into()),
        _ => return,
    };
    print(&format!("Deoptimizing {} (compile {}): {what}\n", task.body.method, task.id));
}
