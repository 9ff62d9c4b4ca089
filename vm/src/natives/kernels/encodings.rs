//! Conversions between chars and bytes: Latin-1, ASCII and Base64.

use base64::engine::general_purpose::NO_PAD;
use base64::engine::{Engine, Simd};
use base64_simd::AsOut;
use once_cell::sync::Lazy;

use super::or_declined;
use super::raw::{Bytes, Element, Numbers, equal_lanes, narrow_runs, with_avx2};
use super::scans::{LANES, WIDE, block, each, first_lane, skip_while};

pub extern "C" fn has_negatives(bytes: Bytes, start: i32, count: i32) -> i64 {
    or_declined(|| bytes.get::<u8>(start, count).map(|bytes| ascii_prefix(bytes) < bytes.len()))
}

/// How many units come before the first for which `flaw` is not 0.
#[inline(always)]
fn prefix<T: Element>(units: &[T], flaw: impl Fn(T) -> T) -> usize {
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

fn base64_engine(is_url: bool) -> &'static Simd {
    static ENGINES: Lazy<[Simd; 2]> = Lazy::new(|| [Simd::standard(NO_PAD), Simd::url_safe(NO_PAD)]);
    &ENGINES[usize::from(is_url)]
}

/// For texts under `WIDE`, which the other crate takes one group at a time.
fn short_base64(is_url: bool) -> &'static base64_simd::Base64 {
    if is_url { &base64_simd::URL_SAFE_NO_PAD } else { &base64_simd::STANDARD_NO_PAD }
}

/// The caller gives whole groups of three bytes.
pub extern "C" fn encode_base64(
    _encoder: usize,
    source: Bytes,
    start: i32,
    end: i32,
    mut target: Bytes,
    to: i32,
    is_url: i32,
) -> i64 {
    or_declined(|| {
        let count = end.checked_sub(start).filter(|count| count % 3 == 0)?;
        let (bytes, text) =
            (source.get::<u8>(start, count)?, target.apart_from(&source)?.get_mut(to, (count / 3).checked_mul(4)?)?);
        if bytes.len() < WIDE {
            _ = short_base64(is_url != 0).encode(bytes, text.as_out());
            return Some(0);
        }
        base64_engine(is_url != 0).encode_slice(bytes, text).ok().map(|_| 0)
    })
}

/// Decodes groups of four digits until one has something else in it, and gives the number of bytes.
pub extern "C" fn decode_base64(
    _decoder: usize,
    source: Bytes,
    start: i32,
    end: i32,
    mut target: Bytes,
    to: i32,
    is_url: i32,
) -> i64 {
    or_declined(|| {
        let (text, is_url) = (source.get::<u8>(start, end.checked_sub(start)?)?, is_url != 0);
        let mut decode = |digits: usize| {
            let bytes = target.apart_from(&source)?.get_mut(to, 3 * (digits / 4) as i32)?;
            let (text, count) = (&text[..digits / 4 * 4], bytes.len() as i32);
            let is_decoded = match digits {
                ..WIDE => short_base64(is_url).decode(text, bytes.as_out()).is_ok(),
                _ => base64_engine(is_url).decode_slice(text, bytes).is_ok(),
            };
            is_decoded.then_some(count)
        };
        // In MIME's text a line ends soon, however much follows it.
        match base64_digits(&text[..text.len().min(WIDE)], is_url) {
            ..4 => Some(0),
            digits @ ..WIDE => decode(digits),
            _ => {
                // Any other text is mostly digits up to its padding, and the crate checks those as it goes.
                let near_end = text.len() - 8;
                let likely = near_end + base64_digits(&text[near_end..], is_url);
                decode(likely).or_else(|| decode(base64_digits(text, is_url)))
            }
        }
    })
}

/// How many digits the text starts with.
fn base64_digits(text: &[u8], is_url: bool) -> usize {
    let signs = if is_url { *b"-_" } else { *b"+/" };
    prefix(text, |byte| {
        let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
        u8::from(!(is_letter | (byte.wrapping_sub(b'0') < 10) | (byte == signs[0]) | (byte == signs[1])))
    })
}
