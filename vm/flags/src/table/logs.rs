//! What the VM reports.

use crate::MethodPatterns;

flags! {
    LogFlags:

    /// Print a line for each compile, each failed compile and each piece of code that is retired.
    PrintCompilation print_compilation: bool = false;
    /// Print each call that a compile has met, whether it was inlined, and why.
    PrintInlining print_inlining: bool = false;
    /// Print a line for each deoptimization, with its reason and place, and one for each frame that it rebuilds.
    TraceDeoptimization trace_deoptimization: bool = false;
    /// Print what escape analysis has made of each allocation and lock.
    PrintEscapeAnalysis print_escape_analysis: bool = false;
    /// Print each allocation that level 4 has removed.
    PrintEliminateAllocations print_eliminate_allocations: bool = false;
    /// At exit, tell in plain words what the JIT did with the methods that match these patterns, and why.
    ExplainJit explain_jit: Option<MethodPatterns> = None;
    /// Write a line of JSON for each event of the JIT to this file.
    JitEventLog jit_event_log: String = String::new();
    /// Write the compiles, their inlining and their traps to `LogFile`, as XML for JITWatch.
    LogCompilation log_compilation: bool = false;
    /// The file for `LogCompilation`.
    LogFile log_file: String = "hotspot_pid%p.log".into();
    /// Print the SSA after each pass, then the LLVM IR, of the level-4 compiles of the methods that match these patterns.
    PrintIR print_ir: Option<MethodPatterns> = None;
    /// Keep `PrintIR` to these phases, separated by commas, such as `ssa` and `llvm`. An unknown name is refused with the list of those known.
    PrintIRPhase print_ir_phase: Vec<String> = Vec::new();
    /// Print the machine code of each compile, with its bytecode positions.
    PrintAssembly print_assembly: bool = false;
    /// The same, for level 4 alone.
    PrintOptoAssembly print_opto_assembly: bool = false;
    /// Print each bytecode of each quick-tier compile, with the places of its values and its machine code.
    PrintLIR print_lir: bool = false;
    /// Write the bytecode blocks of each compile to `PrintCFGFile`, for Graphviz.
    PrintCFGToFile print_cfg_to_file: bool = false;
    /// The file for `PrintCFGToFile`.
    PrintCFGFile print_cfg_file: String = "cfg_pid%p.dot".into();
    /// Write the SSA of each level-4 compile to this file, for Graphviz, after each pass that changes it.
    PrintIdealGraphFile print_ideal_graph_file: String = String::new();
    /// Keep the JIT's logs and views to the compiles of the methods that match these patterns.
    PrintOnly print_only: Option<MethodPatterns> = None;
    /// Write to this file all that the VM itself would print on stdout.
    PrintToFile print_to_file: String = String::new();
    /// Print that on stderr. Unless set, on in a VM that Maven's Surefire has started, whose stdout is its channel to Maven.
    DisplayVMOutputToStderr display_vm_output_to_stderr: bool = false;
    /// Turn `DisplayVMOutputToStderr` off.
    DisplayVMOutputToStdout display_vm_output_to_stdout: bool = false;
    /// Deprecated. The same as `-Xlog:gc`.
    PrintGC print_gc: bool = false;
    /// Deprecated. The same as `-Xlog:gc*`, on stdout or in the file of `-Xloggc`.
    PrintGCDetails print_gc_details: bool = false;
    /// With `-Xbatch`, make the logs the same in every run and on every machine.
    StableJitOutput stable_jit_output: bool = false;
    /// Name each piece of code in `/tmp/perf-PID.map`, for `perf`. It is written as the code is installed.
    DumpPerfMapAtExit dump_perf_map_at_exit: bool = false;
    /// Warn, and name the late threads, when a safepoint takes longer than `SafepointTimeoutDelay` to reach.
    SafepointTimeout safepoint_timeout: bool = false;
    /// In milliseconds.
    SafepointTimeoutDelay safepoint_timeout_delay: f64 = 10_000.0;
}
