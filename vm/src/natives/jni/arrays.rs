//! JNI's functions for arrays and direct buffers.

use lanner_classfile::Type;

use crate::base::release;
use crate::model::{ClassRef, Exception, FieldRef, primitive_array};
use crate::natives::convert::{AnyResult, Environment, from_c};
use crate::object::{Local, args};
use crate::runtime::{CallJava, Throw, array_class, exceptions, objects};
use crate::thread::{Result, Thread};

fn checked_index(thread: &Thread, array: &Local, index: i32) -> Result<usize> {
    usize::try_from(index)
        .ok()
        .filter(|&index| index < array.len())
        .ok_or_else(|| exceptions::index_out_of_bounds(thread, index, array.len() as i32))
}

pub extern "C" fn new_of<const TYPE: usize>(environment: Environment, length: i32) -> AnyResult {
    let thread = environment.thread();
    from_c(thread, || objects::new_array(thread, primitive_array(Type::PRIMITIVES[TYPE]), length))
}

pub fn new_direct_byte_buffer(thread: &Thread, address: usize, capacity: i64) -> Result<Local> {
    let class = thread.boot_class("java/nio/DirectByteBuffer")?;
    thread.construct(class, release().direct_buffer_descriptor, args![address, capacity])
}

/// A field of `Buffer`, if the object is a direct one.
fn direct_buffer_field(thread: &Thread, buffer: &Local, name: &str) -> Result<Option<FieldRef>> {
    let is_direct = buffer.is_a(thread.boot_class("sun/nio/ch/DirectBuffer")?);
    Ok(thread.boot_class("java/nio/Buffer")?.declared_field(name).filter(|_| is_direct))
}

c_functions! { #[inline(never)] {
    fn length(_, array: Local) -> i32 {
        Ok(array.len() as i32)
    }

    fn new_of_objects(thread, length: i32, element: ClassRef, initial: Option<Local>) -> Local {
        let array = objects::new_array(thread, array_class(thread, element)?, length)?;
        initial.iter().for_each(|initial| (0..array.len()).for_each(|index| array.set_element(index, initial)));
        Ok(array)
    }

    fn element(thread, array: Local, index: i32) -> Option<Local> {
        Ok(array.element(checked_index(thread, &array, index)?))
    }

    fn set_element(thread, array: Local, index: i32, value: Option<Local>) -> () {
        let index = checked_index(thread, &array, index)?;
        if let Some((value, wanted)) = value.as_ref().zip(array.class().element_class) && !value.is_a(wanted) {
            let (bottom, inner) = (wanted.bottom(), "[]".repeat(wanted.name().matches('[').count()));
            let message = format!("type mismatch: can not store {} to {bottom}[{index}]{inner}", value.class());
            return Err(thread.throw(Exception::ArrayStore, message));
        }
        array.set_element(index, value.as_ref());
        Ok(())
    }

    fn end_critical(thread, array: Local) -> () {
        thread.jni.unpin(&array);
        Ok(())
    }

    fn new_direct_buffer(thread, address: usize, capacity: i64) -> Local {
        new_direct_byte_buffer(thread, address, capacity)
    }

    fn direct_buffer_address(thread, buffer: Local) -> i64 {
        Ok(direct_buffer_field(thread, &buffer, "address")?.map_or(0, |field| buffer.get(field)))
    }

    fn direct_buffer_capacity(thread, buffer: Local) -> i64 {
        Ok(direct_buffer_field(thread, &buffer, "capacity")?.map_or(-1, |field| buffer.get::<i32>(field).into()))
    }
}}
