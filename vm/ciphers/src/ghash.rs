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

/// As `update`, two blocks to an instruction. No crate has that, and without it GHASH takes three quarters of the time of
/// AES-GCM.
///
/// It computes in the reflected field of RFC 8452, appendix A, where a product is also divided by x^128.
///
/// # Safety
/// The CPU has AVX2 and VPCLMULQDQ.
#[target_feature(enable = "avx2,vpclmulqdq")]
pub fn update_in_pairs(state: u128, key: u128, blocks: &[Block]) -> u128 {
    let overflow = (key >> 127).wrapping_neg() & (u128::from(POLYNOMIAL) << 64 | 1);
    let key = pair(key << 1 ^ overflow, key << 1 ^ overflow);
    let mut state = pair(state, 0);
    let (groups, rest) = blocks.as_chunks::<GROUP>();
    if !groups.is_empty() {
        let powers = powers_of(key);
        for group in groups {
            let mut sum = Product::zero();
            // The pair that waits for the state comes last.
            for (index, (&[first, second], &power)) in group.as_chunks().0.iter().zip(&powers).enumerate().rev() {
                let blocks = read(first, second);
                sum.add(if index == 0 { _mm256_xor_si256(blocks, state) } else { blocks }, power);
            }
            let halves = sum.reduce();
            state = _mm256_zextsi128_si256(_mm_xor_si128(half::<0>(halves), half::<1>(halves)));
        }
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
fn read(first: Block, second: Block) -> __m256i {
    const BACKWARDS: u128 = 0x0001_0203_0405_0607_0809_0A0B_0C0D_0E0F;
    _mm256_shuffle_epi8(pair(u128::from_le_bytes(first), u128::from_le_bytes(second)), pair(BACKWARDS, BACKWARDS))
}

#[target_feature(enable = "avx2,vpclmulqdq")]
fn multiply(a: __m256i, b: __m256i) -> __m256i {
    let mut product = Product::zero();
    product.add(a, b);
    product.reduce()
}

/// In each half, a sum of products before its reduction: `low + middle * x^64 + high * x^128`.
struct Product {
    low: __m256i,
    middle: __m256i,
    high: __m256i,
}

impl Product {
    #[target_feature(enable = "avx2")]
    fn zero() -> Product {
        Product { low: _mm256_setzero_si256(), middle: _mm256_setzero_si256(), high: _mm256_setzero_si256() }
    }

    #[target_feature(enable = "avx2,vpclmulqdq")]
    fn add(&mut self, a: __m256i, b: __m256i) {
        let crossed = _mm256_xor_si256(_mm256_clmulepi64_epi128::<0x01>(a, b), _mm256_clmulepi64_epi128::<0x10>(a, b));
        self.low = _mm256_xor_si256(self.low, _mm256_clmulepi64_epi128::<0x00>(a, b));
        self.middle = _mm256_xor_si256(self.middle, crossed);
        self.high = _mm256_xor_si256(self.high, _mm256_clmulepi64_epi128::<0x11>(a, b));
    }

    /// Divides by x^64 twice. Each step first adds the multiple of the polynomial that clears the lowest 64 bits.
    #[target_feature(enable = "avx2,vpclmulqdq")]
    fn reduce(self) -> __m256i {
        let step = |lower: __m256i, upper: __m256i| {
            let multiple = _mm256_clmulepi64_epi128::<0x00>(lower, _mm256_set1_epi64x(POLYNOMIAL as i64));
            let swapped = _mm256_shuffle_epi32::<0b01_00_11_10>(lower);
            _mm256_xor_si256(_mm256_xor_si256(upper, swapped), multiple)
        };
        step(step(self.low, self.middle), self.high)
    }
}
