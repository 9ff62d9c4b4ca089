//! The thread bean.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::UNDEFINED;
use crate::base::{CpuClock, flags};
use crate::model::known;
use crate::object::{Local, args};
use crate::runtime::synchronizers::{Synchronizers, owner_field};
use crate::runtime::{CallJava, MakeArrays, Snapshot, Throw, snapshot};
use crate::thread::{CENSUS, Result, Status, TIMES_PAUSES, Thread, safepoint};

/// Flags beside the status that `ThreadInfo` is given.
const SUSPENDED: i32 = 0x10_0000;
const IN_NATIVE: i32 = 0x40_0000;

pub(super) static MEASURES_CPU_TIME: AtomicBool = AtomicBool::new(true);
pub(super) static MEASURES_ALLOCATION: AtomicBool = AtomicBool::new(true);

/// Under `-XX:-VMContinuations` a virtual thread has an OS thread, and yet the bean knows nothing of it.
fn is_listed(snapshot: &Snapshot) -> bool {
    !snapshot.object.is_virtual_thread()
}

fn all_listed(thread: &Thread, depth: usize) -> Vec<Snapshot> {
    snapshot::all(thread, depth).into_iter().filter(is_listed).collect()
}

fn is_unlisted(thread: &Thread, id: i64) -> bool {
    !flags().runtime.vm_continuations && snapshot::one(thread, id, 0).is_some_and(|it| !is_listed(&it))
}

/// What a thread waits for, and the thread that holds it: a monitor, or what it has parked on.
fn obstacle(thread: &Thread, snapshot: &Snapshot) -> Result<(Option<Local>, Option<Local>)> {
    // A carrier counts as waiting for its virtual thread.
    if let Some(mounted) = &snapshot.mounted {
        return Ok((Some(mounted.object.clone()), Some(mounted.object.clone())));
    }
    if snapshot.awaited.is_some() {
        return Ok((snapshot.awaited.clone(), snapshot.blocker.clone()));
    }
    let is_parked = [Status::Parked as i32, Status::ParkedTimed as i32].contains(&snapshot.status);
    let field = thread.non_null(known().thread.declared_field("parkBlocker"))?;
    let (blocker, owner) = (snapshot.object.get_ref(field).filter(|_| is_parked), owner_field(thread)?);
    Ok((blocker.clone(), blocker.filter(|it| it.is_a(owner.holder)).and_then(|it| it.get_ref(owner))))
}

