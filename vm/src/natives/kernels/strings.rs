//! Strings of Latin-1 bytes, and their conversion to and from chars.

use super::arrays::first_difference;
use super::or_declined;
use super::raw::Numbers;

pub extern "C" fn compare(a: Numbers, b: Numbers) -> i64 {
    or_declined(|| {
        let (a, b) = (a.get::<u8>(0, a.len())?, b.get::<u8>(0, b.len())?);
        let difference = first_difference(a, b).map(|index| i64::from(a[index]) - i64::from(b[index]));
        Some(difference.unwrap_or(a.len() as i64 - b.len() as i64))
    })
}

fn position(from: i32, found: Option<usize>) -> i64 {
    found.map_or(-1, |index| i64::from(from) + index as i64)
}

pub extern "C" fn find_char(text: Numbers, wanted: i32, from: i32, end: i32) -> i64 {
    or_declined(|| {
        let text = text.get(from, end.checked_sub(from)?)?;
        Some(position(from, u8::try_from(wanted).ok().and_then(|wanted| memchr::memchr(wanted, text))))
    })
}

pub extern "C" fn find(text: Numbers, length: i32, wanted: Numbers, wanted_length: i32, from: i32) -> i64 {
    or_declined(|| {
        let (text, wanted) = (text.get(from, length.checked_sub(from)?)?, wanted.get::<u8>(0, wanted_length)?);
        // Preparing a search for the whole word costs more than most searches take.
        let starts_there = |&index: &usize| text[index..].starts_with(wanted);
        Some(position(from, memchr::memchr_iter(*wanted.first()?, text).find(starts_there)))
    })
}

pub extern "C" fn has_negatives(bytes: Numbers, start: i32, count: i32) -> i64 {
    or_declined(|| Some(!bytes.get::<u8>(start, count)?.is_ascii()))
}

/// Gives the union of the source's bits. Most strings are short, so it ends with a block that overlaps the last,
/// and not with a loop whose length the CPU would have to guess.
#[inline(always)]
fn convert<S: Copy + Into<u16>, T>(source: &[S], target: &mut [T], each: impl Fn(S) -> T + Copy) -> u16 {
    #[inline(always)]
    fn blocks<const N: usize, S: Copy + Into<u16>, T>(source: &[S], target: &mut [T], each: impl Fn(S) -> T) -> u16 {
        let (mut union, mut start, last) = ([0; N], 0, source.len() - N);
        loop {
            let block: [S; N] = std::array::from_fn(|index| source[start..start + N][index]);
            target[start..start + N].iter_mut().zip(block).for_each(|(slot, unit)| *slot = each(unit));
            union = std::array::from_fn(|index| union[index] | block[index].into());
            if start == last {
                return union.into_iter().fold(0, |all, bits| all | bits);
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

pub extern "C" fn inflate(source: Numbers, from: i32, mut target: Numbers, to: i32, count: i32) -> i64 {
    or_declined(|| {
        let (bytes, chars) = (source.get::<u8>(from, count)?, target.get_mut::<u16>(to, count, &[&source])?);
        convert(bytes, chars, u16::from);
        Some(0)
    })
}

/// 0 unless all fit. The callers then drop the target.
pub extern "C" fn compress(source: Numbers, from: i32, mut target: Numbers, to: i32, count: i32) -> i64 {
    or_declined(|| {
        let (chars, bytes) = (source.get::<u16>(from, count)?, target.get_mut::<u8>(to, count, &[&source])?);
        Some(if convert(chars, bytes, |char| char as u8) <= 0xFF { count } else { 0 })
    })
}

/// Copies chars until one is not ASCII, and gives their number.
pub extern "C" fn encode_ascii(source: Numbers, from: i32, mut target: Numbers, to: i32, count: i32) -> i64 {
    or_declined(|| {
        let (mut chars, bytes) = (source.get::<u16>(from, count)?, target.get_mut::<u8>(to, count, &[&source])?);
        // A loop that does not stop early is vectorized.
        if chars.iter().fold(0, |all, char| all | char) > 0x7F {
            chars = &chars[..chars.iter().take_while(|&&char| char <= 0x7F).count()];
        }
        convert(chars, bytes, |char| char as u8);
        Some(chars.len() as i32)
    })
}
