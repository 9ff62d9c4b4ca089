//! JNI's functions that follow a pointer from C, or hand one out. They rest on what JNI requires of its callers.

use std::ptr::slice_from_raw_parts_mut;

use jni_sys::{JNI_ABORT, JNI_COMMIT, JNI_ERR, JNI_OK, JavaVMAttachArgs};
use lanner_classfile::Type;

use super::strings::{constructed_units, terminated_utf8, units_in};
use super::{GLOBAL_TAG, TAG_BITS, WEAK_TAG, is_supported};
use crate::model::{ClassRef, Exception, FieldRef};
use crate::natives::convert::{c_text, resolve};
use crate::object::{Local, Strong, Value, Weak};
use crate::runtime::{Definition, MakeStrings, Throw, define, foreign};
use crate::thread::{Result, Thread, exit_handlers};
use crate::tiering::assumptions;

/// A copy that C frees.
///
/// # Safety
/// `is_copy` is null, or points to a `jboolean`.
unsafe fn c_copy<T: Copy>(values: &[T], is_copy: usize) -> usize {
    // SAFETY: the caller's promise, and the new memory is large enough.
    unsafe {
        if let Some(is_copy) = (is_copy as *mut bool).as_mut() {
            *is_copy = true;
        }
        let copy = libc::malloc(size_of_val(values).max(1)).cast::<T>();
        if !copy.is_null() {
            copy.copy_from_nonoverlapping(values.as_ptr(), values.len());
        }
        copy as usize
    }
}

/// The bytes of part of a primitive array, until the next safepoint.
#[inline]
fn region(thread: &Thread, array: &Local, start: i32, count: i32) -> Result<*mut [u8]> {
    let ty = array
        .class()
        .element_type()
        .filter(|&ty| ty != Type::Ref)
        .ok_or_else(|| thread.throw(Exception::IllegalArgument, "not a primitive array"))?;
    let (end, length) = (i64::from(start) + i64::from(count), array.len());
    if count < 0 {
        return Err(thread.throw(Exception::ArrayIndexOutOfBounds, format_args!("Length {count} is negative")));
    }
    if start < 0 || end > length as i64 {
        let message = format!("Array region {start}..{end} out of bounds for length {length}");
        return Err(thread.throw(Exception::ArrayIndexOutOfBounds, message));
    }
    Ok(slice_from_raw_parts_mut(
        array.with_raw(|array| array.element_address(ty, start as usize)) as *mut u8,
        count as usize * ty.size(),
    ))
}

/// `bytes` is what a C caller passed, with `length` bytes.
pub fn define_from_c(thread: &Thread, bytes: usize, length: i32, definition: Definition) -> Result<ClassRef> {
    // SAFETY: JNI requires that of its callers.
    let bytes = (length > 0).then(|| unsafe { std::slice::from_raw_parts(bytes as *const u8, length as usize) });
    let bytes = bytes.unwrap_or_default();
    define(thread, bytes.to_vec().into(), definition)
}

pub unsafe extern "C" fn attach<const IS_DAEMON: bool>(
    _: usize,
    out: &mut *const Thread,
    arguments: Option<&JavaVMAttachArgs>,
) -> i32 {
    if exit_handlers::have_begun() {
        return JNI_ERR;
    }
    if Thread::current_address().is_null() {
        let arguments = arguments.filter(|arguments| is_supported(arguments.version));
        // SAFETY: JNI requires null or a C string, and null or a global reference, which is read once the thread runs.
        unsafe {
            let name = arguments.filter(|it| !it.name.is_null()).map(|it| c_text(it.name));
            foreign::attach(name, |_| Local::from_bits(resolve(arguments?.group as usize)), IS_DAEMON);
        }
    }
    *out = Thread::current_environment();
    if out.is_null() { JNI_ERR } else { JNI_OK }
}

