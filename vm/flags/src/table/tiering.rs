//! When methods are compiled, and where their code goes.

use crate::{CompileCommands, Size};

flags! {
    TieringFlags:

    /// Compile hot methods. `-Xint` turns this off.
    UseCompiler use_compiler: bool = true;
    /// Use levels 1 to 3. When off, the interpreter profiles for level 4.
    TieredCompilation tiered_compilation: bool = true;
    /// The highest level to compile at.
    TieredStopAtLevel tiered_stop_at_level: u32 = 4, in 0..=4;
    /// Keep running while a method compiles. `-Xbatch` turns this off, which makes logs repeatable.
    BackgroundCompilation background_compilation: bool = true;
    /// Enter compiled code in the middle of a hot loop.
    UseOnStackReplacement use_on_stack_replacement: bool = true;
    /// Leave methods of over 8000 bytecode bytes in the interpreter.
    DontCompileHugeMethods dont_compile_huge_methods: bool = true;
    /// `dontinline,PATTERN`, `inline,PATTERN`, `blackhole,PATTERN` (the same as `dontinline`) or `quiet`. Repeatable.
    CompileCommand compile_commands: CompileCommands = CompileCommands::default();
    /// Space for compiled code, up to 1 GB.
    ReservedCodeCacheSize reserved_code_cache_size: Size = Size(240 << 20), in 1 << 20..=1 << 30;
}
