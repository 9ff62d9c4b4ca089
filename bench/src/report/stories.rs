//! Each method's events, in words.

use std::collections::BTreeMap;

use lanner_event_log::{Call, Compile, Event, Method, Place, Record};
use maud::{Markup, html};

use super::rows::number;

#[derive(Default)]
struct Story {
    lines: Vec<String>,
    top_level: u8,
    compiles: usize,
    deoptimizations: usize,
}

fn place(place: &Place) -> String {
    let line = place.line.map(|line| format!(", line {line}")).unwrap_or_default();
    format!("{} @ {}{line}", place.method, place.bci)
}

fn call(call: &Call) -> String {
    let indent = "  ".repeat(call.depth.min(32) as usize);
    let outcome = if call.inlined { "inlined" } else { "not inlined" };
    format!("\n    {indent}@ {} {}: {outcome}, {}", call.at.bci, call.callee, call.reason)
}

fn millis(nanos: Option<u64>, before: &str) -> String {
    nanos.map(|nanos| format!("{before}{} ms", number(nanos as f64 / 1e6))).unwrap_or_default()
}

/// The method that an event is about, and its line.
fn tell(event: &Event) -> Option<(&Method, String)> {
    let (compile, what): (&Compile, String) = match event {
        Event::Queued(it) => {
            let entry = it.compile.osr_bci.map(|bci| format!(" at the loop @ {bci}")).unwrap_or_default();
            (&it.compile, format!("was queued for level {}{entry}: {}", it.compile.level, it.cause.text))
        }
        Event::Dropped { compile, reason } => (compile, format!("left the queue: {reason}")),
        Event::Decided { compile, calls, remarks } if compile.level == 4 => {
            let remarks = remarks.iter().map(|it| format!("\n    {}: {}", place(&it.at), it.text));
            (compile, format!("decided:{}", calls.iter().map(call).chain(remarks).collect::<String>()))
        }
        Event::Compiled(it) => {
            let times = millis(it.compile_ns, " in ") + &millis(it.queue_wait_ns, ", after a wait of ");
            let assumed: String = it.assumptions.iter().map(|text| format!("\n    assuming that {text}")).collect();
            (&it.compile, format!("made {} bytes of level-{} code{times}{assumed}", it.code_bytes, it.compile.level))
        }
        Event::Failed(it) => (&it.compile, format!("failed: {}", it.reason)),
        Event::Deoptimized { compile, reason, action, guard, .. } => {
            (compile, format!("deoptimized at {}: {reason}, action {action}", place(guard)))
        }
        Event::Invalidated(it) => {
            let cause = it.class.as_ref().map(|class| format!(" by the loading of {class}")).unwrap_or_default();
            (&it.compile, format!("was invalidated{cause}: it had assumed that {}", it.assumption))
        }
        Event::Retired { compile, cause } => (compile, format!("was made not entrant: {cause}")),
        Event::Freed(it) => (&it.compile, "was freed".into()),
        Event::NotCompilable { method, level, reason } => {
            return Some((method, format!("Barred from level {level}: {reason}")));
        }
        _ => return None,
    };
    Some((&compile.method, format!("Compile {} {what}", compile.id)))
}

/// Those with deoptimizations come first, then those that got furthest.
pub fn render(records: &[Record]) -> Markup {
    let mut stories = BTreeMap::<String, Story>::new();
    for record in records {
        let Some((method, line)) = tell(&record.event) else { continue };
        let story = stories.entry(format!("{method}{}", method.descriptor)).or_default();
        let time = record.time_ns.map(|nanos| format!("{:.3} s  ", nanos as f64 / 1e9)).unwrap_or_default();
        story.lines.push(time + &line);
        match &record.event {
            Event::Compiled(it) => {
                (story.compiles, story.top_level) = (story.compiles + 1, story.top_level.max(it.compile.level))
            }
            Event::Deoptimized { .. } | Event::Invalidated(_) => story.deoptimizations += 1,
            _ => {}
        }
    }
    let mut stories = Vec::from_iter(stories);
    stories.sort_by_key(|(_, story)| std::cmp::Reverse((story.deoptimizations, story.top_level)));
    html! {
        @for (name, story) in stories {
            details {
                summary {
                    code { (name) }
                    span.note {
                        " reached level " (story.top_level) "; compiles: " (story.compiles)
                        @if story.deoptimizations > 0 { "; deoptimizations: " (story.deoptimizations) }
                    }
                }
                pre { (story.lines.join("\n")) }
            }
        }
    }
}
