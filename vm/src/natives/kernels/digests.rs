//! The compression functions of the digests.

use super::fields::{FieldName, Instance};
use super::or_declined;
use super::raw::{Bytes, Element, Ints, Longs, Numbers};

/// Takes one block of `B` bytes into a state of `S` words.
#[inline(always)]
fn compress<T: Element, const S: usize, const B: usize>(
    function: fn(&mut [T; S], &[[u8; B]]),
    (mut state, bytes, start): (Numbers<T>, Bytes, i32),
) -> i64 {
    or_declined(|| {
        function(
            state.apart_from(&bytes)?.get_mut(0, S as i32)?.first_chunk_mut()?,
            bytes.get(start, B as i32)?.as_chunks().0,
        );
        Some(0)
    })
}

pub extern "C" fn md5(state: Ints, bytes: Bytes, start: i32) -> i64 {
    compress(md5::block_api::compress, (state, bytes, start))
}

pub extern "C" fn sha1(state: Ints, bytes: Bytes, start: i32) -> i64 {
    compress(sha1::block_api::compress, (state, bytes, start))
}

pub extern "C" fn sha256(state: Ints, bytes: Bytes, start: i32) -> i64 {
    compress(sha2::block_api::compress256, (state, bytes, start))
}

pub extern "C" fn sha512(state: Longs, bytes: Bytes, start: i32) -> i64 {
    compress(sha2::block_api::compress512, (state, bytes, start))
}

/// The state is 200 bytes or 25 longs, by the JDK's update. Both are the same in memory.
pub extern "C" fn sha3(digest: Instance, bytes: Bytes, start: i32) -> i64 {
    static STATE: FieldName = FieldName::new("sun/security/provider/SHA3", "state");
    static BUFFER: FieldName = FieldName::new("sun/security/provider/DigestBase", "buffer");
    or_declined(|| {
        let block = bytes.get(start, digest.array::<u8>(&BUFFER)?.len())?;
        match digest.array::<u8>(&STATE) {
            Some(mut state) => absorb(state.apart_from(&bytes)?.get_mut(0, 25)?, block),
            None => absorb(digest.array::<u64>(&STATE)?.get_mut(0, 25)?, block),
        }
    })
}

pub extern "C" fn keccak(mut state: Longs) -> i64 {
    or_declined(|| absorb(state.get_mut(0, 25)?, &[]))
}

fn absorb(lanes: &mut [u64], block: &[u8]) -> Option<i32> {
    let lanes = lanes.first_chunk_mut()?;
    lanes.iter_mut().zip(block.as_chunks().0).for_each(|(lane, &word)| *lane ^= u64::from_le_bytes(word));
    keccak::Keccak::new().with_f1600(|permute| permute(lanes));
    Some(0)
}
