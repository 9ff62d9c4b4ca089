//! The end of a run that cannot go on.

use lanner_host::error_line;

use super::stress::tell_seed;
use super::system::process::halt;

/// For a state from which no Java code can go on.
#[cold]
pub fn fatal(cause: impl std::fmt::Display) -> ! {
    error_line!("Error: Lanner cannot go on: {cause}");
    tell_seed();
    halt(1)
}
