//! Safe calls of the C library.

pub mod process;
pub mod threads;
