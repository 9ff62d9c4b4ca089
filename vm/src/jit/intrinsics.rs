//! The library methods that a compiler may replace by its own code. Each also has bytecode or a native
//! implementation, so a tier that does not know one just calls it.

use lanner_classfile::{Kind, Signature, Type};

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
    /// Reinterprets the bits of this kind as the other kind of that size.
    RawBits(Kind),
    BitCount(Kind),
    LeadingZeros(Kind),
    TrailingZeros(Kind),
    ReverseBytes(Kind),
    ArrayCopy,
    GetClass,
    /// `Object.hashCode`, where nothing overrides it, and `System.identityHashCode`.
    IdentityHash,
    CurrentThread,
    IsInstance,
    /// `StringUTF16.getChar` and `putChar`: an unchecked char in a byte array.
    GetUtf16Char,
    PutUtf16Char,
    /// `Reference.get`: its load must not be reused across a safepoint.
    ReferenceGet,
    ReachabilityFence,
    /// `Unsafe`'s accesses by (object or null, offset).
    UnsafeGet {
        ty: Type,
        volatile: bool,
    },
    UnsafePut {
        ty: Type,
        volatile: bool,
    },
    CompareAndSet(Type),
    CompareAndExchange(Type),
    LoadFence,
    StoreFence,
    FullFence,
    AllocateInstance,
}

impl Intrinsic {
    /// For a method of a boot class.
    pub(crate) fn recognize(class: &str, name: &str, signature: Signature) -> Option<Intrinsic> {
        use Intrinsic::*;
        let kind = || signature.parameters().next().map(Type::kind);
        Some(match (class, name) {
            ("java/lang/Math" | "java/lang/StrictMath", "sqrt") => Sqrt,
            ("java/lang/Math", "min") => Min(kind()?),
            ("java/lang/Math", "max") => Max(kind()?),
            ("java/lang/Math", "abs") => Abs(kind()?),
            ("java/lang/Math", "floor") => Floor,
            ("java/lang/Math", "ceil") => Ceil,
            ("java/lang/Math", "rint") => Rint,
            ("java/lang/Math", "multiplyHigh") => MultiplyHigh,
            ("java/lang/Float", "floatToRawIntBits" | "intBitsToFloat") => RawBits(kind()?),
            ("java/lang/Double", "doubleToRawLongBits" | "longBitsToDouble") => RawBits(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "bitCount") => BitCount(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "numberOfLeadingZeros") => LeadingZeros(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "numberOfTrailingZeros") => TrailingZeros(kind()?),
            ("java/lang/Integer" | "java/lang/Long", "reverseBytes") => ReverseBytes(kind()?),
            ("java/lang/System", "arraycopy") => ArrayCopy,
            ("java/lang/Object", "getClass") => GetClass,
            ("java/lang/Object", "hashCode") | ("java/lang/System", "identityHashCode") => IdentityHash,
            ("java/lang/Thread", "currentThread") => CurrentThread,
            ("java/lang/Class", "isInstance") => IsInstance,
            ("java/lang/StringUTF16", "getChar") => GetUtf16Char,
            ("java/lang/StringUTF16", "putChar") => PutUtf16Char,
            ("java/lang/ref/Reference", "get") => ReferenceGet,
            ("java/lang/ref/Reference", "reachabilityFence") => ReachabilityFence,
            ("jdk/internal/misc/Unsafe", _) => Self::recognize_unsafe(name, signature)?,
            _ => return None,
        })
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
            (_, Some((ty, ("compareAndSet", ""))), _) if is_word(ty) => Intrinsic::CompareAndSet(ty),
            (_, Some((ty, ("compareAndExchange", ""))), _) if is_word(ty) => Intrinsic::CompareAndExchange(ty),
            _ => return None,
        })
    }
}
