//! When methods are compiled, and by how many threads.

use super::COUNT;
use crate::CompileCommands;

flags! {
    TieringFlags:

    /// Compile hot methods. `-Xint` turns this off.
    UseCompiler use_compiler: bool = true;
    /// Interpret methods until they are warm. `-Xcomp` turns this off: each is compiled at its first call.
    UseInterpreter use_interpreter: bool = true;
    /// Use levels 1 to 3. When off, the interpreter profiles for level 4.
    TieredCompilation tiered_compilation: bool = true;
    /// The highest level to compile at.
    TieredStopAtLevel tiered_stop_at_level: u32 = 4, in 0..=4;
    /// `quick-only` is `TieredStopAtLevel=1`, and `high-only` is `-TieredCompilation`.
    CompilationMode compilation_mode: String = "default".into();
    /// The same as `CompilationMode=quick-only`, unless a flag chooses the levels.
    NeverActAsServerClassMachine never_act_as_server: bool = false;
    /// Profile the hottest level-4 code once more, caller by caller, and compile it again with a larger budget. Not in HotSpot.
    StudyHotCode study_hot_code: bool = true;
    /// Let the interpreter start profiles. When off, only level 3 does, and without tiering level 4 compiles with none.
    ProfileInterpreter profile_interpreter: bool = true;
    /// Keep running while a method compiles. `-Xbatch` turns this off, which makes logs repeatable.
    BackgroundCompilation background_compilation: bool = true;
    /// Enter compiled code in the middle of a hot loop.
    UseOnStackReplacement use_on_stack_replacement: bool = true;
    /// Leave methods of over 8000 bytecode bytes in the interpreter.
    DontCompileHugeMethods dont_compile_huge_methods: bool = false;
    /// Compiler threads: a third for the quick tier, the rest for level 4. Unless set, 2, 3, 4 and 12 on 2, 4, 8 and 16 CPUs.
    CICompilerCount ci_compiler_count: u32 = 2, in COUNT;
    /// The share of one core that level 4 may use. 0 means no cap. Not in HotSpot.
    CompilerCPUPercent compiler_cpu_percent: u32 = 0, in 0..=100_000;
    /// A command or an option for some methods: `COMMAND,PATTERN[,VALUE]`. Repeatable.
    CompileCommand compile_commands: CompileCommands = CompileCommands::default();
    /// A file with a `CompileCommand` on each line. If it cannot be read, the VM warns and goes on.
    CompileCommandFile compile_command_file: String = String::new();
    /// A JSON file of rules for each compiler.
    CompilerDirectivesFile compiler_directives_file: String = String::new();
    /// Patterns or classes, separated by commas: the same as a `compileonly` command for each.
    CompileOnly compile_only: Vec<String> = Vec::new();
    /// Print a line each time that the policy is consulted or acts.
    PrintTieredEvents print_tiered_events: bool = false;
    /// Print the time and the bytes of each compiler and level at exit.
    CITime ci_time: bool = false;

    /// Calls after which a method leaves level 0 or 2.
    Tier3InvocationThreshold tier3_invocation_threshold: u32 = 200, in COUNT;
    /// Calls from which on `Tier3CompileThreshold` counts.
    Tier3MinInvocationThreshold tier3_min_invocation_threshold: u32 = 100, in COUNT;
    /// Calls plus back edges after which a method leaves level 0 or 2.
    Tier3CompileThreshold tier3_compile_threshold: u32 = 2000, in COUNT;
    /// Back edges after which a loop leaves level 0 or 2.
    Tier3BackEdgeThreshold tier3_back_edge_threshold: u32 = 60_000, in COUNT;
    /// Profiled calls after which a method goes to level 4.
    Tier4InvocationThreshold tier4_invocation_threshold: u32 = 5000, in COUNT;
    /// Profiled calls from which on `Tier4CompileThreshold` counts.
    Tier4MinInvocationThreshold tier4_min_invocation_threshold: u32 = 600, in COUNT;
    /// Profiled calls plus back edges after which a method goes to level 4. Without tiering, 10000 unless set.
    Tier4CompileThreshold tier4_compile_threshold: u32 = 15_000, in COUNT;
    /// Profiled back edges after which a loop goes to level 4. Without tiering, 15000 unless set.
    Tier4BackEdgeThreshold tier4_back_edge_threshold: u32 = 40_000, in COUNT;
    /// Multiplies the thresholds and the notification periods. 0 means `-Xint`.
    CompileThresholdScaling compile_threshold_scaling: f64 = 1.0;
    /// The interpreter consults the policy every 2^n calls.
    Tier0InvokeNotifyFreqLog tier0_invoke_notify_freq_log: u32 = 7, in 0..=30;
    /// Level 2 consults the policy every 2^n calls.
    Tier2InvokeNotifyFreqLog tier2_invoke_notify_freq_log: u32 = 11, in 0..=30;
    /// Level 3 consults the policy every 2^n calls.
    Tier3InvokeNotifyFreqLog tier3_invoke_notify_freq_log: u32 = 10, in 0..=30;
    /// The interpreter consults the policy every 2^n back edges.
    Tier0BackedgeNotifyFreqLog tier0_backedge_notify_freq_log: u32 = 10, in 0..=30;
    /// Level 2 consults the policy every 2^n back edges.
    Tier2BackedgeNotifyFreqLog tier2_backedge_notify_freq_log: u32 = 14, in 0..=30;
    /// Level 3 consults the policy every 2^n back edges.
    Tier3BackedgeNotifyFreqLog tier3_backedge_notify_freq_log: u32 = 13, in 0..=30;
    /// Queued tasks for each quick-tier thread that double the `Tier3` thresholds. 0 means no feedback.
    Tier3LoadFeedback tier3_load_feedback: u32 = 5, in COUNT;
    /// Queued tasks for each level-4 thread that double the `Tier4` thresholds. 0 means no feedback.
    Tier4LoadFeedback tier4_load_feedback: u32 = 3, in COUNT;
    /// Queued tasks for each level-4 thread above which warm methods wait at level 2.
    Tier3DelayOn tier3_delay_on: u32 = 5, in COUNT;
    /// Queued tasks for each level-4 thread at which they go on to level 3.
    Tier3DelayOff tier3_delay_off: u32 = 2, in COUNT;
    /// While level 4's queue is long, a profile at this percentage of the `Tier4` thresholds ends: its method waits at level 2. 0 means never. Not in HotSpot.
    Level3MaturityPercentage tier3_maturity_percentage: u32 = 400, in COUNT;
    /// The interpreter starts a profile at this percentage of the `Tier3` thresholds. Without tiering, 33 of `Tier4`'s.
    Tier0ProfilingStartPercentage tier0_profiling_start_percentage: u32 = 200, in COUNT;
    /// Queued tasks for each level-4 thread above which the interpreter starts no profile, but for an old method.
    Tier0Delay tier0_delay: u32 = 20, in COUNT;
    /// A method at this percentage of the `Tier3` thresholds is old: it takes no detour, and its tasks never go stale.
    TieredOldPercentage tiered_old_percentage: u32 = 1000, in COUNT;
    /// Milliseconds without a call or back edge after which a queued task is dropped.
    TieredCompileTaskTimeout tiered_compile_task_timeout: u32 = 50, in COUNT;
    /// The shortest time, in milliseconds, over which a queued method's rate is measured.
    TieredRateUpdateMinTime tiered_rate_update_min_time: u32 = 1, in COUNT;
    /// Milliseconds without a call or back edge after which that rate is 0.
    TieredRateUpdateMaxTime tiered_rate_update_max_time: u32 = 25, in COUNT;
    /// If set, and only one compiler is in use: the three call thresholds.
    CompileThreshold compile_threshold: u32 = 10_000, in COUNT;
    /// If set, and only one compiler is in use: the back-edge threshold, as a percentage of `CompileThreshold`.
    OnStackReplacePercentage on_stack_replace_percentage: u32 = 140, in COUNT;
    /// If set, without tiering: the percentage of `CompileThreshold` at which the interpreter starts a profile.
    InterpreterProfilePercentage interpreter_profile_percentage: u32 = 33, in 0..=100;
    /// Halve call counts every `CounterHalfLifeTime`, so that a method that is called rarely never compiles.
    UseCounterDecay use_counter_decay: bool = false;
    /// In seconds.
    CounterHalfLifeTime counter_half_life_time: u32 = 30, in 1..=i32::MAX as i128;

    /// Traps of one reason in a method after which a `maybe_recompile` trap that repeats retires the code.
    PerBytecodeTrapLimit per_bytecode_trap_limit: u32 = 4, in COUNT;
    /// Failed sites of one reason after which a method stops speculating on that reason anywhere.
    PerMethodTrapLimit per_method_trap_limit: u32 = 100, in COUNT;
    /// Recompiles for one site after which a method ends at level 1. -1 means no limit.
    PerBytecodeRecompilationCutoff per_bytecode_recompilation_cutoff: i32 = 200, in -1..=i32::MAX as i128;
    /// Recompiles after which a method ends at level 1. -1 means no limit.
    PerMethodRecompilationCutoff per_method_recompilation_cutoff: i32 = 400, in -1..=i32::MAX as i128;
}
