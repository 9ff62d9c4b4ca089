//! Safe calls of the C library.

pub mod current;
pub mod process;
pub mod threads;
