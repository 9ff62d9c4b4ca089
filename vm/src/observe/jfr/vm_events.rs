//! The VM's events, as the JDK's event types.

use std::time::Duration;

use lanner_policy::{Action, Level};

use super::datum::{Fields, fields};
use super::recorder::{Settings, recorder};
use super::{datum, is_excluded, samples, schema, ticks, type_id};
use crate::base::{HEAP_START, launch, uptime};
use crate::code::{Inlining, SegmentUsage, Task, Trap, code_cache};
use crate::event::{Collection, Event, total_used};
use crate::heap::heap;
use crate::observe::properties::system_property;
use crate::thread::{Thread, ThreadView};

const INSTANT: Duration = Duration::ZERO;

/// Writes an event that has just ended, if some recording wants it.
fn record(name: &str, duration: Duration, describe: impl FnOnce(Settings) -> Option<Fields>) {
    record_earlier(name, duration, INSTANT, describe);
}

/// The same for one that ended some time `ago`.
fn record_earlier(name: &str, duration: Duration, ago: Duration, describe: impl FnOnce(Settings) -> Option<Fields>) {
    let Some(ty) = schema::find(name) else { return };
    let (nanos, settings) = (duration.as_nanos() as u64, recorder().settings.get(&ty.id).copied().unwrap_or_default());
    let start = ticks().saturating_sub(nanos + ago.as_nanos() as u64);
    if settings.is_enabled
        && nanos >= settings.threshold
        && let Some(mut values) = describe(settings)
    {
        values.extend(fields![startTime: start, duration: duration, eventThread: datum::native_thread()]);
        recorder().write(ty, &values);
    }
}

pub fn write(event: &Event) {
    match *event {
        Event::Noted { task, notes, .. } => {
            notes.calls.iter().for_each(|call| record("jdk.CompilerInlining", INSTANT, |_| inlining(task, call)));
        }
        Event::Compiled { task, code, time, inlined_bytes, .. } => {
            compilation(task, Some(code.size), inlined_bytes, time)
        }
        Event::Skipped { task, reason, time, .. } => {
            compilation(task, None, 0, time);
            record("jdk.CompilationFailure", INSTANT, |_| {
                Some(fields![compileId: task.id, failureMessage: reason.to_owned()])
            });
        }
        Event::Trapped { task, trap, action, .. } => {
            record("jdk.Deoptimization", INSTANT, |settings| {
                Thread::view_current(|thread| deoptimization(thread, task, trap, action, settings))?
            });
        }
        Event::CodeCacheFull { segment, .. } => record("jdk.CodeCacheFull", INSTANT, |_| full_cache(segment)),
        Event::Pinned { operation, reason, time } => record("jdk.VirtualThreadPinned", time, |settings| {
            Thread::view_current(|thread| pinning(thread, operation, reason, settings))?
        }),
        Event::Sampled { sample } => samples::write(sample),
        Event::Collected { collection } => garbage_collection(collection),
        _ => {}
    }
}

fn garbage_collection(collection: &Collection) {
    let &Collection { number, kind, cause, time, capacity, .. } = collection;
    record("jdk.GarbageCollection", time, |_| {
        Some(fields![gcId: number, name: kind.collector(), cause: cause, sumOfPauses: time, longestPause: time])
    });
    match collection.has_freed_old {
        true => record("jdk.OldGarbageCollection", time, |_| Some(fields![gcId: number])),
        false => record("jdk.YoungGarbageCollection", time, |_| Some(fields![gcId: number, tenuringThreshold: 1])),
    }
    record("jdk.GCPhasePause", time, |_| Some(fields![gcId: number, name: "GC Pause"]));
    let mut rest = collection.phases.iter().map(|phase| phase.1).sum::<Duration>();
    for &(name, time) in &collection.phases {
        rest -= time;
        record_earlier("jdk.GCPhasePauseLevel1", time, rest, |_| Some(fields![gcId: number, name: name]));
    }
    for (when, usages) in [("Before GC", &collection.before), ("After GC", &collection.after)] {
        record("jdk.GCHeapSummary", INSTANT, |_| {
            let (used, reserved) = (total_used(usages), heap().max_size);
            let committed = capacity.max(used);
            let space = fields![
                start: HEAP_START, committedEnd: HEAP_START + committed, committedSize: committed,
                reservedEnd: HEAP_START + reserved, reservedSize: reserved,
            ];
            Some(fields![gcId: number, when: when, heapSpace: space, heapUsed: used])
        });
    }
}

