//! What the flags ask for at the first `OutOfMemoryError`, in HotSpot's order and words.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use lanner_host::streams::print;

use super::{crash_for, user_commands};
use crate::observe::{exit, heap_dump, options};
use crate::thread::{Thread, safepoint};

const EXIT_STATUS: i32 = 3;

pub fn report_out_of_memory(thread: &Thread, message: &str) {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    if IS_REPORTED.swap(true, Relaxed) {
        return;
    }
    let (flags, error) = (options::operations(), format!("java.lang.OutOfMemoryError: {message}"));
    if flags.heap_dump_on_out_of_memory_error {
        print(&format!("{error}\n"));
        heap_dump::at_out_of_memory(thread);
    }
    let commands = flags.on_out_of_memory_error.join("\n");
    if !commands.is_empty() {
        // A command may well kill the process, and the program is not to go on meanwhile.
        safepoint::stop_the_world(thread, "ReportJavaOutOfMemory", |_| {
            print(&format!("#\n# {error}\n# -XX:OnOutOfMemoryError=\"{commands}\"\n"));
            user_commands::run_each(&commands, "...");
        });
    }
    if flags.crash_on_out_of_memory_error {
        print(&format!("Aborting due to {error}\n"));
        crash_for(format!("OutOfMemory encountered: {message}"));
    }
    if flags.exit_on_out_of_memory_error {
        print(&format!("Terminating due to {error}\n"));
        exit(EXIT_STATUS);
    }
}
