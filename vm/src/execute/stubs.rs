//! The machine code between Rust and compiled code.
//!
//! A stub that leads to Rust makes a frame and records it in the thread as `exit_frame`. A stack walk starts there.

use std::arch::is_x86_feature_detected;
use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::{deoptimize, entries, unwind};
use crate::code::{Runtime, Stubs, code_cache, library};
use crate::model::{Kernel, Method};
use crate::natives;
use crate::thread::monitor::RECURSIVE;
use crate::thread::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, Registers, Thread};

const EXIT_FRAME: i32 = offset_of!(Thread, exit_frame) as i32;
const IS_OUTSIDE: i32 = offset_of!(Thread, jni.is_outside) as i32;
const IS_RUNNING: i32 = offset_of!(Thread, is_running) as i32;
const LEAF_RSP: i32 = offset_of!(Thread, leaf.rsp) as i32;
const LEAF_RBP: i32 = offset_of!(Thread, leaf.rbp) as i32;
const PENDING_EXCEPTION: i32 = offset_of!(Thread, pending) as i32;
const LOCK_START: i32 = offset_of!(Thread, locks.start) as i32;
const LOCK_TOP: i32 = offset_of!(Thread, locks.top) as i32;
const LOCK_END: i32 = offset_of!(Thread, locks.end) as i32;
const METHOD_ENTRY: i32 = offset_of!(Method, entry) as i32;
const METHOD_SUCCESSOR: i32 = offset_of!(Method, successor) as i32;
const SPACE: usize = 24 << 10;
/// The integer registers that a C function may change, but for r11: rax, rcx, rdx, rsi, rdi, r8, r9, r10.
const SCRATCH: [u8; 8] = [0, 1, 2, 6, 7, 8, 9, 10];
/// The machine's number for each DWARF register number.
const BY_DWARF_NUMBER: [u8; 16] = [0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15];

struct Emitter {
    asm: VecAssembler<X64Relocation>,
    base: usize,
    has_avx: bool,
}

macro_rules! emit {
    ($emitter:expr; $($code:tt)*) => { dynasm!($emitter.asm ; .arch x64 ; $($code)*) };
}

pub fn generate_stubs() {
    let cache = code_cache();
    let mut space = cache.allocate_stubs(SPACE).expect("the smallest code cache holds the stubs");
    let mut out = Emitter {
        asm: VecAssembler::new(space.start()),
        base: space.start(),
        has_avx: is_x86_feature_detected!("avx"),
    };
    let unwind = out.unwind();
    let (deoptimize_on_return, deoptimize, resume_interpreted) = out.deoptimize();
    let stubs = Stubs {
        extent: space.start()..space.start() + SPACE,
        enter: out.enter(),
        interpret: out.interpret(),
        forward: out.forward(),
        unwind,
        deoptimize_on_return,
        resume_interpreted,
        runtime: Runtime::ALL.map(|entry| match entries::plain_function(entry) {
            Some(function) => out.far_jump(function),
            None if entry == Runtime::Deoptimize => deoptimize,
            None if entry == Runtime::CallC => out.call_c(),
            None if entry == Runtime::CallCritical => out.call_critical(),
            None if matches!(entry, Runtime::Throw | Runtime::ThrowFault) => out.throw(entry),
            None => out.runtime(entry),
        }),
        library: library::FUNCTIONS.iter().map(|&(_, function)| out.far_jump(function)).collect(),
        kernels: Kernel::all().map(|kernel| out.far_jump(kernel.function())).collect(),
    };
    cache.write(&mut space, &out.asm.finalize().expect("the stubs' labels are all defined"));
    std::mem::forget(space);
    stubs.install();
}

#[expect(clippy::useless_conversion, reason = "in what `dynasm!` expands to")]
impl Emitter {
    fn start(&mut self) -> usize {
        emit!(self; .align 16);
        self.base + self.asm.offset().0
    }

