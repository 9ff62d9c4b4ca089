//! The heap, threads and classes.

use crate::Size;

flags! {
    RuntimeFlags:

    /// Heap size below which the VM does not collect the old generation (`-Xms`). 0 means 64 MB.
    InitialHeapSize initial_heap_size: Size = Size(0);
    /// Limit of the heap (`-Xmx`). 0 means a quarter of the machine's or the container's memory, or of `ulimit -v`.
    MaxHeapSize max_heap_size: Size = Size(0);
    /// The size that eden starts with (`-Xmn`). 0 means 4 MB, or a quarter of `-Xms`.
    NewSize new_size: Size = Size(0);
    /// The size up to which eden grows (`-Xmn`), within half of the heap. 0 means 512 MB, within a quarter.
    MaxNewSize max_new_size: Size = Size(0);
    /// Limit of class metadata, past which defining a class throws `OutOfMemoryError`. 0 or more than 448 MB means 448 MB.
    MaxMetaspaceSize max_metaspace_size: Size = Size(0);
    /// Stack of each Java thread, in kilobytes (`-Xss` takes bytes).
    ThreadStackSize thread_stack_size: u32 = 1024, in 128..=1 << 20;
    /// Collect at random allocations and polls, and overwrite the memory that was freed.
    ScavengeALot scavenge_a_lot: bool = false;
    /// Mean number of allocations of a thread before the first forced collection. It grows with each one.
    ScavengeALotInterval scavenge_a_lot_interval: u32 = 1000, in 1..=1 << 30;
    /// Make each collection three at one safepoint: two young ones, then a full one.
    FullGCALot full_gc_a_lot: bool = false;
    /// Check every root and every object after each collection, and abort at the first fault.
    VerifyAfterGC verify_after_gc: bool = false;
    /// Where the report of a crash goes. `%p` is the process id.
    ErrorFile error_file: String = "./hs_err_pid%p.log".into();
    /// Write `/tmp/hsperfdata_USER/PID`, by which `jps` lists this VM.
    UsePerfData use_perf_data: bool = true;
    /// Let no tool attach.
    DisableAttachMechanism disable_attach_mechanism: bool = false;
    /// Open the socket for tools at the start, instead of when the first one asks.
    StartAttachListener start_attach_listener: bool = false;
}
