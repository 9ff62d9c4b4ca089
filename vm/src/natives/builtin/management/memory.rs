//! The beans of the memory, its pools and its collectors.

use std::ops::Range;

use once_cell::sync::OnceCell;
use strum::EnumCount;

use super::UNDEFINED;
use super::notifications::{self, Sort};
use crate::base::{Global, metadata_peak, metadata_used};
use crate::code::code_cache;
use crate::event::{Pause, Usage};
use crate::heap::heap;
use crate::object::{Local, args};
use crate::observe::Verbosity;
use crate::observe::memory::SPACES;
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw, metadata_limit};
use crate::thread::{Result, Thread};

/// The heap's pools come first, in the order of its statistics. Then comes this, and one for each segment of the code cache.
const METASPACE: usize = HEAP_POOLS;
pub(super) const HEAP_POOLS: usize = SPACES.len();
pub(super) const OLD_POOL: usize = 2;
/// They follow the collectors, which are in the order of their statistics.
const OTHER_MANAGERS: [(&str, Range<usize>); 2] =
    [("CodeCacheManager", METASPACE + 1..usize::MAX), ("Metaspace Manager", METASPACE..METASPACE + 1)];

/// Each with its pools.
fn managers() -> Vec<(&'static str, Range<usize>)> {
    let collector = |kind: Pause| (kind.collector(), 0..if kind == Pause::Young { OLD_POOL } else { HEAP_POOLS });
    Pause::ALL.map(collector).into_iter().chain(OTHER_MANAGERS).collect()
}

/// The beans of the pools or of the managers, made once.
pub(super) struct Beans(OnceCell<Global>, &'static str, fn(&Thread) -> Result<Vec<Local>>);

pub(super) static POOL_BEANS: Beans = Beans(OnceCell::new(), "java/lang/management/MemoryPoolMXBean", |thread| {
    let class = thread.boot_class("sun/management/MemoryPoolImpl")?;
    let make = |(index, name)| {
        // As on HotSpot, programs find the old generation by its being the heap's one pool with both thresholds.
        let [usage, collection] =
            [index >= OLD_POOL, index < HEAP_POOLS].map(|is_on| if is_on { 0 } else { UNDEFINED });
        let arguments = args![thread.new_string(name)?, index < HEAP_POOLS, usage, collection];
        thread.construct(class, "(Ljava/lang/String;ZJJ)V", arguments)
    };
    pool_names().into_iter().enumerate().map(make).collect()
});
pub(super) static MANAGER_BEANS: Beans = Beans(OnceCell::new(), "java/lang/management/MemoryManagerMXBean", |thread| {
    // A program may run without the module `jdk.management`.
    let collector = thread.boot_class("com/sun/management/internal/GarbageCollectorExtImpl").or_else(|thrown| {
        thread.catch(thrown);
        thread.boot_class("sun/management/GarbageCollectorImpl")
    })?;
    let other = thread.boot_class("sun/management/MemoryManagerImpl")?;
    let make = |(index, (name, _))| {
        let class = if index < Pause::COUNT { collector } else { other };
        thread.construct(class, "(Ljava/lang/String;)V", args![thread.new_string(name)?])
    };
    managers().into_iter().enumerate().map(make).collect()
});

impl Beans {
    pub fn all(&self, thread: &Thread) -> Result<Local> {
        if self.0.get().is_none() {
            _ = self.0.set(thread.new_array_of(thread.boot_class(self.1)?, self.2(thread)?, Ok)?.to_global());
        }
        thread.non_null(self.0.get().and_then(|root| thread.global(root)))
    }

    fn some(&self, thread: &Thread, indices: impl Iterator<Item = usize>) -> Result<Local> {
        let all = self.all(thread)?;
        thread.new_array_of(thread.boot_class(self.1)?, indices, |index| Ok(all.element(index)))
    }

    pub fn index_of(&self, thread: &Thread, bean: &Local) -> Result<usize> {
        thread.non_null(self.all(thread)?.elements().position(|other| other.as_ref() == Some(bean)))
    }
}

pub(super) fn pool_names() -> Vec<&'static str> {
    SPACES
        .into_iter()
        .chain(["Metaspace"])
        .chain(code_cache().usage().iter().map(|segment| segment.kind.name()))
        .collect()
}

pub(super) fn pool_usage(pool: usize, is_peak: bool) -> Usage {
    match pool {
        0..HEAP_POOLS if is_peak => heap().statistics().peak[pool],
        0..HEAP_POOLS => heap().statistics().now[pool],
        METASPACE => {
            let used = if is_peak { metadata_peak(false) } else { metadata_used() };
            Usage { used, committed: used, max: metadata_limit().max(used) }
        }
        _ => {
            let it = code_cache().usage()[pool - METASPACE - 1];
            Usage { used: if is_peak { it.max_used } else { it.used }, committed: it.committed, max: it.size }
        }
    }
}

