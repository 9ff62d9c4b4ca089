//! `BigInteger`'s products and shifts, and the inner step of its division. Its magnitudes are ints with the highest first. For a product they become longs
//! with the lowest first, which takes a quarter of the multiplications.

use smallvec::SmallVec;

use super::or_declined;
use super::raw::{Ints, with_avx2};

/// Runs `work` with `count` limbs of 0.
#[inline(always)]
fn with_room(count: usize, work: impl FnOnce(&mut [u64]) -> Option<i32>) -> Option<i32> {
    let (mut small, mut middle, mut large);
    work(match count {
        ..=24 => {
            small = [0; 24];
            &mut small[..count]
        }
        25..=160 => {
            middle = [0; 160];
            &mut middle[..count]
        }
        _ => {
            large = vec![0; count];
            &mut large
        }
    })
}

/// Takes the limbs for a number from the start of `room`.
#[inline(always)]
fn read<'a>(ints: &[u32], room: &mut &'a mut [u64]) -> &'a [u64] {
    let limbs;
    (limbs, *room) = std::mem::take(room).split_at_mut(limbs_in(ints));
    let (highest, pairs) = ints.as_rchunks();
    for (limb, &[high, low]) in limbs.iter_mut().zip(pairs.iter().rev()) {
        *limb = u64::from(high) << 32 | u64::from(low);
    }
    if let [highest] = *highest {
        limbs[pairs.len()] = highest.into();
    }
    limbs
}

fn limbs_in(ints: &[u32]) -> usize {
    ints.len().div_ceil(2)
}

#[inline(always)]
fn write(limbs: &[u64], array: &mut Ints, length: i32) -> Option<i32> {
    let (highest, pairs) = array.get_mut::<u32>(0, length)?.as_rchunks_mut();
    for (pair, &limb) in pairs.iter_mut().rev().zip(limbs) {
        *pair = [(limb >> 32) as u32, limb as u32];
    }
    if let [highest] = highest {
        *highest = limbs[pairs.len()] as u32;
    }
    Some(0)
}

/// Adds `x * factor` to the start of `sum`, and gives the carry.
///
/// It takes four limbs at a time, so that the CPU's carry flag lasts through four additions with no product between.
#[inline(always)]
fn add_product(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    let ((sums, sum_rest), (xs, x_rest)) = (sum[..x.len()].as_chunks_mut::<4>(), x.as_chunks::<4>());
    let mut carry = 0;
    for (sum, x) in sums.iter_mut().zip(xs) {
        let (mut low, mut high) = ([0; 4], [carry; 5]);
        for index in 0..4 {
            (low[index], high[index + 1]) = x[index].carrying_mul(factor, 0);
        }
        let (mut first_flag, mut second_flag) = (false, false);
        for index in 0..4 {
            (low[index], first_flag) = low[index].carrying_add(sum[index], first_flag);
        }
        let top = high[4] + u64::from(first_flag);
        for index in 0..4 {
            (sum[index], second_flag) = low[index].carrying_add(high[index], second_flag);
        }
        carry = top + u64::from(second_flag);
    }
    for (sum, &x) in sum_rest.iter_mut().zip(x_rest) {
        (*sum, carry) = x.carrying_mul_add(factor, *sum, carry);
    }
    carry
}

/// `sum` is 0, and as long as both factors.
fn set_product(sum: &mut [u64], x: &[u64], y: &[u64]) {
    let (long, short) = if x.len() < y.len() { (y, x) } else { (x, y) };
    for (index, &factor) in short.iter().enumerate() {
        sum[index + long.len()] = add_product(&mut sum[index..], long, factor);
    }
}

/// Each product of two different limbs comes twice, so it is made once and doubled.
fn set_square(sum: &mut [u64], x: &[u64]) {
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
}

/// Divides a product of two residues by 2 to the modulus's width. `inverse` is `-1 / modulus` in 64 bits.
fn reduce<'a>(product: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    let (width, mut overflow) = (modulus.len(), false);
    for index in 0..width {
        let factor = product[index].wrapping_mul(inverse);
        let carry = add_product(&mut product[index..], modulus, factor);
        (product[index + width], overflow) = product[index + width].carrying_add(carry, overflow);
    }
    let result = &mut product[width..];
    while overflow || result.iter().rev().ge(modulus.iter().rev()) {
        overflow &= !result.iter_mut().zip(modulus).fold(false, |mut borrow, (limb, &other)| {
            (*limb, borrow) = limb.borrowing_sub(other, borrow);
            borrow
        });
    }
    result
}

