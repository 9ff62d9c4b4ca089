//! Runs what native libraries have left for the end of the process: `atexit` handlers and destructors.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::thread::safepoint;

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

/// From then on, JNI says that there is no VM.
pub fn have_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// Java threads are stopped first, since they could call into a library that has been taken down.
pub fn run_and_exit(status: i32) -> ! {
    while HAS_BEGUN.swap(true, SeqCst) {
        std::thread::park();
    }
    safepoint::stop_for_good();
    std::process::exit(status)
}

/// The linker sends the executable's own registrations here, where they are dropped. They are LLVM's destructors, which
/// would pull its state from under a compile.
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit() -> c_int {
    0
}
