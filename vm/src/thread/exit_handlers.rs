//! Runs what native libraries have left for the end of the process: `atexit` handlers and destructors.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::safepoint;
use crate::object::NoCollection;

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

/// From then on, JNI says that there is no VM.
pub fn have_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// Java threads are stopped first, since they could call into a library that has been taken down. So they do not notice
/// how long `last_work` takes. It gets a token unless a safepoint is in the way.
pub fn run_and_exit(status: i32, last_work: impl FnOnce(Option<&NoCollection>)) -> ! {
    while HAS_BEGUN.swap(true, SeqCst) {
        std::thread::sleep(std::time::Duration::MAX);
    }
    last_work(safepoint::stop_for_good());
    std::process::exit(status)
}
