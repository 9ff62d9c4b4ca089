//! Conversions between chars and bytes: Latin-1 and ASCII.

use super::or_declined;
use super::raw::{Bytes, Element, Numbers, equal_lanes, narrow_runs, with_avx2};
use super::scans::{LANES, WIDE, block, each, first_lane, skip_while};

pub extern "C" fn has_negatives(bytes: Bytes, start: i32, count: i32) -> i64 {
    or_declined(|| bytes.get::<u8>(start, count).map(|bytes| ascii_prefix(bytes) < bytes.len()))
}

pub extern "C" fn count_positives(bytes: Bytes, start: i32, count: i32) -> i64 {
    or_declined(|| bytes.get::<u8>(start, count).map(|bytes| ascii_prefix(bytes) as i32))
}

/// How many units come before the first for which `flaw` is not 0.
#[inline(always)]
pub fn prefix<T: Element>(units: &[T], flaw: impl Fn(T) -> T) -> usize {
    let zeros = [T::default(); LANES];
    first_lane!(units.len(), |at, width| !equal_lanes(each(block(units, at, width), &flaw), zeros))
        .unwrap_or(units.len())
}

#[inline(always)]
fn ascii_prefix(bytes: &[u8]) -> usize {
    let start = skip_while(bytes, |bytes| bytes.iter().fold(true, |all, byte| all & byte.is_ascii()));
    let rest = &bytes[start..];
    start + prefix(rest, |byte| byte & 0x80)
}

/// Gives the union of the source's bits. Most strings are short, so it ends with a block that overlaps the last,
/// and not with a loop whose length the CPU would have to guess.
#[inline(always)]
fn convert<S: Copy + Into<u16>, T>(source: &[S], target: &mut [T], each: impl Fn(S) -> T + Copy) -> u16 {
    #[inline(always)]
    fn blocks<const N: usize, S: Copy + Into<u16>, T>(source: &[S], target: &mut [T], each: impl Fn(S) -> T) -> u16 {
        let (mut union, mut start, last) = ([0; N], 0, source.len() - N);
        loop {
            let (mut block, slots) = ([source[start]; N], &mut target[start..][..N]);
            block.copy_from_slice(&source[start..][..N]);
            for index in 0..N {
                slots[index] = each(block[index]);
            }
            for index in 0..N {
                union[index] |= block[index].into();
            }
            if start == last {
                return union.iter().fold(0, |all, bits| all | bits);
            }
            start = last.min(start + N);
        }
    }
    match source.len() {
        0 => 0,
        1..4 => blocks::<1, S, T>(source, target, each),
        4..8 => blocks::<4, S, T>(source, target, each),
        8..16 => blocks::<8, S, T>(source, target, each),
        _ => blocks::<16, S, T>(source, target, each),
    }
}

/// Here and below, chars lie in an array of `E`: of chars, or of bytes as in a string.
pub extern "C" fn inflate<E>(source: Bytes, from: i32, mut target: Numbers<E>, to: i32, count: i32) -> i64 {
    or_declined(|| {
        let (bytes, chars) = (source.get::<u8>(from, count)?, target.apart_from(&source)?.get_mut::<u16>(to, count)?);
        match bytes.len() {
            ..WIDE => _ = convert(bytes, chars, u16::from),
            _ => with_avx2(
                #[inline(always)]
                || chars.iter_mut().zip(bytes).for_each(|(char, &byte)| *char = byte.into()),
            ),
        }
        Some(0)
    })
}

/// Copies chars until one is above `MAX`, which is all ones, and gives their number.
#[inline(always)]
fn narrow<const MAX: u16>(chars: &[u16], bytes: &mut [u8]) -> usize {
    // An encoder comes back after each char that it has had to replace.
    if chars.first().is_none_or(|&first| first > MAX) {
        return 0;
    }
    let done = if chars.len() < 64 { 0 } else { narrow_runs(chars, bytes, MAX) };
    let rest = &chars[done..];
    let count = prefix(rest, |char| char & !MAX);
    convert(&rest[..count], &mut bytes[done..], |char| char as u8);
    done + count
}

/// 0 unless all fit. The callers then drop the target.
pub extern "C" fn compress<E>(source: Numbers<E>, from: i32, mut target: Bytes, to: i32, count: i32) -> i64 {
    or_declined(|| {
        let (chars, bytes) = (source.get::<u16>(from, count)?, target.apart_from(&source)?.get_mut::<u8>(to, count)?);
        let all_fit = match chars.len() {
            ..WIDE => convert(chars, bytes, |char| char as u8) <= 0xFF,
            length => narrow::<0xFF>(chars, bytes) == length,
        };
        Some(if all_fit { count } else { 0 })
    })
}

pub extern "C" fn encode<E, const MAX: u16>(
    source: Numbers<E>,
    from: i32,
    mut target: Bytes,
    to: i32,
    count: i32,
) -> i64 {
    or_declined(
        || Some(narrow::<MAX>(source.get(from, count)?, target.apart_from(&source)?.get_mut(to, count)?) as i32),
    )
}

pub extern "C" fn copy_chars(source: Bytes, start: i32, end: i32, mut target: Numbers<u16>, to: i32) -> i64 {
    or_declined(|| {
        let count = end.checked_sub(start)?;
        let chars = source.get::<u16>(start, count)?;
        target.apart_from(&source)?.get_mut(to, count)?.copy_from_slice(chars);
        Some(0)
    })
}