    /// To a leaf: a function that reaches no safepoint. It may overwrite rbp, so a sample within it needs the caller's.
    fn far_jump(&mut self, function: *const ()) -> usize {
        let start = self.start();
        emit!(self; mov [r15 + LEAF_RBP], rbp ; mov [r15 + LEAF_RSP], rsp);
        self.leave_avx();
        emit!(self; mov r11, QWORD function as i64 ; jmp r11);
        start
    }

    fn call_critical(&mut self) -> usize {
        let start = self.start();
        emit!(self; mov [r15 + LEAF_RBP], rbp ; mov [r15 + LEAF_RSP], rsp ; jmp r10);
        start
    }

    /// Runs `work` with the registers of a C function's result in the frame, from rbp - 32.
    fn keeping_results(&mut self, work: impl FnOnce(&mut Self)) {
        emit!(self; mov [rbp - 32], rax ; mov [rbp - 24], rdx ; movq QWORD [rbp - 16], xmm0 ; movq QWORD [rbp - 8], xmm1);
        work(self);
        emit!(self; mov rax, [rbp - 32] ; movq xmm0, QWORD [rbp - 16]);
    }

    /// The thread leaves Java and comes back as in a native method's wrapper.
    fn call_c(&mut self) -> usize {
        const WORDS: i8 = Runtime::STACK_WORDS_SHIFT as i8;
        let start = self.start();
        self.open_frame(32);
        emit!(self; mov ebx, r11d ; shr r11d, WORDS ; jnz >copy_arguments ; copied:);
        self.leave_avx();
        emit!(self
            ; mov BYTE [r15 + IS_OUTSIDE], 1 ; mov BYTE [r15 + IS_RUNNING], 0
            ; call r12
            ; mov rcx, r13 ; or rcx, r14 ; jnz >keep_results
            ; kept: ; mov cl, 1 ; xchg [r15 + IS_RUNNING], cl
            ; cmp BYTE [r15 + offset_of!(Thread, poll) as i32], 0 ; jne >poll
            ; polled: ; mov BYTE [r15 + IS_OUTSIDE], 0
        );
        self.unwind_if_pending();
        emit!(self
            ; leave ; ret
            ; copy_arguments: ; test r11b, 1 ; jz >next ; push rax
            ; next: ; push QWORD [rbp + 8 + r11 * 8] ; dec r11d ; jnz <next ; jmp <copied
            ; keep_results:
        );
        self.keeping_results(|this| {
            emit!(this; lea rdi, [rbp - 32] ; mov rsi, r13 ; mov rdx, r14 ; mov ecx, ebx);
            this.call(natives::keep_results as _);
        });
        emit!(self; jmp <kept ; poll:);
        self.keeping_results(|this| {
            emit!(this; mov rdi, r15);
            this.call(entries::poll_after_c as _);
        });
        emit!(self; jmp <polled);
        start
    }

    fn open_frame(&mut self, size: usize) {
        emit!(self; push rbp ; mov rbp, rsp ; mov [r15 + EXIT_FRAME], rbp ; sub rsp, size as i32);
        emit!(self; mov QWORD [r15 + LEAF_RSP], 0);
    }

    /// Rust's SSE instructions are slow while the upper halves of the vector registers are in use.
    fn leave_avx(&mut self) {
        if self.has_avx {
            emit!(self; vzeroupper);
        }
    }

    fn call(&mut self, function: *const ()) {
        self.leave_avx();
        emit!(self; mov r11, QWORD function as i64 ; call r11);
    }

    fn unwind_if_pending(&mut self) {
        emit!(self; cmp QWORD [r15 + PENDING_EXCEPTION], 0 ; jne ->unwind);
    }

    /// The result's kind is not known here, so it goes in both registers.
    fn return_java_result(&mut self) {
        self.unwind_if_pending();
        emit!(self; ->return_result: ; movq xmm0, rax ; leave ; ret);
    }

