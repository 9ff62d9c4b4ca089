//! The instructions and their effects. Each comment starts with the operands.

use lanner_bytecode::{BinaryOp, Condition, Type};
use lanner_vm::compiler::kernels::{Kernel, Touches};
use lanner_vm::compiler::layout::object;
use lanner_vm::compiler::{ClassFact, ClassRef, Constant, Fault, FieldRef, Form, MethodRef, ThreadRoot, Trap};

use super::{Boxing, Shape, VectorOp};

/// In Java's calling convention, and in C's.
pub const INTEGER_ARGUMENT_REGISTERS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Parameter,
    Constant(Constant),
    Class(ClassRef),
    Method(MethodRef),
    /// In a frame state, an object that has not been allocated.
    Virtual(Form),
    /// The local in this slot of the frame that on-stack replacement takes over.
    OsrLocal(u32),

    /// `(left, right)`. An integer divisor is not 0.
    Binary(BinaryOp),
    /// `(left, right)`: a sum, difference, quotient or remainder that is known not to wrap.
    Exact(BinaryOp),
    /// `(left, right)`: whether that sum, difference or product would wrap.
    Overflows(BinaryOp),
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
    /// `(class)`: 0 until the class of its arrays has been made, and always for a primitive.
    ArrayClass,
    /// `(class)`
    ClassFact(ClassFact),
    /// `(class)`
    Mirror,
    /// `(class, supertype)`
    IsSubtype,
    /// `(object or null, class)`: the field is the answer for null.
    IsInstance(bool),
    /// `(class)`: also true for the thread that is running its initializer.
    IsInitialized,
    /// `(class)`
    HasFinalizer,
    /// `(receiver's class)`: what a call of this resolved method runs. The class is a subtype of its holder.
    SelectMethod(MethodRef),
    /// `(resolved method, receiver's class)`: the method to run, or 0.
    SelectDynamically,
    CurrentThread,
    /// As it is at this point. `CurrentThread` is one value for the whole call.
    LoadThreadRoot(ThreadRoot),
    /// `(object)`
    StoreThreadRoot(ThreadRoot),
    /// `(object)`: 0 until it has been assigned.
    IdentityHash,

    /// `(object)`, or `()` for a static field. The flag makes the access volatile.
    LoadField(FieldRef, bool),
    /// `(object, value)`, or `(value)` for a static field.
    StoreField(FieldRef, Order),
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
    /// `(array, long index)`: how many elements lie from there to the start of a cache line. A collection may change
    /// that, so it can only be a hint. The index need not be in bounds.
    RestOfLine(Type),
    /// `(source, position, target, position, count)`, all checked.
    CopyElements(Type),
    /// `(byte array, byte array)`: whether they have the same length and contents.
    SameBytes,
    /// `(object or null, offset)`. Without a `heap` it may be anywhere.
    LoadRaw {
        ty: Type,
        volatile: bool,
        heap: Option<Heap>,
    },
    /// `(object or null, offset, value)`
    StoreRaw {
        ty: Type,
        order: Order,
        heap: Option<Heap>,
    },
    /// `(object or null, offset, expected, new)`: the old value.
    CompareAndExchange,
    /// `(object or null, offset, operand)`: the old value.
    AtomicAdd,
    AtomicSwap,
    Fence(Fence),
    /// Tells the CPU that the thread spins. Whatever the loop reads is read again after it.
    Pause,
    /// `(object)`, or `()` in a constructor that is not inlined: no later store is seen before the earlier ones,
    /// which have built the object.
    Publish,
    /// `(object)`
    KeepAlive,
    /// `(value)`: a use that takes no instruction. An object escapes by it.
    Consume,
    /// `(arguments...)`: a long, which is `kernels::DECLINED` if it has done nothing.
    Kernel(Kernel),

    Vector(VectorOp, Shape),
    /// `(vector)`: an object of the Vector API. It need not be one that nothing else is. None is left for the lowering.
    BoxVector(Boxing),
    /// `(object)`, which has that class: its lanes.
    UnboxVector(Boxing),

    /// `()`, or `(value)` for a box: a small object. It reaches no safepoint, so it needs no state.
    Allocate(Form),
    New(ClassRef),
    /// `(array class, length)`, which is not negative.
    NewArray(Type),
    /// `(lengths...)`
    NewMultiArray(ClassRef),
    /// `(object)`, which is cloneable.
    Clone,
    /// `(object)`, whose class has a finalizer.
    RegisterFinalizer,
    /// `(class)`
    Initialize,
    /// `(object)`
    Lock,
    /// `(object)`: whether it was among the monitors, of which the frame has entered this many.
    Unlock(u16),
    /// `()`, or `(object)` where it is known: exits the monitor that was entered last.
    UnlockTop,
    /// `(object)`: enters a monitor that no other thread can hold, as if before the last so many.
    Relock(u16),

    /// `(condition)`: deoptimizes unless the condition's truth is the second field.
    Guard(Trap, bool),
    CheckStack,
    Poll,
    /// `(method, arguments...)`. If it `resumes`, an exception returns here and is left pending.
    ///
    /// For a C function: `(its address as a long, address for errno, address for results, ResultPair, arguments...)`.
    Call {
        resumes: bool,
    },
    /// `(address of a C function, arguments...)`, where an array or null is followed by an offset into it.
    CallCritical,
    /// The pending exception or null.
    PendingException,
    ClearException,
    /// `(details...)`, as `Fault` lists them: the fault's exception.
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
    /// `Math.round`, before its conversion to an integer.
    RoundHalfUp,
    Signum,
    CopySign,
    MultiplyHigh,
    UnsignedMultiplyHigh,
    FusedMultiplyAdd,
    RawBits,
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBytes,
    ReverseBits,
    /// These two need BMI2.
    CompressBits,
    ExpandBits,
    /// From and to the bits of a 16-bit float, as a short. These two need F16C.
    FromHalf,
    ToHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fence {
    Acquire,
    Release,
    Full,
}

