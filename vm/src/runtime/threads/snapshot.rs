//! What other threads are doing, as of one safepoint.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::lifecycle;
use crate::base::Pin;
use crate::model::{known, required_field};
use crate::object::Local;
use crate::runtime::java::arrays::MakeArrays;
use crate::runtime::java::backtrace;
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::thread::fiber::{CONTINUATIONS, virtual_thread};
use crate::thread::{
    Activation, PauseTimes, Result, Status, TIMES_PAUSES, Thread, World, activations, monitor, physical_frames,
    safepoint,
};

pub struct Snapshot {
    pub object: Local,
    pub status: i32,
    /// For a virtual thread that is mounted.
    pub carrier: Option<Local>,
    /// For its carrier.
    pub mounted: Option<Box<Snapshot>>,
    pub is_in_native: bool,
    pub is_suspended: bool,
    pub frames: Vec<Activation>,
    /// The object whose monitor it wants, or on which it waits.
    pub awaited: Option<Local>,
    /// The thread that holds that monitor.
    pub blocker: Option<Local>,
    /// The class whose initialization by another thread it waits for.
    pub awaited_class: Option<Local>,
    pub blocked_count: u64,
    pub waited_count: u64,
    pub pause_times: Option<PauseTimes>,
    pub allocated_bytes: usize,
    pub cpu_time: Duration,
    /// The monitors that it holds, each with the index of its frame, or -1 if JNI has entered it.
    pub monitors: Vec<(Local, i32)>,
    /// The frames' classes must outlive the frames.
    _pins: Vec<Pin>,
}

