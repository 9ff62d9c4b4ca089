//! What kernels are given, as slices, and the instructions that not every CPU has.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use lanner_ciphers::wide_chacha20;
use lanner_classfile::Type;

use super::scans::{LANES, first_difference};
use super::{or_declined, wide_base64};
use crate::base::{ARRAY_DATA, has_fast_avx512, lost_pages};
use crate::object::RawRef;

/// A type for which any bits are a value, and that needs no more than an array's alignment.
pub trait Element: Copy + Default + PartialEq {
    /// Keeps the low bits.
    fn from_bits(bits: u64) -> Self;
}

macro_rules! elements {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            fn from_bits(bits: u64) -> Self {
                bits as $ty
            }
        }
    )*};
}

elements!(u8, u16, u32, u64, i8, i16, i32, i64);

/// Null, or an array of numbers as wide as `E`, which the method's descriptor vouches for. It lasts for the kernel's call.
///
/// Positions count values of the type that is asked for, whatever the array's own.
#[repr(transparent)]
pub struct Numbers<E>(Option<RawRef<'static>>, PhantomData<E>);

pub type Bytes = Numbers<u8>;
pub type Ints = Numbers<u32>;
pub type Longs = Numbers<u64>;

impl<E> Numbers<E> {
    /// `None` for any other object.
    #[inline]
    pub fn of(array: RawRef<'static>) -> Option<Self> {
        let ty = array.class().element_type()?;
        (ty != Type::Ref && ty.size() == size_of::<E>()).then_some(Numbers(Some(array), PhantomData))
    }

    #[inline(always)]
    pub fn is<Other>(&self, other: &Numbers<Other>) -> bool {
        self.0 == other.0
    }

    /// 0 for null.
    #[inline(always)]
    pub fn len(&self) -> i32 {
        self.0.map_or(0, RawRef::length)
    }

    #[inline(always)]
    fn size(&self) -> usize {
        self.len() as u32 as usize * size_of::<E>()
    }

    #[inline(always)]
    fn unchecked_range<T>(&self, start: usize, count: usize) -> Option<*mut [T]> {
        let first = self.0?.address() + ARRAY_DATA as usize + start * size_of::<T>();
        Some(std::ptr::slice_from_raw_parts_mut(first as *mut T, count))
    }

    #[inline(always)]
    fn range<T: Element>(&self, start: i32, count: i32) -> Option<*mut [T]> {
        let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
        self.unchecked_range(start, count).filter(|_| (start + count) * size_of::<T>() <= self.size())
    }

    #[inline(always)]
    pub fn all<T: Element>(&self) -> Option<&[T]> {
        // SAFETY: the range is within the array, which does not move.
        self.unchecked_range(0, self.size() / size_of::<T>()).map(|range| unsafe { &*range })
    }

    /// The elements, and the padding after them.
    #[inline(always)]
    pub fn words(&self) -> Option<&[u64]> {
        // SAFETY: as above, since an object is a whole number of words.
        self.unchecked_range(0, self.size().div_ceil(8)).map(|range| unsafe { &*range })
    }

    #[inline(always)]
    pub fn get<T: Element>(&self, start: i32, count: i32) -> Option<&[T]> {
        // SAFETY: the range is within the array, which does not move.
        self.range(start, count).map(|range| unsafe { &*range })
    }

    /// These bytes, after the `LANES` that lie before them in the object, its header if need be.
    #[inline(always)]
    pub fn with_lead(&self, start: i32, count: i32) -> Option<&[u8]> {
        const { assert!(LANES <= ARRAY_DATA as usize) };
        let range = self.range::<u8>(start, count)?;
        // SAFETY: the range is within the object, which does not move.
        Some(unsafe { std::slice::from_raw_parts(range.cast::<u8>().sub(LANES), LANES + range.len()) })
    }

    /// For a kernel that has no other slice in use. Otherwise see `apart_from`.
    #[inline(always)]
    pub fn get_mut<T: Element>(&mut self, start: i32, count: i32) -> Option<&mut [T]> {
        // SAFETY: as above, and no other slice of it is in use.
        self.range(start, count).map(|range| unsafe { &mut *range })
    }

    /// `None` if this is the array that is being read.
    #[inline(always)]
    pub fn apart_from<Other>(&mut self, read: &Numbers<Other>) -> Option<&mut Self> {
        (!self.is(read)).then_some(self)
    }

    /// A source and a target for a loop that goes upwards. If they overlap, the source's bytes are moved to the target,
    /// which then serves as both. `None` also where the loop would overwrite bytes before it has read them.
    #[inline(always)]
    pub fn transfer<'a>(
        &'a mut self,
        to: i32,
        source: &'a Self,
        from: i32,
        count: i32,
    ) -> Option<(Option<&'a [u8]>, &'a mut [u8])> {
        let (source, target) = (source.range::<u8>(from, count)?, self.range::<u8>(to, count)?);
        // SAFETY: both ranges are within their arrays, and two slices are made only if they do not overlap.
        unsafe {
            if source.addr().abs_diff(target.addr()) >= target.len() {
                return Some((Some(&*source), &mut *target));
            }
            match source.addr().checked_sub(target.addr())? {
                0 => {}
                _ => std::ptr::copy(source.cast::<u8>(), target.cast::<u8>(), target.len()),
            }
            Some((None, &mut *target))
        }
    }
}

