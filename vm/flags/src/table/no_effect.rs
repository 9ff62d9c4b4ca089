//! HotSpot's flags that are accepted, so that its command lines work, and that nothing reads.

use super::COUNT;

flags! {
    IdleFlags:

    /// No effect: diagnostic flags are always unlocked.
    UnlockDiagnosticVMOptions unlock_diagnostic: bool = false;
    /// No effect: no flag is experimental.
    UnlockExperimentalVMOptions unlock_experimental: bool = false;
    /// No effect: compiled code always knows the position of each instruction.
    DebugNonSafepoints debug_non_safepoints: bool = true;
    /// No effect: compiled frames are always linked by rbp.
    PreserveFramePointer preserve_frame_pointer: bool = true;
    /// No effect: the interpreter is no generated code, and `perf` knows it by its symbols.
    PrintInterpreter print_interpreter: bool = false;
    /// No effect: `PrintAssembly` prints compiled methods.
    PrintNMethods print_nmethods: bool = false;
    /// No effect: stubs and the wrappers of native methods are not printed.
    PrintStubCode print_stub_code: bool = false;
    /// No effect, for the same reason.
    PrintNativeNMethods print_native_nmethods: bool = false;
    /// No effect, for the same reason.
    PrintSignatureHandlers print_signature_handlers: bool = false;
    /// No effect, for the same reason.
    PrintAdapterHandlers print_adapter_handlers: bool = false;
    /// No effect: machine code is always printed in Intel's syntax.
    PrintAssemblyOptions print_assembly_options: String = String::new();
    /// No effect, as in HotSpot.
    Tier2CompileThreshold tier2_compile_threshold: u32 = 0, in COUNT;
    /// No effect, as in HotSpot.
    Tier2BackEdgeThreshold tier2_back_edge_threshold: u32 = 0, in COUNT;
    /// No effect: what the quick tier inlines has no counters.
    Tier23InlineeNotifyFreqLog tier23_inlinee_notify_freq_log: u32 = 20, in 0..=30;
    /// No effect: the quick tier has its own fixed limits on inlining.
    C1MaxInlineLevel c1_max_inline_level: u32 = 9, in COUNT;
    /// No effect, for the same reason.
    C1MaxTrivialSize c1_max_trivial_size: u32 = 6, in COUNT;
    /// No effect: LLVM chooses how often to unroll.
    LoopMaxUnroll loop_max_unroll: u32 = 16, in COUNT;
    /// No effect: thresholds do not rise as the code cache fills, since that would stop compilation silently.
    IncreaseFirstTierCompileThresholdAt increase_first_tier_compile_threshold_at: u32 = 50, in 0..=99;
}
