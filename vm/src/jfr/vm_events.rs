//! The VM's events, as the JDK's event types.

use std::time::Duration;

use super::datum::{self, Fields, fields};
use super::{Settings, is_excluded, recorder, schema, ticks};
use crate::events::Event;
use crate::natives::system_property;
use crate::thread::Thread;
use crate::vm;

/// Writes an event that has just ended, if some recording wants it.
fn record(name: &str, duration: Duration, describe: impl FnOnce(Settings) -> Option<Fields>) {
    let Some(ty) = schema::find(name) else { return };
    let (nanos, settings) = (duration.as_nanos() as u64, recorder().settings.get(&ty.id).copied().unwrap_or_default());
    let start = ticks().saturating_sub(nanos);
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
        Event::Trapped { task, trap, action, .. } => record("jdk.Deoptimization", Duration::ZERO, |settings| {
            let thread = Thread::current();
            let object = thread.object().filter(|object| !is_excluded(object))?;
            let (bci, depth) = (trap.method.body()?.code.bci(trap.pc), recorder().stack_depth);
            Some(fields![
                eventThread: datum::java_thread(thread, &object),
                stackTrace: settings.has_stack_trace.then(|| datum::stack_trace(thread, 0, depth)),
                compileId: task.id, compiler: "c2", method: trap.method, bci: bci,
                lineNumber: trap.method.line_at(bci).map_or(-1, i32::from),
                reason: trap.reason.name(), action: action.name(),
            ])
        }),
        _ => {}
    }
}

/// For an event type that the class library asks for by the clock, or at the ends of a chunk.
pub fn write_periodic(type_id: u64) -> bool {
    let name = "jdk.JVMInformation";
    let is_known = super::type_id(name) == Some(type_id);
    if is_known {
        let now = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        record(name, Duration::ZERO, |_| {
            Some(fields![
                jvmName: system_property("java.vm.name"), jvmVersion: system_property("java.vm.version"),
                jvmArguments: vm().launch.options.join(" "), javaArguments: system_property("sun.java.command"),
                jvmStartTime: now.saturating_sub(vm().start.elapsed()).as_millis() as i64, pid: std::process::id(),
            ])
        });
    }
    is_known
}
