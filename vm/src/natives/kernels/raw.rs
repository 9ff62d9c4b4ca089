//! What kernels are given, as slices, and the instructions that not every CPU has.

use super::arrays::first_difference;
use super::or_declined;
use crate::base::{ARRAY_DATA, lost_pages};
use crate::object::RawRef;

/// A type for which any bits are a value, and that needs no more than an array's alignment.
pub trait Element: Copy {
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

elements!(u8, u16, u32, u64, i8, i16, i32);

/// Null, or an array of numbers. Only compiled code makes one, and it lasts for the kernel's call.
///
/// Positions count values of the type that is asked for, whatever the array's own.
#[derive(PartialEq)]
#[repr(transparent)]
pub struct Numbers(Option<RawRef<'static>>);

impl Numbers {
    fn range<T: Element>(&self, start: i32, count: i32) -> Option<*mut [T]> {
        let (array, start, count) = (self.0?, usize::try_from(start).ok()?, usize::try_from(count).ok()?);
        let fits = (start + count) * size_of::<T>() <= array.length() as usize * array.class().element_type()?.size();
        let first = array.address() + ARRAY_DATA as usize + start * size_of::<T>();
        fits.then_some(std::ptr::slice_from_raw_parts_mut(first as *mut T, count))
    }

    /// 0 for null.
    pub fn len(&self) -> i32 {
        self.0.map_or(0, RawRef::length)
    }

    pub fn all<T: Element>(&self) -> Option<&[T]> {
        let bytes = self.len() as usize * self.0?.class().element_type()?.size();
        self.get(0, (bytes / size_of::<T>()) as i32)
    }

    pub fn get<T: Element>(&self, start: i32, count: i32) -> Option<&[T]> {
        // SAFETY: the range is within the array, which does not move.
        self.range(start, count).map(|range| unsafe { &*range })
    }

    /// `None` too if the array is one of those that are being `read`.
    pub fn get_mut<T: Element>(&mut self, start: i32, count: i32, read: &[&Numbers]) -> Option<&mut [T]> {
        // SAFETY: as above, and no other slice of it is in use.
        self.range(start, count).filter(|_| !read.contains(&&*self)).map(|range| unsafe { &mut *range })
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

/// Runs `work`, compiled for AVX2 as far as it is inlined. `None` if the CPU lacks that.
#[inline(always)]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> Option<T> {
    #[target_feature(enable = "avx2")]
    fn run<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the CPU has the instructions.
    is_x86_feature_detected!("avx2").then(|| unsafe { run(work) })
}
