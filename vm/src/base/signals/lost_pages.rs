//! Accesses to a page of a mapped file that has shrunk, or that the disk cannot supply. The kernel sends SIGBUS.
//!
//! Rust code makes such an access in `attempt`, which the handler cuts short.

use std::cell::Cell;

use libc::{REG_RIP, REG_RSP};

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

/// Makes the interrupted thread leave its `attempt`, and says whether it was in one.
///
/// # Safety
/// The registers are those of the current thread at the fault.
pub unsafe fn abandon_attempt(registers: &mut [i64; 23]) -> bool {
    if WAY_OUT.get() == 0 {
        return false;
    }
    registers[REG_RSP as usize] = WAY_OUT.get() as i64;
    registers[REG_RIP as usize] = leave_attempt as *const () as i64;
    true
}
