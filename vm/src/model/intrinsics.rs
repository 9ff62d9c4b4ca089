//! The library methods that a compiler may replace by its own code. Each also has bytecode or a native
//! implementation, so a tier that does not know one just calls it.

use lanner_bytecode::BinaryOp;
use lanner_classfile::{Kind, Signature, Type};

use super::class::ClassFact;
use super::kernels::Kernel;
use super::method::Method;
use super::vectors;
use crate::base::flags;

/// An object that the VM keeps for the running thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ThreadRoot {
    /// The `java.lang.Thread`, which may be a virtual one.
    Current,
    /// That of the OS thread.
    Carrier,
    ScopedValueCache,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Sqrt,
    Min(Kind),
    Max(Kind),
    Abs(Kind),
    Floor,
    Ceil,
    Rint,
    MultiplyHigh,
    UnsignedMultiplyHigh,
    FusedMultiplyAdd(Option<Kernel>),
    /// `Math.pow`
    Power(Kernel),
    Round,
    Signum,
    CopySign,
    /// `Math.addExact` and its kin.
    Exact(BinaryOp),
    /// Reinterprets the bits of this kind as the other kind of that size.
    RawBits(Kind),
    BitCount(Kind),
    LeadingZeros(Kind),
    TrailingZeros(Kind),
    ReverseBytes(Kind),
    ReverseBits,
    /// `Integer.compress` and `expand`, and those of `Long`.
    CompressBits,
    ExpandBits,
    /// From and to floats of 16 bits.
    FromHalf(Kernel),
    ToHalf(Kernel),
    /// That of a box class with a cache.
    ValueOf,
    ArrayCopy,
    /// Whether two byte arrays have the same length and contents.
    SameBytes(Option<Kernel>),
    Clone,
    NewArray,
    /// `Array.getLength`.
    GetLength,
    GetClass,
    GetSuperclass,
    /// `Class.isArray` and its kin.
    ClassFact(ClassFact),
    /// `Object.hashCode`, where nothing overrides it, and `System.identityHashCode`.
    IdentityHash,
    GetThreadRoot(ThreadRoot),
    /// To the last argument.
    SetThreadRoot(ThreadRoot),
    /// A native method that does nothing.
    Nothing,
    /// `Thread.onSpinWait`. The library counts its spins, so each must take as long as the CPU's pause.
    SpinWait,
    IsInstance,
    IsAssignableFrom,
    CallerClass,
    IsCompileConstant,
    /// A method that returns its first argument, and does nothing else that compiled code needs.
    FirstArgument,
    /// `StringUTF16.getChar` and `putChar`: an unchecked char in a byte array.
    GetUtf16Char,
    PutUtf16Char,
    /// `Reference.get`: its load must not be reused across a safepoint.
    ReferenceGet,
    RefersTo,
    ReachabilityFence,
    /// An empty static method, such as one that `CompileCommand=blackhole` names. Its arguments are computed, and escape.
    Blackhole,
    /// `Unsafe`'s accesses by (object or null, offset).
    UnsafeGet {
        ty: Type,
        volatile: bool,
    },
    UnsafePut {
        ty: Type,
        volatile: bool,
    },
    /// It serves opaque stores too.
    UnsafePutRelease(Type),
    GetAndAdd,
    GetAndSet,
    CompareAndSet(Type),
    CompareAndExchange(Type),
    LoadFence,
    StoreFence,
    FullFence,
    AllocateInstance,
    /// `MethodHandle.linkToNative`
    Downcall,
    /// An operation of the Vector API.
    Vector(vectors::Call),
    Kernel(Kernel),
}

impl Intrinsic {
    /// What a tier calls that has no instructions of its own for the method.
    #[inline]
    pub fn kernel(self) -> Option<Kernel> {
        match self {
            Intrinsic::Kernel(kernel) | Intrinsic::Power(kernel) => Some(kernel),
            Intrinsic::FromHalf(kernel) | Intrinsic::ToHalf(kernel) => Some(kernel),
            Intrinsic::FusedMultiplyAdd(kernel) | Intrinsic::SameBytes(kernel) => kernel,
            _ => None,
        }
    }

