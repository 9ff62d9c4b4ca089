//! Threads, classes and the tools that attach.

use crate::Size;

flags! {
    RuntimeFlags:

    /// Limit of class metadata, past which defining a class throws `OutOfMemoryError`. 0 or more than 448 MB means 448 MB.
    MaxMetaspaceSize max_metaspace_size: Size = Size(usize::MAX);
    /// No collection is started in order to unload classes while their metadata is smaller than this, or than 32 MB at first.
    MetaspaceSize metaspace_size: Size = Size(0);
    /// Unload the classes of a loader that is no longer reachable. `-Xnoclassgc` turns this off.
    ClassUnloading class_unloading: bool = true;
    /// Run the `finalize` method of an object that has died. `--finalization=disabled` turns this off.
    Finalization finalization: bool = true;
    /// Verify the classes of every loader but the boot loader. `-Xverify:none` and `-noverify` turn this off, after which bad bytecode can crash the VM.
    BytecodeVerificationRemote verifies_other_classes: bool = true;
    /// Verify the boot loader's classes too (`-Xverify:all`).
    BytecodeVerificationLocal verifies_boot_classes: bool = false;
    /// Run virtual threads as continuations. Without this, each has an OS thread of its own.
    VMContinuations vm_continuations: bool = true;
    /// How many virtual threads may have stacks in memory, before the frames of those parked longest are packed. 0 means one for each 384 KB of memory, from 1,024 to 65,536, and up to four times that while they keep waking.
    MaxResidentVirtualThreads max_resident_virtual_threads: u32 = 0;
    /// Record a stack trace in each throwable.
    StackTraceInThrowable stack_trace_in_throwable: bool = true;
    /// The most frames in a throwable's stack trace. 0 means all.
    MaxJavaStackTraceDepth max_stack_trace_depth: u32 = 1024, in 0..=(i32::MAX / 2) as i128;
    /// Keep the frames of lambda forms and hidden classes in a throwable's stack trace, and in a stack walk.
    ShowHiddenFrames show_hidden_frames: bool = false;
    /// Let the stack trace of a throwable on a virtual thread go on into its carrier.
    ShowCarrierFrames show_carrier_frames: bool = false;
    /// Let the message of a `NullPointerException` say what was null.
    ShowCodeDetailsInExceptionMessages explains_null_pointers: bool = true;
    /// Leave `SIGHUP`, `SIGINT`, `SIGTERM` and `SIGQUIT` to the system, so that they run no shutdown hooks and print no threads (`-Xrs`).
    ReduceSignalUsage reduce_signal_usage: bool = false;
    /// Print the use of the heap after the threads, at `SIGQUIT`.
    PrintHeapAtSIGBREAK print_heap_at_sigquit: bool = true;
    /// Raise the limit on open files to the hard one.
    MaxFDLimit raises_file_limit: bool = true;
    /// Stack of each Java thread, in kilobytes (`-Xss` takes bytes). At least 128; 0 means the default.
    ThreadStackSize thread_stack_size: u32 = 1024, in 0..=1 << 20;
    /// With `summary`, `jcmd VM.native_memory` shows what the process's memory is used for. `detail` adds the address map, but no call sites.
    NativeMemoryTracking native_memory_tracking: String = "off".into();
    /// Print that summary at exit.
    PrintNMTStatistics print_nmt_statistics: bool = false;
    /// Where the report of a crash goes. `%p` is the process id.
    ErrorFile error_file: String = "./hs_err_pid%p.log".into();
    /// End a crash with `SIGABRT`, so that the system may write a core file. When off, the exit status is 1.
    CreateCoredumpOnCrash create_coredump_on_crash: bool = true;
    /// Write `/tmp/hsperfdata_USER/PID`, by which `jps` lists this VM and `jstat` watches its heap.
    UsePerfData use_perf_data: bool = true;
    /// The same as `-UsePerfData`.
    PerfDisableSharedMem perf_disable_shared_mem: bool = false;
    /// Let a redefinition add and delete private methods that are static or final.
    AllowRedefinitionToAddDeleteMethods allow_redefinition_to_add_delete_methods: bool = false;
    /// Let no tool attach.
    DisableAttachMechanism disable_attach_mechanism: bool = false;
    /// Let a tool that attaches load a Java agent.
    EnableDynamicAgentLoading enable_dynamic_agent_loading: bool = true;
    /// Open the socket for tools at the start, instead of when the first one asks.
    StartAttachListener start_attach_listener: bool = false;
    /// Start [a JFR recording](jdk-tools.md#flight-recordings), with the options of `JFR.start`. Repeatable.
    StartFlightRecording recordings: Vec<String> = Vec::new();
    /// [Settings of the flight recorder](#the-flight-recorders-settings), separated by commas.
    FlightRecorderOptions flight_recorder_options: String = String::new();
}
