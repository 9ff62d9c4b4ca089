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

/// Decodes modified UTF-8 (JVMS 4.4.7); `None` if it is malformed.
pub fn from_modified_utf8(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if bytes.is_ascii() && !bytes.contains(&0) {
        return str::from_utf8(bytes).ok().map(Cow::Borrowed);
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
    !bytes.is_ascii()
        && bytes.windows(2).any(|pair| matches!(pair, [0xC0, 0x81..=0xBF] | [0xC1, _] | [0xE0, 0x80..0xA0]))
}

pub fn to_modified_utf8(units: &[u16]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(units.len() + 1);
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
