//! C functions that call method handles. Each is a few bytes of the code cache, which name its `Upcall` and jump to
//! `enter`. So none is on the stack during its call, and it may be freed meanwhile.

use std::arch::naked_asm;
use std::collections::BTreeMap;
use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler, dynasm};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::{ResultRegisters, storage};
use crate::base::fatal;
use crate::code::{Passing, ResultPair, Space, code_cache};
use crate::model::known;
use crate::natives::convert::{Unused, from_c};
use crate::object::{Local, Strong, Value, args};
use crate::runtime::{CallJava, Throw, foreign};
use crate::thread::{Registers, Result, Thread};

/// Rounding to nearest, with denormal numbers and without traps.
static JAVA_MXCSR: u32 = 0x1F80;
const MXCSR_MODES: u32 = 0xFFC0;

struct Upcall {
    /// It takes and gives only numbers, and catches every exception.
    handle: Strong,
    arguments: Box<[Passing]>,
    pair: ResultPair,
}

/// By the address of the function.
static STUBS: Mutex<BTreeMap<usize, (Space, Box<Upcall>)>> = Mutex::new(BTreeMap::new());

builtins! { upcall_stubs {
    fn registerNatives(_) -> () {
        Ok(())
    }

    /// Gives 0 if the code cache is full.
    fn makeUpcallStub(thread, handle: Local, _abi: Unused, storages: Local) -> i64 {
        let arguments = storage::passings(thread, &thread.non_null(storages.named_ref("argRegs"))?)?;
        let pair = storage::result_pair(&thread.non_null(storages.named_ref("retRegs"))?);
        Ok(install(Box::new(Upcall { handle: Strong::new(&handle), arguments, pair })).unwrap_or(0) as i64)
    }

    fn freeUpcallStub0(_, address: usize) -> bool {
        let stub = STUBS.lock().remove(&address);
        Ok(stub.is_some())
    }
}}

fn install(upcall: Box<Upcall>) -> Option<usize> {
    let mut asm = VecAssembler::<X64Relocation>::new(0);
    dynasm!(asm; .arch x64; mov r10, QWORD &raw const *upcall as i64; mov r11, QWORD enter as *const () as i64; jmp r11);
    let code = asm.finalize().expect("it has no labels");
    let mut space = code_cache().allocate_in_any_segment(code.len())?;
    code_cache().write(&mut space, &code);
    let address = space.start();
    STUBS.lock().insert(address, (space, upcall));
    Some(address)
}

/// The frame of `enter`.
#[repr(C, align(16))]
struct Saved {
    arguments: Registers,
    results: ResultRegisters,
    mxcsr: u32,
}

/// It has the `Upcall` in r10. C code may have changed how floats are rounded, which Java code must not see.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        "push rbp", "mov rbp, rsp", "sub rsp, {size}",
        "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", "movq [rsp + {floats} + 8 * \\n], xmm\\n", ".endr",
        "mov rdi, r10", "mov rsi, rsp", "lea rdx, [rbp + 16]",
        "stmxcsr [rsp + {mxcsr}]", "mov eax, [rsp + {mxcsr}]", "and eax, {modes}", "cmp eax, [rip + {java}]", "jne 3f",
        "call {run}",
        "2:", "mov rax, [rsp + {results}]", "mov rdx, [rsp + {results} + 8]",
        "movq xmm0, [rsp + {results} + 16]", "movq xmm1, [rsp + {results} + 24]",
        "leave", "ret",
        "3:", "ldmxcsr [rip + {java}]", "call {run}", "ldmxcsr [rsp + {mxcsr}]", "jmp 2b",
        size = const size_of::<Saved>(),
        floats = const offset_of!(Saved, arguments.floats),
        results = const offset_of!(Saved, results),
        mxcsr = const offset_of!(Saved, mxcsr),
        modes = const MXCSR_MODES,
        java = sym JAVA_MXCSR,
        run = sym run,
    )
}

/// # Safety
/// Only `enter` calls it.
unsafe extern "C" fn run(upcall: *const Upcall, saved: *mut Saved, stack: *const u64) {
    // The thread stays attached until it ends.
    if Thread::current_address().is_null() && !foreign::attach(None, |_| None, true) {
        fatal("a thread that C has started could not be attached for an upcall");
    }
    // SAFETY: `enter` has saved the arguments that the `Upcall` describes.
    let call = |thread: &Thread| unsafe {
        let results = call_handle(thread, upcall, &(*saved).arguments, stack);
        (&raw mut (*saved).results).write(results.unwrap_or_else(|thrown| give_up(thread, thread.catch(thrown))));
        Ok(())
    };
    if Thread::in_native_code(|thread| from_c(thread, || call(thread))).is_none() {
        fatal("a critical function, or a signal handler, has made an upcall");
    }
}

/// # Safety
/// The arguments are as the `Upcall` describes them, which lives until its handle is called.
unsafe fn call_handle(
    thread: &Thread,
    upcall: *const Upcall,
    registers: &Registers,
    stack: *const u64,
) -> Result<ResultRegisters> {
    // SAFETY: the caller's promise.
    let Upcall { handle, arguments, pair } = unsafe { &*upcall };
    let (handle, pair, mut buffer) = (thread.non_null(handle.get(thread))?, *pair, [0u64; 4]);
    let (mut integers, mut floats, mut words) = (registers.integers.into_iter(), registers.floats.into_iter(), 0..);
    // SAFETY: it is a method handle.
    let method = handle.with_raw(|handle| unsafe { handle.form_target() });
    let has_pair = arguments.first() == Some(&Passing::Results);
    let mut values = SmallVec::<[Value; 8]>::from_iter([handle.into()]);
    values.extend(arguments.iter().map(|passing| {
        let bits = match passing {
            Passing::Integer => integers.next(),
            Passing::Float => floats.next(),
            // SAFETY: the caller's promise.
            Passing::Stack => words.next().map(|index| unsafe { *stack.add(index) }),
            _ => Some(buffer.as_mut_ptr() as u64),
        };
        Value::Bits(bits.unwrap_or_default())
    }));
    let bits = thread.call(method, &values)?.bits();
    // A function that returns a struct in memory gives back the address that it was passed for it.
    let mut results = [if method.result.is_some() { bits } else { registers.integers[0] }, 0, bits, 0];
    if has_pair {
        pair.places().into_iter().for_each(|(register, word)| results[register] = buffer[word]);
    }
    Ok(results)
}

/// An exception cannot pass through C's frames. This is one that the class library had no chance to catch.
#[cold]
fn give_up(thread: &Thread, exception: Local) -> ! {
    let class = exception.class();
    _ = thread.call_virtual(known().throwable, "printStackTrace", "()V", args![exception]);
    fatal(format!("an upcall has thrown {class}"))
}
