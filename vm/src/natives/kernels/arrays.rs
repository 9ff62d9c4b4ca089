//! Copying, filling and comparing arrays.

use super::or_declined;
use super::raw::{Element, Numbers};
use crate::heap;
use crate::object::RawRef;

pub extern "C" fn copy(source: Option<RawRef>, from: i32, target: Option<RawRef>, to: i32, count: i32) -> i64 {
    or_declined(|| heap::try_copy_array(source?, from, target?, to, count).then_some(0))
}

pub extern "C" fn fill_all<T: Element>(array: Numbers, value: u64) -> i64 {
    let length = array.len();
    fill::<T>(array, 0, length, value)
}

pub extern "C" fn fill<T: Element>(mut array: Numbers, start: i32, end: i32, value: u64) -> i64 {
    or_declined(|| {
        array.get_mut(start, end.checked_sub(start)?, &[])?.fill(T::from_bits(value));
        Some(0)
    })
}

/// The first place at which two slices differ.
#[inline(always)]
pub fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    const WORD: usize = 16;
    let words = a.as_chunks::<WORD>().0.iter().zip(b.as_chunks::<WORD>().0);
    let start = WORD * words.take_while(|(a, b)| a == b).count();
    a[start..].iter().zip(&b[start..]).position(|(a, b)| a != b).map(|index| start + index)
}