/// The address of a direct buffer's bytes. As with `Unsafe`, the library answers for the range that it names.
#[repr(transparent)]
pub struct Direct(usize);

impl Direct {
    /// `None` too if the bytes are those of a mapped file that has shrunk.
    pub fn read<T>(&self, start: i32, count: i32, work: impl FnOnce(&[u8]) -> T + Copy) -> Option<T> {
        let (first, count) = (self.0 + usize::try_from(start).ok()?, usize::try_from(count).ok()?);
        // SAFETY: the caller has checked the range against the buffer, and keeps the buffer reachable.
        let bytes = if first == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first as *const u8, count) } };
        lost_pages::attempt(move || work(bytes))
    }
}

/// The index of the first element that differs, or -1.
///
/// # Safety
/// As for `Unsafe`: each base, or null, and offset lead to `count` elements of `1 << shift` bytes.
pub unsafe extern "C" fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, count: i32, shift: i32) -> i64 {
    if count <= 0 {
        return -1;
    }
    // SAFETY: the caller's promise.
    let [left, right] = [a + a_offset, b + b_offset]
        .map(|it| unsafe { std::slice::from_raw_parts(it as *const u8, (count as usize) << shift) });
    let compare = || first_difference(left, right).map_or(-1, |index| (index >> shift) as i64);
    if a == 0 || b == 0 { or_declined(|| lost_pages::attempt(compare)) } else { compare() }
}

/// `Unsafe.copyMemory0`. At a lost page of a mapped file it may have copied a part, as the method does before it throws.
///
/// # Safety
/// As for `Unsafe`: each array, or null, and offset lead to `size` bytes.
pub unsafe extern "C" fn copy_memory(
    _unsafe: usize,
    source: usize,
    from: usize,
    target: usize,
    to: usize,
    size: usize,
) -> i64 {
    // SAFETY: the caller's promise.
    let is_whole = unsafe { lost_pages::copy((source + from) as *const u8, (target + to) as *mut u8, size) };
    or_declined(|| is_whole.then_some(0))
}

/// `Unsafe.setMemory0`. At a lost page of a mapped file it may have set a part, as the method does before it throws.
///
/// # Safety
/// As for `Unsafe`: the array, or null, and the offset lead to `size` bytes.
pub unsafe extern "C" fn set_memory(_unsafe: usize, target: usize, offset: usize, size: usize, value: i32) -> i64 {
    // SAFETY: the caller's promise.
    let set = move || unsafe { ((target + offset) as *mut u8).write_bytes(value as u8, size) };
    or_declined(|| lost_pages::attempt(set).map(|()| 0))
}

/// A bit for each lane in which two blocks of bytes, or of chars, are equal.
#[inline(always)]
pub fn equal_lanes<T: Element>(a: [T; LANES], b: [T; LANES]) -> u32 {
    const { assert!(size_of::<T>() <= 2) };
    // SAFETY: a block has one vector for each byte of `T`, and every x86-64 has these instructions.
    unsafe {
        let vector = |block: &[T; LANES], index| block.as_ptr().cast::<__m128i>().add(index).read_unaligned();
        let chars = |index| _mm_cmpeq_epi16(vector(&a, index), vector(&b, index));
        let lanes = match size_of::<T>() {
            1 => _mm_cmpeq_epi8(vector(&a, 0), vector(&b, 0)),
            _ => _mm_packs_epi16(chars(0), chars(1)),
        };
        _mm_movemask_epi8(lanes) as u32
    }
}

/// Runs `work`. As far as it is inlined, it is compiled a second time for CPUs with AVX2 and BMI2.
#[inline(always)]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    #[target_feature(enable = "avx2,bmi2")]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the CPU has the instructions.
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") { unsafe { run(work) } } else { work() }
}

/// As `with_avx2`, but with 64-byte vectors where the CPU has them.
#[inline(always)]
pub fn with_widest_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[target_feature(enable = "avx512f,avx512bw")]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the CPU has the instructions.
    if has_fast_avx512() { unsafe { run(work) } } else { with_avx2(work) }
}

