//! Memory for classes, methods, links and profiles. It does not move, and its addresses fit 31 bits.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::METADATA;

static TOP: AtomicUsize = AtomicUsize::new(METADATA.start);

/// The address of `size` zeroed bytes, aligned to 8.
pub fn metadata_bytes(size: usize) -> usize {
    let size = size.next_multiple_of(8);
    let start = TOP.fetch_add(size, Relaxed);
    if start + size > METADATA.end {
        crate::fatal("the 512 MB for class metadata are used up");
    }
    start
}

pub fn metadata_used() -> usize {
    TOP.load(Relaxed) - METADATA.start
}

pub fn metadata_slice<T>(items: impl ExactSizeIterator<Item = T>) -> &'static [T] {
    const { assert!(align_of::<T>() <= 8) };
    let capacity = items.len();
    let start = metadata_bytes(capacity * size_of::<T>()) as *mut T;
    // SAFETY: the space is fresh, aligned and never freed, and the slice covers only what was written.
    unsafe {
        let written = items.take(capacity).enumerate().map(|(index, item)| start.add(index).write(item)).count();
        std::slice::from_raw_parts(start, written)
    }
}

/// A 32-bit pointer to metadata. Equal means identical.
#[repr(transparent)]
pub struct Meta<T>(NonZeroU32, PhantomData<T>);

impl<T: 'static> Meta<T> {
    pub(crate) fn new(value: T) -> Self {
        Self::of(&metadata_slice(std::iter::once(value))[0])
    }

    pub(crate) fn of(value: &T) -> Self {
        let address = std::ptr::from_ref(value) as usize;
        assert!(METADATA.contains(&address));
        // SAFETY: a `T` lives there, and metadata is not freed.
        unsafe { Self::from_address(address as u32).unwrap_unchecked() }
    }

    /// `None` for 0.
    ///
    /// # Safety
    /// Any other `address` is that of a `T` in metadata, or will be before the result is dereferenced.
    #[inline(always)]
    pub(crate) unsafe fn from_address(address: u32) -> Option<Self> {
        NonZeroU32::new(address).map(|address| Meta(address, PhantomData))
    }

    /// What machine code uses to name it.
    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    pub fn get(self) -> &'static T {
        // SAFETY: each constructor ensures a `T` at this address.
        unsafe { &*(self.0.get() as usize as *const T) }
    }
}

impl<T: 'static> std::ops::Deref for Meta<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.get()
    }
}

impl<T> Clone for Meta<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Meta<T> {}

impl<T> PartialEq for Meta<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Meta<T> {}

impl<T> std::hash::Hash for Meta<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: std::fmt::Display + 'static> std::fmt::Display for Meta<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.get().fmt(f)
    }
}

impl<T: std::fmt::Display + 'static> std::fmt::Debug for Meta<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.get().fmt(f)
    }
}