impl Snapshot {
    fn before_running(object: Local) -> Snapshot {
        Snapshot {
            status: object.thread_status(),
            object,
            carrier: None,
            mounted: None,
            is_in_native: false,
            is_suspended: false,
            frames: Vec::new(),
            awaited: None,
            blocker: None,
            awaited_class: None,
            blocked_count: 0,
            waited_count: 0,
            pause_times: TIMES_PAUSES.load(Relaxed).then(PauseTimes::default),
            allocated_bytes: 0,
            cpu_time: Duration::ZERO,
            monitors: Vec::new(),
            _pins: Vec::new(),
        }
    }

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

pub fn total_allocated_bytes(thread: &Thread) -> usize {
    safepoint::stop_the_world(thread, "CountAllocations", World::allocated_bytes)
}

/// Of a thread that is stopped, if it is alive. It does not say who blocks the thread.
fn take(thread: &Thread, subject: &Thread, depth: usize) -> Option<Snapshot> {
    let object = subject.object().filter(|object| object.get::<i64>(known().thread_eetop) != 0)?;
    let mounted = subject.with_mounted().skip(1).last().and_then(|fiber| {
        let current = fiber.current_object().filter(|current| *current != object)?;
        Some(Box::new(Snapshot { status: object.thread_status(), ..read(thread, fiber, current, depth) }))
    });
    Some(Snapshot { mounted, ..read(thread, subject, object, depth) })
}

fn read(thread: &Thread, subject: &Thread, object: Local, depth: usize) -> Snapshot {
    let frames: Vec<_> = activations(subject).filter(|frame| !frame.method.hints.hidden).take(depth).collect();
    Snapshot {
        carrier: None,
        mounted: None,
        _pins: frames.iter().map(|frame| frame.method.arena().pin()).collect(),
        monitors: if depth == 0 { Vec::new() } else { monitors_of(subject, depth) },
        status: object.thread_status(),
        is_in_native: subject.jni.is_outside.get(),
        is_suspended: subject.is_suspended(),
        frames,
        awaited: subject.awaited.get(thread),
        blocker: None,
        awaited_class: subject.awaited_class.get().map(|class| thread.mirror(class)),
        blocked_count: subject.blocked_count.load(Relaxed),
        waited_count: subject.waited_count.get(),
        pause_times: subject.pause_clock.read(),
        allocated_bytes: subject.with_mounted().map(|it| it.buffer.allocated_bytes()).sum(),
        cpu_time: subject.cpu_time(),
        object,
    }
}

/// The thread that holds each locked object, by the object's address.
fn owners(world: &World) -> FxHashMap<u64, &Thread> {
    let mut owners = FxHashMap::default();
    for owner in world.threads() {
        let entries = owner.locks.objects().into_iter().chain(owner.locks.native_objects()).map(|it| it.bits());
        // A thread that waits on a monitor keeps its entries for it, but does not hold it.
        owners.extend(entries.filter(|&object| object != owner.awaited.bits()).map(|object| (object, owner)));
    }
    owners
}

/// Each live platform thread, with up to `depth` frames.
pub fn all(thread: &Thread, depth: usize) -> Vec<Snapshot> {
    safepoint::stop_the_world(thread, "ThreadDump", |world| {
        let owners = owners(world);
        let with_blocker = |snapshot: Snapshot| {
            let owner =
                snapshot.awaited.as_ref().filter(|it| monitor::is_held(it)).and_then(|it| owners.get(&it.bits()));
            Snapshot { blocker: owner.and_then(|owner| owner.object()), ..snapshot }
        };
        let starting = lifecycle::starting_threads(thread).into_iter().map(Snapshot::before_running);
        let started = world.platform_threads().filter_map(|subject| take(thread, subject, depth)).map(with_blocker);
        started.chain(starting).filter(|it| !it.object.is_virtual_thread()).collect()
    })
}

/// The live thread with this id. Only that one is stopped, so its `blocker` is not known.
pub fn one(thread: &Thread, id: i64, depth: usize) -> Option<Snapshot> {
    safepoint::stop_one(thread, id, |subject| {
        let starting =
            || lifecycle::starting_threads(thread).into_iter().map(Snapshot::before_running).find(|it| it.id() == id);
        subject.and_then(|subject| take(thread, subject, depth)).or_else(starting)
    })
}

/// A platform thread or a virtual one, with all its frames, if it is alive.
pub fn of_any(thread: &Thread, object: &Local) -> Result<Option<Snapshot>> {
    let is_virtual = object.class().is_boot() && object.class().name() == "java/lang/VirtualThread";
    let Some(continuations) = CONTINUATIONS.get().filter(|_| is_virtual) else {
        return Ok(one(thread, object.get(known().thread_id), usize::MAX));
    };
    let continuation = thread.non_null(object.named_ref("cont"))?;
    loop {
        let state = || object.get::<i32>(required_field(object.class(), "state"));
        let parked = |subject: &Thread| {
            let status = virtual_thread::status_in(state()) as i32;
            Snapshot { status, ..read(thread, subject, object.clone(), usize::MAX) }
        };
        let mounted = |carrier: Local| {
            safepoint::stop_one(thread, carrier.get(known().thread_id), |it| {
                let subject = it?.with_mounted().find(|it| it.runs(&continuation))?;
                let snapshot = read(thread, subject, object.clone(), usize::MAX);
                Some(Snapshot { status: carrier.thread_status(), carrier: Some(carrier), ..snapshot })
            })
        };
        let found =
            continuations.with_parked(&continuation, parked).or_else(|| mounted(object.named_ref("carrierThread")?));
        match (found, state()) {
            (Some(found), _) => return Ok(Some(found)),
            (None, virtual_thread::NEW | virtual_thread::TERMINATED) => return Ok(None),
            (None, virtual_thread::STARTED) => {
                return Ok(Some(Snapshot {
                    status: Status::Runnable as i32,
                    ..Snapshot::before_running(object.clone())
                }));
            }
            // It is just being mounted, or is ending. Its carrier may be the thread that asks.
            (None, _) if object.named_ref("carrierThread") == thread.object() => return Ok(None),
            (None, _) => thread.blocking(std::thread::yield_now),
        }
    }
}

/// The live threads among these, by id, at one moment. All threads stop only where it takes that.
pub fn of_ids(thread: &Thread, ids: &[i64], depth: usize) -> FxHashMap<i64, Snapshot> {
    let has_blocker = |snapshot: &Snapshot| {
        snapshot.status == Status::Blocked as i32 || snapshot.awaited.as_ref().is_some_and(monitor::is_held)
    };
    let alone = if let [id] = *ids { Some(one(thread, id, depth)) } else { None };
    let found = match alone {
        Some(snapshot) if !snapshot.as_ref().is_some_and(has_blocker) => Vec::from_iter(snapshot),
        _ => all(thread, depth),
    };
    found.into_iter().map(|snapshot| (snapshot.id(), snapshot)).collect()
}

/// Those of its first `depth` frames that are not hidden, but for one that it has released to wait.
fn monitors_of(subject: &Thread, depth: usize) -> Vec<(Local, i32)> {
    let (mut objects, mut monitors, mut index) = (subject.locks.objects(), Vec::new(), 0);
    for (method, count) in physical_frames(subject).flat_map(|frame| frame.lock_counts()) {
        let own = objects.split_off(objects.len().saturating_sub(count)).into_iter().rev();
        monitors
            .extend(own.filter(|it| index < depth && it.bits() != subject.awaited.bits()).map(|it| (it, index as i32)));
        index += usize::from(!method.hints.hidden);
    }
    monitors.extend(
        subject.locks.native_objects().into_iter().filter(|it| it.bits() != subject.awaited.bits()).map(|it| (it, -1)),
    );
    monitors
}
