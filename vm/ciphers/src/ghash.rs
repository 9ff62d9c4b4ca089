//! GHASH, the hash of AES-GCM. A state or a key is its block, read as a big-endian number.

use std::arch::x86_64::*;

use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use crate::Block;

/// The new state.
pub fn update(state: u128, key: u128, blocks: &[Block]) -> u128 {
    let Some((&first, rest)) = blocks.split_first() else { return state };
    let mut hash = GHash::new(&key.to_be_bytes().into());
    // The crate starts from 0, which comes to the same once the state is added to the first block.
    hash.update(&[(u128::from_be_bytes(first) ^ state).to_be_bytes().into()]);
    hash.update_padded(rest.as_flattened());
    u128::from_be_bytes(hash.finalize().0)
}

/// How many blocks share one reduction.
const GROUP: usize = 16;
/// The terms x^121, x^126 and x^127 of the field's polynomial as RFC 8452 reflects it, divided by x^64.
const POLYNOMIAL: u64 = 0xC200_0000_0000_0000;
/// The shuffle that reverses a block.
const BACKWARDS: u128 = 0x0001_0203_0405_0607_0809_0A0B_0C0D_0E0F;

/// As `update`, two blocks to an instruction. No crate has that, and without it GHASH takes three quarters of the time of
/// AES-GCM.
///
/// It computes in the reflected field of RFC 8452, appendix A, where a product is also divided by x^128.
///
/// # Safety
/// The CPU has AVX2 and VPCLMULQDQ.
#[target_feature(enable = "avx2,vpclmulqdq")]
pub fn update_in_pairs(state: u128, key: u128, blocks: &[Block]) -> u128 {
    update_in_groups(state, key, blocks, |mut state, powers, groups| {
        for group in groups {
            let mut sum = Product::zero();
            // The pair that waits for the state comes last.
            for (index, (&[first, second], &power)) in group.as_chunks().0.iter().zip(&powers).enumerate().rev() {
                let blocks = read(first, second);
                sum.add(if index == 0 { _mm256_xor_si256(blocks, state) } else { blocks }, power);
            }
            state = sum_of_halves(sum.reduce());
        }
        state
    })
}

/// As `update_in_pairs`, four blocks to an instruction.
///
/// # Safety
/// The CPU has AVX-512BW and VPCLMULQDQ.
#[target_feature(enable = "avx512bw,vpclmulqdq")]
pub fn update_in_fours(state: u128, key: u128, blocks: &[Block]) -> u128 {
    let join = |first, second| _mm512_inserti64x4::<1>(_mm512_castsi256_si512(first), second);
    update_in_groups(state, key, blocks, |mut state, powers, groups| {
        let powers = [0, 2, 4, 6].map(|index| join(powers[index], powers[index + 1]));
        let backwards = join(pair(BACKWARDS, BACKWARDS), pair(BACKWARDS, BACKWARDS));
        for group in groups {
            let mut sum = WideProduct::zero();
            for (index, (&four, &power)) in group.as_chunks::<4>().0.iter().zip(&powers).enumerate().rev() {
                let blocks = _mm512_shuffle_epi8(bytemuck::cast(four), backwards);
                sum.add(
                    if index == 0 { _mm512_xor_si512(blocks, _mm512_zextsi256_si512(state)) } else { blocks },
                    power,
                );
            }
            let four = sum.reduce();
            state = sum_of_halves(_mm256_xor_si256(_mm512_castsi512_si256(four), _mm512_extracti64x4_epi64::<1>(four)));
        }
        state
    })
}

/// `add_groups` takes the state in the low half of a vector, and the key's powers.
#[inline]
#[target_feature(enable = "avx2,vpclmulqdq")]
fn update_in_groups(
    state: u128,
    key: u128,
    blocks: &[Block],
    add_groups: impl FnOnce(__m256i, [__m256i; GROUP / 2], &[[Block; GROUP]]) -> __m256i,
) -> u128 {
    let overflow = (key >> 127).wrapping_neg() & (u128::from(POLYNOMIAL) << 64 | 1);
    let key = pair(key << 1 ^ overflow, key << 1 ^ overflow);
    let mut state = pair(state, 0);
    let (groups, rest) = blocks.as_chunks::<GROUP>();
    if !groups.is_empty() {
        state = add_groups(state, powers_of(key), groups);
    }
    for &block in rest {
        state = multiply(_mm256_xor_si256(read(block, [0; 16]), state), key);
    }
    u128::from(_mm256_extract_epi64::<1>(state) as u64) << 64 | u128::from(_mm256_extract_epi64::<0>(state) as u64)
}

