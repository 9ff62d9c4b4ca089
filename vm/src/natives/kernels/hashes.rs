//! The hash codes of strings and arrays: `hash = 31 * hash + element`, without waiting for each product.

use lanner_classfile::Type;

use super::or_declined;
use super::raw::{Element, Numbers, with_avx2};
use crate::object::RawRef;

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

#[inline(always)]
fn of_elements<T: Element + Into<i32>>(start: i32, elements: &[T]) -> i32 {
    match elements.len() {
        ..LANES => one_by_one(start, elements),
        _ => with_avx2(
            #[inline(always)]
            || in_lanes(start, elements),
        ),
    }
}

/// `E` is the array's own type. `START` is 0 for a string's bytes and 1 for an array.
pub extern "C" fn hash<T: Element + Into<i32>, E, const START: i32>(array: Numbers<E>) -> i64 {
    array.all::<T>().map_or(0, |all| of_elements(START, all)).into()
}

/// `kind` is an operand of `newarray`, with that of booleans for unsigned bytes. Chars may lie in a string's bytes.
pub extern "C" fn hash_range(array: Option<RawRef<'static>>, from: i32, count: i32, start: i32, kind: i32) -> i64 {
    fn of_range<T: Element + Into<i32>, E>(array: RawRef<'static>, [from, count, start]: [i32; 3]) -> Option<i32> {
        Numbers::<E>::of(array)?.get::<T>(from, count).map(|elements| of_elements(start, elements))
    }
    or_declined(|| {
        let of_range = match (array?.class().element_type()?, kind) {
            (Type::Byte, 4) => of_range::<u8, u8>,
            (Type::Byte, 5) => of_range::<u16, u8>,
            (Type::Char, 5) => of_range::<u16, u16>,
            (Type::Byte, 8) => of_range::<i8, u8>,
            (Type::Short, 9) => of_range::<i16, u16>,
            (Type::Int, 10) => of_range::<i32, u32>,
            _ => return None,
        };
        of_range(array?, [from, count, start])
    })
}
