//! The natives of `java.lang.management`'s beans. The rest of them end in `JVM_GetManagement`'s table, which refuses.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use once_cell::sync::OnceCell;

use crate::class::define::DEFINED_CLASSES;
use crate::heap::{self, Global, Local, Usage};
use crate::java::known::known;
use crate::memory::{METADATA, metadata_used};
use crate::thread::snapshot::{self, Snapshot};
use crate::thread::{Thread, lifecycle};
use crate::{Result, args, events, vm};

/// The heap's come first, in the order of its statistics.
const POOLS: [&str; 5] = ["Eden Space", "Survivor Space", "Old Gen", "CodeCache", "Metaspace"];
const HEAP_POOLS: usize = 3;
/// The collectors come first, in the order of their statistics.
const MANAGERS: [(&str, std::ops::Range<usize>); 4] =
    [("Copy", 0..2), ("MarkCompact", 0..3), ("CodeCacheManager", 3..4), ("Metaspace Manager", 4..5)];
const COLLECTORS: usize = 2;
const UNDEFINED: i64 = -1;

static MEASURES_CPU_TIME: AtomicBool = AtomicBool::new(true);
static MEASURES_ALLOCATION: AtomicBool = AtomicBool::new(true);

/// The beans of the pools or of the managers, made once.
struct Beans(OnceCell<Global>, &'static str, fn(&Thread) -> Result<Vec<Local>>);

static POOL_BEANS: Beans = Beans(OnceCell::new(), "java/lang/management/MemoryPoolMXBean", |thread| {
    let class = thread.boot_class("sun/management/MemoryPoolImpl")?;
    let make = |(index, name)| {
        thread.construct(
            class,
            "(Ljava/lang/String;ZJJ)V",
            args![thread.new_string(name)?, index < HEAP_POOLS, UNDEFINED, UNDEFINED],
        )
    };
    POOLS.into_iter().enumerate().map(make).collect()
});
static MANAGER_BEANS: Beans = Beans(OnceCell::new(), "java/lang/management/MemoryManagerMXBean", |thread| {
    let class = |index| {
        thread.boot_class(if index < COLLECTORS {
            "sun/management/GarbageCollectorImpl"
        } else {
            "sun/management/MemoryManagerImpl"
        })
    };
    MANAGERS
        .iter()
        .enumerate()
        .map(|(index, (name, _))| {
            thread.construct(class(index)?, "(Ljava/lang/String;)V", args![thread.new_string(name)?])
        })
        .collect()
});

impl Beans {
    fn all(&self, thread: &Thread) -> Result<Local> {
        if self.0.get().is_none() {
            _ = self.0.set(Global::new(Some(&thread.new_array_of(thread.boot_class(self.1)?, self.2(thread)?, Ok)?)));
        }
        thread.non_null(self.0.get().and_then(Global::get))
    }

    fn some(&self, thread: &Thread, indices: impl Iterator<Item = usize>) -> Result<Local> {
        let all = self.all(thread)?;
        thread.new_array_of(thread.boot_class(self.1)?, indices, |index| Ok(all.element(index)))
    }

    fn index_of(&self, thread: &Thread, bean: &Local) -> Result<usize> {
        thread.non_null(self.all(thread)?.elements().position(|other| other.as_ref() == Some(bean)))
    }
}

/// The pools outside the heap only grow, so their usage is also their peak.
fn pool_usage(pool: usize, of_heap: [Usage; HEAP_POOLS]) -> Usage {
    let (used, max) = match pool {
        0..HEAP_POOLS => return of_heap[pool],
        HEAP_POOLS => vm().code_cache.used_and_size(),
        _ => (metadata_used(), METADATA.len()),
    };
    Usage { used, committed: used, max }
}

fn new_usage(thread: &Thread, usage: Usage) -> Result<Local> {
    thread.construct(
        thread.boot_class("java/lang/management/MemoryUsage")?,
        "(JJJJ)V",
        args![UNDEFINED, usage.used, usage.committed, usage.max],
    )
}

fn thread_info(thread: &Thread, snapshot: &Snapshot) -> Result<Local> {
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;)V";
    let Snapshot { object, status, awaited, blocker, blocked_count, waited_count, .. } = snapshot;
    let arguments = args![
        object,
        *status,
        awaited.clone(),
        blocker.clone(),
        *blocked_count as i64,
        UNDEFINED,
        *waited_count as i64,
        UNDEFINED,
        snapshot.stack_trace(thread)?
    ];
    thread.construct(thread.boot_class("java/lang/management/ThreadInfo")?, descriptor, arguments)
}

