//! The state of the compilers and the code cache, as `jcmd` and `-XX:+PrintCodeCache` show it.

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;

use lanner_policy::Tier;

use crate::base::flags;
use crate::code::{Task, code_cache};
use crate::tiering::{broker, thread_name};

fn task_line(task: &Task) -> String {
    let (body, method) = (task.body, task.body.method);
    let marks = [
        (task.osr_entry.is_some(), '%'),
        (method.access.is_synchronized(), 's'),
        (!body.code.handlers.is_empty(), '!'),
        (task.is_blocking, 'b'),
    ];
    let marks: String = marks.iter().map(|&(applies, mark)| if applies { mark } else { ' ' }).collect();
    let level = if flags().tiering.tiered_compilation { format!("{} ", task.level as u8) } else { String::new() };
    let entry = task.osr_entry.map(|pc| format!(" @ {}", body.code.bci(pc))).unwrap_or_default();
    format!("{:4} {marks}  {level}      {method}{entry} ({} bytes)\n", task.id, method.bytecode_size)
}

/// `Compiler.queue`
pub fn queue_text() -> String {
    let (broker, mut text) = (broker(), String::from("Current compiles: \n"));
    for (index, task) in broker.running() {
        _ = write!(text, "{}  {}", thread_name(task.level.tier(), index), task_line(&task));
    }
    for (tier, name) in [(Tier::Quick, "C1"), (Tier::Optimizing, "C2")] {
        if broker.policy.uses(tier) {
            let tasks = broker.map_waiting(tier, task_line).concat();
            _ = write!(text, "\n{name} compile queue:\n{}", if tasks.is_empty() { "Empty\n" } else { &tasks });
        }
    }
    text
}

/// `Compiler.codelist`. A state of 0 is in use, and 2 not entrant.
pub fn code_list_text() -> String {
    let lines = code_cache().map_methods(|code| {
        let (Task { id, level, body, .. }, start) = (code.task, code.space.start());
        let (state, method) = (if code.is_retired.load(Relaxed) { 2 } else { 0 }, body.method);
        let name = format!("{}.{}{}", method.holder, method.name(), method.descriptor());
        format!("{id} {} {state} {name} [{start:#018x}, {start:#018x} - {:#018x}]\n", level as u8, start + code.size)
    });
    lines.concat()
}

/// `Compiler.codecache`
pub fn code_cache_text() -> String {
    let (cache, mut text) = (code_cache(), String::new());
    let (segments, counts) = (cache.usage(), cache.counts());
    for it in &segments {
        let [size, used, max_used, free] = [it.size, it.used, it.max_used, it.free()].map(|bytes| bytes >> 10);
        _ = writeln!(text, "{}: size={size}Kb used={used}Kb max_used={max_used}Kb free={free}Kb", it.kind.name());
        _ = writeln!(
            text,
            " bounds [{:#018x}, {:#018x}, {:#018x}]",
            it.start,
            it.start + it.committed,
            it.start + it.size
        );
    }
    let state = match () {
        _ if !flags().tiering.use_compiler => "disabled (interpreter mode)",
        _ if cache.is_full() => "disabled (not enough contiguous free space left)",
        _ => "enabled",
    };
    let blobs: usize = segments.iter().map(|it| it.blobs).sum();
    _ = writeln!(text, " total_blobs={blobs} nmethods={} adapters=0\n compilation: {state}", counts.methods);
    _ = writeln!(text, "              stopped_count={}, restarted_count={}", counts.stopped, counts.restarted);
    text + &format!(" full_count={}\n", counts.full)
}
