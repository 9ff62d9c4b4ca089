//! Flags about flags.

flags! {
    OptionFlags:

    /// Print every flag, with its value and where that came from, before the program runs.
    PrintFlagsFinal print_final: bool = false;
    /// Skip each `-X` and `-XX` option that Lanner does not know.
    IgnoreUnrecognizedVMOptions ignores_unrecognized: bool = false;
}
