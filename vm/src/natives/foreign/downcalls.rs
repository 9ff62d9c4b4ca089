//! Calls a C function as its `Downcall` says. Level 4 comes here only if it does not know which that is.

use std::arch::asm;

use lanner_bytecode::{Kind, Type};
use once_cell::sync::OnceCell;

use super::{ResultRegisters, storage};
use crate::code::{Downcall, Passing, ResultPair};
use crate::model::{FieldRef, MethodRef, required_field};
use crate::natives::convert::Unused;
use crate::natives::invoke::polymorphic;
use crate::object::{Local, RawRef};
use crate::thread::{Arguments, Thread};

builtins! { entry_point {
    fn registerNatives(_) -> () {
        Ok(())
    }

    fn makeDowncallStub(
        thread,
        _type: Unused,
        _abi: Unused,
        arguments: Local,
        results: Local,
        _has_result_buffer: bool,
        _captured: i32,
        needs_transition: bool,
    ) -> i64 {
        let (arguments, pair) = (storage::passings(thread, &arguments)?, storage::result_pair(&results));
        Ok(Downcall { arguments, pair, is_critical: !needs_transition }.keep() as i64)
    }

    fn freeDowncallStub0(_, address: usize) -> bool {
        Ok(Downcall::release(address))
    }
}}

/// `MethodHandle.linkToNative`.
///
/// # Safety
/// `slots` holds its arguments, which are roots. The last is a `NativeEntryPoint` that describes the others.
pub unsafe extern "C" fn link_to_native(thread: &Thread, method: MethodRef, slots: *mut u64) -> u64 {
    static FIELD: OnceCell<FieldRef> = OnceCell::new();
    // SAFETY: the caller's promise. The entry point keeps its `Downcall`. Arrays are passed only where no safepoint comes.
    unsafe {
        if method.access.is_varargs() {
            return polymorphic(thread, method, slots);
        }
        let entry_point = RawRef::at(*slots.add(usize::from(method.argument_slots) - 1) as usize);
        let field = *FIELD.get_or_init(|| required_field(entry_point.class(), Downcall::FIELD));
        let downcall = &*(entry_point.field(field).unwrap_unchecked().read().bits() as *const Downcall);
        let call = Call::new(downcall, method.argument_positions().map(|(slot, _)| *slots.add(slot)));
        let [integer, _, float, _] = if downcall.is_critical { call.make() } else { thread.in_c(|| call.make()) };
        if method.result.map(Type::kind).is_some_and(Kind::is_floating) { float } else { integer }
    }
}

#[derive(Default)]
struct Call {
    function: u64,
    arguments: Arguments,
    float_count: u64,
    errno: u64,
    results: u64,
    pair: ResultPair,
}

impl Call {
    #[inline]
    fn new(downcall: &Downcall, values: impl Iterator<Item = u64>) -> Call {
        let mut call = Call { pair: downcall.pair, ..Call::default() };
        let mut arguments = downcall.arguments.iter().copied().zip(values).peekable();
        while let Some((passing, base)) = arguments.next() {
            let bits = base.wrapping_add(arguments.next_if(|next| next.0 == Passing::Offset).map_or(0, |next| next.1));
            match passing {
                Passing::Integer => call.arguments.push(Kind::Long, bits),
                Passing::Float => {
                    call.arguments.push(Kind::Double, bits);
                    call.float_count += 1;
                }
                Passing::Stack => call.arguments.stack.push(bits),
                Passing::Function => call.function = bits,
                Passing::Results => call.results = bits,
                Passing::Errno => call.errno = bits,
                Passing::Offset | Passing::FloatCount => {}
            }
        }
        call
    }

    /// # Safety
    /// The function takes these arguments, and the addresses are good.
    #[inline]
    unsafe fn make(&self) -> ResultRegisters {
        let (registers, stack) = (&self.arguments.registers, &self.arguments.stack);
        let ([rdi, rsi, mut rdx, rcx, r8, r9], mut rax) = (registers.integers, self.float_count);
        let [mut xmm0, mut xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7] = registers.floats;
        // SAFETY: the caller's promise. The stack is aligned at the call, and is put back from r12, which C keeps.
        unsafe {
            asm!(
                "mov r12, rsp", "test r11b, 1", "jz 2f", "push rax",
                "2:", "test r11, r11", "jz 3f", "dec r11", "push QWORD PTR [r10 + 8 * r11]", "jmp 2b",
                "3:", "call r13", "mov rsp, r12",
                in("r13") self.function, in("r10") stack.as_ptr(), in("r11") stack.len(), out("r12") _,
                in("rdi") rdi, in("rsi") rsi, inout("rdx") rdx, in("rcx") rcx, in("r8") r8, in("r9") r9, inout("rax") rax,
                inout("xmm0") xmm0, inout("xmm1") xmm1, in("xmm2") xmm2, in("xmm3") xmm3,
                in("xmm4") xmm4, in("xmm5") xmm5, in("xmm6") xmm6, in("xmm7") xmm7,
                clobber_abi("C"),
            );
            let returned = [rax, rdx, xmm0, xmm1];
            keep_results(&returned, self.errno as *mut i32, self.results as *mut u64, self.pair.bits());
            returned
        }
    }
}

/// Straight after a C function has returned, stores what its `Downcall` asks for.
///
/// # Safety
/// Each address is null, or has room for that.
#[inline]
pub unsafe extern "C" fn keep_results(registers: &ResultRegisters, errno: *mut i32, results: *mut u64, pair: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        if !errno.is_null() {
            errno.write_unaligned(*libc::__errno_location());
        }
        if !results.is_null() {
            for (register, word) in ResultPair::from_bits(pair).places() {
                results.add(word).write_unaligned(registers[register]);
            }
        }
    }
}
