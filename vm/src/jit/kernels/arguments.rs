//! The arrays that a kernel is given, as slices.

use crate::heap::RawRef;
use crate::layout::object::ARRAY_DATA;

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
pub struct Numbers(Option<RawRef>);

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