fn compiler(task: &Task) -> &'static str {
    if task.level == Level::Optimized { "c2" } else { "c1" }
}

fn compilation(task: &Task, code_size: Option<usize>, inlined_bytes: u32, time: Duration) {
    record("jdk.Compilation", time, |_| {
        Some(fields![
            compileId: task.id, compiler: compiler(task), method: task.body.method, compileLevel: task.level as u8,
            succeded: code_size.is_some(), isOsr: task.osr_entry.is_some(), codeSize: code_size, inlinedBytes: inlined_bytes,
        ])
    });
}

fn inlining(task: &Task, call: &Inlining) -> Option<Fields> {
    let callee = call.callee_name();
    Some(fields![
        compileId: task.id, caller: call.caller, bci: call.bci(),
        callee: fields![type: callee.class.to_owned(), name: callee.name.to_owned(), descriptor: callee.descriptor.to_owned()],
        succeeded: call.verdict.is_inlined(), message: call.verdict.message(),
    ])
}

fn deoptimization(thread: ThreadView, task: &Task, trap: Trap, action: Action, settings: Settings) -> Option<Fields> {
    let object = thread.current_object().filter(|object| !is_excluded(object))?;
    let (bci, depth) = (trap.method.bci(trap.pc), recorder().stack_depth);
    Some(fields![
        eventThread: datum::java_thread(thread, &object),
        stackTrace: settings.has_stack_trace.then(|| datum::stack_trace(thread, 0, &[], depth)),
        compileId: task.id, compiler: compiler(task), method: trap.method, bci: bci,
        lineNumber: trap.method.line_at(bci).map_or(-1, i32::from), instruction: trap.method.mnemonic_at(bci),
        reason: trap.reason.name(), action: action.name(),
    ])
}

fn pinning(thread: ThreadView, operation: &str, reason: &'static str, settings: Settings) -> Option<Fields> {
    let (object, carrier) = (thread.current_object().filter(|object| !is_excluded(object))?, thread.object()?);
    let depth = recorder().stack_depth;
    Some(fields![
        eventThread: datum::java_thread(thread, &object), carrierThread: datum::java_thread(thread, &carrier),
        stackTrace: settings.has_stack_trace.then(|| datum::stack_trace(thread, 0, &[], depth)),
        blockingOperation: operation.to_owned(), pinnedReason: reason,
    ])
}

fn full_cache(segment: SegmentUsage) -> Option<Fields> {
    let (counts, (_, capacity)) = (code_cache().counts(), code_cache().used_and_size());
    Some(fields![
        codeBlobType: segment.kind.name(), startAddress: segment.start, commitedTopAddress: segment.start + segment.committed,
        reservedTopAddress: segment.start + segment.size, entryCount: segment.blobs, methodCount: counts.methods.min(segment.blobs),
        unallocatedCapacity: segment.free(), fullCount: counts.full, codeCacheMaxCapacity: capacity,
    ])
}

/// For an event type that the class library asks for by the clock, or at the ends of a chunk.
pub fn write_periodic(id: u64) -> bool {
    let name = "jdk.JVMInformation";
    let is_known = type_id(name) == Some(id);
    if is_known {
        let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        record(name, INSTANT, |_| {
            Some(fields![
                jvmName: system_property("java.vm.name"), jvmVersion: system_property("java.vm.version"),
                jvmArguments: launch().options.join(" "), javaArguments: system_property("sun.java.command"),
                jvmStartTime: now.saturating_sub(uptime()).as_millis() as i64, pid: std::process::id(),
            ])
        });
    }
    is_known
}