/// A figure for each of the threads with these ids. 0 is the current thread.
fn measure(thread: &Thread, ids: &[i64], own: i64, figure: fn(&Snapshot) -> i64) -> Vec<i64> {
    let all = if ids == [0] { Vec::new() } else { snapshot::all(thread, 0) };
    ids.iter()
        .map(|&id| if id == 0 { own } else { all.iter().find(|it| it.id() == id).map_or(UNDEFINED, figure) })
        .collect()
}

fn cpu_times(thread: &Thread, ids: &[i64]) -> Vec<i64> {
    measure(thread, ids, thread.cpu_time().as_nanos() as i64, |snapshot| snapshot.cpu_time.as_nanos() as i64)
}

fn allocated_bytes(thread: &Thread, ids: &[i64]) -> Vec<i64> {
    measure(thread, ids, thread.buffer.allocated_bytes() as i64, |snapshot| snapshot.allocated_bytes as i64)
}

builtins! { runtime {
    fn getVersion0(thread) -> Local {
        thread.new_string("3.0")
    }

    fn initOptionalSupportFields(thread) -> () {
        let class = thread.boot_class("sun/management/VMManagementImpl")?;
        for name in ["compTimeMonitoringSupport", "currentThreadCpuTimeSupport", "otherThreadCpuTimeSupport", "threadAllocatedMemorySupport"] {
            let field = thread.non_null(class.declared_field(name))?;
            // SAFETY: each is a static boolean.
            unsafe { heap::store(field.offset as usize, field.ty, 1) };
        }
        Ok(())
    }

    fn isThreadCpuTimeEnabled(_) -> bool { Ok(MEASURES_CPU_TIME.load(Relaxed)) }
    fn isThreadAllocatedMemoryEnabled(_) -> bool { Ok(MEASURES_ALLOCATION.load(Relaxed)) }
    /// None of these can be turned on.
    fn isThreadContentionMonitoringEnabled | getVerboseClass | getVerboseGC(_) -> bool { Ok(false) }
    fn getTotalClassCount(_) -> usize { Ok(DEFINED_CLASSES.load(Relaxed)) }
    /// Classes are never unloaded.
    fn getUnloadedClassCount(_) -> i64 { Ok(0) }
    fn getStartupTime(_) -> i64 {
        static START: OnceCell<i64> = OnceCell::new();
        Ok(*START.get_or_init(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(vm().start.elapsed()).as_millis() as i64))
    }
    fn getUptime0(_) -> i64 { Ok(vm().start.elapsed().as_millis() as i64) }
    fn getTotalCompileTime(_) -> i64 { Ok((events::COMPILE_TIME.load(Relaxed) / 1_000_000) as i64) }
    fn getTotalThreadCount(_) -> usize { Ok(lifecycle::CENSUS.lock().started) }
    fn getLiveThreadCount(_) -> usize { Ok(lifecycle::CENSUS.lock().live) }
    fn getPeakThreadCount(_) -> usize { Ok(lifecycle::CENSUS.lock().peak) }
    fn getDaemonThreadCount(thread) -> usize {
        Ok(snapshot::all(thread, 0).iter().filter(|it| it.object.get(known().thread_daemon)).count())
    }
}}

builtins! { memory {
    fn getMemoryPools0(thread) -> Local { POOL_BEANS.some(thread, 0..POOLS.len()) }
    fn getMemoryManagers0(thread) -> Local { MANAGER_BEANS.some(thread, 0..MANAGERS.len()) }

    fn getMemoryUsage0(thread, _: Local, is_heap: bool) -> Local {
        let (heap, others) = (&vm().heap, (HEAP_POOLS..POOLS.len()).map(|pool| pool_usage(pool, Default::default())));
        let (used, max) = if is_heap { (heap.used(), heap.max_size) } else { others.fold((0, 0), |sum, pool| (sum.0 + pool.used, sum.1 + pool.max)) };
        let committed = if is_heap { heap.capacity().max(used) } else { used };
        new_usage(thread, Usage { used, committed, max: max.max(committed) })
    }
}}

