//! The hash codes of strings and arrays: `hash = 31 * hash + element`, without waiting for each product.

use super::or_declined;
use super::raw::{Element, Numbers, with_avx2};

const LANES: usize = 16;
/// `31^LANES` down to `31^0`.
const POWERS: [i32; LANES + 1] = {
    let (mut powers, mut index) = ([0; LANES + 1], 0);
    while index <= LANES {
        powers[index] = 31i32.wrapping_pow((LANES - index) as u32);
        index += 1;
    }
    powers
};

fn one_by_one<T: Element + Into<i32>>(start: i32, elements: &[T]) -> i32 {
    elements.iter().fold(start, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into()))
}

/// Each lane hashes every sixteenth element.
#[inline(always)]
fn in_lanes<T: Element + Into<i32>>(start: i32, elements: &[T]) -> i32 {
    let (rows, rest) = elements.as_chunks::<LANES>();
    let mut lanes = [0; LANES];
    lanes[LANES - 1] = start;
    for row in rows {
        for lane in 0..LANES {
            lanes[lane] = lanes[lane].wrapping_mul(POWERS[0]).wrapping_add(row[lane].into());
        }
    }
    let weighted = lanes.iter().zip(&POWERS[1..]).map(|(lane, &power)| lane.wrapping_mul(power));
    one_by_one(weighted.fold(0, i32::wrapping_add), rest)
}

/// `E` is the array's own type. `START` is 0 for a string's bytes and 1 for an array.
pub extern "C" fn hash<T: Element + Into<i32>, E, const START: i32>(array: Numbers<E>) -> i64 {
    or_declined(|| {
        Some(match array.all::<T>() {
            None => 0,
            Some(all) if all.len() >= LANES => with_avx2(
                #[inline(always)]
                || in_lanes(START, all),
            ),
            Some(all) => one_by_one(START, all),
        })
    })
}
