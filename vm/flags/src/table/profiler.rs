//! Where the time goes.

flags! {
    ProfilerFlags:

    /// Samples CPU time and allocations, and writes this file at exit: NAME.html, NAME.json, NAME.collapsed or NAME.alloc.collapsed. Repeatable.
    Profile files: Vec<String> = Vec::new();
    /// The milliseconds of a thread's CPU time between two samples for `Profile`. Linux gives at most one in each tick.
    ProfileInterval interval_millis: u32 = 2, in 1..=10_000;
    /// A folder for the file `jit-PID.dump`, from which `perf inject --jit` takes compiled code and its lines.
    JitDump jit_dump_folder: String = String::new();
}
