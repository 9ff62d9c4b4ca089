//! Poly1305's sum modulo 2¹³⁰ - 5, from any starting value. The crate of that name can only start from zero.

use crate::Block;

/// A number in base 2²⁶, lowest digit first. A digit may be negative, or a little too large.
pub type Limbs = [i64; 5];

const LIMB_BITS: u32 = 26;
const LIMB_MASK: u128 = (1 << LIMB_BITS) - 1;
/// The bits that a key may have.
const KEY_MASK: u128 = 0x0FFF_FFFC_0FFF_FFFC_0FFF_FFFC_0FFF_FFFF;

/// Its low 128 bits, and the few above them.
type Sum = (u128, u64);

/// `None` if a digit is far too large.
fn from_limbs(limbs: Limbs) -> Option<Sum> {
    if limbs.iter().fold(0, |all, limb| all | limb.unsigned_abs()) >= 1 << (LIMB_BITS + 1) {
        return None;
    }
    // Four times the modulus makes each digit positive.
    let mut digits = limbs.map(|limb| (limb + 4 * LIMB_MASK as i64) as u128);
    digits[0] -= 16;
    let low: u128 = (0..4).map(|index| digits[index] << (LIMB_BITS * index as u32)).sum();
    let (low, carry) = low.overflowing_add(digits[4] << (4 * LIMB_BITS));
    Some((low, (digits[4] >> (128 - 4 * LIMB_BITS)) as u64 + u64::from(carry)))
}

fn to_limbs((low, high): Sum) -> Limbs {
    let mut limbs = [0, 1, 2, 3, 4].map(|index| (low >> (LIMB_BITS * index) & LIMB_MASK) as i64);
    limbs[4] |= (high << (128 - 4 * LIMB_BITS)) as i64;
    limbs
}

/// Reduces the product only so far that it has at most 4 above its low 128 bits.
#[inline(always)]
fn multiply((low, high): Sum, key: u128) -> Sum {
    let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
    let [a, b, key_low, key_high] = [low, low >> 64, key, key >> 64].map(|it| it as u64);
    // The key's high word is a multiple of 4, and 2¹³⁰ counts as 5.
    let wrapped = key_high + (key_high >> 2);
    let first = product(a, key_low) + product(b, wrapped);
    let second = product(a, key_high) + product(b, key_low) + product(high, wrapped) + (first >> 64);
    let third = product(high, key_low) + (second >> 64);
    let (low, carry) = (u128::from(first as u64) | second << 64).overflowing_add(5 * (third >> 2));
    (low, (third as u64 & 3) + u64::from(carry))
}

/// `None` if the key or the sum is none that Poly1305 can have.
pub fn update(sum: Limbs, key: Limbs, blocks: &[Block]) -> Option<Limbs> {
    let key =
        key.iter().rev().try_fold(0i128, |all, &limb| all.checked_mul(1 << LIMB_BITS)?.checked_add(limb.into()))?;
    let key = Some(key as u128).filter(|key| key & !KEY_MASK == 0)?;
    let add_block = |(low, high): Sum, block: &Block| {
        let (low, carry) = low.overflowing_add(u128::from_le_bytes(*block));
        multiply((low, high + 1 + u64::from(carry)), key)
    };
    let start = from_limbs(sum)?;
    Some(if blocks.is_empty() { sum } else { to_limbs(blocks.iter().fold(start, add_block)) })
}