pub extern "C" fn multiply(x: Ints, x_length: i32, y: Ints, y_length: i32, mut z: Ints) -> i64 {
    or_declined(|| {
        let length = x_length.checked_add(y_length).filter(|&length| length <= z.len())?;
        let (x, y) = (x.get(0, x_length)?, y.get(0, y_length)?);
        with_room(2 * (limbs_in(x) + limbs_in(y)), |mut room| {
            let (x, y) = (read(x, &mut room), read(y, &mut room));
            set_product(room, x, y);
            write(room, &mut z, length)
        })
    })
}

pub extern "C" fn square(x: Ints, length: i32, mut z: Ints, z_length: i32) -> i64 {
    or_declined(|| {
        let x = x.get(0, length).filter(|_| length.checked_mul(2) == Some(z_length))?;
        with_room(3 * limbs_in(x), |mut room| {
            let x = read(x, &mut room);
            set_square(room, x);
            write(room, &mut z, z_length)
        })
    })
}

/// The callers make the length even, and the modulus odd.
pub extern "C" fn montgomery_multiply(a: Ints, b: Ints, n: Ints, length: i32, inverse: u64, mut z: Ints) -> i64 {
    or_declined(|| {
        let (a, b, n) = (a.get(0, length)?, b.get(0, length)?, n.get(0, length)?);
        with_room(5 * limbs_in(n), |mut room| {
            let (a, b, n) = (read(a, &mut room), read(b, &mut room), read(n, &mut room));
            set_product(room, a, b);
            write(reduce(room, n, inverse), &mut z, length)
        })
    })
}

pub extern "C" fn montgomery_square(a: Ints, n: Ints, length: i32, inverse: u64, mut z: Ints) -> i64 {
    or_declined(|| {
        let (a, n) = (a.get(0, length)?, n.get(0, length)?);
        with_room(4 * limbs_in(n), |mut room| {
            let (a, n) = (read(a, &mut room), read(n, &mut room));
            set_square(room, a);
            write(reduce(room, n, inverse), &mut z, length)
        })
    })
}

/// Takes `x * factor` from the ints of `target` that follow `offset`, and gives the borrow. Unless it `STORES`, it only
/// works that out.
pub extern "C" fn subtract_product<const STORES: bool>(
    _receiver: usize,
    mut target: Ints,
    x: Ints,
    factor: u32,
    length: i32,
    offset: i32,
) -> i64 {
    or_declined(|| {
        let (x_highest, x_pairs) = x.get::<u32>(0, length).filter(|_| !target.is(&x))?.as_rchunks::<2>();
        let (highest, pairs) = target.get_mut::<u32>(offset.checked_add(1)?, length)?.as_rchunks_mut::<2>();
        let limb = |[high, low]: [u32; 2]| u64::from(high) << 32 | u64::from(low);
        let mut borrow = 0;
        for (pair, &x) in pairs.iter_mut().zip(x_pairs).rev() {
            let (low, high) = limb(x).carrying_mul(factor.into(), 0);
            let (partial, first) = limb(*pair).overflowing_sub(low);
            let (difference, second) = partial.overflowing_sub(borrow);
            borrow = high + u64::from(first) + u64::from(second);
            if STORES {
                *pair = [(difference >> 32) as u32, difference as u32];
            }
        }
        if let ([highest], &[x]) = (highest, x_highest) {
            let product = u64::from(x) * u64::from(factor) + borrow;
            let (difference, is_short) = highest.overflowing_sub(product as u32);
            borrow = (product >> 32) + u64::from(is_short);
            if STORES {
                *highest = difference;
            }
        }
        Some(borrow as i32)
    })
}

/// Sets `count` ints of `target`, each from two neighbours in `source`, moved left by 1 to 31 bits.
fn funnel(mut target: Ints, to: i32, source: Ints, count: i32, left: i32) -> Option<i32> {
    let left = (1..32).contains(&left).then_some(left)?;
    // The callers also shift in place, in the order that reads each int before it is overwritten.
    let copy: SmallVec<[u32; 128]>;
    let mut ints = source.get::<u32>(0, count.checked_add(1)?)?;
    if target.is(&source) {
        copy = SmallVec::from_slice(ints);
        ints = &copy;
    }
    let results = target.get_mut::<u32>(to, count)?.iter_mut().zip(ints).zip(&ints[1..]);
    with_avx2(
        #[inline(always)]
        || results.for_each(|((result, high), low)| *result = high << left | low >> (32 - left)),
    );
    Some(0)
}

pub extern "C" fn shift_left(target: Ints, source: Ints, to: i32, bits: i32, count: i32) -> i64 {
    or_declined(|| funnel(target, to, source, count, bits))
}

/// The callers make `to` 0 or 1.
pub extern "C" fn shift_right(target: Ints, source: Ints, to: i32, bits: i32, count: i32) -> i64 {
    or_declined(|| funnel(target, to, source, count, 32i32.wrapping_sub(bits)))
}
