//! Threads, classes and the tools that attach.

use crate::Size;

flags! {
    RuntimeFlags:

    /// Limit of class metadata, past which defining a class throws `OutOfMemoryError`. 0 or more than 448 MB means 448 MB.
    MaxMetaspaceSize max_metaspace_size: Size = Size(0);
    /// Stack of each Java thread, in kilobytes (`-Xss` takes bytes).
    ThreadStackSize thread_stack_size: u32 = 1024, in 128..=1 << 20;
    /// With `summary`, `jcmd VM.native_memory` shows what the process's memory is used for.
    NativeMemoryTracking native_memory_tracking: String = "off".into();
    /// Where the report of a crash goes. `%p` is the process id.
    ErrorFile error_file: String = "./hs_err_pid%p.log".into();
    /// Write `/tmp/hsperfdata_USER/PID`, by which `jps` lists this VM and `jstat` watches its heap.
    UsePerfData use_perf_data: bool = true;
    /// Let a redefinition add and delete private methods that are static or final.
    AllowRedefinitionToAddDeleteMethods allow_redefinition_to_add_delete_methods: bool = false;
    /// Let no tool attach.
    DisableAttachMechanism disable_attach_mechanism: bool = false;
    /// Open the socket for tools at the start, instead of when the first one asks.
    StartAttachListener start_attach_listener: bool = false;
}
