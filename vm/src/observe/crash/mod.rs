//! Writes a report when the process crashes, and then aborts it.
//!
//! Nothing can be trusted by then. So each section is written as soon as it is made, and a second fault ends only its
//! section. So does a wait for a lock, which a stopped thread or the crashed one may hold.

mod out_of_memory;
pub mod recent;
mod sections;
mod user_commands;

use std::ffi::c_int;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, AtomicU64, AtomicUsize};

use lanner_host::error_line;
use once_cell::sync::OnceCell;

pub use self::out_of_memory::report_out_of_memory;
use crate::base::{CpuClock, flags, signals};
use crate::thread::Thread;

const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGTRAP, "SIGTRAP"),
    (libc::SIGABRT, "SIGABRT"),
];
const MOST_SECONDS: u32 = 30;
/// A section that has used less CPU time than this in a second is waiting.
const LEAST_PROGRESS_MICROS: u64 = 1000;

/// What the kernel tells of the first fault.
struct Fault {
    signal: &'static str,
    /// Unless a process has sent the signal.
    address: Option<usize>,
    /// In the order of `libc::REG_*`.
    registers: [i64; 23],
    thread_id: i32,
}

/// A handler's own stack has only a few kilobytes, and there may be no memory left to map.
static mut REPORT_STACK: [u128; 1 << 16] = [0; 1 << 16];
static REPORTER: AtomicI32 = AtomicI32::new(0);
static FAULT: OnceCell<Fault> = OnceCell::new();
/// Why the VM has aborted, if it chose to.
static REASON: OnceCell<String> = OnceCell::new();
static REPORT: OnceCell<Option<(String, File)>> = OnceCell::new();
static NEXT_SECTION: AtomicUsize = AtomicUsize::new(0);

pub fn prepare() {
    // A Java thread that unwound would never reach a safepoint again. A compiler's panic ends only its compile.
    let print_message = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_message(panic);
        if !Thread::current_address().is_null() {
            std::process::abort();
        }
    }));
}

fn crash_for(reason: String) -> ! {
    REASON.get_or_init(|| reason);
    std::process::abort()
}

/// # Safety
/// The arguments are those that the kernel has passed to a handler.
pub unsafe fn report(signal: c_int, information: &libc::siginfo_t, context: &libc::ucontext_t) -> ! {
    // SAFETY: these calls have no preconditions, and a signal from the kernel has an address.
    unsafe {
        let thread_id = libc::gettid();
        while REPORTER.compare_exchange(0, thread_id, SeqCst, SeqCst).is_err_and(|other| other != thread_id) {
            libc::pause();
        }
        FAULT.get_or_init(|| {
            signals::install(libc::SIGALRM, watch_progress);
            signals::unblock(&[libc::SIGALRM]);
            libc::alarm(1);
            Fault {
                signal: SIGNALS.iter().find(|row| row.0 == signal).map_or("a signal", |row| row.1),
                address: (information.si_code > 0).then(|| information.si_addr() as usize),
                registers: context.uc_mcontext.gregs,
                thread_id,
            }
        });
        finish_report()
    }
}

/// # Safety
/// The thread is the reporter.
unsafe fn finish_report() -> ! {
    // SAFETY: a later call abandons the frames of an earlier, and no panic leaves them.
    unsafe { call_on_stack((&raw mut REPORT_STACK).add(1) as usize, write_sections) };
    abort_without_report()
}

pub fn abort_without_report() -> ! {
    if !flags().runtime.create_coredump_on_crash {
        // SAFETY: exiting has no preconditions.
        unsafe { libc::_exit(1) };
    }
    // SAFETY: restoring the default action has no preconditions.
    unsafe { libc::signal(libc::SIGABRT, libc::SIG_DFL) };
    std::process::abort()
}

/// Runs every second during the report.
unsafe extern "C" fn watch_progress(signal: c_int, _: &mut libc::siginfo_t, _: &mut libc::ucontext_t) {
    static SECONDS: AtomicU32 = AtomicU32::new(0);
    static CPU_MICROS: AtomicU64 = AtomicU64::new(0);
    // SAFETY: these calls have no preconditions, and only the reporter gets to the last.
    unsafe {
        if libc::gettid() != REPORTER.load(SeqCst) {
            libc::syscall(libc::SYS_tgkill, libc::getpid(), REPORTER.load(SeqCst), signal);
            return;
        }
        if SECONDS.fetch_add(1, SeqCst) == MOST_SECONDS {
            abort_without_report();
        }
        libc::alarm(1);
        let used = CpuClock::of_this_thread().read().as_micros() as u64;
        if used - CPU_MICROS.swap(used, SeqCst) < LEAST_PROGRESS_MICROS {
            finish_report();
        }
    }
}

/// Unwinders can walk through it, back to the old stack.
#[unsafe(naked)]
unsafe extern "C" fn call_on_stack(top: usize, function: extern "C" fn()) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp; mov rbp, rsp",
        ".cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
        "mov rsp, rdi; call rsi; leave; ret",
        ".cfi_endproc",
    )
}

/// The file that `ErrorFile` names, else one in the temporary folder. An existing file is never overwritten there.
fn open_report() -> Option<(String, File)> {
    let process = std::process::id().to_string();
    let wanted = flags().runtime.error_file.replace("%p", &process);
    let spare = std::env::temp_dir().join(format!("hs_err_pid{process}.log")).display().to_string();
    File::create(lanner_host::os_text::to_path(&wanted))
        .map(|file| (wanted, file))
        .or_else(|_| File::create_new(&spare).map(|file| (spare, file)))
        .ok()
}

/// Goes on after the section that was last begun.
extern "C" fn write_sections() {
    let Some(fault) = FAULT.get() else { return };
    loop {
        let index = NEXT_SECTION.fetch_add(1, SeqCst);
        let Some(section) = sections::ALL.get(index) else { break };
        let report = REPORT.get_or_init(open_report).as_ref();
        let mut write = |text: &str| {
            if let Some((_, file)) = report {
                _ = { file }.write_all(text.as_bytes());
            }
            if index < sections::ON_STDERR || report.is_none() {
                lanner_host::streams::print_error(text);
            }
        };
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| section(fault, &mut write)));
    }
    if let Some(Some((path, _))) = REPORT.get() {
        error_line!("# The full report is in {path}");
    }
    run_on_error();
}

/// They may take as long as they like: one may be a debugger.
fn run_on_error() {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    let commands = flags().operations.on_error.join("\n");
    if commands.is_empty() || HAS_BEGUN.swap(true, SeqCst) {
        return;
    }
    // SAFETY: cancelling the alarm has no preconditions.
    unsafe { libc::alarm(0) };
    lanner_host::streams::print(&format!("#\n# -XX:OnError=\"{commands}\"\n"));
    user_commands::run_each(&commands, " ...");
}

/// The crashed thread, if it is a Java thread.
fn java_thread() -> Option<&'static Thread> {
    // SAFETY: the report only walks its frames, and the thread never goes on.
    unsafe { Thread::current() }
}
