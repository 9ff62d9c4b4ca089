//! Flags about flags.

flags! {
    OptionFlags:

    /// Print every flag, with its value and where that came from, before the program runs.
    PrintFlagsFinal print_final: bool = false;
    /// Print every flag with its default, and exit.
    PrintFlagsInitial print_initial: bool = false;
    /// Print the flags that were set or computed, as options on one line.
    PrintCommandLineFlags print_command_line: bool = false;
    /// Print a line for each `-XX` option that was given.
    PrintVMOptions print_options: bool = false;
    /// Print the lines that start with `Lanner VM warning`.
    PrintWarnings print_warnings: bool = true;
    /// Skip each option that neither Lanner nor HotSpot knows. One that is [refused](#refused-flags) stays refused.
    IgnoreUnrecognizedVMOptions ignores_unrecognized: bool = false;
}
