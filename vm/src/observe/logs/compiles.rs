//! The lines of `-XX:+PrintCompilation`, `-XX:+PrintInlining` and `-XX:+TraceDeoptimization`, which `-Xlog` shares.
//!
//! Each function gives whole lines, and none for an event that is not its subject.

use std::fmt::Write;

use lanner_flags::Command;
use lanner_host::streams::print;

use super::names::plain;
use super::{is_asked, is_given, names, stable};
use crate::base::flags;
use crate::code::{Notes, Verdict};
use crate::event::{CacheOutcome, Event, Reader};
use crate::model::MethodRef;
use crate::tiering::methods;

pub struct Printer;

impl Printer {
    pub fn is_needed() -> bool {
        let flags = &flags().logs;
        [flags.print_compilation, flags.print_inlining, flags.trace_deoptimization].contains(&true)
            || [Command::PrintCompilation, Command::PrintInlining].into_iter().any(is_given)
    }
}

impl Reader for Printer {
    fn read(&self, event: &Event) {
        let (flags, Some(method)) = (&flags().logs, event.method()) else { return };
        let mut text = String::new();
        if is_asked(flags.print_compilation, Command::PrintCompilation, method) {
            text = compilation(event);
            if let Some(time) = stable::shown_uptime().filter(|_| !text.is_empty()) {
                text = format!("{:7} {text}", time.as_millis());
            }
            text += &refusal(event);
        }
        if let Event::Noted { notes, .. } = event
            && is_asked(flags.print_inlining, Command::PrintInlining, method)
        {
            text += &inlining(notes);
        }
        if flags.trace_deoptimization && stable::shows(method) {
            text += &(deoptimization(event) + &deoptimized_frames(event));
        }
        if !text.is_empty() {
            print(&text);
        }
    }
}

pub fn compilation(event: &Event) -> String {
    let (task, is_blocking, note) = match *event {
        Event::Compiling { task } => (task, task.is_blocking, String::new()),
        Event::Skipped { task, reason, .. } => {
            (task, task.is_blocking, format!("   COMPILE SKIPPED: {}", plain(reason)))
        }
        Event::JitCache { outcome: CacheOutcome::Loaded(task), .. } => (task, false, "   loaded from JitCache".into()),
        Event::Retired { task, .. } => (task, false, "   made not entrant".into()),
        Event::Freed { task, .. } => (task, false, "   made zombie".into()),
        _ => return String::new(),
    };
    let (body, method) = (task.body, task.body.method);
    let marks = [
        (task.osr_entry.is_some(), '%'),
        (method.access.is_synchronized(), 's'),
        (!body.code.handlers.is_empty(), '!'),
        (is_blocking, 'b'),
    ];
    let marks: String = marks.iter().map(|&(applies, mark)| if applies { mark } else { ' ' }).collect();
    let level = if flags().tiering.tiered_compilation { format!("{} ", task.level as u8) } else { String::new() };
    format!(
        "{:4} {marks}  {level}      {} ({} bytes){note}\n",
        stable::id(task),
        names::subject(task),
        method.bytecode_size
    )
}

pub fn refusal(event: &Event) -> String {
    let Event::NotCompilable { body, level, reason } = *event else { return String::new() };
    let (method, name) = (body.method, plain(body.method));
    let heading = match reason {
        methods::EXCLUDED if flags().tiering.compile_commands.is_quiet() => return String::new(),
        methods::EXCLUDED => {
            format!("### Excluding compile: {}{name}\n", if method.access.is_static() { "static " } else { "" })
        }
        _ => String::new(),
    };
    let (level, size) = (level as u8, method.bytecode_size);
    format!("{heading}made not compilable on level {level}  {name} ({size} bytes)   {}\n", plain(reason))
}

pub fn inlining(notes: &Notes) -> String {
    const MARGIN: usize = 30;
    let mut text = String::new();
    for call in &notes.calls {
        let (indent, callee, bci) = (" ".repeat(MARGIN + 2 * call.depth), names::callee(call), call.bci());
        let size = call.callee.map_or("not loaded".into(), |callee| format!("{} bytes", callee.bytecode_size));
        let verdict = if call.verdict == Verdict::Intrinsic { "(intrinsic)" } else { call.verdict.message() };
        _ = writeln!(text, "{indent}@ {bci}   {callee} ({size})   {verdict}");
        let Some((class, count)) = call.receiver.zip(call.count) else { continue };
        let total = call.caller.body().and_then(|body| Some(body.profile()?.receivers(&body.code, call.pc).total()));
        let counts = format!(" ({count}/{} counts)", total.unwrap_or(count));
        let counts = if stable::shows_class(&call.caller.holder) { &counts } else { "" };
        _ = writeln!(text, "{indent} \\-> TypeProfile{counts} = {}", plain(class.name()));
    }
    text
}

pub fn deoptimization(event: &Event) -> String {
    let (task, what) = match *event {
        Event::Trapped { task, trap, action, .. } => {
            let (reason, method, bci) = (trap.reason.name(), trap.method, trap.method.bci(trap.pc));
            (task, format!("{reason} at {method} @ {bci}, action {}", action.name()))
        }
        Event::Invalidated { task, assumption, new_class, .. } => {
            let change = new_class.map_or("a new target".into(), |class| format!("loading {class}"));
            (task, format!("{change} broke the assumption that {assumption}"))
        }
        _ => return String::new(),
    };
    plain(format_args!("Deoptimizing {} (compile {}): {what}", task.body.method, stable::id(task))) + "\n"
}

/// The guard, then each frame that the interpreter takes over, innermost first. Those stand at the last side effect
/// before the guard. The lines are those of a stack trace, so that an editor can follow them to the source.
pub fn deoptimized_frames(event: &Event) -> String {
    let Event::Trapped { trap, scopes, .. } = *event else { return String::new() };
    let line = |what: &str, method: MethodRef, pc| {
        let source = names::source_line(method, pc).unwrap_or_else(|| "Unknown Source".into());
        format!("\t{what} at {}({source})\n", plain(format_args!("{}.{}", method.holder, method.name())))
    };
    let frames = scopes.iter().rev().map(|scope| line("frame", scope.method, scope.pc));
    std::iter::once(line("guard", trap.method, trap.pc)).chain(frames).collect()
}
