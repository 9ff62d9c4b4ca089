//! JNI's functions for strings. Each that gives characters gives a copy.

use lanner_classfile::text::to_modified_utf8;

use super::arrays::c_copy;
use crate::Result;
use crate::heap::Local;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::thread::Thread;

fn units_in(thread: &Thread, string: &Local, start: i32, count: i32) -> Result<Vec<u16>> {
    let units = string.units();
    let part = usize::try_from(start)
        .ok()
        .zip(usize::try_from(count).ok())
        .and_then(|(start, count)| units.get(start..start + count));
    part.map(<[u16]>::to_vec).ok_or_else(|| thread.throw_named(Exception::StringIndexOutOfBounds.class_name(), None))
}

/// `None` for a string from `AllocObject`.
fn constructed_units(string: &Local) -> Option<Vec<u16>> {
    string.get_ref(known().string_value).map(|_| string.units())
}

fn terminated_utf8(units: &[u16]) -> Vec<u8> {
    [to_modified_utf8(units), vec![0]].concat()
}

c_functions! { #[inline(never)] {
    fn from_units(thread, units: usize, count: i32) -> Local {
        // SAFETY: JNI requires that many units.
        let units = if count > 0 { unsafe { std::slice::from_raw_parts(units as *const u16, count as usize) } } else { &[] };
        thread.new_string_of_units(units)
    }

    fn from_utf8(thread, text: Option<String>) -> Option<Local> {
        text.map(|text| thread.new_string(&text)).transpose()
    }

    fn length(_, string: Local) -> i32 {
        Ok(string.units().len() as i32)
    }

    fn utf8_length(_, string: Local) -> i32 {
        Ok(to_modified_utf8(&string.units()).len() as i32)
    }

    fn units(_, string: Local, is_copy: usize) -> usize {
        // SAFETY: JNI requires null or a `jboolean`.
        Ok(constructed_units(&string).map_or(0, |units| unsafe { c_copy(&[units, vec![0]].concat(), is_copy) }))
    }

    fn utf8(_, string: Local, is_copy: usize) -> usize {
        // SAFETY: JNI requires null or a `jboolean`.
        Ok(constructed_units(&string).map_or(0, |units| unsafe { c_copy(&terminated_utf8(&units), is_copy) }))
    }

    fn release(_, _: usize, copy: usize) -> () {
        // SAFETY: JNI requires a pointer that `c_copy` gave.
        unsafe { libc::free(copy as *mut _) };
        Ok(())
    }

    fn region(thread, string: Local, start: i32, count: i32, buffer: usize) -> () {
        let units = units_in(thread, &string, start, count)?;
        // SAFETY: JNI requires a buffer that is large enough.
        units.iter().enumerate().for_each(|(index, &unit)| unsafe { (buffer as *mut u16).add(index).write(unit) });
        Ok(())
    }

    fn utf8_region(thread, string: Local, start: i32, count: i32, buffer: usize) -> () {
        let bytes = terminated_utf8(&units_in(thread, &string, start, count)?);
        if buffer != 0 {
            // SAFETY: JNI requires a buffer that is large enough.
            unsafe { (buffer as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }
}}
