//! The page of one program's `-XX:JitEventLog`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use lanner_event_log::{Compile, Event, Record};
use maud::{PreEscaped, html};

use super::plots::{self, LEVELS, Steps};
use super::{page, stories};

/// The figures that change as the log goes on.
struct Timeline {
    levels: [Steps; 4],
    queues: [Steps; 2],
    cache: [Steps; 1],
    deoptimizations: Vec<f64>,
    end: f64,
}

impl Steps {
    fn add(&mut self, time: f64, change: f64) {
        self.points.push((time, (self.points.last().map_or(0.0, |point| point.1) + change).max(0.0)));
    }
}

impl Timeline {
    /// A log without times is laid out by its lines.
    fn of(records: &[Record]) -> Timeline {
        let steps = |(name, level): (&'static str, usize)| Steps { name, colour: LEVELS[level], points: Vec::new() };
        let mut timeline = Timeline {
            levels: [("level 1", 1), ("level 2", 2), ("level 3", 3), ("level 4", 4)].map(steps),
            queues: [("quick tier", 3), ("LLVM tier", 4)].map(steps),
            cache: [steps(("in use", 2))],
            deoptimizations: Vec::new(),
            end: 0.0,
        };
        let (mut in_use, mut sizes, mut cache_bytes) = (HashMap::new(), HashMap::new(), 0u64);
        for (line, record) in records.iter().enumerate() {
            let time = record.time_ns.map_or(line as f64, |nanos| nanos as f64 / 1e9).max(timeline.end);
            timeline.end = time;
            let mut queue =
                |compile: &Compile, change| timeline.queues[usize::from(compile.level == 4)].add(time, change);
            let cache_before = cache_bytes;
            match &record.event {
                Event::Queued(it) => queue(&it.compile, 1.0),
                Event::Dropped { compile, .. } => queue(compile, -1.0),
                Event::Failed(it) => queue(&it.compile, -1.0),
                Event::Compiled(it) => {
                    queue(&it.compile, -1.0);
                    let level = usize::from(it.compile.level.clamp(1, 4)) - 1;
                    in_use.insert(it.compile.id, level);
                    sizes.insert(it.compile.id, it.code_bytes);
                    timeline.levels[level].add(time, 1.0);
                    cache_bytes = it.cache_used_bytes.unwrap_or(cache_bytes.saturating_add(it.code_bytes));
                }
                Event::Retired { compile, .. } => {
                    if let Some(level) = in_use.remove(&compile.id) {
                        timeline.levels[level].add(time, -1.0);
                    }
                }
                Event::Freed(it) => {
                    let freed = sizes.remove(&it.compile.id).unwrap_or(0);
                    cache_bytes = it.cache_used_bytes.unwrap_or(cache_bytes.saturating_sub(freed));
                }
                Event::Deoptimized { .. } => timeline.deoptimizations.push(time),
                _ => {}
            }
            if cache_bytes != cache_before {
                timeline.cache[0].points.push((time, cache_bytes as f64 / 1024.0));
            }
        }
        timeline
    }
}

pub fn render(path: &Path) -> Result<String> {
    let read = || anyhow::Ok(lanner_event_log::read(&std::fs::read_to_string(path)?)?);
    let records = read().with_context(|| format!("cannot use {}", path.display()))?;
    let timeline = Timeline::of(&records);
    let has_times = records.iter().any(|record| record.time_ns.is_some());
    let plot = |caption, series: &[Steps], marks: &[f64]| {
        plots::timeline(caption, series, marks, timeline.end, if has_times { " s" } else { "" })
    };
    let body = html! {
        p.note {
            (path.display())
            @if !has_times { ". The log has no times, so the plots go by its lines" }
            @if !records.iter().any(|record| record.event == Event::Exit) { ". The program had not ended" }
        }
        h2 { "Timeline" }
        (plot("Compiled code in use, in methods and loop entries", &timeline.levels, &timeline.deoptimizations)?)
        (plot("Compiles queued or running", &timeline.queues, &[])?)
        (plot("Code cache, in KB", &timeline.cache, &[])?)
        h2 { "Methods" }
        p { input type="search" aria-label="Search" placeholder="A method, a reason, any words"; " " output.note {} }
        (stories::render(&records))
        script { (PreEscaped(include_str!("search.js"))) }
    };
    Ok(page::frame("What the JIT did", body))
}
