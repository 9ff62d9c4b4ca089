//! Tells the beans' listeners of collections, and of pools that pass their thresholds. Listeners are Java code, so a
//! thread of their own calls them, which starts when the first is added.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use strum::EnumCount;

use super::memory::{HEAP_POOLS, MANAGER_BEANS, OLD_POOL, new_usage, pool_names, pool_usage};
use crate::base::{Global, flags, uptime};
use crate::event::{Collection, Event, Pause, Usage};
use crate::object::{Local, args};
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw, lifecycle};
use crate::thread::{Result, Thread};

/// A pool can fill without any collection, so one with a usage threshold is also looked at this often.
const POLL_PERIOD: Duration = Duration::from_millis(50);
/// If a listener hangs, later collections are dropped.
const LONGEST_QUEUE: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Usage,
    /// Of what a collection leaves.
    Collection,
}

struct Sensor {
    pool: usize,
    sort: Sort,
    object: Global,
    /// 0 turns it off.
    threshold: usize,
    is_on: bool,
}

#[derive(Clone)]
struct Report {
    /// Among its collector's, from 1.
    id: u64,
    collection: Collection,
}

struct State {
    last: [Option<Report>; Pause::COUNT],
    has_listeners: [bool; Pause::COUNT],
    queue: VecDeque<Report>,
    sensors: Vec<Sensor>,
}

/// No thread reaches a safepoint while it holds the lock.
static STATE: Mutex<State> = Mutex::new(State {
    last: [const { None }; _],
    has_listeners: [false; _],
    queue: VecDeque::new(),
    sensors: Vec::new(),
});
static HAS_NEWS: Condvar = Condvar::new();

/// A reader of events.
pub fn note_collection(event: &Event) {
    let &Event::Collected { collection } = event else { return };
    let (kind, mut state) = (collection.kind as usize, STATE.lock());
    let report = Report { id: state.last[kind].as_ref().map_or(1, |last| last.id + 1), collection: collection.clone() };
    if (state.has_listeners[kind] || !state.sensors.is_empty()) && state.queue.len() < LONGEST_QUEUE {
        state.queue.push_back(report.clone());
        HAS_NEWS.notify_one();
    }
    state.last[kind] = Some(report);
}

pub fn add_sensor(thread: &Thread, pool: usize, sort: Sort, sensor: &Local) -> Result<()> {
    start(thread)?;
    STATE.lock().sensors.push(Sensor { pool, sort, object: sensor.to_global(), threshold: 0, is_on: false });
    Ok(())
}

pub fn set_threshold(pool: usize, sort: Sort, bytes: usize) {
    let mut state = STATE.lock();
    state.sensors.iter_mut().filter(|it| (it.pool, it.sort) == (pool, sort)).for_each(|it| it.threshold = bytes);
    HAS_NEWS.notify_one();
}

fn start(thread: &Thread) -> Result<()> {
    static IS_STARTED: Mutex<bool> = Mutex::new(false);
    if std::mem::replace(&mut *IS_STARTED.lock(), true) {
        return Ok(());
    }
    lifecycle::start_service(thread, "Notification Thread", serve).inspect_err(|_| *IS_STARTED.lock() = false)
}

fn serve(thread: &Thread) {
    loop {
        let report = thread.blocking(|| {
            let mut state = STATE.lock();
            let polls = state.sensors.iter().any(|it| it.sort == Sort::Usage && (it.threshold > 0 || it.is_on));
            match (state.queue.is_empty(), polls) {
                (true, true) => _ = HAS_NEWS.wait_for(&mut state, POLL_PERIOD),
                (true, false) => HAS_NEWS.wait(&mut state),
                (false, _) => {}
            }
            state.queue.pop_front()
        });
        if let Some(report @ Report { collection, .. }) = &report {
            let collected = if collection.has_freed_old { HEAP_POOLS } else { OLD_POOL };
            check_sensors(thread, Sort::Usage, &collection.before);
            check_sensors(thread, Sort::Usage, &collection.after);
            check_sensors(thread, Sort::Collection, &collection.after[..collected]);
            if STATE.lock().has_listeners[collection.kind as usize] {
                thread.ignore_exception(announce(thread, report));
            }
        }
        // Later collections may already have changed the pools, and must be seen first.
        if STATE.lock().queue.is_empty() {
            check_sensors(
                thread,
                Sort::Usage,
                &Vec::from_iter((0..pool_names().len()).map(|it| pool_usage(it, false))),
            );
        }
    }
}

