//! Copies the elements of arrays without tearing any, which `memmove` does not promise.
//!
//! Each move is one instruction, at least as wide as an element, that starts and ends between elements. The
//! instructions are spelt out, so that no compiler makes the loop around them a `memmove`.

use std::arch::x86_64::{__m128i, __m256i, __m512i};
use std::arch::{asm, is_x86_feature_detected};

use crate::base::has_fast_avx512;

/// Up to this size, loading everything before the first store is quicker than a loop.
const SHORT: usize = 128;

/// Defines a load and a store of one register.
macro_rules! moves {
    ($load:ident $store:ident: $ty:ty, $class:ident, $instruction:literal $register:literal $(, $feature:literal)?) => {
        /// # Safety
        /// So many bytes at `address` are within an object.
        #[inline]
        $(#[target_feature(enable = $feature)])?
        unsafe fn $load(address: usize) -> $ty {
            let value;
            // SAFETY: the caller's promise.
            unsafe {
                asm!(
                    concat!($instruction, " ", $register, ", [{address}]"),
                    value = lateout($class) value, address = in(reg) address, options(nostack, preserves_flags),
                );
            }
            value
        }

        /// # Safety
        /// As for the load.
        #[inline]
        $(#[target_feature(enable = $feature)])?
        unsafe fn $store(address: usize, value: $ty) {
            // SAFETY: the caller's promise.
            unsafe {
                asm!(
                    concat!($instruction, " [{address}], ", $register),
                    value = in($class) value, address = in(reg) address, options(nostack, preserves_flags),
                );
            }
        }
    };
}

moves!(load_1 store_1: u8, reg_byte, "mov" "{value}");
moves!(load_2 store_2: u16, reg, "mov" "{value:x}");
moves!(load_4 store_4: u32, reg, "mov" "{value:e}");
moves!(load_8 store_8: u64, reg, "mov" "{value}");
moves!(load_16 store_16: __m128i, xmm_reg, "movups" "{value}");
moves!(load_32 store_32: __m256i, ymm_reg, "vmovups" "{value}", "avx");
moves!(load_64 store_64: __m512i, zmm_reg, "vmovups" "{value}", "avx512f");

/// Defines a copy of over `SHORT` bytes, two registers at a time. The two ends are loaded first and stored last, so the
/// loop between them may align its stores, and need not cover them.
macro_rules! long_copy {
    ($name:ident: $width:literal, $load:ident, $store:ident $(, $feature:literal)?) => {
        /// # Safety
        /// As for `copy_elements`.
        $(#[target_feature(enable = $feature)])?
        unsafe fn $name(source: usize, target: usize, size: usize) {
            let ends = [0, $width, size - 2 * $width, size - $width];
            let first = target.next_multiple_of($width) - target;
            let steps = 0..(size - first) / (2 * $width);
            // SAFETY: each move lies within `size` bytes.
            unsafe {
                let kept = [$load(source), $load(source + ends[1]), $load(source + ends[2]), $load(source + ends[3])];
                let is_forward = target.wrapping_sub(source) >= size;
                for step in steps.clone() {
                    let offset = first + 2 * $width * if is_forward { step } else { steps.end - 1 - step };
                    let pair = [$load(source + offset), $load(source + offset + $width)];
                    $store(target + offset, pair[0]);
                    $store(target + offset + $width, pair[1]);
                }
                for (offset, value) in ends.into_iter().zip(kept) {
                    $store(target + offset, value);
                }
            }
        }
    };
}

long_copy!(copy_long: 16, load_16, store_16);
long_copy!(copy_long_with_avx: 32, load_32, store_32, "avx");
long_copy!(copy_long_with_avx512: 64, load_64, store_64, "avx512f");

/// The ranges may overlap.
///
/// # Safety
/// Both ranges are within objects, and each is a whole number of aligned elements.
#[inline]
pub unsafe extern "C" fn copy_elements(source: usize, target: usize, size: usize) {
    macro_rules! at {
        ($load:ident, $store:ident: $($offset:expr),*) => {
            for (offset, value) in [$(($offset, $load(source + $offset))),*] {
                $store(target + offset, value);
            }
        };
    }
    // SAFETY: each move lies within `size` bytes, and the CPU has the instructions.
    unsafe {
        match size {
            0 => {}
            1 => at!(load_1, store_1: 0),
            2..4 => at!(load_2, store_2: 0, size - 2),
            4..8 => at!(load_4, store_4: 0, size - 4),
            8..16 => at!(load_8, store_8: 0, size - 8),
            16..=32 => at!(load_16, store_16: 0, size - 16),
            33..=64 => at!(load_16, store_16: 0, 16, size - 32, size - 16),
            65..=SHORT => at!(load_16, store_16: 0, 16, 32, 48, size - 64, size - 48, size - 32, size - 16),
            _ if has_fast_avx512() => copy_long_with_avx512(source, target, size),
            _ if is_x86_feature_detected!("avx") => copy_long_with_avx(source, target, size),
            _ => copy_long(source, target, size),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_and_overlap_gives_what_memmove_does() {
        let original: Vec<u8> = (0..700).map(|index| (index * 7 + index / 256) as u8).collect();
        for (size, to) in (0..=330).flat_map(|size| (0..=300).map(move |to| (size, to))) {
            let copies: &[unsafe fn(usize, usize, usize)] = &[
                // SAFETY: the caller's promise.
                |source, target, size| unsafe { copy_elements(source, target, size) },
                copy_long,
                if is_x86_feature_detected!("avx") { copy_long_with_avx } else { copy_long },
            ];
            for copy in &copies[..if size > SHORT { 3 } else { 1 }] {
                let (mut expected, mut actual) = (original.clone(), original.clone());
                expected.copy_within(101..101 + size, to);
                let start = actual.as_mut_ptr() as usize;
                // SAFETY: both ranges are within the vector.
                unsafe { copy(start + 101, start + to, size) };
                assert!(actual == expected, "{size} bytes to {to}");
            }
        }
    }
}