    /// `(thread, target, method, registers, stack arguments, their count)`
    fn enter(&mut self) -> usize {
        let start = self.start();
        emit!(self
            ; push rbp ; mov rbp, rsp
            ; push rbx ; push r12 ; push r13 ; push r14 ; push r15
            ; mov r15, rdi ; mov r11, rsi ; mov r12d, edx ; mov r10, rcx
            ; test r9b, 1 ; jnz >copy ; push rax
            ; copy:
            ; test r9, r9 ; jz >copied
            ; dec r9 ; push QWORD [r8 + r9 * 8] ; jmp <copy
            ; copied:
        );
        for (index, register) in INTEGER_ARGUMENTS.into_iter().enumerate() {
            emit!(self; mov Rq(register), [r10 + 8 * index as i32]);
        }
        for index in 0..FLOAT_ARGUMENTS as u8 {
            emit!(self; movq Rx(index), QWORD [r10 + 48 + 8 * i32::from(index)]);
        }
        emit!(self
            ; call r11
            ; lea rsp, [rbp - 40]
            ; pop r15 ; pop r14 ; pop r13 ; pop r12 ; pop rbx ; pop rbp ; ret
        );
        start
    }

    fn interpret(&mut self) -> usize {
        let start = self.start();
        self.open_frame(size_of::<Registers>());
        for (index, register) in INTEGER_ARGUMENTS.into_iter().enumerate() {
            emit!(self; mov [rsp + 8 * index as i32], Rq(register));
        }
        for index in 0..FLOAT_ARGUMENTS as u8 {
            emit!(self; movq QWORD [rsp + 48 + 8 * i32::from(index)], Rx(index));
        }
        emit!(self; mov rdi, r15 ; mov esi, r12d ; mov rdx, rsp ; lea rcx, [rbp + 16]);
        self.call(entries::interpret as _);
        self.return_java_result();
        start
    }

    fn forward(&mut self) -> usize {
        let start = self.start();
        emit!(self; mov r12d, [r12 + METHOD_SUCCESSOR] ; jmp QWORD [r12 + METHOD_ENTRY]);
        start
    }

    /// It never returns, so it saves no register.
    fn throw(&mut self, entry: Runtime) -> usize {
        let start = self.start();
        self.open_frame(0);
        emit!(self; mov ecx, entry as i32 ; mov r8, r15);
        self.call(entries::call_runtime as _);
        emit!(self; jmp ->unwind);
        start
    }

    /// Returns at once if the lock stack has the object, and room for another entry.
    fn lock_again(&mut self) {
        emit!(self
            ; push rax
            ; mov r11, [r15 + LOCK_TOP] ; cmp r11, [r15 + LOCK_END] ; jae >not_held
            ; next: ; cmp r11, [r15 + LOCK_START] ; je >not_held
            ; sub r11, 8 ; mov rax, [r11] ; and rax, !RECURSIVE as i32 ; cmp rax, rdi ; jne <next
            ; mov r11, [r15 + LOCK_TOP] ; or rax, RECURSIVE as i32 ; mov [r11], rax
            ; add r11, 8 ; mov [r15 + LOCK_TOP], r11
            ; pop rax ; ret
            ; not_held: ; pop rax
        );
    }

    /// Returns at once if the entry to pop is the top one, and is recursive.
    fn unlock_recursive(&mut self, entry: Runtime) {
        if entry == Runtime::Unlock {
            emit!(self
                ; test esi, esi ; jz >other
                ; mov r11, [r15 + LOCK_TOP] ; lea rax, [rdi + RECURSIVE as i32] ; cmp rax, [r11 - 8] ; jne >other
                ; mov eax, 1
            );
        } else {
            emit!(self; mov r11, [r15 + LOCK_TOP] ; test BYTE [r11 - 8], RECURSIVE as i8 ; jz >other);
        }
        emit!(self; sub r11, 8 ; mov [r15 + LOCK_TOP], r11 ; ret ; other:);
    }

