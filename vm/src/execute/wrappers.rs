//! The machine code through which compiled code calls a native method. It does what `natives::invoke` does.
//!
//! A wrapper finds its method in r12, so all methods of one `Shape` share it, and it is never freed. It leaves what is
//! rare to the interpreter's stub: a poll, an overflow of the stack, or a function that is no longer registered.

use std::mem::offset_of;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler, dynasm};
use lanner_bytecode::{Kind, Pc, Type};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::code::{code_cache, stubs};
use crate::model::{Class, Method, MethodRef};
use crate::natives::{TAG_BITS, builtin_of};
use crate::thread::{FLOAT_ARGUMENTS, Frame, INTEGER_ARGUMENTS, LocalFrame, NATIVE_ROLE, Thread};

const TOP_FRAME: i32 = offset_of!(Thread, frames.top) as i32;
const LOCAL_FRAME: i32 = offset_of!(Thread, jni.frame) as i32;
const IS_OUTSIDE: i32 = offset_of!(Thread, jni.is_outside) as i32;
const IS_RUNNING: i32 = offset_of!(Thread, is_running) as i32;
const PENDING_EXCEPTION: i32 = offset_of!(Thread, pending) as i32;
const FUNCTION: i32 = offset_of!(Method, native.function) as i32;
const _: () = assert!(size_of::<LocalFrame>() == 16 && size_of::<Pc>() == 4);

/// All that a wrapper depends on.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    arguments: Box<[Kind]>,
    callee: Callee,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Builtin,
    Jni { is_static: bool, result: Option<Type> },
}

/// Makes a wrapper the method's entry. A synchronized one keeps the interpreter's, as do all while the code cache is full.
pub(super) fn install(method: MethodRef) {
    static WRAPPERS: Mutex<FxHashMap<Shape, usize>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    if method.access.is_synchronized() || code_cache().is_full() {
        return;
    }
    let callee = match builtin_of(method) {
        Some(_) => Callee::Builtin,
        None => Callee::Jni { is_static: method.access.is_static(), result: method.result },
    };
    let (shape, mut wrappers) = (Shape { arguments: method.arguments[..].into(), callee }, WRAPPERS.lock());
    let Some(entry) = wrappers.get(&shape).copied().or_else(|| place(&Wrapper::assemble(&shape))) else { return };
    wrappers.insert(shape, entry);
    method.connect(entry);
}

fn place(code: &[u8]) -> Option<usize> {
    let mut space = code_cache().allocate_stubs(code.len())?;
    code_cache().write(&mut space, code);
    Some(std::mem::ManuallyDrop::new(space).start())
}

/// Where System V passes an argument.
#[derive(Clone, Copy)]
enum Passed {
    Integer(u8),
    Float(u8),
    /// So many bytes after the first argument on the stack.
    Stack(i32),
}

fn passed(kinds: impl IntoIterator<Item = Kind>) -> Vec<Passed> {
    let mut integers = INTEGER_ARGUMENTS.into_iter().map(Passed::Integer);
    let mut floats = (0..FLOAT_ARGUMENTS as u8).map(Passed::Float);
    let mut stack = (0..).step_by(8).map(Passed::Stack);
    let next = |kind: Kind| if kind.is_floating() { floats.next() } else { integers.next() }.or_else(|| stack.next());
    kinds.into_iter().filter_map(next).collect()
}

/// Its code works at any address. rbx points to the frame that calls, and r13 to the slots of the arguments.
struct Wrapper {
    asm: VecAssembler<X64Relocation>,
    /// The kind of each argument, and the offset of its slot.
    slots: Vec<(Kind, i32)>,
}

macro_rules! emit {
    ($wrapper:expr; $($code:tt)*) => { dynasm!($wrapper.asm ; .arch x64 ; $($code)*) };
}

extern "C" fn resume_running(thread: &Thread) {
    thread.return_from_native();
}

#[expect(clippy::useless_conversion, reason = "in what `dynasm!` expands to")]
impl Wrapper {
    fn assemble(shape: &Shape) -> Vec<u8> {
        let offsets =
            |next: &mut i32, &kind: &Kind| Some((kind, std::mem::replace(next, *next + 8 * kind.slots() as i32)));
        let mut this = Wrapper { asm: VecAssembler::new(0), slots: shape.arguments.iter().scan(0, offsets).collect() };
        emit!(this; cmp rsp, [r15 + offset_of!(Thread, stack_limit) as i32] ; jb ->interpret);
        if shape.callee != Callee::Builtin {
            emit!(this; mov r14, [r12 + FUNCTION] ; test r14, r14 ; jz ->interpret);
        }
        this.push_frames();
        match shape.callee {
            Callee::Builtin => this.call_builtin(),
            Callee::Jni { is_static, result } => this.call_jni(is_static, result),
        }
        emit!(this
            ; mov [r15 + TOP_FRAME], rbx
            ; cmp QWORD [r15 + PENDING_EXCEPTION], 0 ; jne >unwind
            ; leave ; ret
            ; unwind: ; mov eax, stubs().unwind as i32 ; jmp rax
            ; ->interpret: ; mov eax, stubs().interpret as i32 ; jmp rax
        );
        this.asm.finalize().expect("the wrapper's labels are all defined")
    }

