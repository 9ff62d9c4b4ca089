//! What the JIT did during one run, from its event log.

use std::path::Path;

use anyhow::{Context, Result};
use lanner_event_log::{Compile, Event, Method};

use super::OWN_CLASSES;
use crate::results::Jit;

/// `loading` and `running` are the VM's uptimes at which the workload's class was asked for, and first called.
pub fn summarize(path: &Path, loading: f64, running: f64) -> Result<Jit> {
    let read = || anyhow::Ok(lanner_event_log::read(&std::fs::read_to_string(path)?)?);
    let mut jit = Jit::default();
    for record in read().context("the VM's event log cannot be read")? {
        let uptime = record.time_ns.map(|nanos| nanos as f64 / 1e9);
        let time = uptime.map(|uptime| (uptime - running).max(0.0));
        let is_workloads =
            |method: &Method| uptime.is_none_or(|uptime| uptime >= loading) && !method.class.starts_with(OWN_CLASSES);
        let mut charge = |compile: &Compile, nanos: Option<u64>| {
            if let Some(total) = jit.compile_cpu_seconds.get_mut(usize::from(compile.level).wrapping_sub(1)) {
                *total += nanos.unwrap_or(0) as f64 / 1e9;
            }
        };
        match record.event {
            Event::Compiled(it) => {
                charge(&it.compile, it.cpu_ns);
                if is_workloads(&it.compile.method) {
                    jit.top_level = jit.top_level.max(it.compile.level);
                    jit.compile_marks.extend(time.map(|time| (time, it.compile.level)));
                }
            }
            Event::Failed(it) => charge(&it.compile, it.cpu_ns),
            Event::NotCompilable { method, level, reason } if is_workloads(&method) => {
                jit.barred.insert(format!("{method} is barred from level {level} ({reason})"));
            }
            Event::Deoptimized { compile, .. } if is_workloads(&compile.method) => {
                jit.deoptimizations += 1;
                jit.deoptimization_marks.extend(time);
            }
            _ => {}
        }
    }
    Ok(jit)
}
