//! `java.lang.reflect.Array`, and `System.arraycopy`.

use lanner_classfile::Type;

use crate::model::{ClassRef, Exception};
use crate::object::{Local, Value};
use crate::runtime::{Throw, array_class, boxing, objects};
use crate::thread::{Result, Thread};

const MOST_DIMENSIONS: usize = 255;

pub fn new_array(thread: &Thread, component: ClassRef, lengths: &[i32]) -> Result<Local> {
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(thread.throw(Exception::NegativeArraySize, negative));
    }
    let dimensions = component.name().bytes().take_while(|&byte| byte == b'[').count() + lengths.len();
    if component.value_type().is_none() || lengths.is_empty() || dimensions > MOST_DIMENSIONS {
        return Err(thread.throw_named(Exception::IllegalArgument.class_name(), None));
    }
    objects::new_multi_array(
        thread,
        lengths.iter().try_fold(component, |class, _| array_class(thread, class))?,
        lengths,
    )
}

fn element_type(thread: &Thread, array: &Local) -> Result<Type> {
    array.class().element_type().ok_or_else(|| thread.throw(Exception::IllegalArgument, "Argument is not an array"))
}

pub fn length(thread: &Thread, array: &Local) -> Result<i32> {
    element_type(thread, array).map(|_| array.len() as i32)
}

fn position(thread: &Thread, array: &Local, index: i32) -> Result<(Type, usize)> {
    let ty = element_type(thread, array)?;
    let index = usize::try_from(index).ok().filter(|&index| index < array.len());
    Ok((ty, index.ok_or_else(|| thread.throw_named(Exception::ArrayIndexOutOfBounds.class_name(), None))?))
}

fn primitive_position(thread: &Thread, array: &Local, index: i32) -> Result<(Type, usize)> {
    if element_type(thread, array)? == Type::Ref {
        return Err(thread.throw(Exception::IllegalArgument, "Argument is not an array of primitive type"));
    }
    position(thread, array, index)
}

fn converted(thread: &Thread, bits: Option<u64>) -> Result<u64> {
    bits.ok_or_else(|| thread.throw(Exception::IllegalArgument, "argument type mismatch"))
}

pub fn get(thread: &Thread, array: &Local, index: i32) -> Result<Option<Local>> {
    match position(thread, array, index)? {
        (Type::Ref, index) => Ok(array.element(index)),
        (ty, index) => boxing::to_object(thread, Some(ty), Value::Bits(array.primitive_element(index, ty))),
    }
}

pub fn set(thread: &Thread, array: &Local, index: i32, value: Option<Local>) -> Result<()> {
    if value.is_none() && element_type(thread, array)? != Type::Ref {
        return Err(thread.throw_named(Exception::IllegalArgument.class_name(), None));
    }
    let (ty, index) = position(thread, array, index)?;
    match array.class().element_class {
        Some(wanted) if value.as_ref().is_none_or(|value| value.is_a(wanted)) => {
            array.set_element(index, value.as_ref())
        }
        Some(_) => return Err(thread.throw(Exception::IllegalArgument, "array element type mismatch")),
        None => array.set_primitive_element(
            index,
            ty,
            converted(thread, value.and_then(|boxed| boxing::unbox(&boxed, ty)))?,
        ),
    }
    Ok(())
}

/// By the codes of `newarray`.
fn type_with_code(code: i32) -> Type {
    use Type::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long].get((code & 0xFF) as usize - 4).copied().unwrap_or(Ref)
}

jvm_functions! {
    fn JVM_ArrayCopy(thread, _: usize, source: Local, from: i32, target: Local, to: i32, count: i32) -> () {
        objects::copy_array(thread, &source, from, &target, to, count)
    }

    fn JVM_NewArray(thread, component: ClassRef, length: i32) -> Local {
        new_array(thread, component, &[length])
    }

    fn JVM_NewMultiArray(thread, component: ClassRef, lengths: Local) -> Local {
        new_array(thread, component, &lengths.to_vec())
    }

    fn JVM_GetArrayLength(thread, array: Local) -> i32 {
        length(thread, &array)
    }

    fn JVM_GetArrayElement(thread, array: Local, index: i32) -> Option<Local> {
        get(thread, &array, index)
    }

    fn JVM_GetPrimitiveArrayElement(thread, array: Local, index: i32, code: i32) -> Value {
        let (ty, index) = primitive_position(thread, &array, index)?;
        converted(thread, boxing::widen(ty, type_with_code(code), array.primitive_element(index, ty))).map(Value::Bits)
    }

    fn JVM_SetArrayElement(thread, array: Local, index: i32, value: Option<Local>) -> () {
        set(thread, &array, index, value)
    }

    fn JVM_SetPrimitiveArrayElement(thread, array: Local, index: i32, value: i64, code: i32) -> () {
        let ((ty, index), given) = (primitive_position(thread, &array, index)?, type_with_code(code));
        array.set_primitive_element(index, ty, converted(thread, boxing::widen(given, ty, given.narrow(value as u64)))?);
        Ok(())
    }
}
