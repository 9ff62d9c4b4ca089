//! Accesses to a page of a mapped file that has shrunk, or that the disk cannot supply. The kernel sends SIGBUS.
//!
//! Rust code makes such an access in `attempt` or `copy`, which the handler cuts short.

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

/// As `memmove`. Says whether it has met no lost page.
///
/// # Safety
/// As for `std::ptr::copy`.
#[inline]
pub unsafe fn copy(source: *const u8, target: *mut u8, size: usize) -> bool {
    // SAFETY: the caller's promise.
    unsafe {
        match size {
            8..=128 => copy_short(source, target, size),
            _ => attempt(move || std::ptr::copy(source, target, size)).is_some(),
        }
    }
}

const COPY_SHORT_BYTES: usize = 256;

/// For 8 to 128 bytes, where `attempt` would cost more than the copy. It loads from both ends before it stores, and it
/// leaves the stack alone, so the handler can return from it.
#[unsafe(naked)]
unsafe extern "C" fn copy_short(source: *const u8, target: *mut u8, size: usize) -> bool {
    std::arch::naked_asm!(
        "2: mov eax, 1; cmp rdx, 16; jae 3f",
        "mov rcx, [rdi]; mov r8, [rdi + rdx - 8]; mov [rsi], rcx; mov [rsi + rdx - 8], r8; ret",
        "3: movups xmm0, [rdi]; movups xmm1, [rdi + rdx - 16]; cmp rdx, 32; jbe 5f",
        "movups xmm2, [rdi + 16]; movups xmm3, [rdi + rdx - 32]; cmp rdx, 64; jbe 4f",
        "movups xmm4, [rdi + 32]; movups xmm5, [rdi + 48]; movups xmm6, [rdi + rdx - 64]; movups xmm7, [rdi + rdx - 48]",
        "movups [rsi + 32], xmm4; movups [rsi + 48], xmm5; movups [rsi + rdx - 64], xmm6; movups [rsi + rdx - 48], xmm7",
        "4: movups [rsi + 16], xmm2; movups [rsi + rdx - 32], xmm3",
        "5: movups [rsi], xmm0; movups [rsi + rdx - 16], xmm1; ret",
        ".org 2b + {bytes}, 0xCC",
        bytes = const COPY_SHORT_BYTES,
    )
}

#[unsafe(naked)]
extern "C" fn return_false() -> bool {
    std::arch::naked_asm!("xor eax, eax; ret")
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

/// Makes the interrupted thread leave its `attempt` or `copy`, and says whether it was in one.
///
/// # Safety
/// The registers are those of the current thread at the fault.
pub unsafe fn abandon_attempt(registers: &mut [i64; 23]) -> bool {
    if (registers[REG_RIP as usize] as usize).wrapping_sub(copy_short as *const () as usize) < COPY_SHORT_BYTES {
        registers[REG_RIP as usize] = return_false as *const () as i64;
        return true;
    }
    if WAY_OUT.get() == 0 {
        return false;
    }
    registers[REG_RSP as usize] = WAY_OUT.get() as i64;
    registers[REG_RIP as usize] = leave_attempt as *const () as i64;
    true
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_of_every_size_and_overlap_gives_what_memmove_does() {
        let original: Vec<u8> = (0..=255).chain(1..200).collect();
        for (size, to) in (0..=140).flat_map(|size| (0..=300).map(move |to| (size, to))) {
            let (mut expected, mut actual) = (original.clone(), original.clone());
            expected.copy_within(150..150 + size, to);
            let start = actual.as_mut_ptr();
            // SAFETY: both ranges are within the vector.
            assert!(unsafe { super::copy(start.add(150), start.add(to), size) });
            assert!(actual == expected, "{size} bytes to {to}");
        }
    }
}
