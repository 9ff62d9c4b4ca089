//! What an operator asks of the VM: dumps, commands to run at a failure, and remote management.

flags! {
    OperationFlags:

    /// Write a heap dump at the first `OutOfMemoryError` that the VM throws.
    HeapDumpOnOutOfMemoryError heap_dump_on_out_of_memory_error: bool = false;
    /// The file or the folder for heap dumps. Empty means `java_pidPID.hprof` in the current folder.
    HeapDumpPath heap_dump_path: String = String::new();
    /// Write a heap dump before each full collection.
    HeapDumpBeforeFullGC heap_dump_before_full_gc: bool = false;
    /// Write a heap dump after each full collection.
    HeapDumpAfterFullGC heap_dump_after_full_gc: bool = false;
    /// The most dumps that those two flags write together. 0 means no limit.
    FullGCHeapDumpLimit full_gc_heap_dump_limit: u32 = 0;
    /// Compress those dumps with gzip at this level. 0 means not at all.
    HeapDumpGzipLevel heap_dump_gzip_level: u32 = 0, in 0..=9;
    /// Print the number and the bytes of each class's objects at `SIGQUIT`.
    PrintClassHistogram print_class_histogram: bool = false;
    /// List the locks of `java.util.concurrent` that each thread holds in the thread dump at `SIGQUIT`.
    PrintConcurrentLocks print_concurrent_locks: bool = false;
    /// Exit with status 3 at the first `OutOfMemoryError` that the VM throws.
    ExitOnOutOfMemoryError exit_on_out_of_memory_error: bool = false;
    /// Crash, with a report, at the first `OutOfMemoryError` that the VM throws.
    CrashOnOutOfMemoryError crash_on_out_of_memory_error: bool = false;
    /// Commands to run at the first `OutOfMemoryError` that the VM throws. Repeatable.
    OnOutOfMemoryError on_out_of_memory_error: Vec<String> = Vec::new();
    /// Commands to run at a crash. Repeatable.
    OnError on_error: Vec<String> = Vec::new();
    /// Start the JMX agent.
    ManagementServer management_server: bool = false;
}
