//! What the VM reports.

use crate::MethodPattern;

flags! {
    LogFlags:

    /// Print a line for each compile, each failed compile and each piece of code that is retired.
    PrintCompilation print_compilation: bool = false;
    /// Print a line for each deoptimization, with its reason and place.
    TraceDeoptimization trace_deoptimization: bool = false;
    /// Print the SSA and LLVM IR of the level-4 compiles of the methods that match this pattern.
    PrintIR print_ir: Option<MethodPattern> = None;
}