c_functions! { #[inline(never)] {
    fn copy_elements(thread, array: Local, is_copy: usize) -> usize {
        // SAFETY: no safepoint comes between, and JNI requires null or a `jboolean`.
        Ok(unsafe { c_copy(&*region(thread, &array, 0, array.len() as i32)?, is_copy) })
    }

    fn release_elements(thread, array: Local, copy: usize, mode: i32) -> () {
        let bytes = region(thread, &array, 0, array.len() as i32)?;
        // SAFETY: JNI requires the pointer that `copy_elements` gave for this array.
        unsafe {
            if mode != JNI_ABORT {
                libc::memcpy(bytes.cast(), copy as *const _, bytes.len());
            }
            if mode != JNI_COMMIT {
                libc::free(copy as *mut _);
            }
        }
        Ok(())
    }

    fn read_region(thread, array: Local, start: i32, count: i32, buffer: usize) -> () {
        // SAFETY: JNI requires a buffer that is large enough.
        region(thread, &array, start, count).map(|bytes| unsafe { (buffer as *mut u8).copy_from(bytes.cast(), bytes.len()) })
    }

    fn write_region(thread, array: Local, start: i32, count: i32, buffer: usize) -> () {
        // SAFETY: JNI requires a buffer that is large enough.
        region(thread, &array, start, count).map(|bytes| unsafe { bytes.cast::<u8>().copy_from(buffer as *const u8, bytes.len()) })
    }

    fn begin_critical(thread, array: Local, is_copy: usize) -> usize {
        let bytes = region(thread, &array, 0, 0)?;
        thread.jni.pin(&array);
        // SAFETY: JNI requires null or a `jboolean`.
        if let Some(is_copy) = unsafe { (is_copy as *mut bool).as_mut() } {
            *is_copy = false;
        }
        Ok(bytes.cast::<u8>() as usize)
    }

    fn string_from_units(thread, units: usize, count: i32) -> Local {
        // SAFETY: JNI requires that many units.
        let units = if count > 0 { unsafe { std::slice::from_raw_parts(units as *const u16, count as usize) } } else { &[] };
        thread.new_string_of_units(units)
    }

    fn string_units(_, string: Local, is_copy: usize) -> usize {
        // SAFETY: JNI requires null or a `jboolean`.
        Ok(constructed_units(&string).map_or(0, |units| unsafe { c_copy(&[units, vec![0]].concat(), is_copy) }))
    }

    fn string_utf8(_, string: Local, is_copy: usize) -> usize {
        // SAFETY: JNI requires null or a `jboolean`.
        Ok(constructed_units(&string).map_or(0, |units| unsafe { c_copy(&terminated_utf8(&units), is_copy) }))
    }

    fn release_string(_, _: usize, copy: usize) -> () {
        // SAFETY: JNI requires a pointer that `c_copy` gave.
        unsafe { libc::free(copy as *mut _) };
        Ok(())
    }

    fn string_region(thread, string: Local, start: i32, count: i32, buffer: usize) -> () {
        let units = units_in(thread, &string, start, count)?;
        // SAFETY: JNI requires a buffer that is large enough.
        units.iter().enumerate().for_each(|(index, &unit)| unsafe { (buffer as *mut u16).add(index).write(unit) });
        Ok(())
    }

    fn string_utf8_region(thread, string: Local, start: i32, count: i32, buffer: usize) -> () {
        let bytes = terminated_utf8(&units_in(thread, &string, start, count)?);
        if buffer != 0 {
            // SAFETY: JNI requires a buffer that is large enough.
            unsafe { (buffer as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }

    fn delete_global(_, handle: usize) -> () {
        match handle & TAG_BITS {
            // SAFETY: it came from `new_global`.
            GLOBAL_TAG => drop(unsafe { Strong::from_address(handle - GLOBAL_TAG) }),
            // SAFETY: it came from `new_weak`.
            WEAK_TAG => drop(unsafe { Weak::from_address(handle - WEAK_TAG) }),
            _ => {}
        }
        Ok(())
    }

    /// The value is in one of the last two, according to its type. For a static field, `object` is its class.
    fn set_field(thread, object: Local, field: FieldRef, integer: usize, float: f64) -> () {
        assumptions::field_exposed(thread, field);
        let value = match field.ty {
            // SAFETY: JNI requires a value of the field's type.
            Type::Ref => Value::Ref(unsafe { Local::from_bits(resolve(integer)) }),
            Type::Float | Type::Double => Value::Bits(float.to_bits()),
            _ => Value::Bits(integer as u64),
        };
        if field.access.is_static() { thread.set_static(field, &value) } else { object.set_value(field, &value) }
        Ok(())
    }
}}
