//! Copying, filling and comparing arrays.

use super::arguments::{Element, Numbers};
use super::or_declined;
use crate::heap::{self, RawRef};
use crate::signals::lost_pages;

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

/// The index of the first element that differs, or -1.
///
/// # Safety
/// As for `Unsafe`: each base, or null, and offset lead to `count` elements of `1 << shift` bytes.
pub unsafe extern "C" fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, count: i32, shift: i32) -> i64 {
    if count <= 0 {
        return -1;
    }
    // SAFETY: the caller's promise.
    let [left, right] = [a + a_offset, b + b_offset]
        .map(|it| unsafe { std::slice::from_raw_parts(it as *const u8, (count as usize) << shift) });
    let compare = || first_difference(left, right).map_or(-1, |index| (index >> shift) as i64);
    if a == 0 || b == 0 { or_declined(|| lost_pages::attempt(compare)) } else { compare() }
}
