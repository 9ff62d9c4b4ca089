//! The beans of the memory, its pools and its collectors.

use once_cell::sync::OnceCell;

use super::UNDEFINED;
use crate::base::{Global, metadata_peak, metadata_used};
use crate::code::code_cache;
use crate::event::Usage;
use crate::heap::heap;
use crate::object::{Local, args};
use crate::observe::Verbosity;
use crate::runtime::{CallJava, MakeArrays, MakeStrings, Throw, metadata_limit};
use crate::thread::{Result, Thread};

/// The heap's come first, in the order of its statistics. One for each segment of the code cache follows.
const POOLS: [&str; 4] = ["Eden Space", "Survivor Space", "Old Gen", "Metaspace"];
const HEAP_POOLS: usize = 3;
const METASPACE: usize = 3;
/// The collectors come first, in the order of their statistics.
const MANAGERS: [(&str, std::ops::Range<usize>); 4] =
    [("Copy", 0..2), ("MarkCompact", 0..3), ("CodeCacheManager", 4..usize::MAX), ("Metaspace Manager", 3..4)];
const COLLECTORS: usize = 2;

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
    pool_names().into_iter().enumerate().map(make).collect()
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
            _ = self.0.set(thread.new_array_of(thread.boot_class(self.1)?, self.2(thread)?, Ok)?.to_global());
        }
        thread.non_null(self.0.get().and_then(|root| thread.global(root)))
    }

    fn some(&self, thread: &Thread, indices: impl Iterator<Item = usize>) -> Result<Local> {
        let all = self.all(thread)?;
        thread.new_array_of(thread.boot_class(self.1)?, indices, |index| Ok(all.element(index)))
    }

    fn index_of(&self, thread: &Thread, bean: &Local) -> Result<usize> {
        thread.non_null(self.all(thread)?.elements().position(|other| other.as_ref() == Some(bean)))
    }
}

fn pool_names() -> Vec<&'static str> {
    POOLS.into_iter().chain(code_cache().usage().iter().map(|segment| segment.kind.name())).collect()
}

fn pool_usage(pool: usize, is_peak: bool) -> Usage {
    match pool {
        0..HEAP_POOLS if is_peak => heap().statistics().peak[pool],
        0..HEAP_POOLS => heap().statistics().now[pool],
        METASPACE => {
            let used = if is_peak { metadata_peak(false) } else { metadata_used() };
            Usage { used, committed: used, max: metadata_limit().max(used) }
        }
        _ => {
            let it = code_cache().usage()[pool - POOLS.len()];
            Usage { used: if is_peak { it.max_used } else { it.used }, committed: it.committed, max: it.size }
        }
    }
}

/// Only the heap as a whole has an initial size.
fn new_usage(thread: &Thread, usage: Usage) -> Result<Local> {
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
    fn getMemoryManagers0(thread) -> Local { MANAGER_BEANS.some(thread, 0..MANAGERS.len()) }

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

    fn resetPeakUsage0(thread, this: Local) -> () {
        match POOL_BEANS.index_of(thread, &this)? {
            pool @ 0..HEAP_POOLS => heap().reset_peak(pool),
            METASPACE => _ = metadata_peak(true),
            pool => code_cache().reset_max_used(pool - POOLS.len()),
        }
        Ok(())
    }

    fn getMemoryManagers0(thread, this: Local) -> Local {
        let pool = POOL_BEANS.index_of(thread, &this)?;
        MANAGER_BEANS.some(thread, (0..MANAGERS.len()).filter(|&manager| MANAGERS[manager].1.contains(&pool)))
    }
}}

builtins! { manager {
    fn getMemoryPools0(thread, this: Local) -> Local {
        let pools = &MANAGERS[MANAGER_BEANS.index_of(thread, &this)?].1;
        POOL_BEANS.some(thread, pools.start..pools.end.min(pool_names().len()))
    }

    fn getCollectionCount(thread, this: Local) -> i64 {
        Ok(heap().statistics().collections[MANAGER_BEANS.index_of(thread, &this)?].0 as i64)
    }

    fn getCollectionTime(thread, this: Local) -> i64 {
        Ok(heap().statistics().collections[MANAGER_BEANS.index_of(thread, &this)?].1.as_millis() as i64)
    }
}}