/// From the power `GROUP` down to the first, given the key in both halves.
#[target_feature(enable = "avx2,vpclmulqdq")]
fn powers_of(key: __m256i) -> [__m256i; GROUP / 2] {
    let mut powers = [_mm256_blend_epi32::<0xF0>(multiply(key, key), key); GROUP / 2];
    // Each round doubles the known ones, with products that do not wait for each other.
    for known in [1, 2, 4] {
        let start = GROUP / 2 - known;
        let highest = _mm256_broadcastsi128_si256(half::<0>(powers[start]));
        for index in start..GROUP / 2 {
            powers[index - known] = multiply(powers[index], highest);
        }
    }
    powers
}

#[target_feature(enable = "avx2")]
fn pair(first: u128, second: u128) -> __m256i {
    _mm256_set_epi64x((second >> 64) as i64, second as i64, (first >> 64) as i64, first as i64)
}

#[target_feature(enable = "avx2")]
fn half<const INDEX: i32>(pair: __m256i) -> __m128i {
    _mm256_extracti128_si256::<INDEX>(pair)
}

#[target_feature(enable = "avx2")]
fn sum_of_halves(pair: __m256i) -> __m256i {
    _mm256_zextsi128_si256(_mm_xor_si128(half::<0>(pair), half::<1>(pair)))
}

#[target_feature(enable = "avx2")]
fn read(first: Block, second: Block) -> __m256i {
    _mm256_shuffle_epi8(pair(u128::from_le_bytes(first), u128::from_le_bytes(second)), pair(BACKWARDS, BACKWARDS))
}

#[target_feature(enable = "avx2,vpclmulqdq")]
fn multiply(a: __m256i, b: __m256i) -> __m256i {
    let mut product = Product::zero();
    product.add(a, b);
    product.reduce()
}

macro_rules! product {
    ($name:ident, $vector:ty, $features:literal, $each:ident, $xor:ident, $multiply:ident, $shuffle:ident) => {
        /// For each block of a vector, a sum of products before its reduction: `low + middle * x^64 + high * x^128`.
        struct $name {
            low: $vector,
            middle: $vector,
            high: $vector,
        }

        impl $name {
            #[target_feature(enable = $features)]
            fn zero() -> Self {
                $name { low: $each(0), middle: $each(0), high: $each(0) }
            }

            #[target_feature(enable = $features)]
            fn add(&mut self, a: $vector, b: $vector) {
                self.low = $xor(self.low, $multiply::<0x00>(a, b));
                self.middle = $xor(self.middle, $xor($multiply::<0x01>(a, b), $multiply::<0x10>(a, b)));
                self.high = $xor(self.high, $multiply::<0x11>(a, b));
            }

            /// Divides by x^64 twice. Each step first adds the multiple of the polynomial that clears the lowest 64 bits.
            #[target_feature(enable = $features)]
            fn reduce(self) -> $vector {
                let step = |lower: $vector, upper: $vector| {
                    let multiple = $multiply::<0x00>(lower, $each(POLYNOMIAL as i64));
                    $xor($xor(upper, $shuffle::<0b01_00_11_10>(lower)), multiple)
                };
                step(step(self.low, self.middle), self.high)
            }
        }
    };
}

product! { Product, __m256i, "avx2,vpclmulqdq", _mm256_set1_epi64x, _mm256_xor_si256, _mm256_clmulepi64_epi128, _mm256_shuffle_epi32 }
product! { WideProduct, __m512i, "avx512f,vpclmulqdq", _mm512_set1_epi64, _mm512_xor_si512, _mm512_clmulepi64_epi128, _mm512_shuffle_epi32 }
