//! Goes from one native stack to another.

use std::arch::naked_asm;

/// What `switch` leaves on the stack that it goes from, lowest first.
#[repr(C)]
struct Saved {
    r15_to_r12: [usize; 4],
    rbx: usize,
    rbp: usize,
    return_address: usize,
}

/// Notes in `from` how to go on after this call, and goes on where `to` was noted.
///
/// # Safety
/// `to` comes from another call or from `prepare`, and has not been used since.
#[unsafe(naked)]
pub unsafe extern "C" fn switch(from: *mut usize, to: usize) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov [rdi], rsp; mov rsp, rsi",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}

/// The outermost frame of a new stack, where a debugger's walk ends.
#[unsafe(naked)]
unsafe extern "C" fn begin() {
    naked_asm!(".cfi_startproc", ".cfi_undefined rip", "mov rdi, rbx; call r12; ud2", ".cfi_endproc")
}

/// Gives what `switch` takes to call `main(argument)` on the stack that ends at `end`.
///
/// # Safety
/// That stack is writable and unused, and `end` is a multiple of 16.
pub unsafe fn prepare<T>(end: usize, main: extern "C" fn(&T) -> !, argument: &T) -> usize {
    let saved = Saved {
        r15_to_r12: [0, 0, 0, main as usize],
        rbx: std::ptr::from_ref(argument) as usize,
        rbp: 0,
        return_address: begin as *const () as usize,
    };
    let start = end - size_of::<Saved>();
    // SAFETY: the caller's promise.
    unsafe { (start as *mut Saved).write(saved) };
    start
}
