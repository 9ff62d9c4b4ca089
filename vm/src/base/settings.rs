//! What the launcher has decided for this run. There is one VM in a process, because the JDK's native libraries have
//! global state.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use lanner_flags::Flags;
use once_cell::sync::OnceCell;

use super::header::IS_NARROW;
use super::jdk::Jdk;
use super::launch::Launch;
use super::release::{RELEASES, Release};

static FLAGS: OnceCell<(Flags, Instant)> = OnceCell::new();
static PROGRAM: OnceCell<(Launch, Jdk)> = OnceCell::new();

/// Starts the VM's clock too.
pub fn set_flags(flags: Flags) -> std::result::Result<(), &'static str> {
    let (flags, _) = FLAGS.try_insert((flags, Instant::now())).map_err(|_| "A VM is already running")?;
    IS_NARROW.store(flags.heap.use_compressed_oops, Relaxed);
    Ok(())
}

pub fn set_program(launch: Launch, jdk: Jdk) {
    PROGRAM.get_or_init(|| (launch, jdk));
}

#[inline(always)]
pub fn flags() -> &'static Flags {
    &FLAGS.get().expect("the flags are set before anything reads them").0
}

/// The time since the VM started.
pub fn uptime() -> Duration {
    FLAGS.get().map_or(Duration::ZERO, |(_, start)| start.elapsed())
}

pub fn launch() -> &'static Launch {
    &PROGRAM.get().expect("the launcher has said what to run").0
}

pub fn jdk() -> &'static Jdk {
    &PROGRAM.get().expect("the launcher has found a JDK").1
}

/// That of the JDK. Unit tests, which have none, get the oldest.
#[inline]
pub fn release() -> &'static Release {
    PROGRAM.get().map_or(&RELEASES[0], |(_, jdk)| jdk.release)
}

/// Whether `-XX:+StableJitOutput` asks for compiles and logs that are alike on every machine.
pub fn is_output_stable() -> bool {
    flags().logs.stable_jit_output
}

pub fn has_jit_cache() -> bool {
    !flags().jit_cache.folder.is_empty()
}

pub fn compiles_the_world() -> bool {
    !flags().stress.compile_the_world.is_empty()
}
