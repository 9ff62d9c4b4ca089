//! The handler of the signals that the VM needs for itself. Those that Java code handles are in `natives/jvm/signals.rs`.
//!
//! A fault is the VM's own if compiled code has planned it in place of a test for null, if it is an exit that
//! has been opened, or if a mapped file has lost the page. Any other goes to native code's handler, if there is one, and is otherwise a crash.

use std::ffi::c_int;

use iced_x86::{Decoder, DecoderOptions, InstructionInfoFactory, OpAccess, Register};
use libc::{REG_RDI, REG_RIP, REG_RSP, siginfo_t, ucontext_t};

use super::deoptimize;
use crate::base::{FAILED_WRITES, PAGE, chain, lost_pages};
use crate::code::{OPEN_EXIT, Runtime, code_cache};
use crate::observe::crash;
use crate::thread::Thread;

/// # Safety
/// Only the kernel calls it.
pub unsafe extern "C" fn on_signal(signal: c_int, information: &mut siginfo_t, context: &mut ucontext_t) {
    let registers = &mut context.uc_mcontext.gregs;
    // SAFETY: the kernel passes the state of the thread that it has interrupted. Its own signals have an address.
    unsafe {
        let is_repaired = match signal {
            libc::SIGSEGV if information.si_code > 0 => {
                (information.si_addr() as usize) < PAGE && (take_null_path(registers) || take_exit(registers))
            }
            libc::SIGBUS if information.si_code == libc::BUS_ADRERR => recover_from_lost_page(registers),
            _ => false,
        };
        if !is_repaired && !chain::pass_on(signal, information, context) && !FAILED_WRITES.contains(&signal) {
            crash::report(signal, information, context);
        }
    }
}

fn take_null_path(registers: &mut [i64; 23]) -> bool {
    let pc = &mut registers[libc::REG_RIP as usize];
    let next = code_cache().find(*pc as usize).and_then(|code| code.after_null_fault(*pc as usize));
    let Some(next) = next else { return false };
    *pc = next as i64;
    true
}

/// Makes it look as if the code had called for its deoptimization. The register of the argument holds no operand.
///
/// # Safety
/// The registers are those of the current thread at the fault.
unsafe fn take_exit(registers: &mut [i64; 23]) -> bool {
    let pc = registers[REG_RIP as usize] as usize;
    // SAFETY: that is running code. The signal's own frame lies beyond the red zone, so the push does not reach it.
    unsafe {
        if code_cache().find(pc).is_none() || *(pc as *const u8) != OPEN_EXIT {
            return false;
        }
        registers[REG_RSP as usize] -= 8;
        *(registers[REG_RSP as usize] as *mut usize) = pc + 1;
    }
    registers[REG_RDI as usize] = deoptimize::NO_TRAP.into();
    registers[REG_RIP as usize] = Runtime::Deoptimize.address() as i64;
    true
}

/// Where a signal's context has each register, in the decoder's order from rax on.
const PLACES: [i32; 16] = {
    use libc::*;
    [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10, REG_R11,
        REG_R12, REG_R13, REG_R14, REG_R15,
    ]
};

/// Lets the thread go on after a SIGBUS, if that came from an access of Java code's. Compiled code cannot throw from
/// there, so its instruction is skipped, and the `InternalError` waits for the thread's next call.
///
/// # Safety
/// The registers are those of the current thread at the fault.
unsafe fn recover_from_lost_page(registers: &mut [i64; 23]) -> bool {
    // SAFETY: the caller's promise.
    if unsafe { lost_pages::abandon_attempt(registers) } {
        return true;
    }
    let pc = registers[REG_RIP as usize] as usize;
    // SAFETY: nothing here reaches a safepoint.
    let Some(thread) = (unsafe { Thread::current() }) else { return false };
    let Some(code) = code_cache().find(pc) else { return false };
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