/// Zeros follow the bytes, if there are under 64.
#[inline]
#[target_feature(enable = "avx512bw")]
pub fn load_up_to_64(bytes: &[u8]) -> __m512i {
    // SAFETY: the mask keeps the load within the slice.
    unsafe { _mm512_maskz_loadu_epi8(lanes_of(bytes), bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512bw")]
pub fn store_up_to_64(bytes: &mut [u8], vector: __m512i) {
    let lanes = lanes_of(bytes);
    // SAFETY: the mask keeps the store within the slice.
    unsafe { _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), lanes, vector) }
}

#[inline(always)]
fn lanes_of(bytes: &[u8]) -> u64 {
    if bytes.len() >= 64 { u64::MAX } else { (1 << bytes.len()) - 1 }
}

/// `None` if the CPU lacks the instructions.
#[inline]
pub fn encode_base64_widely(bytes: &[u8], text: &mut [u8], is_url: bool) -> Option<()> {
    // SAFETY: the CPU has the instructions.
    has_fast_avx512().then(|| unsafe { wide_base64::encode(bytes, text, is_url) })
}

/// `None` if the CPU lacks the instructions.
#[inline]
pub fn decode_base64_widely(text: &[u8], bytes: &mut [u8], is_url: bool) -> Option<usize> {
    // SAFETY: the CPU has the instructions.
    has_fast_avx512().then(|| unsafe { wide_base64::decode(text, bytes, is_url) })
}

/// Runs `work`, compiled with fused multiply-add as far as it is inlined. `None` if the CPU lacks that.
#[inline(always)]
pub fn with_fma<T>(work: impl FnOnce() -> T) -> Option<T> {
    #[target_feature(enable = "fma")]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the CPU has the instructions.
    is_x86_feature_detected!("fma").then(|| unsafe { run(work) })
}

/// Copies runs of 32 chars to bytes until one has a char above `max`, which is all ones, and gives the number of chars.
/// Without AVX2 that is 0.
#[inline]
pub fn narrow_runs(chars: &[u16], bytes: &mut [u8], max: u16) -> usize {
    #[target_feature(enable = "avx2")]
    fn run(chars: &[u16], bytes: &mut [u8], max: u16) -> usize {
        let mut done = 0;
        for (chars, bytes) in chars.as_chunks::<32>().0.iter().zip(bytes.as_chunks_mut::<32>().0) {
            // SAFETY: any bits are a value of either type.
            let [first, second] = unsafe { std::mem::transmute::<[u16; 32], [__m256i; 2]>(*chars) };
            if _mm256_testz_si256(_mm256_or_si256(first, second), _mm256_set1_epi16(!max as i16)) == 0 {
                break;
            }
            let packed = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(first, second));
            // SAFETY: as above.
            *bytes = unsafe { std::mem::transmute::<__m256i, [u8; 32]>(packed) };
            done += chars.len();
        }
        done
    }
    // SAFETY: the CPU has the instructions.
    if is_x86_feature_detected!("avx2") { unsafe { run(chars, bytes, max) } } else { 0 }
}

/// `None` if the CPU lacks the instructions.
#[inline]
pub fn ghash_in_pairs(state: u128, key: u128, blocks: &[[u8; 16]]) -> Option<u128> {
    let is_possible = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("vpclmulqdq");
    // SAFETY: the CPU has the instructions.
    is_possible.then(|| unsafe { lanner_ciphers::ghash::update_in_pairs(state, key, blocks) })
}

/// `None` if the CPU lacks the instructions.
#[inline]
pub fn ghash_in_fours(state: u128, key: u128, blocks: &[[u8; 16]]) -> Option<u128> {
    let is_possible = has_fast_avx512() && is_x86_feature_detected!("vpclmulqdq");
    // SAFETY: the CPU has the instructions.
    is_possible.then(|| unsafe { lanner_ciphers::ghash::update_in_fours(state, key, blocks) })
}

/// `None` if the CPU lacks the instructions.
#[inline]
pub fn wide_chacha20() -> Option<impl Fn(&[u8; 32], &[u8; 12], u32) -> wide_chacha20::Batch> {
    // SAFETY: the CPU has the instructions.
    let stream = |key: &_, nonce: &_, counter| unsafe { wide_chacha20::stream(key, nonce, counter) };
    has_fast_avx512().then_some(stream)
}

/// CRC-32C by the CPU's own instruction, which needs nothing set up. `None` if the CPU lacks it.
#[inline]
pub fn crc32c_by_words(crc: u32, bytes: &[u8]) -> Option<u32> {
    #[target_feature(enable = "sse4.2")]
    fn run(mut crc: u32, bytes: &[u8]) -> u32 {
        let (words, rest) = bytes.as_chunks();
        for &word in words {
            crc = _mm_crc32_u64(crc.into(), u64::from_le_bytes(word)) as u32;
        }
        for &byte in rest {
            crc = _mm_crc32_u8(crc, byte);
        }
        crc
    }
    // SAFETY: the CPU has the instruction.
    is_x86_feature_detected!("sse4.2").then(|| unsafe { run(crc, bytes) })
}

/// The CPU must have F16C.
pub fn float_of_half(half: i16) -> f32 {
    assert!(is_x86_feature_detected!("f16c"));
    // SAFETY: the CPU has the instruction.
    unsafe { _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(half.into()))) }
}

/// The CPU must have F16C.
pub fn half_of_float(float: f32) -> i16 {
    assert!(is_x86_feature_detected!("f16c"));
    // SAFETY: the CPU has the instruction.
    unsafe { _mm_cvtsi128_si32(_mm_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm_set_ss(float))) as i16 }
}