    /// A stub's frame on the native stack, and a `Role::Native` frame above the one that marks the compiled callers.
    fn push_frames(&mut self) {
        emit!(self
            ; push rbp ; mov rbp, rsp ; mov [r15 + offset_of!(Thread, exit_frame) as i32], rbp
            ; mov rbx, [r15 + TOP_FRAME] ; lea r13, [rbx + size_of::<Frame>() as i32]
        );
        for (&(_, slot), place) in self.slots.iter().zip(passed(self.slots.iter().map(|slot| slot.0))) {
            match place {
                Passed::Integer(register) => emit!(self; mov [r13 + slot], Rq(register)),
                Passed::Float(register) => emit!(self; movq QWORD [r13 + slot], Rx(register)),
                Passed::Stack(offset) => emit!(self; mov rax, [rbp + 16 + offset] ; mov [r13 + slot], rax),
            }
        }
        let size = self.slots.last().map_or(0, |&(kind, slot)| slot + 8 * kind.slots() as i32);
        emit!(self
            ; lea rax, [r13 + size] ; lea r11, [rax + size_of::<Frame>() as i32]
            ; mov [rax + offset_of!(Frame, caller) as i32], rbx
            ; mov DWORD [rax + offset_of!(Frame, role) as i32], NATIVE_ROLE as i32
            ; mov [rax + offset_of!(Frame, role) as i32 + 4], r12d
            ; mov [rax + offset_of!(Frame, locals) as i32], r13
            ; mov [rax + offset_of!(Frame, sp) as i32], r11
            ; mov DWORD [rax + offset_of!(Frame, pc) as i32], 0
            ; mov DWORD [rax + offset_of!(Frame, locks) as i32], 0
            ; mov QWORD [rax + offset_of!(Frame, return_to) as i32], 0
            ; mov [r15 + TOP_FRAME], rax
        );
        if std::arch::is_x86_feature_detected!("avx") {
            emit!(self; vzeroupper);
        }
    }

    fn call_builtin(&mut self) {
        emit!(self
            ; mov rdi, r15 ; mov esi, r12d ; mov rdx, r13
            ; call QWORD [r12 + offset_of!(Method, native.builtin) as i32]
            ; movq xmm0, rax
        );
    }

    /// The function is in r14. The outer frame of local references is kept at rbp - 16, and the result at rbp - 32.
    fn call_jni(&mut self, is_static: bool, result: Option<Type>) {
        let leading = if is_static { 2 } else { 1 };
        let places = passed(std::iter::repeat_n(Kind::Ref, leading).chain(self.slots.iter().map(|slot| slot.0)));
        let on_stack = places.iter().filter(|place| matches!(place, Passed::Stack(_))).count();
        let [start, end] =
            [offset_of!(LocalFrame, start), offset_of!(LocalFrame, end)].map(|it| LOCAL_FRAME + it as i32);
        emit!(self
            ; sub rsp, 32 + 8 * on_stack.next_multiple_of(2) as i32
            ; movups xmm15, [r15 + LOCAL_FRAME] ; movups [rbp - 16], xmm15
            ; mov eax, [r15 + end] ; mov [r15 + start], eax
            ; mov rdi, [r15 + offset_of!(Thread, environment) as i32]
        );
        if is_static {
            emit!(self; mov esi, [r12 + offset_of!(Method, holder) as i32] ; mov esi, [rsi + offset_of!(Class, mirror) as i32]);
        }
        for (index, &place) in places[leading..].iter().enumerate() {
            self.pass(self.slots[index], place);
        }
        emit!(self
            ; mov BYTE [r15 + IS_OUTSIDE], 1 ; mov BYTE [r15 + IS_RUNNING], 0
            ; call r14
            // The exchange is also a fence, so that a safepoint sees this thread running, or the thread sees the poll.
            ; mov cl, 1 ; xchg [r15 + IS_RUNNING], cl
            ; cmp BYTE [r15 + offset_of!(Thread, poll) as i32], 0 ; je >running
            ; mov [rbp - 32], rax ; movq QWORD [rbp - 24], xmm0
            ; mov rdi, r15 ; mov rax, QWORD resume_running as *const () as i64 ; call rax
            ; mov rax, [rbp - 32] ; movq xmm0, QWORD [rbp - 24]
            ; running: ; mov BYTE [r15 + IS_OUTSIDE], 0
        );
        self.convert_result(result);
        emit!(self; movups xmm15, [rbp - 16] ; movups [r15 + LOCAL_FRAME], xmm15);
    }

    /// A reference that is not null goes as the address of its slot.
    fn pass(&mut self, (kind, slot): (Kind, i32), place: Passed) {
        emit!(self; mov rax, [r13 + slot]);
        if kind == Kind::Ref {
            emit!(self; lea r11, [r13 + slot] ; test rax, rax ; cmovnz rax, r11);
        }
        match place {
            Passed::Integer(register) => emit!(self; mov Rq(register), rax),
            Passed::Float(register) => emit!(self; movq Rx(register), rax),
            Passed::Stack(offset) => emit!(self; mov [rsp + offset], rax),
        }
    }

    fn convert_result(&mut self, result: Option<Type>) {
        match result {
            Some(Type::Boolean) => emit!(self; test al, al ; setnz al ; movzx eax, al),
            Some(Type::Byte) => emit!(self; movsx eax, al),
            Some(Type::Char) => emit!(self; movzx eax, ax),
            Some(Type::Short) => emit!(self; movsx eax, ax),
            // With an exception, the result may be anything.
            Some(Type::Ref) => emit!(self
                ; cmp QWORD [r15 + PENDING_EXCEPTION], 0 ; jne >resolved
                ; and rax, !TAG_BITS as i32 ; jz >resolved
                ; mov rax, [rax]
                ; resolved:
            ),
            Some(Type::Int | Type::Long | Type::Float | Type::Double) | None => {}
        }
    }
}
