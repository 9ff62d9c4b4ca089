//! The checksums of `java.util.zip`, of arrays and of direct buffers.

use crc_fast::{CrcAlgorithm, Digest};
use once_cell::sync::Lazy;

use super::or_declined;
use super::raw::{Bytes, Direct, crc32c_by_words};

fn update_crc32(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(crc);
    hasher.update(bytes);
    hasher.finalize()
}

/// The class keeps its checksum inverted.
fn update_crc32c(crc: u32, bytes: &[u8]) -> u32 {
    if bytes.len() < 256
        && let Some(crc) = crc32c_by_words(crc, bytes)
    {
        return crc;
    }
    let mut digest = Digest::new_with_init_state(CrcAlgorithm::Crc32Iscsi, crc.into());
    digest.update(bytes);
    !(digest.finalize() as u32)
}

fn update_adler32(sum: u32, bytes: &[u8]) -> u32 {
    let mut hasher = simd_adler32::Adler32::from_checksum(sum);
    hasher.write(bytes);
    hasher.finish()
}

/// For one byte, the crate's choice of instructions takes longer than this look-up.
pub extern "C" fn crc32_byte(crc: u32, byte: u32) -> i64 {
    static STEPS: Lazy<[u32; 256]> = Lazy::new(|| std::array::from_fn(|byte| !update_crc32(!0, &[byte as u8])));
    (!(STEPS[usize::from((!crc ^ byte) as u8)] ^ !crc >> 8)).into()
}

pub extern "C" fn crc32(crc: u32, bytes: Bytes, start: i32, count: i32) -> i64 {
    or_declined(|| Some(update_crc32(crc, bytes.get(start, count)?)))
}

pub extern "C" fn crc32_direct(crc: u32, buffer: Direct, start: i32, count: i32) -> i64 {
    or_declined(|| buffer.read(start, count, |bytes| update_crc32(crc, bytes)))
}

pub extern "C" fn crc32c(crc: u32, bytes: Bytes, start: i32, end: i32) -> i64 {
    or_declined(|| Some(update_crc32c(crc, bytes.get(start, end.checked_sub(start)?)?)))
}

pub extern "C" fn crc32c_direct(crc: u32, buffer: Direct, start: i32, end: i32) -> i64 {
    or_declined(|| buffer.read(start, end.checked_sub(start)?, |bytes| update_crc32c(crc, bytes)))
}

pub extern "C" fn adler32(sum: u32, bytes: Bytes, start: i32, count: i32) -> i64 {
    or_declined(|| Some(update_adler32(sum, bytes.get(start, count)?)))
}

pub extern "C" fn adler32_direct(sum: u32, buffer: Direct, start: i32, count: i32) -> i64 {
    or_declined(|| buffer.read(start, count, |bytes| update_adler32(sum, bytes)))
}
