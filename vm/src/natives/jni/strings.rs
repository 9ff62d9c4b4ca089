//! JNI's functions for strings. Each that gives characters gives a copy.

use lanner_classfile::text::to_modified_utf8;

use crate::model::{Exception, known};
use crate::object::Local;
use crate::runtime::{MakeStrings, Throw};
use crate::thread::{Result, Thread};

pub fn units_in(thread: &Thread, string: &Local, start: i32, count: i32) -> Result<Vec<u16>> {
    let bounds = usize::try_from(start).ok().zip(usize::try_from(count).ok());
    let part = bounds.and_then(|(start, count)| string.units_in(start..start + count));
    part.ok_or_else(|| thread.throw_named(Exception::StringIndexOutOfBounds.class_name(), None))
}

/// `None` for a string from `AllocObject`.
pub fn constructed_units(string: &Local) -> Option<Vec<u16>> {
    string.get_ref(known().string_value).map(|_| string.units())
}

pub fn terminated_utf8(units: &[u16]) -> Vec<u8> {
    let mut bytes = to_modified_utf8(units);
    bytes.push(0);
    bytes
}

c_functions! { #[inline(never)] {
    fn from_utf8(thread, text: Option<String>) -> Option<Local> {
        text.map(|text| thread.new_string(&text)).transpose()
    }

    fn length(_, string: Local) -> i32 {
        Ok(string.unit_count() as i32)
    }

    fn utf8_length(_, string: Local) -> i64 {
        Ok(to_modified_utf8(&string.units()).len() as i64)
    }
}}
