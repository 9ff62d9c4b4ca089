//! Unrooted references, and the token that keeps them apart from collections.

use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use lanner_classfile::Type;

use super::local::Local;
use super::mutator::Mutator;
use super::slot::{ReferenceSlot, RootSlot};
use super::value::Primitive;
use crate::base::{ARRAY_DATA, ARRAY_LENGTH, CLASS, Global, HASH_SHIFT, stored_size};
use crate::model::{ClassRef, Shape};

/// Shows that no object moves while it is borrowed.
///
/// Safe code gets one inside a `Send` closure, from [`Mutator::without_collection`] or [`Local::with_raw`]. Only a
/// `Thread` can reach a safepoint, and such a closure cannot hold one. A compiler thread gets it from an `Exclusion`.
pub struct NoCollection(PhantomData<*const ()>);

impl NoCollection {
    /// For the interpreter, the collector and the entries from compiled code, which know where their safepoints are.
    ///
    /// # Safety
    /// The thread is running or keeps safepoints out, and uses nothing that it gets from the token after a safepoint.
    #[inline(always)]
    pub unsafe fn unchecked<'n>() -> &'n NoCollection {
        &NoCollection(PhantomData)
    }

    /// For this layer, which reaches no safepoint. The token does not leave it but in a `Send` closure.
    #[inline(always)]
    pub(super) fn in_this_layer() -> &'static NoCollection {
        &NoCollection(PhantomData)
    }

    #[inline]
    pub fn global(&self, root: &Global) -> Option<RawRef<'_>> {
        RootSlot::global(self, root.address()).load()
    }

    /// A second root for the same object.
    pub fn duplicate(&self, root: &Global) -> Global {
        self.global(root).map_or_else(Global::new, RawRef::to_global)
    }
}

/// The address of an object, good for as long as a [`NoCollection`] is borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawRef<'n>(NonZeroU64, PhantomData<&'n NoCollection>);

/// Gives the new place of each reference that it is shown.
pub type Visitor<'a, 'n> = dyn FnMut(RawRef<'n>) -> RawRef<'n> + 'a;

impl<'n> RawRef<'n> {
    /// # Safety
    /// `bits` is 0 or an object's address, and the result is not used after a safepoint.
    #[inline(always)]
    pub unsafe fn new(bits: u64) -> Option<Self> {
        NonZeroU64::new(bits).map(|bits| RawRef(bits, PhantomData))
    }

    /// # Safety
    /// As for `new`, and `address` is not 0.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        // SAFETY: the caller's promise.
        RawRef(unsafe { NonZeroU64::new_unchecked(address as u64) }, PhantomData)
    }

    /// The token that it borrows.
    #[inline(always)]
    pub fn token(self) -> &'n NoCollection {
        NoCollection::in_this_layer()
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get() as usize
    }

    pub fn to_global(self) -> Global {
        let root = Global::new();
        RootSlot::global(self.token(), root.address()).store(Some(self));
        root
    }

    #[inline(always)]
    pub fn status(self) -> &'n AtomicU32 {
        // SAFETY: every object starts with its status word.
        unsafe { AtomicU32::from_ptr(self.address() as *mut u32) }
    }

    /// The status word and the class together.
    #[inline(always)]
    pub fn header(self) -> &'n AtomicU64 {
        // SAFETY: every object starts with those.
        unsafe { AtomicU64::from_ptr(self.address() as *mut u64) }
    }

    /// Only a Java thread may ask.
    pub fn identity_hash(self) -> i32 {
        self.identity_hash_or(|| Mutator::current().next_hash())
    }

    /// If it has none yet, it gets `new`, which is not 0 and is narrow enough for a status word.
    pub fn identity_hash_or(self, new: impl Fn() -> u32) -> i32 {
        let install = |status: u32| (status >> HASH_SHIFT == 0).then(|| status | new() << HASH_SHIFT);
        match self.status().fetch_update(Relaxed, Relaxed, install) {
            Ok(_) => (self.status().load(Relaxed) >> HASH_SHIFT) as i32,
            Err(status) => (status >> HASH_SHIFT) as i32,
        }
    }

    #[inline(always)]
    pub fn class(self) -> ClassRef {
        // SAFETY: every object's header names its class.
        unsafe { ClassRef::from_address(*((self.address() + CLASS as usize) as *const u32)).unwrap_unchecked() }
    }

    /// Means nothing unless this is an array.
    #[inline(always)]
    pub fn length(self) -> i32 {
        // SAFETY: the heap's mapping reaches past its last object.
        unsafe { *((self.address() + ARRAY_LENGTH as usize) as *const i32) }
    }

    #[inline(always)]
    pub fn element_address(self, ty: Type, index: usize) -> usize {
        self.address() + ARRAY_DATA as usize + index * stored_size(ty)
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        let class = self.class();
        match class.shape {
            Shape::Array(element) => array_size(element, self.length()),
            _ => class.instance_size as usize,
        }
    }

    /// A copy of a primitive array.
    pub(super) fn to_vec<T: Primitive>(self) -> Vec<T> {
        self.range_to_vec(0..self.length() as usize)
    }

    pub(super) fn range_to_vec<T: Primitive>(self, range: Range<usize>) -> Vec<T> {
        self.read_elements(|all| all[range].to_vec())
    }

    /// A copy of some elements of an array of numbers, as they lie in memory.
    pub fn element_bytes(self, range: Range<usize>) -> Vec<u8> {
        let ty = self.class().element_type().filter(|&ty| ty != Type::Ref).expect("an array of numbers");
        assert!(range.start <= range.end && range.end <= self.length() as usize);
        let start = self.element_address(ty, range.start) as *const u8;
        // SAFETY: the array has those elements.
        unsafe { std::slice::from_raw_parts(start, range.len() * stored_size(ty)) }.to_vec()
    }

    /// `read` must reach no safepoint, which is why no other layer may call this.
    pub(super) fn read_elements<T: Primitive, R>(self, read: impl FnOnce(&[T]) -> R) -> R {
        assert!(self.class().element_type() == Some(T::TYPE));
        // SAFETY: the array holds that many values of this type.
        read(unsafe {
            std::slice::from_raw_parts(self.element_address(T::TYPE, 0) as *const T, self.length() as usize)
        })
    }

    /// Fills a primitive array from this index on.
    pub(super) fn copy_to<T: Primitive>(self, start: usize, values: &[T]) {
        let room = (self.length() as usize).checked_sub(start);
        assert!(self.class().element_type() == Some(T::TYPE) && room.is_some_and(|room| values.len() <= room));
        // SAFETY: the array has room for them.
        unsafe { (self.element_address(T::TYPE, start) as *mut T).copy_from(values.as_ptr(), values.len()) }
    }
}

#[inline(always)]
pub fn array_size(element: Type, length: i32) -> usize {
    (ARRAY_DATA as usize + length as usize * stored_size(element)).next_multiple_of(8)
}

impl Local {
    /// # Safety
    /// `bits` is 0 or an object's address.
    #[inline]
    pub unsafe fn from_bits(bits: u64) -> Option<Local> {
        // SAFETY: the caller's promise.
        unsafe { RawRef::new(bits) }.map(Local::of)
    }
}
