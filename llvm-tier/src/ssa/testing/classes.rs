//! The class whose fields and methods the tests' graphs name.

use std::sync::LazyLock;

use lanner_bytecode::Pc;
use lanner_vm::compiler::{ClassRef, FieldRef, MethodRef};
use lanner_vm::samples::{Access, Sketch};

const NOP: u8 = 0x00;
const ILOAD: u8 = 0x15;
const LLOAD: u8 = 0x16;
const ALOAD: u8 = 0x19;
const POP: u8 = 0x57;
const LADD: u8 = 0x61;
const L2I: u8 = 0x88;
const IRETURN: u8 = 0xAC;
const MONITORENTER: u8 = 0xC2;

/// Names and descriptors.
const PROGRAM: (&str, &str) = ("program", "(III[I[ILNode;LNode;)I");
const TWICE: (&str, &str) = ("twice", "(JLjava/lang/Object;)I");

/// The instructions of `Node::program` for each number of held monitors.
const STRETCH: Pc = 100;
const MAX_MONITORS: usize = 4;

/// `class Node { int value, other; Object next; volatile int shared; static Object kept; }`
pub struct Node {
    pub class: ClassRef,
    pub value: FieldRef,
    pub other: FieldRef,
    pub next: FieldRef,
    pub shared: FieldRef,
    pub kept: FieldRef,
    /// Takes three ints and four references, which are all live throughout. See `pc_holding`.
    pub program: MethodRef,
    /// `static int twice(long x, Object lock) { monitorenter(lock); return (int) (x + x); }`, and one dead instruction.
    pub twice: MethodRef,
}

pub static NODE: LazyLock<Node> = LazyLock::new(|| {
    let twice = [ALOAD, 2, MONITORENTER, LLOAD, 0, LLOAD, 0, LADD, L2I, IRETURN, IRETURN];
    let class = Sketch::class("Node")
        .field(0, "value", "I")
        .field(0, "other", "I")
        .field(0, "next", "Ljava/lang/Object;")
        .field(Access::VOLATILE, "shared", "I")
        .field(Access::STATIC, "kept", "Ljava/lang/Object;")
        .method(Access::STATIC, PROGRAM.0, PROGRAM.1, [1, 7], &program_bytecode())
        .method(Access::STATIC, TWICE.0, TWICE.1, [4, 3], &twice)
        .define();
    let names = ["value", "other", "next", "shared", "kept"];
    let [value, other, next, shared, kept] = names.map(|name| class.declared_field(name).expect("it is declared"));
    let [program, twice] =
        [PROGRAM, TWICE].map(|(name, descriptor)| class.declared_method(name, descriptor).expect("it is declared"));
    Node { class, value, other, next, shared, kept, program, twice }
});

/// Stretches of `nop`s that each end by entering a monitor, and then a read of every local.
fn program_bytecode() -> Vec<u8> {
    let stretch = [&[NOP; STRETCH as usize - 2][..], &[ALOAD, 3, MONITORENTER]].concat();
    let reads = (0..7).flat_map(|local| [if local < 3 { ILOAD } else { ALOAD }, local, POP]);
    stretch.repeat(MAX_MONITORS).into_iter().chain(reads).chain([ILOAD, 0, IRETURN]).collect()
}

/// An instruction of `Node::program` that holds so many monitors and has an empty stack. `serial` picks among them.
pub fn pc_holding(monitors: u16, serial: u32) -> Pc {
    Pc::from(monitors) * STRETCH + serial % (STRETCH - 2)
}

/// The instruction of `Node::program` after which it holds so many monitors.
pub fn pc_entering(monitors: u16) -> Pc {
    Pc::from(monitors) * STRETCH - 1
}
