//! Boxes, and the widening conversions of reflection.

use lanner_bytecode::{Type, arithmetic};

use super::call::CallJava;
use crate::base::fatal;
use crate::model::FieldRef;
use crate::object::{Local, Value};
use crate::thread::{Result, Thread};

/// By `Type`.
const BOXES: [&str; 8] = [
    "java/lang/Boolean",
    "java/lang/Byte",
    "java/lang/Character",
    "java/lang/Short",
    "java/lang/Integer",
    "java/lang/Long",
    "java/lang/Float",
    "java/lang/Double",
];

/// A reference stays as it is, and `void` becomes null.
pub fn to_object(thread: &Thread, ty: Option<Type>, value: Value) -> Result<Option<Local>> {
    let Some(ty) = ty.filter(|&ty| ty != Type::Ref) else { return Ok(value.object()) };
    let boxed = thread.allocate(thread.boot_class(BOXES[ty as usize])?)?;
    boxed.set_value(value_field(&boxed), &value);
    Ok(Some(boxed))
}

fn value_field(boxed: &Local) -> FieldRef {
    boxed.class().declared_field("value").unwrap_or_else(|| fatal(format!("this JDK has no {}.value", boxed.class())))
}

/// The content of a box as `wanted`, if it is that or widens to it.
pub fn unbox(boxed: &Local, wanted: Type) -> Option<u64> {
    let ty =
        Type::PRIMITIVES[BOXES.iter().position(|&name| name == boxed.class().name() && boxed.class().is_boot())?];
    widen(ty, wanted, boxed.get_value(value_field(boxed)).bits())
}

pub fn widen(from: Type, to: Type, bits: u64) -> Option<u64> {
    let widens = from != Type::Boolean
        && from < to
        && !matches!(to, Type::Char | Type::Ref)
        && (from, to) != (Type::Char, Type::Short);
    if from == to { Some(bits) } else { widens.then(|| arithmetic::convert(from.kind(), to, bits)) }
}
