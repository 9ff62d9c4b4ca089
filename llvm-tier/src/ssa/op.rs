//! The instructions and their effects. Each comment starts with the operands.

use lanner_bytecode::{BinaryOp, Condition, Type};
use lanner_vm::class::{ClassRef, FieldRef, MethodRef};
use lanner_vm::jit::{Constant, Fault, Trap};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Parameter,
    Constant(Constant),
    Class(ClassRef),
    Method(MethodRef),
    /// The local in this slot of the frame that on-stack replacement takes over.
    OsrLocal(u32),

    /// `(left, right)`. An integer divisor is not 0.
    Binary(BinaryOp),
    /// `(left, right)`: an addition that is known not to wrap.
    ExactAdd,
    Negate,
    Convert(Type),
    /// `(left, right)`: -1, 0 or 1, and the field if either is NaN.
    Compare(i8),
    /// `(left, right)`: whether the condition holds, and the second field if either is NaN.
    Test(Condition, bool),
    /// `(index, length)`: whether `0 <= index < length`, for a length that is not negative.
    InBounds,
    /// `(condition, if true, if false)`
    Select,
    Math(Math),

    /// `(object)`
    ClassOf,
    /// `(array)`
    ArrayLength,
    /// `(array class)`: 0 unless the elements are references.
    ElementClass,
    /// `(class)`
    Mirror,
    /// `(class, supertype)`
    IsSubtype,
    /// `(object or null, class)`: the field is the answer for null.
    IsInstance(bool),
    /// `(class)`
    IsInitialized,
    /// `(receiver's class)`: what a call of this resolved method runs. The class is a subtype of its holder.
    SelectMethod(MethodRef),
    /// `(resolved method, receiver's class)`: the method to run, or 0.
    SelectDynamically,
    CurrentThread,
    /// `(object)`: 0 until it has been assigned.
    IdentityHash,

    /// `(object)`, or `()` for a static field. The flag makes the access volatile.
    LoadField(FieldRef, bool),
    /// `(object, value)`, or `(value)` for a static field.
    StoreField(FieldRef),
    /// `(array, index)`. The index is an int or a long, and counts values of type `ty`.
    LoadElement {
        array: Type,
        ty: Type,
    },
    /// `(array, index, value)`
    StoreElement {
        array: Type,
        ty: Type,
    },
    /// `(source, position, target, position, count)`, all checked.
    CopyElements(Type),
    /// `(object or null, offset)`
    LoadRaw {
        ty: Type,
        volatile: bool,
    },
    /// `(object or null, offset, value)`
    StoreRaw {
        ty: Type,
        volatile: bool,
    },
    /// `(object or null, offset, expected, new)`: the old value.
    CompareAndExchange,
    Fence(Fence),
    /// `(object)`
    KeepAlive,

    New(ClassRef),
    /// `(length)`, which is not negative.
    NewArray(ClassRef),
    /// `(lengths...)`
    NewMultiArray(ClassRef),
    /// `(class)`
    Initialize,
    /// `(object)`
    Lock,
    /// `(object)`: whether it was among the monitors, of which the frame has entered this many.
    Unlock(u16),
    /// Exits the monitor that was entered last.
    UnlockTop,

    /// `(condition)`: deoptimizes unless the condition's truth is the second field.
    Guard(Trap, bool),
    CheckStack,
    Poll,
    /// `(method, arguments...)`. If it `resumes`, an exception returns here and is left pending.
    Call {
        resumes: bool,
    },
    /// The pending exception or null.
    PendingException,
    ClearException,
    /// `(a, b)`: the fault's exception.
    MakeFault(Fault),
    /// `(exception)`: leaves the compiled frame.
    Throw,
}

/// Functions of numbers, with the meaning that `java.lang.Math` and the box classes give them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Sqrt,
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Rint,
    MultiplyHigh,
    RawBits,
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    Acquire,
    Release,
    Full,
}

/// A part of memory that no other part overlaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heap {
    Field(FieldRef),
    /// `Byte` serves boolean arrays too.
    Elements(Type),
}

impl Heap {
    pub fn elements(ty: Type) -> Heap {
        Heap::Elements(if ty == Type::Boolean { Type::Byte } else { ty })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// A function of its operands, safe anywhere.
    Pure,
    /// A function of its operands, safe only below the checks that were made on them.
    Checked,
    /// Like `Checked`, until something writes there.
    Reads(Heap),
    Writes(Heap),
    Guard,
    /// Stays in place, but changes no field or element.
    Ordered,
    /// May change any memory, or show the writes of other threads.
    Barrier,
}

impl Effects {
    /// Whether the instruction may be dropped when unused, or be run again after a deoptimization.
    pub fn is_removable(self) -> bool {
        matches!(self, Effects::Pure | Effects::Checked | Effects::Reads(_))
    }
}

impl Op {
    pub fn effects(self) -> Effects {
        use Op::*;
        match self {
            Binary(BinaryOp::Div | BinaryOp::Rem) => Effects::Checked,
            Parameter | Constant(_) | Class(_) | Method(_) | Binary(_) | Negate | Convert(_) | Compare(_)
            | Test(..) | InBounds | Select | Math(_) | ElementClass | Mirror | CurrentThread => Effects::Pure,
            ExactAdd | ClassOf | ArrayLength | IsSubtype | IsInstance(_) | SelectMethod(_) | SelectDynamically => {
                Effects::Checked
            }
            LoadField(field, false) => Effects::Reads(Heap::Field(field)),
            LoadElement { array, .. } => Effects::Reads(Heap::elements(array)),
            StoreField(field) if !field.access.is_volatile() => Effects::Writes(Heap::Field(field)),
            StoreElement { array, .. } | CopyElements(array) => Effects::Writes(Heap::elements(array)),
            Guard(..) => Effects::Guard,
            OsrLocal(_)
            | IdentityHash
            | KeepAlive
            | New(_)
            | NewArray(_)
            | NewMultiArray(_)
            | CheckStack
            | Poll
            | PendingException
            | ClearException
            | Fence(self::Fence::Release)
            | LoadRaw { volatile: false, .. } => Effects::Ordered,
            LoadField(_, true)
            | StoreField(_)
            | LoadRaw { .. }
            | StoreRaw { .. }
            | CompareAndExchange
            | Fence(_)
            | IsInitialized
            | Initialize
            | Lock
            | Unlock(_)
            | UnlockTop
            | Call { .. }
            | MakeFault(_)
            | Throw => Effects::Barrier,
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Class(_) | Op::Method(_))
    }

    /// Whether the result is 0 or 1.
    pub fn is_condition(self) -> bool {
        use Op::*;
        matches!(self, Test(..) | InBounds | IsSubtype | IsInstance(_) | IsInitialized | Unlock(_))
    }

    pub fn is_safepoint(self) -> bool {
        use Op::*;
        let allocates = matches!(self, New(_) | NewArray(_) | NewMultiArray(_) | MakeFault(_));
        allocates || matches!(self, Initialize | Lock | CheckStack | Poll | Call { .. } | Throw)
    }
}
