//! Strings of Latin-1 bytes, and their conversion to and from chars.

use super::arguments::Numbers;
use super::arrays::first_difference;
use super::or_declined;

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

pub extern "C" fn inflate(source: Numbers, from: i32, mut target: Numbers, to: i32, count: i32) -> i64 {
    or_declined(|| {
        let (bytes, chars) = (source.get::<u8>(from, count)?, target.get_mut::<u16>(to, count, &[&source])?);
        chars.iter_mut().zip(bytes).for_each(|(char, &byte)| *char = byte.into());
        Some(0)
    })
}

/// Copies chars until one is above `largest`, and gives their number.
#[inline(always)]
fn narrow(source: Numbers, from: i32, mut target: Numbers, to: i32, count: i32, largest: u16) -> Option<i32> {
    let (mut chars, bytes) = (source.get::<u16>(from, count)?, target.get_mut::<u8>(to, count, &[&source])?);
    // A loop that does not stop early is vectorized.
    if chars.iter().fold(0, |all, char| all | char) > largest {
        chars = &chars[..chars.iter().take_while(|&&char| char <= largest).count()];
    }
    bytes.iter_mut().zip(chars).for_each(|(byte, &char)| *byte = char as u8);
    Some(chars.len() as i32)
}

/// 0 unless all fit.
pub extern "C" fn compress(source: Numbers, from: i32, target: Numbers, to: i32, count: i32) -> i64 {
    or_declined(|| narrow(source, from, target, to, count, 0xFF).map(|copied| if copied == count { count } else { 0 }))
}

pub extern "C" fn encode_ascii(source: Numbers, from: i32, target: Numbers, to: i32, count: i32) -> i64 {
    or_declined(|| narrow(source, from, target, to, count, 0x7F))
}
