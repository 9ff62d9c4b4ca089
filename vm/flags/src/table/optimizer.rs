//! What the compilers do with a method.

use super::COUNT;

flags! {
    OptimizerFlags:

    /// Inline calls, in both compilers. Intrinsics are used even when it is off.
    Inline inline: bool = true;
    /// Largest method, in bytecode bytes, that level 4 inlines however rare the call.
    MaxTrivialSize max_trivial_size: u32 = 8, in COUNT;
    /// Largest method, in bytecode bytes, that level 4 inlines at any call that has run.
    MaxInlineSize max_inline_size: u32 = 35, in COUNT;
    /// Largest method, in bytecode bytes, that level 4 inlines at a frequent call.
    FreqInlineSize freq_inline_size: u32 = 325, in COUNT;
    /// Deepest nesting of inlined calls.
    MaxInlineLevel max_inline_level: u32 = 15, in 0..=100;
    /// How often a method may be inlined into itself.
    MaxRecursiveInlineLevel max_recursive_inline_level: u32 = 1, in 0..=100;
    /// A method that has more bytes of level-4 code than this is not inlined, unless it is trivial.
    InlineSmallCode inline_small_code: u32 = i32::MAX as u32, in COUNT;
    /// Largest method, in bytecode bytes, that the quick tier inlines.
    C1MaxInlineSize c1_max_inline_size: u32 = 35, in COUNT;
    /// Receiver classes that a profile records at each call and cast.
    TypeProfileWidth type_profile_width: u32 = 4, in 0..=8;
    /// Let level 4 test for more than one receiver class at a call.
    UseBimorphicInlining use_bimorphic_inlining: bool = true;
    /// The share of a call that a receiver class needs for a test of its own, where a table call remains.
    TypeProfileMajorReceiverPercent major_receiver_percent: u32 = 5, in 0..=100;
    /// The LLVM name of the CPU that level 4 compiles for, such as `x86-64-v3`. Empty means this machine's.
    TargetCPU target_cpu: String = String::new();
}
