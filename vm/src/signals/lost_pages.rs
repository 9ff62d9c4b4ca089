//! Accesses to a page of a mapped file that has shrunk, or that the disk cannot supply. The kernel sends SIGBUS, and the
//! program gets an `InternalError`.
//!
//! Rust code makes such an access in `attempt`, which the handler cuts short. Compiled code cannot throw from there, so
//! the handler skips the instruction, and the error waits for the thread's next call.

use std::cell::Cell;

use iced_x86::{Decoder, DecoderOptions, InstructionInfoFactory, OpAccess, Register};
use libc::{REG_RIP, REG_RSP};

use crate::java::exceptions::Exception;
use crate::thread::Thread;
use crate::{Result, Thrown, vm};

/// Where a signal's context has each register, in the decoder's order from rax on.
const PLACES: [i32; 16] = {
    use libc::*;
    [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ]
};

thread_local! {
    /// During an attempt, the stack pointer with which to leave it. Otherwise 0.
    static WAY_OUT: Cell<usize> = const { Cell::new(0) };
}

/// `None` if `access` has met a lost page. It then ends there, so it should own nothing.
#[inline]
pub fn attempt<T, F: FnOnce() -> T + Copy>(access: F) -> Option<T> {
    extern "C" fn run<T, F: FnOnce() -> T + Copy>(call: &mut (F, Option<T>)) {
        call.1 = Some(call.0());
    }
    let mut call = (access, None);
    // SAFETY: the function takes that argument, and as `access` is `Copy`, no destructor is skipped.
    unsafe { call_with_way_out((&raw mut call).cast(), run::<T, F> as *const (), WAY_OUT.with(Cell::as_ptr)) };
    call.1
}

#[unsafe(naked)]
unsafe extern "C" fn call_with_way_out(argument: *mut (), function: *const (), way_out: *mut usize) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp; mov rbp, rsp",
        ".cfi_def_cfa rbp, 16; .cfi_offset rbp, -16",
        "push rbx; push r12; push r13; push r14; push r15; push rdx",
        "mov [rdx], rsp; call rsi; jmp {leave}",
        ".cfi_endproc",
        leave = sym leave_attempt,
    )
}

/// Needs only the stack pointer that `call_with_way_out` has recorded.
#[unsafe(naked)]
unsafe extern "C" fn leave_attempt() {
    std::arch::naked_asm!(
        "pop rdx; mov qword ptr [rdx], 0",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret"
    )
}

/// Lets the thread go on after a SIGBUS, if that came from an access of Java code's.
///
/// # Safety
/// The registers are those of the current thread at the fault.
pub(super) unsafe fn recover(registers: &mut [i64; 23]) -> bool {
    if WAY_OUT.get() != 0 {
        registers[REG_RSP as usize] = WAY_OUT.get() as i64;
        registers[REG_RIP as usize] = leave_attempt as *const () as i64;
        return true;
    }
    let pc = registers[REG_RIP as usize] as usize;
    let Some(thread) = Thread::try_current() else { return false };
    let Some(code) = vm().code_cache.find(pc) else { return false };
    // SAFETY: that is the rest of code that is running.
    skip(unsafe { std::slice::from_raw_parts(pc as *const u8, code.space.start() + code.size - pc) }, registers);
    thread.has_lost_page.set(true);
    thread.ask_to_call_in();
    true
}

/// A load gives 0, since the code may rely on the range of its type, as in an unchecked index.
fn skip(code: &[u8], registers: &mut [i64; 23]) {
    let instruction = Decoder::new(64, code, DecoderOptions::NONE).decode();
    for used in InstructionInfoFactory::new().info(&instruction).used_registers() {
        if used.access() == OpAccess::Write && used.register().is_gpr() {
            registers[PLACES[used.register().full_register() as usize - Register::RAX as usize] as usize] = 0;
        }
    }
    registers[REG_RIP as usize] += instruction.len() as i64;
}

impl Thread {
    /// As `attempt`, for a native method.
    #[inline]
    pub(crate) fn access_mapping<T>(&self, access: impl FnOnce() -> T + Copy) -> Result<T> {
        attempt(access).ok_or_else(|| self.throw_lost_page("a fault occurred in an unsafe memory access operation"))
    }

    /// Throws the error that compiled code has left, if there is one.
    #[inline(always)]
    pub(crate) fn check_lost_page(&self) -> Result<()> {
        let message = "a fault occurred in a recent unsafe memory access operation in compiled Java code";
        if self.has_lost_page.get() { Err(self.throw_lost_page(message)) } else { Ok(()) }
    }

    #[cold]
    fn throw_lost_page(&self, message: &str) -> Thrown {
        self.has_lost_page.set(false);
        self.throw(Exception::Internal, message)
    }
}
