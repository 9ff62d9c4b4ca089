//! The frame's layout, the roles of the registers, and where arguments go.
//!
//! rax, rcx, rdx, r11 and xmm15 are scratch: they hold nothing between instructions. Moving a value may use r11.

use lanner_bytecode::{Bytecode, Instruction, Kind};

use crate::x64::*;

pub const THREAD: Register = R15;
pub const CALLEE: Register = R12;
pub const FLOAT_SCRATCH: Register = xmm(15);

/// They hold operand-stack values. None carries an argument, so loading a call's arguments destroys none of them.
const INTEGER_TEMPORARIES: [Register; 4] = [RBX, R10, R13, R14];
const FLOAT_TEMPORARIES: [Register; 7] = [xmm(8), xmm(9), xmm(10), xmm(11), xmm(12), xmm(13), xmm(14)];
/// They hold copies of locals, so anything may overwrite one that it also forgets.
const INTEGER_PINS: [Register; 5] = [R12, R9, R8, RSI, RDI];
const FLOAT_PINS: [Register; 8] = FLOAT_ARGUMENTS;

pub const INTEGER_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
const FLOAT_ARGUMENTS: [Register; 8] = [xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7)];

pub fn temporaries(floating: bool) -> &'static [Register] {
    if floating { &FLOAT_TEMPORARIES } else { &INTEGER_TEMPORARIES }
}

pub fn pins(floating: bool) -> &'static [Register] {
    if floating { &FLOAT_PINS } else { &INTEGER_PINS }
}

pub fn result_register(kind: Kind) -> Register {
    if kind.is_floating() { xmm(0) } else { RAX }
}

/// Gives each argument in turn its place. Those on the stack ascend from `stack_offset` above `stack_base`.
pub fn argument_places(stack_base: Register, mut stack_offset: i32) -> impl FnMut(Kind) -> Operand {
    let (mut integers, mut floats) = (INTEGER_ARGUMENTS.into_iter(), FLOAT_ARGUMENTS.into_iter());
    move |kind| match if kind.is_floating() { floats.next() } else { integers.next() } {
        Some(register) => register.into(),
        None => {
            stack_offset += 8;
            stack_base.at(stack_offset - 8).into()
        }
    }
}

/// The slots that a frame has beside its locals.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Room {
    stack: usize,
    outgoing: usize,
}

impl Room {
    /// No callee that is worth inlining is likely to need more.
    pub const AMPLE: Room = Room { stack: 256, outgoing: 16 };

    /// Shortcuts take `more_stack` slots beyond the method's own.
    pub fn of(code: &Bytecode, more_stack: usize) -> Self {
        /// A call may pass one argument more than its instruction pops.
        const APPENDIX: usize = 1;
        let argument_slots = code.instructions.iter().map(|instruction| match instruction {
            Instruction::Invoke(invoke) => usize::from(invoke.argument_slots) + APPENDIX,
            _ => 0,
        });
        let outgoing = argument_slots.max().unwrap_or(0).saturating_sub(INTEGER_ARGUMENTS.len());
        Room { stack: code.max_stack + more_stack + APPENDIX, outgoing }
    }

    /// For an inlined method whose locals start at this position on the stack.
    pub fn for_callee(code: &Bytecode, position: usize) -> Self {
        Room::of(code, position + code.max_locals)
    }

    pub fn max(self, other: Room) -> Room {
        Room { stack: self.stack.max(other.stack), outgoing: self.outgoing.max(other.outgoing) }
    }

    pub fn holds(self, other: Room) -> bool {
        self.max(other) == self
    }
}

/// From rsp upwards: outgoing arguments, the locals, the operand stack, the caller's rbp.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The offset of local 0 from rbp.
    pub base: i32,
    pub size: i32,
    pub locals: usize,
    pub room: Room,
}

impl Frame {
    pub fn new(locals: usize, room: Room) -> Self {
        let slots = locals + room.stack;
        Frame { base: -8 * slots as i32, size: 8 * (slots + room.outgoing).next_multiple_of(2) as i32, locals, room }
    }

    /// Stack slots are numbered after the locals.
    pub fn offset(self, slot: usize) -> i32 {
        self.base + 8 * slot as i32
    }
}
