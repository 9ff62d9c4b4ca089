//! Copying, filling and comparing arrays.

use super::or_declined;
use super::raw::{Element, Numbers, with_widest_vectors};
use super::scans::{LANES, WIDE, first_difference};
use crate::heap;
use crate::object::RawRef;

pub extern "C" fn copy(source: Option<RawRef>, from: i32, target: Option<RawRef>, to: i32, count: i32) -> i64 {
    or_declined(|| heap::try_copy_array(source?, from, target?, to, count).then_some(0))
}

pub extern "C" fn fill_all<T: Element>(array: Numbers<T>, value: u64) -> i64 {
    let length = array.len();
    fill::<T>(array, 0, length, value)
}

pub extern "C" fn fill<T: Element>(mut array: Numbers<T>, start: i32, end: i32, value: u64) -> i64 {
    or_declined(|| {
        let (elements, value) = (array.get_mut(start, end.checked_sub(start)?)?, T::from_bits(value));
        match size_of_val(elements) {
            ..WIDE => elements.fill(value),
            _ => with_widest_vectors(
                #[inline(always)]
                || elements.fill(value),
            ),
        }
        Some(0)
    })
}

pub extern "C" fn fill_all_references(array: Option<RawRef>, value: Option<RawRef>) -> i64 {
    fill_references(array, 0, array.map_or(0, RawRef::length), value)
}

pub extern "C" fn fill_references(array: Option<RawRef>, start: i32, end: i32, value: Option<RawRef>) -> i64 {
    or_declined(|| {
        let array = array.filter(|array| 0 <= start && start <= end && end <= array.length())?;
        array.class().element_class().filter(|&class| value.is_none_or(|it| it.class().is_subtype_of(class)))?;
        let indices = start as usize..end as usize;
        match indices.len() {
            ..LANES => array.fill_slots(indices, value),
            _ => with_widest_vectors(
                #[inline(always)]
                || array.fill_slots(indices, value),
            ),
        }
        Some(0)
    })
}

/// Two nulls are left to the method.
pub extern "C" fn equals<T>(a: Numbers<T>, b: Numbers<T>) -> i64 {
    or_declined(|| {
        let (a, b) = (a.all::<u8>()?, b.all::<u8>()?);
        Some(a.len() == b.len() && first_difference(a, b).is_none())
    })
}

/// Reverses the bytes of each element, which has 2, 4 or 8.
pub fn reverse_each(bytes: &mut [u8], width: usize) {
    with_widest_vectors(
        #[inline(always)]
        || match width {
            2 => bytes.as_chunks_mut().0.iter_mut().for_each(|it| *it = u16::from_le_bytes(*it).to_be_bytes()),
            4 => bytes.as_chunks_mut().0.iter_mut().for_each(|it| *it = u32::from_le_bytes(*it).to_be_bytes()),
            _ => bytes.as_chunks_mut().0.iter_mut().for_each(|it| *it = u64::from_le_bytes(*it).to_be_bytes()),
        },
    )
}
