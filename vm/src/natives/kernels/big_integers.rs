//! `BigInteger`'s products. Its magnitudes are ints with the highest first; here they are longs with the lowest first,
//! which takes a quarter of the multiplications.

use smallvec::{SmallVec, smallvec};

use super::or_declined;
use super::raw::Numbers;

type Limbs = SmallVec<[u64; 96]>;

fn read(array: &Numbers, length: i32) -> Option<Limbs> {
    let limb = |ints: &[u32]| ints.iter().fold(0, |limb, &int| limb << 32 | u64::from(int));
    Some(array.get(0, length)?.rchunks(2).map(limb).collect())
}

fn write(limbs: &[u64], array: &mut Numbers, length: i32) -> Option<i32> {
    let halves = limbs.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
    array.get_mut(0, length, &[])?.iter_mut().rev().zip(halves).for_each(|(int, half)| *int = half);
    Some(0)
}

/// Adds `x * factor` to the start of `sum`, and gives the carry.
#[inline(always)]
fn add_product(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(x).fold(0, |mut carry, (sum, &x)| {
        (*sum, carry) = x.carrying_mul_add(factor, *sum, carry);
        carry
    })
}

fn product(x: &[u64], y: &[u64]) -> Limbs {
    let mut sum: Limbs = smallvec![0; x.len() + y.len()];
    for (index, &factor) in y.iter().enumerate() {
        sum[index + x.len()] = add_product(&mut sum[index..], x, factor);
    }
    sum
}

/// Each product of two different limbs comes twice, so it is made once and doubled.
fn squared(x: &[u64]) -> Limbs {
    let mut sum: Limbs = smallvec![0; 2 * x.len()];
    for (index, &factor) in x.iter().enumerate() {
        sum[index + x.len()] = add_product(&mut sum[2 * index + 1..], &x[index + 1..], factor);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for (pair, &limb) in sum.as_chunks_mut::<2>().0.iter_mut().zip(x) {
        let single = u128::from(pair[1]) << 64 | u128::from(pair[0]);
        let total;
        (total, carry) = (single << 1 | shifted_out).carrying_add(u128::from(limb) * u128::from(limb), carry);
        (*pair, shifted_out) = ([total as u64, (total >> 64) as u64], single >> 127);
    }
    sum
}

/// Divides a product of two residues by 2 to the modulus's width. `inverse` is `-1 / modulus` in 64 bits.
fn reduce(mut product: Limbs, modulus: &[u64], inverse: u64) -> Limbs {
    let (width, mut overflow) = (modulus.len(), false);
    for index in 0..width {
        let factor = product[index].wrapping_mul(inverse);
        let carry = add_product(&mut product[index..], modulus, factor);
        (product[index + width], overflow) = product[index + width].carrying_add(carry, overflow);
    }
    let mut result = Limbs::from_slice(&product[width..]);
    while overflow || result.iter().rev().ge(modulus.iter().rev()) {
        overflow &= !result.iter_mut().zip(modulus).fold(false, |mut borrow, (limb, &other)| {
            (*limb, borrow) = limb.borrowing_sub(other, borrow);
            borrow
        });
    }
    result
}

pub extern "C" fn multiply(x: Numbers, x_length: i32, y: Numbers, y_length: i32, mut z: Numbers) -> i64 {
    or_declined(|| write(&product(&read(&x, x_length)?, &read(&y, y_length)?), &mut z, x_length.checked_add(y_length)?))
}

pub extern "C" fn square(x: Numbers, length: i32, mut z: Numbers, z_length: i32) -> i64 {
    or_declined(|| write(&squared(&read(&x, length)?), &mut z, length.checked_mul(2).filter(|&it| it == z_length)?))
}

/// The callers make the length even, and the modulus odd.
pub extern "C" fn montgomery_multiply(
    a: Numbers,
    b: Numbers,
    n: Numbers,
    length: i32,
    inverse: u64,
    mut z: Numbers,
) -> i64 {
    or_declined(|| {
        write(&reduce(product(&read(&a, length)?, &read(&b, length)?), &read(&n, length)?, inverse), &mut z, length)
    })
}

pub extern "C" fn montgomery_square(a: Numbers, n: Numbers, length: i32, inverse: u64, mut z: Numbers) -> i64 {
    or_declined(|| write(&reduce(squared(&read(&a, length)?), &read(&n, length)?, inverse), &mut z, length))
}
