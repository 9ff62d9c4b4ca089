//! What level 4 does with a method.

use super::COUNT;

flags! {
    OptimizerFlags:

    /// Inline calls at level 4.
    Inline inline: bool = true;
    /// Largest method, in bytecode bytes, that level 4 inlines at any call that has run.
    MaxInlineSize max_inline_size: u32 = 35, in COUNT;
    /// Largest method, in bytecode bytes, that level 4 inlines at a frequent call.
    FreqInlineSize freq_inline_size: u32 = 325, in COUNT;
    /// Deepest nesting of inlined calls.
    MaxInlineLevel max_inline_level: u32 = 15, in 0..=100;
    /// How often a method may be inlined into itself.
    MaxRecursiveInlineLevel max_recursive_inline_level: u32 = 1, in 0..=100;
    /// The LLVM name of the CPU that level 4 compiles for, such as `x86-64-v3`. Empty means this machine's.
    TargetCPU target_cpu: String = String::new();
}
