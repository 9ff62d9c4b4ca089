//! The interpreter's own form of an instruction: it names the frame slots that it reads and writes.
//!
//! The depth of the operand stack is fixed at each instruction, so a stack position is a slot like any local, and
//! there is no stack pointer to keep.

use std::sync::LazyLock;

use lanner_bytecode::{BinaryOp, Condition, InvokeKind, Kind, Pc, Type};
use rustc_hash::FxHashMap;

/// The bytes between an interpreted frame's locals and its operands, which its `Frame` takes.
pub const FRAME_HEADER_SIZE: usize = 56;

/// A slot's distance in bytes from its `Frame`.
pub type FrameSlot = i32;

#[derive(Clone, Copy, Default)]
pub struct Op {
    /// An index into `OPERATIONS`.
    pub code: u8,
    /// Of the instruction that does the work, and not of the loads and the store that are fused with it.
    pub pc: Pc,
    /// The first operand. Those of a call follow it.
    pub left: FrameSlot,
    /// The second operand, or its value.
    pub right: i32,
    /// The result, or the value of an array store. For a jump, the target's `Pc`.
    pub to: i32,
    /// The address of the `LinkWord`, the distance of a jump in bytes, or as the operation says.
    pub extra: i32,
}

/// What `Op::right` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Right {
    InSlot,
    Immediate,
}

/// Each value gets machine code of its own, in which its fields are constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Move,
    /// Also moves `right` to `extra`.
    MoveTwo,
    /// `left` and `right` are the low and high bits of the value.
    Set,
    Constant,
    /// `Dup` and `Swap`. `left` is just above the stack's top.
    Rearrange,
    Binary(Kind, BinaryOp, Right),
    Negate(Kind),
    Convert(Kind, Type),
    /// `extra` is the result for a NaN.
    Compare(Kind),
    If(Kind, Condition, Right),
    Goto,
    /// `extra` is the index of the table.
    Switch,
    /// `right` is the number of monitors that the frame should hold. A `void` method returns any long.
    Return(Type),
    Throw,
    GetStatic(Type),
    PutStatic(Type),
    GetField(Type),
    PutField(Type),
    ArrayLength,
    ArrayLoad(Type),
    ArrayStore(Type),
    /// `right` is just above the arguments.
    Invoke(InvokeKind),
    New,
    NewArray(Type),
    /// `right` is just above the lengths.
    NewMultiArray,
    CheckCast,
    InstanceOf,
    MonitorEnter,
    MonitorExit,
    RegisterFinalizer,
}

macro_rules! operations {
    (
        plain: $($plain:ident)*;
        types: $($ty:ident)*;
        numbers: $($number:ident)*;
        arithmetic: $($arithmetic:ident)*;
        bitwise: $($bitwise:ident)*;
        narrow: $($narrow:ident)*;
        conditions: $($condition:ident)*;
        calls: $($call:ident)*;
    ) => {{
        use {Operation::*, Right::*};
        &[
            $($plain,)*
            $(GetStatic(Type::$ty), PutStatic(Type::$ty), GetField(Type::$ty), PutField(Type::$ty),)*
            $(ArrayLoad(Type::$ty), ArrayStore(Type::$ty), NewArray(Type::$ty), Return(Type::$ty),)*
            $(Negate(Kind::$number), Compare(Kind::$number),)*
            $(Convert(Kind::$number, Type::Int), Convert(Kind::$number, Type::Long),)*
            $(Convert(Kind::$number, Type::Float), Convert(Kind::$number, Type::Double),)*
            $(Convert(Kind::Int, Type::$narrow),)*
            $(Binary(Kind::Float, BinaryOp::$arithmetic, InSlot), Binary(Kind::Double, BinaryOp::$arithmetic, InSlot),)*
            $(Binary(Kind::Int, BinaryOp::$arithmetic, InSlot), Binary(Kind::Int, BinaryOp::$arithmetic, Immediate),)*
            $(Binary(Kind::Long, BinaryOp::$arithmetic, InSlot), Binary(Kind::Long, BinaryOp::$arithmetic, Immediate),)*
            $(Binary(Kind::Int, BinaryOp::$bitwise, InSlot), Binary(Kind::Int, BinaryOp::$bitwise, Immediate),)*
            $(Binary(Kind::Long, BinaryOp::$bitwise, InSlot), Binary(Kind::Long, BinaryOp::$bitwise, Immediate),)*
            $(If(Kind::Int, Condition::$condition, InSlot), If(Kind::Int, Condition::$condition, Immediate),)*
            If(Kind::Ref, Condition::Eq, InSlot), If(Kind::Ref, Condition::Eq, Immediate),
            If(Kind::Ref, Condition::Ne, InSlot), If(Kind::Ref, Condition::Ne, Immediate),
            $(Invoke(InvokeKind::$call),)*
        ]
    }};
}

pub const OPERATIONS: &[Operation] = operations! {
    plain: Move MoveTwo Set Constant Rearrange Goto Switch Throw ArrayLength New NewMultiArray CheckCast InstanceOf
        MonitorEnter MonitorExit RegisterFinalizer;
    types: Boolean Byte Char Short Int Long Float Double Ref;
    numbers: Int Long Float Double;
    arithmetic: Add Sub Mul Div Rem;
    bitwise: Shl Shr Ushr And Or Xor;
    narrow: Byte Char Short;
    conditions: Eq Ne Lt Ge Gt Le;
    calls: Static Special Virtual Interface Dynamic Handle Basic LinkToStatic LinkToSpecial LinkToVirtual;
};

const _: () = assert!(OPERATIONS.len() <= 256);

impl Operation {
    pub fn code(self) -> u8 {
        static CODES: LazyLock<FxHashMap<Operation, u8>> =
            LazyLock::new(|| OPERATIONS.iter().copied().zip(0..=u8::MAX).collect());
        CODES[&self]
    }
}