/// A usage sensor fires as its threshold is crossed, and a collection sensor each time that it is passed. `usages` is by
/// pool, and may end early.
fn check_sensors(thread: &Thread, sort: Sort, usages: &[Usage]) {
    let mut changes = Vec::new();
    for sensor in STATE.lock().sensors.iter_mut().filter(|sensor| sensor.sort == sort) {
        let Some(&usage) = usages.get(sensor.pool) else { continue };
        let is_over = sensor.threshold > 0 && usage.used >= sensor.threshold;
        if std::mem::replace(&mut sensor.is_on, is_over) != is_over || (is_over && sort == Sort::Collection) {
            changes.extend(thread.global(&sensor.object).map(|object| (object, is_over.then_some(usage))));
        }
    }
    for (sensor, excess) in changes {
        let tell = || {
            let class = thread.boot_class("sun/management/Sensor")?;
            match excess {
                Some(usage) => {
                    let arguments = args![&sensor, 1i32, new_usage(thread, usage)?];
                    thread.call_virtual(class, "trigger", "(ILjava/lang/management/MemoryUsage;)V", arguments)
                }
                None => thread.call_virtual(class, "clear", "()V", args![&sensor]),
            }
            .map(drop)
        };
        thread.ignore_exception(tell());
    }
}

fn announce(thread: &Thread, report: &Report) -> Result<()> {
    let Collection { kind, cause, start, time, .. } = report.collection;
    let bean = thread.non_null(MANAGER_BEANS.all(thread)?.element(kind as usize))?;
    let descriptor = "()Lcom/sun/management/internal/GcInfoBuilder;";
    let builder =
        thread.non_null(thread.call_exact(bean.class(), "getGcInfoBuilder", descriptor, args![&bean])?.object())?;
    let action = match kind {
        Pause::Young => "end of minor GC",
        Pause::Full => "end of major GC",
        Pause::Remark => "end of concurrent GC pause",
    };
    let ago = uptime().saturating_sub(start + time);
    let timestamp =
        std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(ago).as_millis() as i64;
    let [name, action, cause] = [kind.collector(), action, cause].map(|text| thread.new_string(text));
    let arguments = args![&bean, timestamp, name?, action?, cause?, new_info(thread, &builder, report)?];
    let descriptor = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    thread.call_exact(bean.class(), "createGCNotification", descriptor, arguments).map(drop)
}

/// The pools outside the heap have the usage of now.
fn new_info(thread: &Thread, builder: &Local, Report { id, collection }: &Report) -> Result<Local> {
    let pools = |heap: &[Usage]| {
        let usage = |pool: usize| new_usage(thread, heap.get(pool).copied().unwrap_or_else(|| pool_usage(pool, false)));
        thread.new_array_of(thread.boot_class("java/lang/management/MemoryUsage")?, 0..pool_names().len(), usage)
    };
    let integer = thread.boot_class("java/lang/Integer")?;
    let threads = |count: u32| thread.call_static(integer, "valueOf", "(I)Ljava/lang/Integer;", args![count as i32]);
    let extras = thread.new_array_of(integer, [flags().heap.parallel_gc_threads], |it| Ok(threads(it)?.object()))?;
    let [start, end] = [collection.start, collection.start + collection.time].map(|time| time.as_millis() as i64);
    thread.construct(
        thread.boot_class("com/sun/management/GcInfo")?,
        GC_INFO_CONSTRUCTOR,
        args![builder, *id as i64, start, end, pools(&collection.before)?, pools(&collection.after)?, extras],
    )
}

const GC_INFO_CONSTRUCTOR: &str = "(Lcom/sun/management/internal/GcInfoBuilder;JJJ\
    [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V";

builtins! { collector {
    fn setNotificationEnabled(thread, _: Local, bean: Local, is_on: bool) -> () {
        let kind = MANAGER_BEANS.index_of(thread, &bean)?;
        start(thread)?;
        STATE.lock().has_listeners[kind] = is_on;
        Ok(())
    }
}}

builtins! { info_builder {
    fn getNumGcExtAttributes(_) -> i32 {
        Ok(1)
    }

    fn fillGcAttributeInfo(thread, _: Local, _: Local, _: i32, names: Local, types: Local, descriptions: Local) -> () {
        names.set_element(0, &thread.new_string("GcThreadCount")?);
        types.copy_from(&[u16::from(b'I')]);
        descriptions.set_element(0, &thread.new_string("Number of GC threads")?);
        Ok(())
    }

    fn getLastGcInfo0(thread, this: Local, bean: Local) -> Option<Local> {
        let kind = MANAGER_BEANS.index_of(thread, &bean)?;
        let last = STATE.lock().last[kind].clone();
        last.map(|report| new_info(thread, &this, &report)).transpose()
    }
}}
