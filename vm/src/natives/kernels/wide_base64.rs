//! Base64 by AVX-512's permutations of bytes, 16 groups at a time. With AVX2 alone it takes several times as long.

use std::arch::x86_64::*;

use super::raw::{load_up_to_64, store_up_to_64};

const ALPHABETS: [&[u8; 64]; 2] = [
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
];

/// The value of each ASCII character as a digit. The others have their top bit set.
const VALUES: [[u8; 128]; 2] = [values_of(ALPHABETS[0]), values_of(ALPHABETS[1])];

const fn values_of(alphabet: &[u8; 64]) -> [u8; 128] {
    let (mut values, mut value) = ([0x80; 128], 0);
    while value < alphabet.len() {
        values[alphabet[value] as usize] = value as u8;
        value += 1;
    }
    values
}

/// Three bytes, in the order that makes them a number in each 32-bit lane, or the other way round.
const fn turned(from_step: usize, to_step: usize) -> [u8; 64] {
    let (mut sources, mut index) = ([0; 64], 0);
    while index < 48 {
        let (group, byte) = (index / 3, index % 3);
        sources[group * to_step + byte] = (group * from_step + 2 - byte) as u8;
        index += 1;
    }
    sources
}

/// The text has four digits for each three bytes.
#[target_feature(enable = "avx512bw,avx512vbmi")]
pub fn encode(bytes: &[u8], text: &mut [u8], is_url: bool) {
    let (alphabet, to_numbers) =
        (load_up_to_64(ALPHABETS[usize::from(is_url)]), load_up_to_64(&const { turned(3, 4) }));
    let first_bits = _mm512_set1_epi64(i64::from_le_bytes([18, 12, 6, 0, 50, 44, 38, 32]));
    let digits_of = |bytes: &[u8]| {
        let numbers = _mm512_permutexvar_epi8(to_numbers, load_up_to_64(bytes));
        _mm512_permutexvar_epi8(_mm512_multishift_epi64_epi8(first_bits, numbers), alphabet)
    };
    let ((blocks, last_bytes), (lines, last_digits)) = (bytes.as_chunks::<48>(), text.as_chunks_mut::<64>());
    for (block, line) in blocks.iter().zip(lines) {
        store_up_to_64(line, digits_of(block));
    }
    store_up_to_64(last_digits, digits_of(last_bytes));
}

/// Decodes groups of four digits until one has something else in it, and gives the number of bytes. There is room for all.
#[target_feature(enable = "avx512bw,avx512vbmi")]
pub fn decode(text: &[u8], bytes: &mut [u8], is_url: bool) -> usize {
    let values = &VALUES[usize::from(is_url)];
    let (low, high) = (load_up_to_64(&values[..64]), load_up_to_64(&values[64..]));
    let to_bytes = load_up_to_64(&const { turned(4, 3) });
    // Gives the bytes, and a bit for each character that is no digit.
    let bytes_of = |text: &[u8]| {
        let characters = load_up_to_64(text);
        let digits = _mm512_permutex2var_epi8(low, characters, high);
        let pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(i16::from_le_bytes([64, 1])));
        let numbers = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 1 << 12));
        (_mm512_permutexvar_epi8(to_bytes, numbers), _mm512_movepi8_mask(_mm512_or_si512(digits, characters)))
    };
    let mut done = 0;
    for (line, block) in text.as_chunks::<64>().0.iter().zip(bytes.as_chunks_mut::<48>().0) {
        let (decoded, 0) = bytes_of(line) else { break };
        store_up_to_64(block, decoded);
        done += 1;
    }
    let (decoded, others) = bytes_of(&text[64 * done..]);
    let count = others.trailing_zeros() as usize / 4 * 3;
    store_up_to_64(&mut bytes[48 * done..][..count], decoded);
    48 * done + count
}
