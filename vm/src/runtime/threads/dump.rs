//! The text for SIGQUIT and `jstack`.

use std::fmt::Write;

use super::snapshot;
use super::snapshot::Snapshot;
use super::synchronizers::Synchronizers;
use crate::model::known;
use crate::object::{Local, args};
use crate::runtime::java::backtrace;
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Status, Thread};

/// What a thread with each status is doing, and its state, in HotSpot's words.
const PAUSES: [(Status, &str, &str); 6] = [
    (Status::Sleeping, "waiting on condition", "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "in Object.wait()", "WAITING (on object monitor)"),
    (Status::WaitingTimed, "in Object.wait()", "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "waiting on condition", "WAITING (parking)"),
    (Status::ParkedTimed, "waiting on condition", "TIMED_WAITING (parking)"),
    (Status::Blocked, "waiting for monitor entry", "BLOCKED (on object monitor)"),
];

fn name_of(thread: &Local) -> String {
    thread.get_ref(known().thread_name).map(|name| name.text()).unwrap_or_default()
}

fn heading(snapshot: &Snapshot) -> String {
    let (activity, state) = match PAUSES.iter().find(|pause| pause.0 as i32 == snapshot.status) {
        Some(&(_, activity, state)) => (activity, state),
        None if snapshot.awaited_class.is_some() => ("in Object.wait()", "RUNNABLE"),
        None => ("runnable", "RUNNABLE"),
    };
    let state = match &snapshot.mounted {
        Some(mounted) => format!("Carrying virtual thread #{}", mounted.id()),
        None => format!("java.lang.Thread.State: {state}"),
    };
    format!(
        "\"{}\" #{}{} prio={} cpu={:.2}ms {activity}\n   {state}\n",
        name_of(&snapshot.object),
        snapshot.id(),
        if snapshot.object.is_daemon_thread() { " daemon" } else { "" },
        snapshot.object.thread_priority(),
        snapshot.cpu_time.as_secs_f64() * 1e3,
    )
}

fn obstacle(snapshot: &Snapshot) -> Option<String> {
    if let Some(class) = &snapshot.awaited_class {
        return Some(format!("waiting on the Class initialization monitor for {}", class.mirrored_class()));
    }
    let verb = if snapshot.status == Status::Blocked as i32 { "to lock" } else { "on" };
    let holder = snapshot.blocker.as_ref().map(|holder| format!(", held by \"{}\"", name_of(holder)));
    Some(format!("waiting {verb} a {}{}", snapshot.awaited.as_ref()?.class(), holder.unwrap_or_default()))
}

fn owned_synchronizers(synchronizers: &Synchronizers, owner: &Local) -> String {
    let lines: String = synchronizers.owned_by(owner).map(|it| format!("\t- a {}\n", it.class())).collect();
    format!("\n   Locked ownable synchronizers:\n{}", if lines.is_empty() { "\t- None\n" } else { &lines })
}

fn frames(thread: &Thread, snapshot: &Snapshot) -> Result<String> {
    let mut text = String::new();
    for (depth, element) in snapshot.stack_trace(thread)?.elements().flatten().enumerate() {
        // This drops the names of the built-in loaders, as in an exception's trace.
        thread.call_exact(element.class(), "computeFormat", "()V", args![&element])?;
        let line = thread.call_exact(element.class(), "toString", "()Ljava/lang/String;", args![&element])?;
        _ = writeln!(text, "\tat {}", thread.non_null(line.object())?.text());
        if let (0, Some(obstacle)) = (depth, obstacle(snapshot)) {
            _ = writeln!(text, "\t- {obstacle}");
        }
        for (monitor, _) in snapshot.monitors.iter().filter(|monitor| monitor.1 == depth as i32) {
            _ = writeln!(text, "\t- locked a {}", monitor.class());
        }
    }
    Ok(text)
}

/// Finding the synchronizers takes a full collection.
pub fn text(thread: &Thread, with_synchronizers: bool) -> Result<String> {
    let synchronizers = with_synchronizers.then(|| Synchronizers::find(thread)).transpose()?;
    let mut text = String::from("Full thread dump Lanner:\n");
    for snapshot in snapshot::all(thread, backtrace::MAX_DEPTH) {
        _ = write!(text, "\n{}", heading(&snapshot));
        text += &frames(thread, &snapshot)?;
        if let Some(mounted) = &snapshot.mounted {
            _ = write!(text, "   Mounted virtual thread #{}\n{}", mounted.id(), frames(thread, mounted)?);
        }
        if let Some(synchronizers) = &synchronizers {
            text += &owned_synchronizers(synchronizers, &snapshot.object);
        }
    }
    Ok(text + "\n")
}
