//! Writes a report when the process crashes, and then aborts it.
//!
//! A fault that level 4 has planned, in place of a test for null, is no crash.
//!
//! Nothing can be trusted by then. So each section is written as soon as it is made, a second fault ends only its
//! section, and an alarm ends a report that waits for a lock.

pub(crate) mod recent;
mod sections;

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::SeqCst};

use lanner_host::error_line;
use once_cell::sync::OnceCell;

use crate::thread::Thread;
use crate::vm;

const SIGNALS: [(c_int, &str); 6] = [
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGTRAP, "SIGTRAP"),
    (libc::SIGABRT, "SIGABRT"),
];
const MOST_SECONDS: u32 = 30;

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
static REPORT: OnceCell<Option<(String, File)>> = OnceCell::new();
static NEXT_SECTION: AtomicUsize = AtomicUsize::new(0);

pub fn prepare() {
    for (signal, _) in SIGNALS {
        // SAFETY: zeros are a valid action, and the handler has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    // A Java thread that unwound would never reach a safepoint again. A compiler's panic ends only its compile.
    let print_message = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print_message(panic);
        if Thread::try_current().is_some() {
            std::process::abort();
        }
    }));
}

unsafe extern "C" fn on_signal(signal: c_int, information: &libc::siginfo_t, context: *mut c_void) {
    // SAFETY: these calls have no preconditions, and the kernel passes a context.
    unsafe {
        let pc = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs[libc::REG_RIP as usize];
        if signal == libc::SIGSEGV
            && (information.si_code > 0 && (information.si_addr() as usize) < crate::memory::PAGE)
            && let Some(next) = vm().code_cache.find(*pc as usize).and_then(|code| code.after_null_fault(*pc as usize))
        {
            *pc = next as i64;
            return;
        }
        let thread_id = libc::gettid();
        while REPORTER.compare_exchange(0, thread_id, SeqCst, SeqCst).is_err_and(|other| other != thread_id) {
            libc::pause();
        }
        FAULT.get_or_init(|| {
            libc::signal(libc::SIGALRM, libc::SIG_DFL);
            libc::alarm(MOST_SECONDS);
            Fault {
                signal: SIGNALS.iter().find(|row| row.0 == signal).map_or("a signal", |row| row.1),
                address: (information.si_code > 0).then(|| information.si_addr() as usize),
                registers: (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs,
                thread_id,
            }
        });
    }
    // SAFETY: only the reporter gets here, a second fault abandons the frames of the first, and no panic leaves them.
    unsafe { call_on_stack((&raw mut REPORT_STACK).add(1) as usize, write_sections) };
    // SAFETY: restoring the default action has no preconditions.
    unsafe { libc::signal(libc::SIGABRT, libc::SIG_DFL) };
    std::process::abort()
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
    let wanted = vm().flags.runtime.error_file.replace("%p", &process);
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
            report.inspect(|(_, file)| _ = { file }.write_all(text.as_bytes()));
            if index < sections::ON_STDERR || report.is_none() {
                lanner_host::streams::print_error(text);
            }
        };
        _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| section(fault, &mut write)));
    }
    if let Some(Some((path, _))) = REPORT.get() {
        error_line!("# The full report is in {path}");
    }
}