    /// For a method of a boot class.
    pub(crate) fn recognize(class: &str, name: &str, descriptor: &str, signature: Signature) -> Option<Intrinsic> {
        use Intrinsic::*;
        if flags().is_intrinsic_disabled(class, name, descriptor) {
            return None;
        }
        let is_uniform = || matches!(descriptor, "(II)I" | "(JJ)J");
        let kind = || signature.parameters().next().map(Type::kind);
        let kernel = || self::Kernel::find(class, name, descriptor);
        Some(match (class, name) {
            ("java/lang/Math" | "java/lang/StrictMath", "sqrt") => Sqrt,
            ("java/lang/Math", "min") => Min(kind()?),
            ("java/lang/Math", "max") => Max(kind()?),
            ("java/lang/Math", "abs") => Abs(kind()?),
            ("java/lang/Math", "floor") => Floor,
            ("java/lang/Math", "ceil") => Ceil,
            ("java/lang/Math", "rint") => Rint,
            ("java/lang/Math", "multiplyHigh") => MultiplyHigh,
            ("java/lang/Math", "unsignedMultiplyHigh") => UnsignedMultiplyHigh,
            ("java/lang/Math", "fma") => FusedMultiplyAdd(kernel()),
            ("java/lang/Math", "pow") => Power(kernel()?),
            ("java/lang/Math", "round") => Round,
            ("java/lang/Math", "signum") => Signum,
            ("java/lang/Math", "copySign") => CopySign,
            ("java/lang/Math", "addExact") => Exact(BinaryOp::Add),
            ("java/lang/Math", "subtractExact") => Exact(BinaryOp::Sub),
            ("java/lang/Math", "multiplyExact") if is_uniform() => Exact(BinaryOp::Mul),
            ("java/lang/Integer" | "java/lang/Long" | "java/lang/Short" | "java/lang/Character", "valueOf") => {
                (kind()? != Kind::Ref).then_some(ValueOf)?
            }
            ("java/lang/StringLatin1", "equals") => SameBytes(kernel()),
            ("java/lang/Object", "clone") => Clone,
            ("java/lang/reflect/Array", "newArray") => NewArray,
            ("java/lang/reflect/Array", "getLength") => GetLength,
            ("java/lang/Class", "isAssignableFrom") => IsAssignableFrom,
            ("java/lang/Class", "getSuperclass") => GetSuperclass,
            ("java/lang/Class", "isArray") => ClassFact(self::ClassFact::IsArray),
            ("java/lang/Class", "isInterface") => ClassFact(self::ClassFact::IsInterface),
            ("java/lang/Class", "isPrimitive") => ClassFact(self::ClassFact::IsPrimitive),
            ("java/lang/Class", "isHidden") => ClassFact(self::ClassFact::IsHidden),
            ("jdk/internal/reflect/Reflection", "getCallerClass") => CallerClass,
            ("java/lang/invoke/MethodHandle", "linkToNative") => Downcall,
            ("java/lang/invoke/MethodHandleImpl", "isCompileConstant") => IsCompileConstant,
            ("java/lang/invoke/MethodHandleImpl", "profileBoolean") => FirstArgument,
            ("java/lang/ref/Reference" | "java/lang/ref/PhantomReference", "refersTo0") => RefersTo,
            ("java/lang/Float", "floatToRawIntBits" | "intBitsToFloat") => RawBits(kind()?),
            ("java/lang/Double", "doubleToRawLongBits" | "longBitsToDouble") => RawBits(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "bitCount") => BitCount(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "numberOfLeadingZeros") => LeadingZeros(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "numberOfTrailingZeros") => TrailingZeros(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "reverseBytes") => ReverseBytes(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "reverse") => ReverseBits,
            ("java/lang/Integer" | "java/lang/Long", "compress") => CompressBits,
            ("java/lang/Integer" | "java/lang/Long", "expand") => ExpandBits,
            ("java/lang/Float", "float16ToFloat") => FromHalf(kernel()?),
            ("java/lang/Float", "floatToFloat16") => ToHalf(kernel()?),
            ("java/lang/System", "arraycopy") => ArrayCopy,
            ("java/lang/Object", "getClass") => GetClass,
            ("java/lang/Object", "hashCode") | ("java/lang/System", "identityHashCode") => IdentityHash,
            ("java/lang/Thread", "currentThread") => GetThreadRoot(ThreadRoot::Current),
            ("java/lang/Thread", "currentCarrierThread") => GetThreadRoot(ThreadRoot::Carrier),
            ("java/lang/Thread", "scopedValueCache") => GetThreadRoot(ThreadRoot::ScopedValueCache),
            ("java/lang/Thread", "setCurrentThread") => SetThreadRoot(ThreadRoot::Current),
            ("java/lang/Thread", "setScopedValueCache") => SetThreadRoot(ThreadRoot::ScopedValueCache),
            ("java/lang/Thread", "ensureMaterializedForStackWalk") => Blackhole,
            ("java/lang/Thread", "clearInterruptEvent") => Nothing,
            ("java/lang/VirtualThread", _) if name.starts_with("notifyJvmti") => Nothing,
            ("java/lang/Thread", "onSpinWait") => SpinWait,
            ("java/lang/Class", "isInstance") => IsInstance,
            ("java/lang/StringUTF16", "getChar") => GetUtf16Char,
            ("java/lang/StringUTF16", "putChar") => PutUtf16Char,
            ("java/lang/ref/Reference", "get") => ReferenceGet,
            ("java/lang/ref/Reference", "reachabilityFence") => ReachabilityFence,
            ("jdk/internal/misc/Unsafe", _) if let Some(access) = Self::recognize_unsafe(name, signature) => access,
            ("jdk/internal/vm/vector/VectorSupport", "maybeRebox") => FirstArgument,
            _ if let Some(call) = vectors::Call::find(class, name, descriptor, signature) => Vector(call),
            _ => Kernel(kernel()?),
        })
    }

