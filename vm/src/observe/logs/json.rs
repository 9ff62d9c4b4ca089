//! `-XX:JitEventLog`: the events as the records of `lanner_event_log`.

use std::time::Duration;

use lanner_bytecode::Pc;
use lanner_event_log::{self as log, Record};

use super::output::LogFile;
use super::stable;
use crate::base::uptime;
use crate::code::{Inlining, Remark, Task, Wanted, code_cache};
use crate::event::{CacheOutcome, Event, Reader};
use crate::model::MethodRef;

pub struct EventLog {
    file: LogFile,
}

impl EventLog {
    pub fn create(name: &str) -> Result<EventLog, String> {
        let file = LogFile::create(name, None)?;
        file.write(&line(log::Event::Start {
            version: log::VERSION,
            vm: concat!("Lanner ", env!("CARGO_PKG_VERSION")).into(),
        }));
        Ok(EventLog { file })
    }

    fn translate(event: &Event) -> Option<log::Event> {
        Some(match *event {
            Event::Queued { task, queue_length } => log::Event::Queued(log::Queued {
                compile: compile(task),
                cause: cause(task),
                calls: task.counts.calls,
                back_edges: task.counts.back_edges,
                queue_length: queue_length as u64 + 1,
            }),
            Event::Dropped { task, reason } => {
                log::Event::Dropped { compile: compile(task), reason: reason.name().into() }
            }
            Event::Noted { task, notes, .. } | Event::Recalled { task, notes }
                if !notes.calls.is_empty() || !notes.remarks.is_empty() =>
            {
                let (calls, remarks) =
                    (notes.calls.iter().map(call).collect(), notes.remarks.iter().map(remark).collect());
                log::Event::Decided { compile: compile(task), calls, remarks }
            }
            Event::Compiled { task, code, inlined_bytes, queue_wait, time, cpu_time } => {
                log::Event::Compiled(log::Compiled {
                    compile: compile(task),
                    cause: cause(task),
                    bytecode_bytes: task.body.method.bytecode_size,
                    inlined_bytes,
                    code_bytes: code.size as u64,
                    assumptions: code.assumptions.iter().map(ToString::to_string).collect(),
                    queue_wait_ns: nanoseconds(queue_wait),
                    compile_ns: nanoseconds(time),
                    cpu_ns: nanoseconds(cpu_time),
                    address: stable::varying(code.space.start() as u64),
                    cache_used_bytes: cache_used(),
                })
            }
            Event::Skipped { task, reason, queue_wait, time, cpu_time } => log::Event::Failed(log::Failed {
                compile: compile(task),
                cause: cause(task),
                reason: reason.into(),
                queue_wait_ns: nanoseconds(queue_wait),
                compile_ns: nanoseconds(time),
                cpu_ns: nanoseconds(cpu_time),
            }),
            Event::NotCompilable { body, level, reason } => {
                log::Event::NotCompilable { method: method(body.method), level: level as u8, reason: reason.into() }
            }
            Event::Trapped { task, trap, action, scopes } => log::Event::Deoptimized {
                compile: compile(task),
                reason: trap.reason.name().into(),
                action: action.name().into(),
                guard: place(trap.method, trap.pc),
                frames: scopes.iter().rev().map(|scope| place(scope.method, scope.pc)).collect(),
            },
            Event::Invalidated { task, assumption, new_class, live_frames } => {
                log::Event::Invalidated(log::Invalidated {
                    compile: compile(task),
                    assumption: assumption.to_string(),
                    live_frames: live_frames as u64,
                    class: new_class.map(|class| class.to_string()),
                })
            }
            Event::Retired { task, cause } => {
                log::Event::Retired { compile: compile(task), cause: cause.name().into() }
            }
            Event::Freed { task, size, .. } => log::Event::Freed(log::Freed {
                compile: compile(task),
                freed_bytes: size as u64,
                cache_used_bytes: cache_used(),
            }),
            Event::CodeCacheFull { segment, .. } => log::Event::CodeCacheFull { segment: segment.kind.name().into() },
            Event::CompilationResumed => log::Event::CompilationResumed,
            Event::JitCache { method: subject, osr_entry, entry, outcome } => {
                let (outcome, id, reason) = match outcome {
                    CacheOutcome::Loaded(task) => ("loaded", Some(stable::id(task)), None),
                    CacheOutcome::Skipped(reason) => ("skipped", None, Some(reason.into())),
                    CacheOutcome::Saved(task) => ("saved", Some(stable::id(task)), None),
                    CacheOutcome::NotSaved(reason) => ("not_saved", None, Some(reason.into())),
                };
                log::Event::JitCache(log::JitCache {
                    method: method(subject),
                    outcome: outcome.into(),
                    osr_bci: osr_entry.map(|pc| subject.bci(pc)),
                    entry: entry.and_then(stable::varying).map(Into::into),
                    id,
                    reason,
                })
            }
            _ => return None,
        })
    }
}

impl Reader for EventLog {
    fn want(&self, _: &Task, wanted: &mut Wanted) {
        wanted.remarks = true;
    }

    fn read(&self, event: &Event) {
        if let Event::Exiting = event {
            self.file.finish(&line(log::Event::Exit));
        } else if event.method().is_none_or(stable::shows)
            && let Some(event) = Self::translate(event)
        {
            self.file.write(&line(event));
        }
    }
}

fn line(event: log::Event) -> String {
    Record { event, time_ns: nanoseconds(uptime()) }.to_line()
}

fn nanoseconds(time: Duration) -> Option<u64> {
    stable::varying(time.as_nanos() as u64)
}

fn cache_used() -> Option<u64> {
    stable::varying(code_cache().used_and_size().0 as u64)
}

fn compile(task: &Task) -> log::Compile {
    let osr_bci = task.osr_entry.map(|pc| task.body.code.bci(pc));
    log::Compile { id: stable::id(task), level: task.level as u8, method: method(task.body.method), osr_bci }
}

fn cause(task: &Task) -> log::Cause {
    let crossed = task.cause.crossing().map(|it| log::Crossing {
        counter: it.counter.name().into(),
        count: it.count,
        threshold: it.threshold,
        flag: it.flag.into(),
    });
    log::Cause { kind: task.cause.name().into(), text: task.cause.to_string(), crossed }
}

fn method(method: MethodRef) -> log::Method {
    log::Method { class: method.holder.to_string(), name: method.name().into(), descriptor: method.descriptor().into() }
}

fn place(within: MethodRef, pc: Pc) -> log::Place {
    let bci = within.bci(pc);
    log::Place { method: method(within), bci, line: within.line_at(bci) }
}

fn call(call: &Inlining) -> log::Call {
    let unlinked = || {
        let it = call.callee_name();
        log::Method { class: it.class.replace('/', "."), name: it.name.into(), descriptor: it.descriptor.into() }
    };
    log::Call {
        at: place(call.caller, call.pc),
        depth: call.depth as u32,
        callee: call.callee.map_or_else(unlinked, method),
        inlined: call.verdict.is_inlined(),
        reason: call.verdict.message().into(),
        count: call.count,
        receiver: call.receiver.map(|class| class.to_string()),
    }
}

fn remark(remark: &Remark) -> log::Remark {
    log::Remark { pass: remark.pass.into(), at: place(remark.method, remark.pc), text: remark.text.clone() }
}
