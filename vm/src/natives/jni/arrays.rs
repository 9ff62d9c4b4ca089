//! JNI's functions for arrays and direct buffers.

use std::ptr::slice_from_raw_parts_mut;

use jni_sys::{JNI_ABORT, JNI_COMMIT};
use lanner_classfile::Type;

use crate::class::{self, ClassRef};
use crate::heap::{self, Local};
use crate::java::exceptions::{self, Exception};
use crate::natives::convert::{AnyResult, from_c};
use crate::thread::Thread;
use crate::{Result, args};

/// A copy that C frees.
///
/// # Safety
/// `is_copy` is null, or points to a `jboolean`.
pub(super) unsafe fn c_copy<T: Copy>(values: &[T], is_copy: usize) -> usize {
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
    Ok(slice_from_raw_parts_mut(array.raw().element_address(ty, start as usize) as *mut u8, count as usize * ty.size()))
}

fn checked_index(thread: &Thread, array: &Local, index: i32) -> Result<usize> {
    usize::try_from(index)
        .ok()
        .filter(|&index| index < array.len())
        .ok_or_else(|| exceptions::index_out_of_bounds(thread, index, array.len() as i32))
}

pub extern "C" fn new_of<const TYPE: usize>(thread: &Thread, length: i32) -> AnyResult {
    from_c(thread, || heap::new_array(thread, class::primitive_array(Type::PRIMITIVES[TYPE]), length))
}

pub fn new_direct_byte_buffer(thread: &Thread, address: usize, capacity: i32) -> Result<Local> {
    thread.construct(thread.boot_class("java/nio/DirectByteBuffer")?, "(JI)V", args![address, capacity])
}

/// A field of `Buffer`, if the object is a direct one.
fn direct_buffer_field(thread: &Thread, buffer: &Local, name: &str) -> Result<Option<class::FieldRef>> {
    let is_direct = buffer.is_a(thread.boot_class("sun/nio/ch/DirectBuffer")?);
    Ok(thread.boot_class("java/nio/Buffer")?.declared_field(name).filter(|_| is_direct))
}

c_functions! { #[inline(never)] {
    fn length(_, array: Local) -> i32 {
        Ok(array.len() as i32)
    }

    fn new_of_objects(thread, length: i32, element: ClassRef, initial: Option<Local>) -> Local {
        let array = heap::new_array(thread, element.array_class(thread)?, length)?;
        initial.iter().for_each(|initial| (0..array.len()).for_each(|index| array.set_element(index, initial)));
        Ok(array)
    }

    fn element(thread, array: Local, index: i32) -> Option<Local> {
        Ok(array.element(checked_index(thread, &array, index)?))
    }

    fn set_element(thread, array: Local, index: i32, value: Option<Local>) -> () {
        let index = checked_index(thread, &array, index)?;
        if let Some((value, wanted)) = value.as_ref().zip(array.class().element_class) && !value.is_a(wanted) {
            let (bottom, inner) = (wanted.bottom(), "[]".repeat(wanted.name.matches('[').count()));
            let message = format!("type mismatch: can not store {} to {bottom}[{index}]{inner}", value.class());
            return Err(thread.throw(Exception::ArrayStore, message));
        }
        array.set_element(index, value.as_ref());
        Ok(())
    }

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
        thread.jni.critical_sections.update(|count| count + 1);
        // SAFETY: JNI requires null or a `jboolean`.
        if let Some(is_copy) = unsafe { (is_copy as *mut bool).as_mut() } {
            *is_copy = false;
        }
        Ok(bytes.cast::<u8>() as usize)
    }

    fn end_critical(thread) -> () {
        thread.jni.critical_sections.update(|count| count.saturating_sub(1));
        Ok(())
    }

    fn new_direct_buffer(thread, address: usize, capacity: i64) -> Local {
        new_direct_byte_buffer(thread, address, capacity as i32)
    }

    fn direct_buffer_address(thread, buffer: Local) -> i64 {
        Ok(direct_buffer_field(thread, &buffer, "address")?.map_or(0, |field| buffer.get(field)))
    }

    fn direct_buffer_capacity(thread, buffer: Local) -> i64 {
        Ok(direct_buffer_field(thread, &buffer, "capacity")?.map_or(-1, |field| buffer.get::<i32>(field).into()))
    }
}}
