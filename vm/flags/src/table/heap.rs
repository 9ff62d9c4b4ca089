//! The heap, the layout of its objects, and the collector.

use super::{COUNT, POSITIVE};
use crate::Size;

flags! {
    HeapFlags:

    /// Heap size below which the VM does not collect the old generation (`-Xms`). 0 means 64 MB.
    InitialHeapSize initial_heap_size: Size = Size(0);
    /// The heap gives no memory back below this size (`-Xms`). 0 means the initial size, if one is given.
    MinHeapSize min_heap_size: Size = Size(0);
    /// Limit of the heap (`-Xmx`). 0 means `MaxRAMPercentage` of the memory, within a quarter of `ulimit -v` and `-d`.
    MaxHeapSize max_heap_size: Size = Size(0);
    /// The size that eden starts with (`-Xmn`). 0 means 4 MB, or a quarter of `-Xms`.
    NewSize new_size: Size = Size(0);
    /// The size up to which eden grows (`-Xmn`), within half of the heap. 0 means 512 MB, within a quarter.
    MaxNewSize max_new_size: Size = Size(0);
    /// If set, and `MaxNewSize` is not: eden grows up to one part of the heap, where the old generation has so many.
    NewRatio new_ratio: usize = 3;
    /// If set, a survivor space holds at most eden's size divided by this.
    SurvivorRatio survivor_ratio: usize = 4, in POSITIVE;
    /// The most collections that an object stays young for. With 0 it is promoted by its first, else by its second.
    MaxTenuringThreshold max_tenuring_threshold: u32 = 1, in 0..=16;
    /// The same as `MaxTenuringThreshold=0`.
    AlwaysTenure always_tenure: bool = false;
    /// The first concurrent marking starts no later than when the old generation fills this percentage of `-Xmx`. Later ones start by what it has found.
    InitiatingHeapOccupancyPercent initiating_occupancy_percent: u32 = 100, in 0..=100;
    /// Write to each page of the initial heap at the start, so that the system provides it then.
    AlwaysPreTouch always_pre_touch: bool = false;
    /// Ask the system for transparent huge pages, for the heap, its tables and class metadata.
    UseTransparentHugePages use_transparent_huge_pages: bool = true;
    /// Let `System.gc()` do nothing. `jcmd GC.run` still collects.
    DisableExplicitGC disable_explicit_gc: bool = false;
    /// Let `System.gc()` run a concurrent marking and wait for its end, in place of a full collection.
    ExplicitGCInvokesConcurrent explicit_gc_invokes_concurrent: bool = false;
    /// The pause, in milliseconds, that the collector tries to stay under. Eden is no larger than that allows.
    MaxGCPauseMillis max_gc_pause_millis: u32 = 50, in 1..=1 << 30;
    /// Threads that work in a long pause. 0 means one for each CPU up to 8, and five for each further 8.
    ParallelGCThreads parallel_gc_threads: u32 = 0, in 0..=1024;
    /// Threads that mark while the program runs. 0 means a quarter of `ParallelGCThreads`.
    ConcGCThreads conc_gc_threads: u32 = 0, in 0..=1024;
    /// Milliseconds for which a soft reference may go unused, for each megabyte that is free of `-Xmx`.
    SoftRefLRUPolicyMSPerMB soft_ref_lru_policy_ms_per_mb: u32 = 1000, in COUNT;
    /// After so many milliseconds with hardly any allocation, collect and give the free memory back. 0 means never.
    IdleCollectionMillis idle_collection_millis: u32 = 5000, in 0..=1 << 30;
    /// Keep references in fields and arrays in 32 bits. It is off for a heap of more than about 28 GB.
    UseCompressedOops use_compressed_oops: bool = true;
    /// Pad the fields and classes that have `@Contended`.
    EnableContended enable_contended: bool = true;
    /// Heed `@Contended` only in the class library.
    RestrictContended restrict_contended: bool = true;
    /// Bytes on each side of what has `@Contended`.
    ContendedPaddingWidth contended_padding_width: u32 = 128, in 0..=8192;
    /// Collect at random allocations and polls, and overwrite the memory that was freed.
    ScavengeALot scavenge_a_lot: bool = false;
    /// Mean number of allocations of a thread before the first forced collection. It grows with each one.
    ScavengeALotInterval scavenge_a_lot_interval: u32 = 1000, in 1..=1 << 30;
    /// Make each collection three at one safepoint: two young ones, then a full one.
    FullGCALot full_gc_a_lot: bool = false;
    /// Run concurrent markings back to back, with random delays, and give even the smallest pause all threads.
    StressConcurrentMark stress_concurrent_mark: bool = false;
    /// Check every root and object after each collection, and each concurrent marking against a stopped one.
    VerifyAfterGC verify_after_gc: bool = false;
}

impl HeapFlags {
    /// Whether memory is overwritten as it is freed.
    pub fn poisons(&self) -> bool {
        self.scavenge_a_lot || self.stress_concurrent_mark
    }
}