/// How a store is ordered with the accesses around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    Release,
    Volatile,
}

/// A part of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Field(FieldRef),
    Element(Type, u32),
    /// All the elements of an array, as one vector.
    Lanes(Shape),
}

impl Place {
    pub fn ty(self) -> Type {
        match self {
            Place::Field(field) => field.ty,
            Place::Element(ty, _) => ty,
            Place::Lanes(shape) => shape.lane,
        }
    }

    pub fn offset(self) -> u32 {
        match self {
            Place::Field(field) => field.offset,
            Place::Element(ty, index) => object::ARRAY_DATA as u32 + index * object::stored_size(ty) as u32,
            Place::Lanes(_) => object::ARRAY_DATA as u32,
        }
    }

    /// In the order of their offsets.
    pub fn all_of(form: Form) -> Vec<Place> {
        let mut places: Vec<Place> = match (form, form.class().element_type().map(Heap::stored)) {
            (Form::Array(_, length), Some(ty)) => (0..length).map(|index| Place::Element(ty, index)).collect(),
            _ => form.class().instance_fields().map(Place::Field).collect(),
        };
        places.sort_by_key(|place| place.offset());
        places
    }
}

/// A part of memory that no other part overlaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Heap {
    Field(FieldRef),
    /// `Byte` serves boolean arrays too.
    Elements(Type),
    /// All that is outside the Java heap.
    Native,
}

impl Heap {
    fn stored(ty: Type) -> Type {
        if ty == Type::Boolean { Type::Byte } else { ty }
    }