    fn runtime(&mut self, entry: Runtime) -> usize {
        const VECTORS: i32 = 8 * SCRATCH.len() as i32;
        let start = self.start();
        match entry {
            Runtime::Lock => self.lock_again(),
            Runtime::Unlock | Runtime::UnlockTop => self.unlock_recursive(entry),
            _ => {}
        }
        self.open_frame(VECTORS as usize + 16 * 32);
        for (index, register) in SCRATCH.into_iter().enumerate() {
            emit!(self; mov [rsp + 8 * index as i32], Rq(register));
        }
        for (vector, offset) in (0..16u8).zip((VECTORS..).step_by(32)) {
            if self.has_avx {
                emit!(self; vmovdqu [rsp + offset], Ry(vector))
            } else {
                emit!(self; movdqu [rsp + offset], Rx(vector))
            }
        }
        emit!(self; mov ecx, entry as i32 ; mov r8, r15);
        self.call(entries::call_runtime as _);
        if entry.can_throw() {
            self.unwind_if_pending();
        }
        for (index, register) in SCRATCH.into_iter().enumerate().skip(entry.has_result().into()) {
            emit!(self; mov Rq(register), [rsp + 8 * index as i32]);
        }
        for (vector, offset) in (0..16u8).zip((VECTORS..).step_by(32)) {
            if self.has_avx {
                emit!(self; vmovdqu Ry(vector), [rsp + offset])
            } else {
                emit!(self; movdqu Rx(vector), [rsp + offset])
            }
        }
        emit!(self; leave ; ret);
        start
    }

    /// Goes to the unwinder's target as if the call whose frame is `exit_frame` had returned there.
    fn unwind(&mut self) -> usize {
        let start = self.start();
        emit!(self; ->unwind: ; mov rdi, r15);
        self.call(unwind::unwind as _);
        emit!(self; mov rsp, [r15 + EXIT_FRAME] ; mov rbp, rsp ; test rdx, rdx ; jz ->unwind);
        emit!(self; pop rbp ; add rsp, 8 ; jmp rdx);
        start
    }

    /// Opens the frame that holds `SavedRegisters`, and fills its first part.
    fn save_integers(&mut self) {
        self.open_frame(size_of::<deoptimize::SavedRegisters>());
        for (index, register) in BY_DWARF_NUMBER.into_iter().enumerate() {
            emit!(self; mov [rsp + 8 * index as i32], Rq(register));
        }
    }

    /// Gives `deoptimize_on_return`, `Runtime::Deoptimize` and `resume_interpreted`.
    fn deoptimize(&mut self) -> (usize, usize, usize) {
        let on_return = self.start();
        emit!(self; push DWORD on_return as i32);
        self.save_integers();
        emit!(self; mov edi, deoptimize::NO_TRAP as i32 ; jmp >integers_saved);
        let at_guard = self.start();
        self.save_integers();
        emit!(self; integers_saved:);
        for vector in 0..16u8 {
            emit!(self; movq QWORD [rsp + 128 + 8 * i32::from(vector)], Rx(vector));
        }
        for vector in (16..32u8).filter(|_| is_x86_feature_detected!("avx512f")) {
            // `vmovq [rsp + offset], xmm16..31`, whose EVEX encoding the assembler lacks.
            let high_bit = if vector & 8 == 0 { 0x80 } else { 0 };
            self.asm.extend([0x62, 0x61 | high_bit, 0xFD, 0x08, 0x7E, 0x84 | (vector & 7) << 3, 0x24]);
            self.asm.push_i32(128 + 8 * i32::from(vector));
        }
        emit!(self; mov esi, edi ; mov rdi, r15 ; mov rdx, rsp);
        self.call(deoptimize::from_stub as _);
        emit!(self; leave ; leave ; add rsp, 8);
        // The popped frame's return address lies just below rsp, in the red zone.
        let resume = self.start();
        emit!(self; sub rsp, 8);
        self.open_frame(0);
        emit!(self; mov rdi, r15);
        self.call(deoptimize::resume as _);
        emit!(self; test rdx, rdx ; jnz ->unwind ; jmp ->return_result);
        (on_return, at_guard, resume)
    }
}
