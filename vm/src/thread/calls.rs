//! Calls machine code from Rust: compiled Java code, or a C function.

use lanner_bytecode::Kind;
use smallvec::SmallVec;

use super::state::Thread;
use crate::code::stubs;

/// The argument registers, by number.
pub const INTEGER_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];

pub const FLOAT_ARGUMENTS: usize = 8;

/// The arguments that travel in registers.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    pub integers: [u64; INTEGER_ARGUMENTS.len()],
    pub floats: [u64; FLOAT_ARGUMENTS],
}

/// A System V call in the making.
#[derive(Default)]
pub struct Arguments {
    pub registers: Registers,
    pub stack: SmallVec<[u64; 8]>,
    integers: usize,
    floats: usize,
}

impl Arguments {
    #[inline]
    pub fn push(&mut self, kind: Kind, bits: u64) {
        let (registers, used) = match kind.is_floating() {
            true => (&mut self.registers.floats[..], &mut self.floats),
            false => (&mut self.registers.integers[..], &mut self.integers),
        };
        match registers.get_mut(*used) {
            Some(register) => *register = bits,
            None => self.stack.push(bits),
        }
        *used += 1;
    }

    /// Calls Java code, or a C function, and gives rax or xmm0.
    ///
    /// # Safety
    /// `target` takes these arguments and returns that kind. For Java code, `method` is its method.
    #[inline]
    pub unsafe fn call(&self, thread: &Thread, target: usize, method: u32, result: Option<Kind>) -> u64 {
        #[repr(C)]
        struct Results(u64, f64);
        type Enter = unsafe extern "C" fn(*const Thread, usize, u32, *const Registers, *const u64, usize) -> Results;
        // SAFETY: the stub has this signature, and the caller answers for the target.
        let Results(integer, float) = unsafe {
            std::mem::transmute::<usize, Enter>(stubs().enter)(
                thread,
                target,
                method,
                &self.registers,
                self.stack.as_ptr(),
                self.stack.len(),
            )
        };
        if result.is_some_and(Kind::is_floating) { float.to_bits() } else { integer }
    }

    /// Calls a C function, during which safepoints go ahead.
    ///
    /// # Safety
    /// As for `call`, and the function touches no object but through JNI.
    #[inline]
    pub unsafe fn call_native(&self, thread: &Thread, function: usize, result: Option<Kind>) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { thread.in_c(|| self.call(thread, function, 0, result)) }
    }
}

impl Thread {
    /// Lets safepoints go ahead during `call`, and lets that call back into the VM.
    ///
    /// # Safety
    /// It touches no object but through JNI.
    #[inline]
    pub(crate) unsafe fn in_c<T>(&self, call: impl FnOnce() -> T) -> T {
        self.jni.is_outside.set(true);
        // SAFETY: the caller's promise.
        let result = unsafe { self.in_native(call) };
        self.wait_while_suspended();
        self.jni.is_outside.set(false);
        result
    }
}