fn thread_info(
    thread: &Thread,
    snapshot: &Snapshot,
    with_monitors: bool,
    synchronizers: &Synchronizers,
) -> Result<Local> {
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                      [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    let (awaited, blocker) = obstacle(thread, snapshot)?;
    let (monitors, depths): (Vec<_>, Vec<_>) = snapshot.monitors.iter().filter(|_| with_monitors).cloned().unzip();
    let [blocked_time, waited_time] =
        snapshot.pause_times.map_or([UNDEFINED; 2], |it| [it.blocked, it.waited].map(|time| time.as_millis() as i64));
    let in_native = if snapshot.is_in_native { IN_NATIVE } else { 0 };
    let suspended = if snapshot.is_suspended { SUSPENDED } else { 0 };
    let status = if snapshot.mounted.is_some() { Status::Parked as i32 } else { snapshot.status };
    let arguments = args![
        &snapshot.object,
        status | in_native | suspended,
        awaited,
        blocker,
        snapshot.blocked_count as i64,
        blocked_time,
        snapshot.waited_count as i64,
        waited_time,
        snapshot.stack_trace(thread)?,
        thread.new_array_of(known().object, monitors, Ok)?,
        thread.new_primitive_array(&depths)?,
        thread.new_array_of(known().object, synchronizers.owned_by(&snapshot.object).cloned(), Ok)?,
    ];
    thread.construct(thread.boot_class("java/lang/management/ThreadInfo")?, descriptor, arguments)
}

/// The threads that wait for each other in a cycle, or null.
fn deadlocked(thread: &Thread, with_synchronizers: bool) -> Result<Option<Local>> {
    let all = all_listed(thread, 0);
    let positions: FxHashMap<i64, usize> = all.iter().map(Snapshot::id).zip(0..).collect();
    let holder_of = |snapshot: &Snapshot| {
        let counts = snapshot.status == Status::Blocked as i32 || (with_synchronizers && snapshot.awaited.is_none());
        let holder = obstacle(thread, snapshot)?.1.filter(|_| counts);
        Ok(holder.and_then(|holder| positions.get(&holder.get(known().thread_id)).copied()))
    };
    let next = all.iter().map(holder_of).collect::<Result<Vec<_>>>()?;
    let is_in_cycle =
        |&start: &usize| std::iter::successors(next[start], |&it| next[it]).take(all.len()).any(|it| it == start);
    let stuck: Vec<_> = (0..all.len()).filter(is_in_cycle).map(|index| all[index].object.clone()).collect();
    (!stuck.is_empty()).then(|| thread.new_array_of(known().thread, stuck, Ok)).transpose()
}

/// Of each of the threads with these ids. 0 is the current thread.
fn times(thread: &Thread, ids: &[i64], read: fn(&CpuClock) -> Duration) -> Vec<i64> {
    let time = |id| match id {
        0 => Some(read(&thread.cpu_clock)),
        _ if is_unlisted(thread, id) => None,
        _ => safepoint::read_clock(thread, id, read).or_else(|| snapshot::one(thread, id, 0).map(|_| Duration::ZERO)),
    };
    ids.iter().map(|&id| time(id).map_or(UNDEFINED, |time| time.as_nanos() as i64)).collect()
}

fn cpu_times(thread: &Thread, ids: &[i64]) -> Vec<i64> {
    times(thread, ids, |clock| clock.read())
}

fn user_times(thread: &Thread, ids: &[i64]) -> Vec<i64> {
    times(thread, ids, |clock| clock.in_user_mode().read())
}

fn allocated_bytes(thread: &Thread, ids: &[i64]) -> Vec<i64> {
    let bytes = |id| match id {
        0 => Some(thread.buffer.allocated_bytes()),
        _ => snapshot::one(thread, id, 0).filter(is_listed).map(|snapshot| snapshot.allocated_bytes),
    };
    ids.iter().map(|&id| bytes(id).map_or(UNDEFINED, |bytes| bytes as i64)).collect()
}

builtins! { threads {
    fn getThreads(thread) -> Local {
        thread.new_array_of(known().thread, all_listed(thread, 0), |snapshot| Ok(snapshot.object))
    }

    /// A depth of -1 is all frames.
    fn getThreadInfo1(thread, ids: Local, depth: i32, infos: Local) -> () {
        let ids: Vec<i64> = ids.to_vec();
        let found = snapshot::of_ids(thread, &ids, depth as usize);
        for (index, id) in ids.iter().enumerate() {
            infos.set_element(index, found.get(id).filter(|it| is_listed(it)).map(|it| thread_info(thread, it, false, &Synchronizers::default())).transpose()?.as_ref());
        }
        Ok(())
    }

    fn dumpThreads0(thread, ids: Option<Local>, with_monitors: bool, with_synchronizers: bool, depth: i32) -> Local {
        let synchronizers = if with_synchronizers { Synchronizers::find(thread)? } else { Synchronizers::default() };
        let class = thread.boot_class("java/lang/management/ThreadInfo")?;
        let info = |snapshot: &Snapshot| thread_info(thread, snapshot, with_monitors, &synchronizers);
        let Some(ids) = ids.map(|ids| ids.to_vec::<i64>()) else {
            return thread.new_array_of(class, all_listed(thread, depth as usize), |snapshot| info(&snapshot));
        };
        let found = snapshot::of_ids(thread, &ids, depth as usize);
        thread.new_array_of(class, ids, |id| found.get(&id).filter(|it| is_listed(it)).map(info).transpose())
    }

    fn getThreadTotalCpuTime0(thread, id: i64) -> i64 { Ok(cpu_times(thread, &[id])[0]) }
    fn getThreadUserCpuTime0(thread, id: i64) -> i64 { Ok(user_times(thread, &[id])[0]) }
    fn findMonitorDeadlockedThreads0(thread) -> Option<Local> { deadlocked(thread, false) }
    fn findDeadlockedThreads0(thread) -> Option<Local> { deadlocked(thread, true) }
    fn getTotalThreadAllocatedMemory(thread) -> usize { Ok(snapshot::total_allocated_bytes(thread)) }
    fn getThreadAllocatedMemory0(thread, id: i64) -> i64 { Ok(allocated_bytes(thread, &[id])[0]) }

    fn getThreadTotalCpuTime1(thread, ids: Local, times: Local) -> () {
        times.copy_from(&cpu_times(thread, &ids.to_vec()));
        Ok(())
    }

    fn getThreadUserCpuTime1(thread, ids: Local, times: Local) -> () {
        times.copy_from(&user_times(thread, &ids.to_vec()));
        Ok(())
    }

    fn getThreadAllocatedMemory1(thread, ids: Local, sizes: Local) -> () {
        sizes.copy_from(&allocated_bytes(thread, &ids.to_vec()));
        Ok(())
    }

    fn setThreadCpuTimeEnabled0(_, enabled: bool) -> () {
        MEASURES_CPU_TIME.store(enabled, Relaxed);
        Ok(())
    }

    fn setThreadAllocatedMemoryEnabled0(_, enabled: bool) -> () {
        MEASURES_ALLOCATION.store(enabled, Relaxed);
        Ok(())
    }

    fn setThreadContentionMonitoringEnabled0(_, enabled: bool) -> () {
        TIMES_PAUSES.store(enabled, Relaxed);
        Ok(())
    }

    /// The bean only ever asks for those of all threads.
    fn resetContentionTimes0(thread) -> () {
        safepoint::stop_the_world(thread, "ResetContentionTimes", |world| world.threads().for_each(|it| it.pause_clock.reset()));
        Ok(())
    }

    fn resetPeakThreadCount0(_) -> () {
        let mut census = CENSUS.lock();
        census.peak = census.live;
        Ok(())
    }
}}