builtins! { pool {
    fn getUsage0(thread, this: Local) -> Local {
        new_usage(thread, pool_usage(POOL_BEANS.index_of(thread, &this)?, vm().heap.statistics().now))
    }

    fn getPeakUsage0(thread, this: Local) -> Local {
        new_usage(thread, pool_usage(POOL_BEANS.index_of(thread, &this)?, vm().heap.statistics().peak))
    }

    fn getCollectionUsage0(thread, this: Local) -> Option<Local> {
        vm().heap.statistics().after_collection.get(POOL_BEANS.index_of(thread, &this)?).map(|&usage| new_usage(thread, usage)).transpose()
    }

    fn resetPeakUsage0(thread, this: Local) -> () {
        Some(POOL_BEANS.index_of(thread, &this)?).filter(|&pool| pool < HEAP_POOLS).inspect(|&pool| vm().heap.reset_peak(pool));
        Ok(())
    }

    fn getMemoryManagers0(thread, this: Local) -> Local {
        let pool = POOL_BEANS.index_of(thread, &this)?;
        MANAGER_BEANS.some(thread, (0..MANAGERS.len()).filter(|&manager| MANAGERS[manager].1.contains(&pool)))
    }
}}

builtins! { manager {
    fn getMemoryPools0(thread, this: Local) -> Local {
        POOL_BEANS.some(thread, MANAGERS[MANAGER_BEANS.index_of(thread, &this)?].1.clone())
    }

    fn getCollectionCount(thread, this: Local) -> i64 {
        Ok(vm().heap.statistics().collections[MANAGER_BEANS.index_of(thread, &this)?].0 as i64)
    }

    fn getCollectionTime(thread, this: Local) -> i64 {
        Ok(vm().heap.statistics().collections[MANAGER_BEANS.index_of(thread, &this)?].1.as_millis() as i64)
    }
}}

builtins! { threads {
    fn getThreads(thread) -> Local {
        thread.new_array_of(known().thread, snapshot::all(thread, 0), |snapshot| Ok(snapshot.object))
    }

    /// A depth of -1 is all frames.
    fn getThreadInfo1(thread, ids: Local, depth: i32, infos: Local) -> () {
        let all = snapshot::all(thread, depth as usize);
        for (index, id) in ids.to_vec::<i64>().into_iter().enumerate() {
            infos.set_element(index, all.iter().find(|it| it.id() == id).map(|it| thread_info(thread, it)).transpose()?.as_ref());
        }
        Ok(())
    }

    /// The class library has been told not to ask for the locks that threads hold.
    fn dumpThreads0(thread, ids: Option<Local>, _: bool, _: bool, depth: i32) -> Local {
        let all = snapshot::all(thread, depth as usize);
        let ids = ids.map_or_else(|| all.iter().map(Snapshot::id).collect(), |ids| ids.to_vec::<i64>());
        let info = |id| all.iter().find(|it| it.id() == id).map(|it| thread_info(thread, it)).transpose();
        thread.new_array_of(thread.boot_class("java/lang/management/ThreadInfo")?, ids, info)
    }

    fn getThreadTotalCpuTime0(thread, id: i64) -> i64 { Ok(cpu_times(thread, &[id])[0]) }
    fn getThreadAllocatedMemory0(thread, id: i64) -> i64 { Ok(allocated_bytes(thread, &[id])[0]) }

    fn getThreadTotalCpuTime1(thread, ids: Local, times: Local) -> () {
        times.copy_from(&cpu_times(thread, &ids.to_vec()));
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

    fn resetPeakThreadCount0(_) -> () {
        let mut census = lifecycle::CENSUS.lock();
        census.peak = census.live;
        Ok(())
    }
}}
