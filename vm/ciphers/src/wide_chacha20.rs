//! ChaCha20's key stream with AVX-512. The crate has that only under a setting that `cargo install` cannot make.

use std::arch::x86_64::*;

use bytemuck::cast;

pub const BATCH: usize = 16;
pub type Batch = [[u8; 64]; BATCH];

/// The four rows of the states of four blocks.
type Rows = [__m512i; 4];

/// The blocks from `counter` on.
///
/// # Safety
/// The CPU has AVX-512F.
#[target_feature(enable = "avx512f")]
pub fn stream(key: &[u8; 32], nonce: &[u8; 12], counter: u32) -> Batch {
    let ([low, high], [x, y, z]): ([[u8; 16]; 2], [u32; 3]) = (cast(*key), cast(*nonce));
    let [constant, low, high] = [*b"expand 32-byte k", low, high].map(|row| cast([row; 4]));
    let start: [Rows; 4] = std::array::from_fn(|set| {
        let last_row: [_; 4] = std::array::from_fn(|block| [counter.wrapping_add((4 * set + block) as u32), x, y, z]);
        [constant, low, high, cast(last_row)]
    });
    let mut sets = start;
    for _ in 0..10 {
        for rows in &mut sets {
            mix_columns(rows);
            turn::<0b00_11_10_01, 0b10_01_00_11>(rows);
            mix_columns(rows);
            turn::<0b10_01_00_11, 0b00_11_10_01>(rows);
        }
    }
    for (rows, start) in sets.iter_mut().zip(start) {
        *rows = as_blocks(std::array::from_fn(|row| _mm512_add_epi32(rows[row], start[row])));
    }
    cast(sets)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn mix_columns([a, b, c, d]: &mut Rows) {
    mix::<16>(a, *b, d);
    mix::<12>(c, *d, b);
    mix::<8>(a, *b, d);
    mix::<7>(c, *d, b);
}

#[inline]
#[target_feature(enable = "avx512f")]
fn mix<const BITS: i32>(sum: &mut __m512i, added: __m512i, rotated: &mut __m512i) {
    *sum = _mm512_add_epi32(*sum, added);
    *rotated = _mm512_rol_epi32::<BITS>(_mm512_xor_si512(*rotated, *sum));
}

/// Makes columns of the diagonals, or the reverse, by turning the second and the fourth row so.
#[inline]
#[target_feature(enable = "avx512f")]
fn turn<const SECOND: i32, const FOURTH: i32>([_, b, c, d]: &mut Rows) {
    *b = _mm512_shuffle_epi32::<SECOND>(*b);
    *c = _mm512_shuffle_epi32::<0b01_00_11_10>(*c);
    *d = _mm512_shuffle_epi32::<FOURTH>(*d);
}

/// Puts each block's rows together in one vector.
#[inline]
#[target_feature(enable = "avx512f")]
fn as_blocks(rows: Rows) -> [__m512i; 4] {
    let rows: [[__m128i; 4]; 4] = cast(rows);
    std::array::from_fn(|block| cast(rows.map(|row| row[block])))
}
