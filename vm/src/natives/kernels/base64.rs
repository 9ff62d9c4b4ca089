//! The blocks of `java.util.Base64`.

use base64_simd::{AsOut, Base64, STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::encodings::prefix;
use super::or_declined;
use super::raw::{Bytes, decode_base64_widely, encode_base64_widely};

fn engine(is_url: bool) -> &'static Base64 {
    if is_url { &URL_SAFE_NO_PAD } else { &STANDARD_NO_PAD }
}

/// The caller gives whole groups of three bytes.
pub extern "C" fn encode(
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
        if encode_base64_widely(bytes, text, is_url != 0).is_none() {
            _ = engine(is_url != 0).encode(bytes, text.as_out());
        }
        Some(0)
    })
}

/// Decodes groups of four digits until one has something else in it, and gives the number of bytes.
pub extern "C" fn decode(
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
        let room = target.len().checked_sub(to)?;
        let bytes = target.apart_from(&source)?.get_mut::<u8>(to, room)?;
        let (fitting, rest) = text.split_at(text.len().min(bytes.len() / 3 * 4));
        // The method throws if it gets to a group for which there is no room.
        let is_group = |group: &[u8; 4]| group.iter().all(|&byte| is_digit(byte, is_url));
        if rest.first_chunk().is_some_and(is_group) && leading_digits(fitting, is_url) == fitting.len() {
            return None;
        }
        let count = decode_base64_widely(fitting, bytes, is_url).or_else(|| decode_by_crate(fitting, bytes, is_url))?;
        Some(count as i32)
    })
}

/// The digits are counted first, because the crate writes beyond the last good group when it meets a bad one.
fn decode_by_crate(text: &[u8], bytes: &mut [u8], is_url: bool) -> Option<usize> {
    let groups = leading_digits(text, is_url) / 4;
    let (text, bytes) = (&text[..4 * groups], &mut bytes[..3 * groups]);
    engine(is_url).decode(text, bytes.as_out()).ok().map(|bytes| bytes.len())
}

#[inline(always)]
fn is_digit(byte: u8, is_url: bool) -> bool {
    let signs = if is_url { *b"-_" } else { *b"+/" };
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    is_letter | (byte.wrapping_sub(b'0') < 10) | (byte == signs[0]) | (byte == signs[1])
}

fn leading_digits(text: &[u8], is_url: bool) -> usize {
    prefix(text, |byte| u8::from(!is_digit(byte, is_url)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The trials of the kernels meet only the way that the CPU selects.
    #[test]
    fn both_ways_decode_the_groups_before_the_first_other_character() {
        let data: Vec<u8> = (0..300_u32).map(|index| (index * 151 + index / 7) as u8).collect();
        for (is_url, flaw) in [false, true].into_iter().flat_map(|is_url| (0..400).map(move |at| (is_url, at))) {
            let mut text = engine(is_url).encode_to_string(&data).into_bytes();
            text[flaw] = b"=\n\0\xC1"[flaw % 4];
            let (mut by_crate, mut wide) = ([0; 300], [0; 300]);
            let count = decode_by_crate(&text, &mut by_crate, is_url).unwrap();
            assert_eq!(by_crate[..count], data[..flaw / 4 * 3]);
            assert!(by_crate[count..].iter().all(|&byte| byte == 0), "a flaw at {flaw}");
            if let Some(count) = decode_base64_widely(&text, &mut wide, is_url) {
                assert_eq!((count, wide), (flaw / 4 * 3, by_crate));
            }
        }
    }
}
