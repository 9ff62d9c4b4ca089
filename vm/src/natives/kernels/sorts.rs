//! Sorting numbers, without the branches that a CPU cannot predict.

use smallvec::SmallVec;

use super::or_declined;
use super::raw::{Element, Numbers, with_avx2};

/// The library splits a longer range, and comes back with the parts. So a safepoint waits for under a millisecond.
const MAX_COUNT: i32 = 1 << 16;

/// The library is the faster at merging runs that are this long on average.
const MIN_RUN: usize = 512;

/// Sorts by insertion for as long as an element moves by two places on average, and says whether that has been to the end.
fn sort_if_nearly_sorted<T: Copy + Ord>(keys: &mut [T]) -> bool {
    let mut moves = 0;
    for end in 1..keys.len() {
        let (key, mut place) = (keys[end], end);
        if keys[end - 1] <= key {
            continue;
        }
        while place > 0 && keys[place - 1] > key {
            keys[place] = keys[place - 1];
            place -= 1;
        }
        keys[place] = key;
        moves += end - place;
        if moves > 2 * end {
            return false;
        }
    }
    true
}

/// Sorts by `key`, which is its own inverse. It works on a copy, since Rust's sort may panic if another thread changes
/// the elements. The stable sort is the one that makes use of short runs, and the other is faster without them.
#[inline(always)]
fn sort<T: Element + Ord>(mut array: Numbers<T>, start: i32, end: i32, key: impl Fn(T) -> T) -> i64 {
    or_declined(|| {
        let elements = array.get_mut::<T>(start, end.checked_sub(start).filter(|&count| count <= MAX_COUNT)?)?;
        let descents = with_avx2(
            #[inline(always)]
            || elements.iter().zip(elements.iter().skip(1)).map(|(&a, &b)| u32::from(key(a) > key(b))).sum::<u32>(),
        ) as usize;
        if descents == 0 {
            return Some(0);
        }
        let mut keys: SmallVec<[T; 256]> = SmallVec::from_slice(elements);
        keys.iter_mut().for_each(|element| *element = key(*element));
        let may_be_nearly_sorted = 5 * descents < 2 * keys.len();
        if !(may_be_nearly_sorted && sort_if_nearly_sorted(&mut keys)) {
            if descents < keys.len() / MIN_RUN {
                return None;
            }
            let looks_random = (2 * keys.len()..3 * keys.len()).contains(&(5 * descents));
            if looks_random { keys.sort_unstable() } else { keys.sort() }
        }
        elements.iter_mut().zip(keys.iter()).for_each(|(element, &sorted)| *element = key(sorted));
        Some(0)
    })
}

pub extern "C" fn integers<T: Element + Ord>(
    _sorter: usize,
    array: Numbers<T>,
    _depth: i32,
    start: i32,
    end: i32,
) -> i64 {
    sort::<T>(array, start, end, |integer| integer)
}

/// The caller has put aside NaN and -0.0. The other numbers are ordered as their bits are, but backwards below zero.
pub extern "C" fn floats(_sorter: usize, array: Numbers<i32>, _depth: i32, start: i32, end: i32) -> i64 {
    sort::<i32>(array, start, end, |bits| if bits < 0 { bits ^ i32::MAX } else { bits })
}

pub extern "C" fn doubles(_sorter: usize, array: Numbers<i64>, _depth: i32, start: i32, end: i32) -> i64 {
    sort::<i64>(array, start, end, |bits| if bits < 0 { bits ^ i64::MAX } else { bits })
}
