//! Checksums, and the compression functions of the digests.

use super::or_declined;
use super::raw::{Element, Numbers};

fn update_crc32(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}

pub extern "C" fn crc32_byte(crc: u32, byte: u32) -> i64 {
    update_crc32(crc, &[byte as u8]).into()
}

pub extern "C" fn crc32(crc: u32, bytes: Numbers, start: i32, count: i32) -> i64 {
    or_declined(|| Some(update_crc32(crc, bytes.get(start, count)?)))
}

/// The class keeps its checksum inverted.
pub extern "C" fn crc32c(crc: u32, bytes: Numbers, start: i32, end: i32) -> i64 {
    or_declined(|| Some(!crc32c::crc32c_append(!crc, bytes.get(start, end.checked_sub(start)?)?)))
}

pub extern "C" fn adler32(sum: u32, bytes: Numbers, start: i32, count: i32) -> i64 {
    or_declined(|| {
        let mut hasher = simd_adler32::Adler32::from_checksum(sum);
        hasher.write(bytes.get(start, count)?);
        Some(hasher.finish())
    })
}

/// Takes one block of `B` bytes into a state of `S` words.
#[inline(always)]
fn compress<T: Element, const S: usize, const B: usize>(
    function: fn(&mut [T; S], &[[u8; B]]),
    (mut state, bytes, start): (Numbers, Numbers, i32),
) -> i64 {
    or_declined(|| {
        function(state.get_mut(0, S as i32, &[&bytes])?.first_chunk_mut()?, bytes.get(start, B as i32)?.as_chunks().0);
        Some(0)
    })
}

pub extern "C" fn md5(state: Numbers, bytes: Numbers, start: i32) -> i64 {
    compress(md5::block_api::compress, (state, bytes, start))
}

pub extern "C" fn sha1(state: Numbers, bytes: Numbers, start: i32) -> i64 {
    compress(sha1::block_api::compress, (state, bytes, start))
}

pub extern "C" fn sha256(state: Numbers, bytes: Numbers, start: i32) -> i64 {
    compress(sha2::block_api::compress256, (state, bytes, start))
}

pub extern "C" fn sha512(state: Numbers, bytes: Numbers, start: i32) -> i64 {
    compress(sha2::block_api::compress512, (state, bytes, start))
}
