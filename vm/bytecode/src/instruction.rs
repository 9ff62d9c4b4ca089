//! The typed instruction set. Opcodes that differ only in encoding or operand type are one variant.

use crate::{Kind, Pc, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Instruction {
    Nop,
    Null,
    /// A number that fits 32 bits, as the bits of an `Int` or `Float`, or the value of a `Long`.
    Immediate(Kind, i32),
    /// A pool constant.
    Constant(Kind, u16),
    /// `dconst_0` and `dconst_1`.
    SmallDouble(u8),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Type::Byte` serves boolean arrays too.
    ArrayLoad(Type),
    ArrayStore(Type),
    ArrayLength,
    /// Drops this many slots.
    Pop(u8),
    /// Copies the top `count` slots to below the next `skip`.
    Dup {
        count: u8,
        skip: u8,
    },
    Swap,
    Binary(Kind, BinaryOp),
    Negate(Kind),
    Convert(Kind, Type),
    /// Gives -1, 0 or 1, and the second field if either operand is NaN.
    Compare(Kind, i8),
    If(Test, Pc),
    Goto(Pc),
    /// An index into `Bytecode::switches`.
    Switch(u32),
    Return(Option<Kind>),
    GetStatic(Type, u16),
    PutStatic(Type, u16),
    GetField(Type, u16),
    PutField(Type, u16),
    Invoke(Invoke),
    New(u16),
    NewArray(Type),
    /// The pool index of the element class.
    NewRefArray(u16),
    /// The dimensions given, and the pool index of the array class.
    NewMultiArray(u8, u16),
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
    /// Pops an object, and makes it finalizable if its class has a finalizer. No opcode decodes to it: see
    /// `Bytecode::object_constructor`.
    RegisterFinalizer,
}

const _: () = assert!(size_of::<Instruction>() == 8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    /// A shift's count is an int, whatever is shifted.
    #[inline]
    pub const fn right_kind(self, left: Kind) -> Kind {
        if matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr) { Kind::Int } else { left }
    }

    pub const fn faults_on_zero(self, kind: Kind) -> bool {
        matches!(self, BinaryOp::Div | BinaryOp::Rem) && !kind.is_floating()
    }
}

/// Each value is the set of orderings that satisfy it: 1 for less, 2 for equal, 4 for greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq = 2,
    Ne = 5,
    Lt = 1,
    Ge = 6,
    Gt = 4,
    Le = 3,
}

impl Condition {
    #[inline]
    pub const fn holds(self, ordering: std::cmp::Ordering) -> bool {
        self as u8 >> (ordering as i8 + 1) & 1 != 0
    }

    pub const fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Ge => Self::Lt,
            Self::Gt => Self::Le,
            Self::Le => Self::Gt,
        }
    }

    /// The same test with its operands exchanged.
    pub const fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Ge => Self::Le,
            Self::Gt => Self::Lt,
            Self::Le => Self::Ge,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    /// `Int` or `Ref`.
    pub kind: Kind,
    pub condition: Condition,
    /// Whether one operand is compared with 0 or null, rather than two with each other.
    pub with_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invoke {
    pub kind: InvokeKind,
    /// The receiver included.
    pub argument_slots: u16,
    pub result: Option<Kind>,
    pub index: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Static,
    Special,
    Virtual,
    Interface,
    /// `invokedynamic`: calls a static adapter with one more argument, the appendix.
    Dynamic,
    /// `MethodHandle.invoke`, `invokeExact` and `VarHandle`'s access modes: like `Dynamic`, with a receiver.
    Handle,
    /// `MethodHandle.invokeBasic`: calls the receiver's lambda form with the same arguments.
    Basic,
    /// `MethodHandle.linkTo*`: pops a `MemberName` and calls the method that it names.
    LinkToStatic,
    LinkToSpecial,
    /// `linkToInterface` too.
    LinkToVirtual,
}

impl InvokeKind {
    /// Whether the descriptor leaves out a first argument.
    pub const fn has_receiver(self) -> bool {
        matches!(self, Self::Special | Self::Virtual | Self::Interface | Self::Handle | Self::Basic)
    }

    /// The kind of a call to a signature-polymorphic method (JVMS 2.9.3).
    pub fn polymorphic(class: &str, name: &str) -> Option<InvokeKind> {
        let is_access_mode = || {
            let plain = name.strip_prefix("get").or_else(|| name.strip_prefix("set"));
            plain.is_some_and(|order| ["", "Volatile", "Acquire", "Release", "Opaque"].contains(&order))
                || ["getAnd", "compareAnd", "weakCompareAnd"].iter().any(|update| name.starts_with(update))
        };
        match (class.strip_prefix("java/lang/invoke/")?, name) {
            ("MethodHandle", "invoke" | "invokeExact") => Some(Self::Handle),
            ("MethodHandle", "invokeBasic") => Some(Self::Basic),
            ("MethodHandle", "linkToStatic") => Some(Self::LinkToStatic),
            ("MethodHandle", "linkToSpecial") => Some(Self::LinkToSpecial),
            ("MethodHandle", "linkToVirtual" | "linkToInterface") => Some(Self::LinkToVirtual),
            ("MethodHandle", "linkToNative") => Some(Self::Static),
            ("VarHandle", _) if is_access_mode() => Some(Self::Handle),
            _ => None,
        }
    }
}

impl Instruction {
    /// Whether an exception can start here. One from a return belongs to the caller.
    pub const fn can_throw(self) -> bool {
        use Instruction::*;
        match self {
            Nop
            | Null
            | Immediate(..)
            | SmallDouble(_)
            | Load(..)
            | Store(..)
            | Increment(..)
            | Pop(_)
            | Dup { .. }
            | Swap
            | Negate(_)
            | Convert(..)
            | Compare(..)
            | If(..)
            | Goto(_)
            | Switch(_)
            | Return(_) => false,
            Binary(kind, op) => op.faults_on_zero(kind),
            Constant(..) | ArrayLoad(_) | ArrayStore(_) | ArrayLength | GetStatic(..) | PutStatic(..)
            | GetField(..) | PutField(..) | Invoke(_) | New(_) | NewArray(_) | NewRefArray(_) | NewMultiArray(..)
            | Throw | CheckCast(_) | InstanceOf(_) | MonitorEnter | MonitorExit | RegisterFinalizer => true,
        }
    }

    /// The slots popped and the value pushed. `Dup` and `Swap` only rearrange, and give `(0, None)`.
    #[inline]
    pub fn stack_effect(self) -> (usize, Option<Kind>) {
        use Instruction::*;
        match self {
            Nop | Increment(..) | Goto(_) | Dup { .. } | Swap => (0, None),
            Null | New(_) => (0, Some(Kind::Ref)),
            Immediate(kind, _) | Constant(kind, _) | Load(kind, _) => (0, Some(kind)),
            SmallDouble(_) => (0, Some(Kind::Double)),
            Store(kind, _) => (kind.slots(), None),
            ArrayLoad(ty) => (2, Some(ty.kind())),
            ArrayStore(ty) => (2 + ty.kind().slots(), None),
            ArrayLength | InstanceOf(_) => (1, Some(Kind::Int)),
            Pop(count) => (count.into(), None),
            Binary(kind, op) => (kind.slots() + op.right_kind(kind).slots(), Some(kind)),
            Negate(kind) => (kind.slots(), Some(kind)),
            Convert(from, to) => (from.slots(), Some(to.kind())),
            Compare(kind, _) => (2 * kind.slots(), Some(Kind::Int)),
            If(test, _) => (2 - usize::from(test.with_zero), None),
            Switch(_) | Throw | MonitorEnter | MonitorExit | RegisterFinalizer => (1, None),
            Return(kind) => (kind.map_or(0, Kind::slots), None),
            GetStatic(ty, _) => (0, Some(ty.kind())),
            PutStatic(ty, _) => (ty.kind().slots(), None),
            GetField(ty, _) => (1, Some(ty.kind())),
            PutField(ty, _) => (1 + ty.kind().slots(), None),
            Invoke(invoke) => (invoke.argument_slots.into(), invoke.result),
            NewArray(_) | NewRefArray(_) | CheckCast(_) => (1, Some(Kind::Ref)),
            NewMultiArray(dimensions, _) => (dimensions.into(), Some(Kind::Ref)),
        }
    }
}

/// Applies `Dup` to a stack that holds at least `count + skip` slots.
pub fn duplicate<T: Clone>(stack: &mut Vec<T>, count: u8, skip: u8) {
    let (count, top) = (usize::from(count), stack.len());
    stack.extend_from_within(top - count..);
    stack[top - count - usize::from(skip)..].rotate_right(count);
}