/// Only the heap as a whole has an initial size.
pub(super) fn new_usage(thread: &Thread, usage: Usage) -> Result<Local> {
    new_usage_from(thread, UNDEFINED, usage)
}

fn new_usage_from(thread: &Thread, initial: i64, usage: Usage) -> Result<Local> {
    thread.construct(
        thread.boot_class("java/lang/management/MemoryUsage")?,
        "(JJJJ)V",
        args![initial, usage.used, usage.committed, usage.max],
    )
}

builtins! { memory {
    fn getMemoryPools0(thread) -> Local { POOL_BEANS.some(thread, 0..pool_names().len()) }
    fn getMemoryManagers0(thread) -> Local { MANAGER_BEANS.some(thread, 0..managers().len()) }

    fn setVerboseGC(_, _: Local, is_on: bool) -> () {
        Verbosity::Collections.switch(is_on);
        Ok(())
    }

    fn getMemoryUsage0(thread, _: Local, is_heap: bool) -> Local {
        let (heap, others) = (heap(), (HEAP_POOLS..pool_names().len()).map(|pool| pool_usage(pool, false)));
        let add = |sum: Usage, pool: Usage| Usage { used: sum.used + pool.used, committed: sum.committed + pool.committed, max: sum.max + pool.max };
        let (used, committed) = (heap.used(), heap.capacity().max(heap.used()));
        if !is_heap {
            return new_usage(thread, others.fold(Usage::default(), add));
        }
        let initial = heap.initial_size.min(heap.max_size) as i64;
        new_usage_from(thread, initial, Usage { used, committed, max: heap.max_size.max(committed) })
    }
}}

builtins! { pool {
    fn getUsage0(thread, this: Local) -> Local {
        new_usage(thread, pool_usage(POOL_BEANS.index_of(thread, &this)?, false))
    }

    fn getPeakUsage0(thread, this: Local) -> Local {
        new_usage(thread, pool_usage(POOL_BEANS.index_of(thread, &this)?, true))
    }

    fn getCollectionUsage0(thread, this: Local) -> Option<Local> {
        heap().statistics().after_collection.get(POOL_BEANS.index_of(thread, &this)?).map(|&usage| new_usage(thread, usage)).transpose()
    }

    fn setPoolUsageSensor(thread, this: Local, sensor: Local) -> () {
        notifications::add_sensor(thread, POOL_BEANS.index_of(thread, &this)?, Sort::Usage, &sensor)
    }

    fn setPoolCollectionSensor(thread, this: Local, sensor: Local) -> () {
        notifications::add_sensor(thread, POOL_BEANS.index_of(thread, &this)?, Sort::Collection, &sensor)
    }

    fn setUsageThreshold0(thread, this: Local, _: i64, bytes: usize) -> () {
        notifications::set_threshold(POOL_BEANS.index_of(thread, &this)?, Sort::Usage, bytes);
        Ok(())
    }

    fn setCollectionThreshold0(thread, this: Local, _: i64, bytes: usize) -> () {
        notifications::set_threshold(POOL_BEANS.index_of(thread, &this)?, Sort::Collection, bytes);
        Ok(())
    }

    fn resetPeakUsage0(thread, this: Local) -> () {
        match POOL_BEANS.index_of(thread, &this)? {
            pool @ 0..HEAP_POOLS => heap().reset_peak(pool),
            METASPACE => _ = metadata_peak(true),
            pool => code_cache().reset_max_used(pool - METASPACE - 1),
        }
        Ok(())
    }

    fn getMemoryManagers0(thread, this: Local) -> Local {
        let pool = POOL_BEANS.index_of(thread, &this)?;
        MANAGER_BEANS.some(thread, (0..managers().len()).filter(|&manager| managers()[manager].1.contains(&pool)))
    }
}}

builtins! { manager {
    fn getMemoryPools0(thread, this: Local) -> Local {
        let pools = &managers()[MANAGER_BEANS.index_of(thread, &this)?].1;
        POOL_BEANS.some(thread, pools.start..pools.end.min(pool_names().len()))
    }

    fn getCollectionCount(thread, this: Local) -> i64 {
        Ok(heap().statistics().collections[MANAGER_BEANS.index_of(thread, &this)?].0 as i64)
    }

    fn getCollectionTime(thread, this: Local) -> i64 {
        Ok(heap().statistics().collections[MANAGER_BEANS.index_of(thread, &this)?].1.as_millis() as i64)
    }
}}
