//! Java values that are safe to hold across a safepoint.

use lanner_classfile::Type;

use super::local::Local;
use super::place::RawValue;
use super::raw::NoCollection;

/// An argument or a result that is safe to hold across a safepoint. A `void` result is `Bits(0)`.
#[derive(Clone)]
pub enum Value {
    Bits(u64),
    Ref(Option<Local>),
}

impl Value {
    /// A reference's bits are good until the next safepoint.
    pub fn bits(&self) -> u64 {
        match self {
            Value::Bits(bits) => *bits,
            Value::Ref(object) => object.as_ref().map_or(0, Local::bits),
        }
    }

    pub fn object(self) -> Option<Local> {
        if let Value::Ref(object) = self { object } else { None }
    }

    #[inline]
    pub fn raw<'n>(&self, token: &'n NoCollection) -> RawValue<'n> {
        match self {
            Value::Bits(bits) => RawValue::Bits(*bits),
            Value::Ref(object) => RawValue::Ref(object.as_ref().map(|object| object.raw(token))),
        }
    }
}

impl From<RawValue<'_>> for Value {
    #[inline]
    fn from(value: RawValue) -> Self {
        match value {
            RawValue::Bits(bits) => Value::Bits(bits),
            RawValue::Ref(object) => Value::Ref(object.map(Local::of)),
        }
    }
}

impl<T: Primitive> From<T> for Value {
    fn from(value: T) -> Self {
        Value::Bits(value.to_slot())
    }
}

macro_rules! value_from {
    ($($ty:ty => $convert:expr;)*) => {$(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                $convert(value)
            }
        }
    )*};
}

value_from! {
    () => |()| Value::Bits(0);
    Local => |object| Value::Ref(Some(object));
    &Local => |object: &Local| Value::Ref(Some(object.clone()));
    Option<Local> => Value::Ref;
    usize => |address| Value::Bits(address as u64);
}

/// A Rust type that stands for a Java primitive.
pub trait Primitive: Copy {
    const TYPE: Type;
    fn from_slot(bits: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! primitives {
    ($($rust:ty: $java:ident, $from:expr, $to:expr;)*) => {$(
        impl Primitive for $rust {
            const TYPE: Type = Type::$java;

            fn from_slot(bits: u64) -> Self {
                $from(bits)
            }

            fn to_slot(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

primitives! {
    bool: Boolean, |bits| bits as u8 != 0, u64::from;
    u8: Byte, |bits| bits as u8, |value| value as i8 as u64;
    u16: Char, |bits| bits as u16, u64::from;
    i16: Short, |bits| bits as i16, |value| value as u64;
    i32: Int, |bits| bits as i32, |value| value as u64;
    i64: Long, |bits| bits as i64, |value| value as u64;
    f32: Float, |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    f64: Double, f64::from_bits, f64::to_bits;
}

/// The arguments of a call of a Java method.
macro_rules! args {
    ($($value:expr),* $(,)?) => { &[$($crate::object::Value::from($value)),*] };
}
pub(crate) use args;
