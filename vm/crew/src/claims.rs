//! Deciding which thread copies an object, or marks it. A thread that is alone passes `is_shared` as false, and spares
//! itself the locked instruction.

use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::pause;

/// A header with this bit is the address of the object's copy.
pub const FORWARDED: u64 = 4;
/// With `FORWARDED`: the copy is still being made. The header's high half is as it was.
const UNFINISHED: u64 = 1;

pub enum Claim {
    /// The caller must copy the object, and then `forward` it. This was its header.
    Won(u64),
    /// The address of its finished copy.
    Copied(usize),
}

#[inline(always)]
pub fn claim_header(header: &AtomicU64, is_shared: bool) -> Claim {
    let (mut word, mut rounds) = (header.load(Acquire), 0);
    if word & FORWARDED == 0 {
        if !is_shared {
            return Claim::Won(word);
        }
        match header.compare_exchange(word, word | FORWARDED | UNFINISHED, Acquire, Acquire) {
            Ok(_) => return Claim::Won(word),
            Err(found) => word = found,
        }
    }
    while word & UNFINISHED != 0 {
        pause(&mut rounds);
        word = header.load(Acquire);
    }
    Claim::Copied((word & !FORWARDED) as usize)
}

/// `copy` is a multiple of 8.
#[inline(always)]
pub fn forward(header: &AtomicU64, copy: usize) {
    header.store(copy as u64 | FORWARDED, Release);
}

/// Sets these bits, which are only ever set together. Says whether this call was the first to.
#[inline(always)]
pub fn claim_bits(word: &AtomicU64, bits: u64, is_shared: bool) -> bool {
    let (first, before) = (bits & bits.wrapping_neg(), word.load(Relaxed));
    if before & first != 0 {
        return false;
    }
    if is_shared {
        return word.fetch_or(bits, Relaxed) & first == 0;
    }
    word.store(before | bits, Relaxed);
    true
}
