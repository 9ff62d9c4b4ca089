//! Pointers to classes, methods, links and profiles. Those do not move, and their addresses fit 31 bits.

use std::marker::PhantomData;
use std::num::NonZeroU32;

use super::METADATA;
use super::arena::Arena;

/// A 32-bit pointer to metadata. Equal means identical.
///
/// Metadata can be unloaded, so a borrow of it lasts no longer than the `Meta` that it came from. Whoever keeps a `Meta`
/// across a safepoint also keeps a frame, an object or a `Pin` that leads to its arena, or else drops it when `is_live`
/// turns false.
#[repr(transparent)]
pub struct Meta<T>(NonZeroU32, PhantomData<T>);

impl<T: 'static> Meta<T> {
    pub(crate) fn of(value: &T) -> Self {
        let address = std::ptr::from_ref(value) as usize;
        assert!(METADATA.contains(&address));
        // SAFETY: a `T` lives there.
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

    /// The arena that it lies in. This does not follow the pointer.
    #[inline]
    pub(crate) fn arena(self) -> &'static Arena {
        Arena::containing(self.address())
    }

    /// False only while a collection is unloading it.
    pub(crate) fn is_live(self) -> bool {
        self.arena().is_live()
    }

    /// What machine code uses to name it.
    #[inline(always)]
    pub fn address(self) -> u32 {
        self.0.get()
    }
}

impl<T: 'static> std::ops::Deref for Meta<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: each constructor ensures a `T` at this address, and the holder of a `Meta` keeps its arena alive.
        unsafe { &*(self.0.get() as usize as *const T) }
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
        T::fmt(self, f)
    }
}

impl<T: std::fmt::Display + 'static> std::fmt::Debug for Meta<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        T::fmt(self, f)
    }
}
