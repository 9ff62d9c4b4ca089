//! Boxes, and the widening conversions of reflection.

use lanner_bytecode::{Type, arithmetic};
use once_cell::sync::OnceCell;

use super::call::CallJava;
use crate::base::fatal;
use crate::model::{ClassRef, FieldRef};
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

/// The `value` field of each, once a box of its type has been made or met.
static VALUE_FIELDS: [OnceCell<FieldRef>; 8] = [const { OnceCell::new() }; _];

fn value_field(ty: Type, class: ClassRef) -> FieldRef {
    let find = || class.declared_field("value").unwrap_or_else(|| fatal(format!("this JDK has no {class}.value")));
    *VALUE_FIELDS[ty as usize].get_or_init(find)
}

/// A reference stays as it is, and `void` becomes null.
pub fn to_object(thread: &Thread, ty: Option<Type>, value: Value) -> Result<Option<Local>> {
    let Some(ty) = ty.filter(|&ty| ty != Type::Ref) else { return Ok(value.object()) };
    let field = match VALUE_FIELDS[ty as usize].get() {
        Some(&field) => field,
        None => value_field(ty, thread.boot_class(BOXES[ty as usize])?),
    };
    let boxed = thread.allocate(field.holder)?;
    boxed.set_value(field, &value);
    Ok(Some(boxed))
}

/// The content of a box as `wanted`, if it is that or widens to it.
pub fn unbox(boxed: &Local, wanted: Type) -> Option<u64> {
    let class = boxed.class();
    let met = VALUE_FIELDS.iter().filter_map(OnceCell::get).find(|field| field.holder == class).copied();
    let field = met.or_else(|| {
        let index = BOXES.iter().position(|&name| name == class.name() && class.is_boot())?;
        Some(value_field(Type::PRIMITIVES[index], class))
    })?;
    widen(field.ty, wanted, boxed.get_value(field).bits())
}

pub fn widen(from: Type, to: Type, bits: u64) -> Option<u64> {
    let widens = from != Type::Boolean
        && from < to
        && !matches!(to, Type::Char | Type::Ref)
        && (from, to) != (Type::Char, Type::Short);
    if from == to { Some(bits) } else { widens.then(|| arithmetic::convert(from.kind(), to, bits)) }
}