    pub fn elements(ty: Type) -> Heap {
        Heap::Elements(Heap::stored(ty))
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
    /// Makes an object, which nothing misses if it is unused.
    Allocates,
    Guard,
    /// Stays in place, but changes no field or element.
    Ordered,
    /// May change any memory, or show the writes of other threads.
    Barrier,
}

impl Effects {
    /// Whether the instruction may be dropped when unused, or be run again after a deoptimization.
    pub fn is_removable(self) -> bool {
        matches!(self, Effects::Pure | Effects::Checked | Effects::Reads(_) | Effects::Allocates)
    }
}

impl Op {
    pub fn effects(self) -> Effects {
        use Op::*;
        match self {
            Binary(BinaryOp::Div | BinaryOp::Rem) => Effects::Checked,
            Parameter | Constant(_) | Class(_) | Method(_) | Virtual(_) | CurrentThread => Effects::Pure,
            Binary(_) | Overflows(_) | Negate | Convert(_) | Compare(_) | Test(..) | InBounds => Effects::Pure,
            Select | Math(_) | ElementClass | ClassFact(_) | Mirror | HasFinalizer => Effects::Pure,
            Exact(_) | ClassOf | ArrayLength | IsSubtype | IsInstance(_) => Effects::Checked,
            SelectMethod(_) | SelectDynamically => Effects::Checked,
            LoadField(field, false) => Effects::Reads(Heap::Field(field)),
            LoadElement { array, .. } => Effects::Reads(Heap::elements(array)),
            SameBytes => Effects::Reads(Heap::Elements(Type::Byte)),
            StoreField(field, Order::Plain) => Effects::Writes(Heap::Field(field)),
            StoreElement { array, .. } | CopyElements(array) => Effects::Writes(Heap::elements(array)),
            StoreRaw { order: Order::Plain, heap: Some(heap), .. } => Effects::Writes(heap),
            Kernel(kernel) => match kernel.touches() {
                Touches::Nothing => Effects::Pure,
                Touches::Reads => Effects::Ordered,
                Touches::Writes(ty) => Effects::Writes(Heap::elements(ty)),
                Touches::WritesAny | Touches::WritesReceiver | Touches::WritesNative => Effects::Barrier,
            },
            Vector(op, shape) => op.effects(shape),
            UnboxVector(_) => Effects::Checked,
            Allocate(_) | BoxVector(_) => Effects::Allocates,
            Guard(..) => Effects::Guard,
            OsrLocal(_) | IdentityHash | ArrayClass | KeepAlive | LoadRaw { volatile: false, .. } => Effects::Ordered,
            New(_) | NewArray(_) | NewMultiArray(_) | Clone | CheckStack | Poll => Effects::Ordered,
            LoadThreadRoot(_) | StoreThreadRoot(_) => Effects::Ordered,
            RestOfLine(_) | Consume => Effects::Ordered,
            PendingException | ClearException | Fence(self::Fence::Release) | Publish | Relock(_) => Effects::Ordered,
            LoadField(_, true) | StoreField(..) | LoadRaw { .. } | StoreRaw { .. } | Fence(_) => Effects::Barrier,
            Pause | CallCritical => Effects::Barrier,
            CompareAndExchange | AtomicAdd | AtomicSwap | Lock | Unlock(_) | UnlockTop => Effects::Barrier,
            IsInitialized | Initialize | RegisterFinalizer | Call { .. } | MakeFault(_) | Throw => Effects::Barrier,
        }
    }

    pub fn result_shape(self) -> Option<Shape> {
        match self {
            Op::Vector(op, shape) => op.gives_vector().then_some(shape),
            Op::UnboxVector(boxing) => Some(boxing.shape),
            _ => None,
        }
    }

    pub fn is_constant(self) -> bool {
        matches!(self, Op::Constant(_) | Op::Class(_) | Op::Method(_))
    }

    /// Whether the result is 0 or 1.
    pub fn is_condition(self) -> bool {
        use Op::*;
        let is_about_class = matches!(self, IsSubtype | IsInstance(_) | IsInitialized | HasFinalizer | ClassFact(_));
        is_about_class || matches!(self, Test(..) | Overflows(_) | InBounds | SameBytes | Unlock(_))
    }

    /// Whether the result is an object that did not exist before.
    pub fn is_fresh(self) -> bool {
        use Op::*;
        matches!(self, Allocate(Form::Instance(_) | Form::Array(..)) | New(_) | NewArray(_) | NewMultiArray(_) | Clone)
    }

    pub fn is_safepoint(self) -> bool {
        use Op::*;
        let allocates = matches!(self, New(_) | NewArray(_) | NewMultiArray(_) | Clone | MakeFault(_));
        allocates || matches!(self, Initialize | RegisterFinalizer | Lock | CheckStack | Poll | Call { .. } | Throw)
    }
}
