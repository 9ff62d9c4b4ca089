//! The differential fuzzer: from a seed it writes a program, runs it on Lanner in each mode and on HotSpot's
//! interpreter, and shrinks a program on which they differ. `docs/testing.md` says how to use it.

pub mod assembler;
mod bytecode;
mod campaign;
mod marked;
mod modes;
mod program;
mod shrink;
mod source;
mod workbench;

pub use campaign::{Campaign, Summary};
pub use modes::Mode;
pub use program::Program;
