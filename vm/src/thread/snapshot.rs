//! What other threads are doing, as of one safepoint.

use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::{Thread, safepoint};
use crate::Result;
use crate::heap::Local;
use crate::java::backtrace;
use crate::java::known::known;
use crate::memory::Pin;
use crate::stack::{Activation, activations, physical_frames};

pub struct Snapshot {
    pub object: Local,
    pub status: i32,
    pub frames: Vec<Activation>,
    /// The object whose monitor it wants, or on which it waits.
    pub awaited: Option<Local>,
    /// The thread that holds that monitor.
    pub blocker: Option<Local>,
    pub blocked_count: u64,
    pub waited_count: u64,
    pub allocated_bytes: usize,
    pub cpu_time: Duration,
    pub user_time: Duration,
    /// The monitors that it holds, each with the index of its frame, or -1 if JNI has entered it.
    pub monitors: Vec<(Local, i32)>,
    /// The frames' classes must outlive the frames.
    _pins: Vec<Pin>,
}

impl Snapshot {
    pub fn id(&self) -> i64 {
        self.object.get(known().thread_id)
    }

    pub fn stack_trace(&self, thread: &Thread) -> Result<Local> {
        let class = thread.boot_class("java/lang/StackTraceElement")?;
        thread.new_array_of(class, &self.frames, |frame| {
            let element = thread.allocate(class)?;
            backtrace::describe(thread, &element, frame.method, frame.bci()).map(|()| element)
        })
    }
}

impl Thread {
    fn awaited_object(&self) -> Option<Local> {
        // SAFETY: the field is a root.
        unsafe { Local::from_bits(self.awaited.get()) }
    }

    pub(crate) fn cpu_time(&self) -> Duration {
        self.cpu_clock.read()
    }

    pub(crate) fn user_time(&self) -> Duration {
        self.cpu_clock.in_user_mode().read()
    }

    /// Those of its first `depth` frames that are not hidden, but for one that it has released to wait.
    fn monitors(&self, depth: usize) -> Vec<(Local, i32)> {
        let (mut objects, mut monitors, mut index) = (self.locks.objects(), Vec::new(), 0);
        for (method, count) in physical_frames(self).flat_map(|frame| frame.lock_counts()) {
            let own = objects.split_off(objects.len().saturating_sub(count)).into_iter().rev();
            monitors
                .extend(own.filter(|it| index < depth && it.bits() != self.awaited.get()).map(|it| (it, index as i32)));
            index += usize::from(!method.hints.hidden);
        }
        monitors.extend(
            self.locks.native_objects().into_iter().filter(|it| it.bits() != self.awaited.get()).map(|it| (it, -1)),
        );
        monitors
    }
}

/// What the threads that have ended allocated.
pub(super) static ALLOCATED_BY_ENDED: AtomicUsize = AtomicUsize::new(0);

pub fn total_allocated_bytes(thread: &Thread) -> usize {
    safepoint::stop_the_world(thread, "CountAllocations", |world| {
        world.threads().map(|it| it.buffer.allocated_bytes()).sum::<usize>() + ALLOCATED_BY_ENDED.load(Relaxed)
    })
}

/// Each live thread, with up to `depth` frames.
pub fn all(thread: &Thread, depth: usize) -> Vec<Snapshot> {
    safepoint::stop_the_world(thread, "ThreadDump", |world| {
        let snapshot = |subject: &Thread| {
            let object = subject.object().filter(|object| object.get::<i64>(known().thread_eetop) != 0)?;
            let awaited = subject.awaited_object();
            // A thread that waits on a monitor keeps its entries for it, but does not hold it.
            let holds = |other: &&Thread| {
                awaited.as_ref().is_some_and(|it| other.locks.holds(it.raw()) && other.awaited.get() != it.bits())
            };
            let frames: Vec<_> = activations(subject).filter(|frame| !frame.method.hints.hidden).take(depth).collect();
            Some(Snapshot {
                _pins: frames.iter().map(|frame| frame.method.arena().pin()).collect(),
                monitors: if depth == 0 { Vec::new() } else { subject.monitors(depth) },
                user_time: subject.user_time(),
                status: object.get(known().thread_status),
                frames,
                blocker: world.threads().find(holds).and_then(Thread::object),
                blocked_count: subject.blocked_count.load(Relaxed),
                waited_count: subject.waited_count.get(),
                allocated_bytes: subject.buffer.allocated_bytes(),
                cpu_time: subject.cpu_time(),
                awaited,
                object,
            })
        };
        world.threads().filter_map(snapshot).collect()
    })
}

/// The text for SIGQUIT.
pub fn dump(thread: &Thread) -> Result<String> {
    let text_of = |object: &Local| -> Result<String> {
        let text = thread.call_virtual(known().object, "toString", "()Ljava/lang/String;", crate::args![object])?;
        Ok(text.object().map(|text| text.text()).unwrap_or_default())
    };
    let name_of = |object: &Local| object.get_ref(known().thread_name).map(|name| name.text()).unwrap_or_default();
    let mut text = String::from("Full thread dump Lanner:\n");
    for snapshot in all(thread, backtrace::MAX_DEPTH) {
        let daemon = if snapshot.object.get(known().thread_daemon) { " daemon" } else { "" };
        let state = thread.call_static(
            thread.boot_class("jdk/internal/misc/VM")?,
            "toThreadState",
            "(I)Ljava/lang/Thread$State;",
            crate::args![snapshot.status],
        )?;
        let state = text_of(&thread.non_null(state.object())?)?;
        _ = writeln!(
            text,
            "\n\"{}\" #{}{daemon}\n   java.lang.Thread.State: {state}",
            name_of(&snapshot.object),
            snapshot.id()
        );
        for (depth, element) in snapshot.stack_trace(thread)?.elements().flatten().enumerate() {
            // This drops the names of the built-in loaders, as in an exception's trace.
            thread.call_exact(element.class(), "computeFormat", "()V", crate::args![&element])?;
            _ = writeln!(text, "\tat {}", text_of(&element)?);
            if let (0, Some(awaited)) = (depth, &snapshot.awaited) {
                let holder = snapshot.blocker.as_ref().map(|holder| format!(", held by \"{}\"", name_of(holder)));
                _ = writeln!(text, "\t- waiting on a {}{}", awaited.class(), holder.unwrap_or_default());
            }
            for (monitor, _) in snapshot.monitors.iter().filter(|monitor| monitor.1 == depth as i32) {
                _ = writeln!(text, "\t- locked a {}", monitor.class());
            }
        }
    }
    Ok(text + "\n")
}
