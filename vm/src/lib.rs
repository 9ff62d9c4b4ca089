//! Lanner's runtime: classes, heap, threads, interpreter, natives, code cache and deoptimization.
//!
//! It names neither compiler. They implement [`jit::Compiler`], and see the VM through [`jit`], [`class`] and
//! [`layout`]. There is one VM in a process, because the JDK's native libraries have global state.

#![warn(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a full stream")]

mod attach;
mod boot;
mod class;
pub mod compiler;
mod crash;
mod events;
mod exit_handlers;
mod heap;
mod interpreter;
mod java;
mod jdk;
mod jfr;
mod jit;
mod launch;
pub mod layout;
mod memory;
mod natives;
mod signals;
mod stack;
mod stress;
mod thread;

use std::time::Instant;

pub use boot::run;
pub use events::LogOptions;
pub use jdk::Jdk;
use lanner_flags::Flags;
use lanner_host::error_line;
use lanner_policy::Level;
pub use launch::{Assertions, Launch, Main, Stream};
pub use memory::Meta;
use once_cell::sync::OnceCell;

/// Says that the current thread has a pending exception.
#[derive(Debug)]
struct Thrown(());

type Result<T> = std::result::Result<T, Thrown>;

struct Vm {
    start: Instant,
    flags: Flags,
    launch: Launch,
    jdk: Jdk,
    heap: heap::Heap,
    code_cache: jit::cache::CodeCache,
    broker: jit::broker::Broker,
}

static VM: OnceCell<Vm> = OnceCell::new();

#[inline(always)]
fn vm() -> &'static Vm {
    VM.get().expect("the VM is created before anything uses it")
}

/// Ends the process at once, without exit handlers.
fn halt(status: i32) -> ! {
    // SAFETY: flushing all of C's streams, and exiting, have no preconditions.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status)
    }
}

/// Ends the process once the readers of events have finished their logs.
fn exit(status: i32) -> ! {
    jit::saved::report_at_exit();
    events::emit(events::Event::Exiting);
    stress::report_at_exit();
    attach::withdraw();
    exit_handlers::run_and_exit(status)
}

/// For a state from which no Java code can go on.
#[cold]
fn fatal(cause: impl std::fmt::Display) -> ! {
    error_line!("Error: Lanner cannot go on: {cause}");
    stress::seed_in_use().inspect(|flag| error_line!("Repeat with {flag}"));
    halt(1)
}
