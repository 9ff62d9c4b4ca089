//! Java text as `str`, without loss.
//!
//! Java allows lone surrogates and `str` does not. Each one is held as a character of the last private-use plane
//! (an *escape*). A pair that would spell an escape is held as two escapes, so the mapping is one to one.

use std::borrow::Cow;
use std::ops::RangeInclusive;

const ESCAPE_OFFSET: u32 = 0x10_0000;
const ESCAPES: RangeInclusive<u32> = ESCAPE_OFFSET + 0xD800..=ESCAPE_OFFSET + 0xDFFF;

pub fn from_utf16(units: &[u16]) -> String {
    let escape = |unit: u16| char::from_u32(ESCAPE_OFFSET + u32::from(unit));
    let mut text = String::with_capacity(units.len());
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok(c) if ESCAPES.contains(&u32::from(c)) => {
                text.extend(c.encode_utf16(&mut [0; 2]).iter().filter_map(|&unit| escape(unit)));
            }
            Ok(c) => text.push(c),
            Err(lone) => text.extend(escape(lone.unpaired_surrogate())),
        }
    }
    text
}

pub fn to_utf16(text: &str) -> Vec<u16> {
    let mut units = Vec::with_capacity(text.len());
    for c in text.chars() {
        if ESCAPES.contains(&u32::from(c)) {
            units.push((u32::from(c) - ESCAPE_OFFSET) as u16);
        } else {
            units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
        }
    }
    units
}

/// Nearly all of a class file's text is ASCII without a NUL, which needs no decoding.
#[inline]
pub(crate) fn as_plain_ascii(bytes: &[u8]) -> Option<&str> {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // A byte's top bit ends up set if it was, or if the byte is 0.
    let flaws = |word: &[u8; 8]| u64::from_ne_bytes(*word) | u64::from_ne_bytes(*word).wrapping_sub(ONES);
    let is_plain = match bytes.last_chunk() {
        Some(last) => bytes.as_chunks().0.iter().fold(flaws(last), |all, word| all | flaws(word)) & ONES << 7 == 0,
        None => bytes.iter().all(|byte| (1..0x80).contains(byte)),
    };
    // SAFETY: ASCII is UTF-8.
    is_plain.then(|| unsafe { str::from_utf8_unchecked(bytes) })
}

/// Decodes modified UTF-8 (JVMS 4.4.7); `None` if it is malformed.
pub fn from_modified_utf8(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if let Some(text) = as_plain_ascii(bytes) {
        return Some(Cow::Borrowed(text));
    }
    let mut units = Vec::with_capacity(bytes.len());
    let mut rest = bytes.iter().map(|&byte| u16::from(byte));
    while let Some(lead) = rest.next() {
        let mut tail = || rest.next().filter(|byte| byte & 0xC0 == 0x80).map(|byte| byte & 0x3F);
        units.push(match lead {
            0x01..=0x7F => lead,
            0xC0..=0xDF => (lead & 0x1F) << 6 | tail()?,
            0xE0..=0xEF => (lead & 0x0F) << 12 | tail()? << 6 | tail()?,
            _ => return None,
        });
    }
    Some(Cow::Owned(from_utf16(&units)))
}

/// Whether a character other than NUL takes more bytes than it needs.
pub(crate) fn has_overlong_form(bytes: &[u8]) -> bool {
    bytes.windows(2).any(|pair| matches!(pair, [0xC0, 0x81..=0xBF] | [0xC1, _] | [0xE0, 0x80..0xA0]))
}

pub fn to_modified_utf8(units: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(units.len() + 1);
    // With no early exit, both of these loops vectorize.
    if units.iter().fold(true, |is_plain, unit| is_plain & (0x01..=0x7F).contains(unit)) {
        bytes.extend(units.iter().map(|&unit| unit as u8));
        return bytes;
    }
    let tail = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    for &unit in units {
        match unit {
            0x01..=0x7F => bytes.push(unit as u8),
            0 | 0x80..=0x7FF => bytes.extend([0xC0 | (unit >> 6) as u8, tail(unit)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, tail(unit >> 6), tail(unit)]),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_unit_survives_a_round_trip() {
        let pair_spelling_an_escape = [0xDBF6, 0xDC00];
        for units in [&[0x41, 0, 0xE9, 0x20AC][..], &[0xD800], &[0xDC00, 0xD83D, 0xDE00], &pair_spelling_an_escape] {
            let bytes = to_modified_utf8(units);
            assert_eq!(to_utf16(&from_modified_utf8(&bytes).unwrap()), units);
        }
    }

    #[test]
    fn a_flaw_is_found_at_any_place_in_text_of_any_length() {
        for length in 1..30 {
            assert!(as_plain_ascii(&vec![1; length]).is_some() && as_plain_ascii(&vec![0x7F; length]).is_some());
            for (place, flaw) in (0..length).flat_map(|place| [0, 0x80, 0xFF].map(|flaw| (place, flaw))) {
                let mut bytes = vec![b'a'; length];
                bytes[place] = flaw;
                assert_eq!(as_plain_ascii(&bytes), None);
            }
        }
    }

    #[test]
    fn a_pair_reads_as_its_character() {
        assert_eq!(from_utf16(&[0xD83D, 0xDE00]), "😀");
    }

    #[test]
    fn standard_utf8_that_is_not_modified_utf8_is_refused() {
        for bytes in [&[0][..], "😀".as_bytes(), &[0xC3], &[0x80]] {
            assert_eq!(from_modified_utf8(bytes), None);
        }
    }
}
