//! Lanner's runtime: classes, heap, threads, interpreter, natives, code cache and deoptimization.
//!
//! Each folder is a layer, and names only those that `docs/architecture.md` puts below it. The crate names neither
//! compiler: they implement [`compiler::Compiler`], and see the VM through [`compiler`].

#![warn(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a full stream")]

mod base;
mod boot;
mod code;
pub mod compiler;
mod event;
mod execute;
mod heap;
mod model;
mod natives;
mod object;
mod observe;
pub mod rooting;
mod runtime;
#[doc(hidden)]
pub mod samples;
mod thread;
mod tiering;

pub use crate::base::{Assertions, Jdk, Launch, Main, Question, RELEASES, Release, Stream};
pub use crate::boot::run;
pub use crate::observe::LogOptions;