    /// For the VM's own implementation of a native method. That of `Unsafe`'s accesses needs it even where it is disabled.
    #[inline(always)]
    pub fn of_native(method: &Method) -> Option<Intrinsic> {
        method.intrinsic.or_else(|| Self::recognize_disabled(method))
    }

    #[cold]
    fn recognize_disabled(method: &Method) -> Option<Intrinsic> {
        (method.holder.name() == "jdk/internal/misc/Unsafe")
            .then(|| Self::recognize_unsafe(method.name(), method.signature()))?
    }

    fn recognize_unsafe(name: &str, signature: Signature) -> Option<Intrinsic> {
        const TYPES: [&str; 9] = ["Boolean", "Byte", "Char", "Short", "Int", "Long", "Float", "Double", "Reference"];
        let parameters: Vec<Type> = signature.parameters().collect();
        let ty = parameters.get(2).copied().or(signature.result());
        let access = ty.filter(|_| parameters.starts_with(&[Type::Ref, Type::Long]));
        let parts = access.and_then(|ty| Some((ty, name.split_once(TYPES[ty as usize])?)));
        let is_word = |ty| matches!(ty, Type::Int | Type::Long | Type::Ref);
        Some(match (name, parts, parameters.len()) {
            ("loadFence", ..) => Intrinsic::LoadFence,
            ("storeFence", ..) => Intrinsic::StoreFence,
            ("fullFence", ..) => Intrinsic::FullFence,
            ("allocateInstance", ..) => Intrinsic::AllocateInstance,
            (_, Some((ty, ("get", mode @ ("" | "Unaligned" | "Volatile")))), 2) => {
                Intrinsic::UnsafeGet { ty, volatile: mode == "Volatile" }
            }
            (_, Some((ty, ("put", mode @ ("" | "Unaligned" | "Volatile")))), 3) => {
                Intrinsic::UnsafePut { ty, volatile: mode == "Volatile" }
            }
            (_, Some((ty, ("put", "Release" | "Opaque"))), 3) => Intrinsic::UnsafePutRelease(ty),
            (_, Some((Type::Int | Type::Long, ("getAndAdd", ""))), 3) => Intrinsic::GetAndAdd,
            (_, Some((ty, ("getAndSet", ""))), 3) if is_word(ty) => Intrinsic::GetAndSet,
            (_, Some((ty, ("compareAndSet", ""))), _) if is_word(ty) => Intrinsic::CompareAndSet(ty),
            (_, Some((ty, ("compareAndExchange", ""))), _) if is_word(ty) => Intrinsic::CompareAndExchange(ty),
            _ => return None,
        })
    }
}
