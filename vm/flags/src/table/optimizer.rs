//! What the compilers do with a method.

use super::COUNT;

flags! {
    OptimizerFlags:

    /// Inline calls, in both compilers. Intrinsics are used even when it is off.
    Inline inline: bool = true;
    /// Call the VM's kernels in place of library methods such as AES, `Math.pow` and `String.indexOf`, at every level.
    UseKernels use_kernels: bool = true;
    /// Intrinsics and kernels not to use, by [HotSpot's names](#intrinsics), separated by commas. Repeatable.
    DisableIntrinsic disable_intrinsic: Vec<String> = Vec::new();
    /// The same, with `-` before each name to turn it off, or `+` to turn it on again.
    ControlIntrinsic control_intrinsic: Vec<String> = Vec::new();
    /// Largest method, in bytecode bytes, that level 4 inlines however rare the call.
    MaxTrivialSize max_trivial_size: u32 = 8, in COUNT;
    /// Largest method, in bytecode bytes, that level 4 inlines at any call that has run.
    MaxInlineSize max_inline_size: u32 = 35, in COUNT;
    /// Largest method, in bytecode bytes, that level 4 inlines at a frequent call.
    FreqInlineSize freq_inline_size: u32 = 325, in COUNT;
    /// Deepest nesting of inlined calls.
    MaxInlineLevel max_inline_level: u32 = 15, in 0..=100;
    /// How often a method may be inlined into itself.
    MaxRecursiveInlineLevel max_recursive_inline_level: u32 = 2, in 0..=100;
    /// A method that has more bytes of level-4 code than this is not inlined, unless it is trivial. Constant and newly
    /// made arguments raise the limit.
    InlineSmallCode inline_small_code: u32 = 2500, in COUNT;
    /// The size of a graph, in SSA values, up to which level 4 inlines. The calls that gain most for their size go first.
    InlineBudget inline_budget: u32 = 2000, in COUNT;
    /// The same for the second compile of a studied method.
    StudiedInlineBudget studied_inline_budget: u32 = 6000, in COUNT;
    /// Largest method, in bytecode bytes, that the quick tier inlines.
    C1MaxInlineSize c1_max_inline_size: u32 = 35, in COUNT;
    /// Receiver classes that a profile records at each call and cast.
    TypeProfileWidth type_profile_width: u32 = 4, in 0..=8;
    /// Let level 4 test for more than one receiver class at a call.
    UseBimorphicInlining use_bimorphic_inlining: bool = true;
    /// The share of a call that a receiver class needs for a test of its own, where a table call remains.
    TypeProfileMajorReceiverPercent major_receiver_percent: u32 = 5, in 0..=100;
    /// Allocate a small object only on the paths where it escapes.
    DoEscapeAnalysis do_escape_analysis: bool = true;
    /// The same: escape analysis has no other use.
    EliminateAllocations eliminate_allocations: bool = true;
    /// Longest array that escape analysis removes. None over 512 bytes ever is.
    EliminateAllocationArraySizeLimit eliminate_allocation_array_size_limit: u32 = 64, in COUNT;
    /// Let escape analysis remove the boxes of `valueOf`.
    EliminateAutoBox eliminate_auto_box: bool = true;
    /// If set, the largest value whose box `Integer.valueOf` takes from its cache. Otherwise that is 127.
    AutoBoxCacheMax auto_box_cache_max: u32 = 128, in COUNT;
    /// Elide the locks of objects that have not escaped, and keep a lock that is taken again at once.
    EliminateLocks eliminate_locks: bool = true;
    /// Elide a lock that the compiled frame already holds.
    EliminateNestedLocks eliminate_nested_locks: bool = true;
    /// Replace the range checks of a counted loop by a test before it.
    RangeCheckElimination range_check_elimination: bool = true;
    /// Move checks out of loops, range checks among them.
    UseLoopPredicate use_loop_predicate: bool = true;
    /// Unroll a short loop while parsing it, as long as its test is decided.
    LoopPeeling loop_peeling: bool = true;
    /// Make two loops of one that has an invariant branch.
    LoopUnswitching loop_unswitching: bool = true;
    /// The size up to which a loop is unrolled, in about half an LLVM instruction each. 0 unrolls none.
    LoopUnrollLimit loop_unroll_limit: u32 = 60, in 0..=10_000;
    /// Vectorize loops and straight code.
    UseSuperWord use_super_word: bool = true;
    /// The newest vector instructions that level 4 uses, if the CPU has them: 0 SSE, 1 AVX, 2 AVX2, 3 AVX-512.
    UseAVX use_avx: u32 = 3, in 0..=3;
    /// Poll for safepoints in counted loops. Without it a long one holds up every collection.
    UseCountedLoopSafepoints use_counted_loop_safepoints: bool = true;
    /// Iterations of a counted loop between two polls. 0 is as `-UseCountedLoopSafepoints`.
    LoopStripMiningIter loop_strip_mining_iter: u32 = 4096, in 0..=1 << 24;
    /// Let an access through null fault, in place of a test, where no null has been seen.
    ImplicitNullChecks implicit_null_checks: bool = true;
    /// Once the checks of some level-4 code have thrown 2,000 exceptions, give the next ones no stack trace.
    OmitStackTraceInFastThrow omit_stack_trace_in_fast_throw: bool = true;
    /// The LLVM name of the CPU that level 4 compiles for, such as `x86-64-v3`. Empty means this machine's.
    TargetCPU target_cpu: String = String::new();
}
