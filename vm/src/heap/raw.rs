//! Unrooted references, and the one place where Rust loads and stores Java values.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use lanner_classfile::Type;

use super::mark_card;
use crate::class::{ClassRef, Shape};
use crate::layout::object::{ARRAY_DATA, ARRAY_LENGTH, CLASS};

/// The address of an object, good until the next safepoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct RawRef(NonZeroU64);

impl RawRef {
    /// # Safety
    /// `bits` is 0 or an object's address, and the result is not used after a safepoint.
    #[inline(always)]
    pub unsafe fn new(bits: u64) -> Option<RawRef> {
        NonZeroU64::new(bits).map(RawRef)
    }

    /// # Safety
    /// As for `new`, and `address` is not 0.
    #[inline(always)]
    pub(super) unsafe fn at(address: usize) -> RawRef {
        // SAFETY: the caller's promise.
        RawRef(unsafe { NonZeroU64::new_unchecked(address as u64) })
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.get()
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get() as usize
    }

    #[inline(always)]
    pub fn status(&self) -> &AtomicU32 {
        // SAFETY: every object starts with its status word.
        unsafe { AtomicU32::from_ptr(self.address() as *mut u32) }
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
        self.address() + ARRAY_DATA as usize + index * ty.size()
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        let class = self.class();
        match class.shape {
            Shape::Array(element) => array_size(element, self.length()),
            _ => class.instance_size as usize,
        }
    }

    /// Gives the address of each reference slot within `bounds`, a referent aside.
    #[inline(always)]
    pub(super) fn for_each_slot_in(self, bounds: std::ops::Range<usize>, mut visit: impl FnMut(usize)) {
        let class = self.class();
        if class.element_class.is_some() {
            let end = self.element_address(Type::Ref, self.length() as usize);
            (self.element_address(Type::Ref, 0).max(bounds.start)..end.min(bounds.end)).step_by(8).for_each(visit);
        } else {
            for &offset in &class.reference_offsets {
                if bounds.contains(&(self.address() + offset as usize)) {
                    visit(self.address() + offset as usize);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn for_each_slot(self, mut visit: impl FnMut(usize)) {
        let class = self.class();
        if class.element_class.is_some() {
            (0..self.length() as usize).for_each(|index| visit(self.element_address(Type::Ref, index)));
        } else {
            class.reference_offsets.iter().rev().for_each(|&offset| visit(self.address() + offset as usize));
        }
    }
}

#[inline(always)]
pub(super) fn array_size(element: Type, length: i32) -> usize {
    (ARRAY_DATA as usize + length as usize * element.size()).next_multiple_of(8)
}

/// Loads a value as slot bits. On x86 this is also a volatile load.
///
/// # Safety
/// A value of type `ty` lies at `address`, aligned.
#[inline(always)]
pub unsafe fn load(address: usize, ty: Type) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            Type::Boolean => AtomicU8::from_ptr(address as _).load(Acquire).into(),
            Type::Byte => AtomicU8::from_ptr(address as _).load(Acquire) as i8 as u64,
            Type::Char => AtomicU16::from_ptr(address as _).load(Acquire).into(),
            Type::Short => AtomicU16::from_ptr(address as _).load(Acquire) as i16 as u64,
            Type::Int | Type::Float => AtomicU32::from_ptr(address as _).load(Acquire).into(),
            Type::Long | Type::Double | Type::Ref => AtomicU64::from_ptr(address as _).load(Acquire),
        }
    }
}

/// Stores slot bits, with the write barrier. A volatile store needs a fence after it.
///
/// # Safety
/// A value of type `ty` lies at `address`, aligned. A reference's slot is in the heap or among the global roots.
#[inline(always)]
pub unsafe fn store(address: usize, ty: Type, bits: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            Type::Boolean => AtomicU8::from_ptr(address as _).store(bits as u8 & 1, Release),
            Type::Byte => AtomicU8::from_ptr(address as _).store(bits as u8, Release),
            Type::Char | Type::Short => AtomicU16::from_ptr(address as _).store(bits as u16, Release),
            Type::Int | Type::Float => AtomicU32::from_ptr(address as _).store(bits as u32, Release),
            Type::Long | Type::Double => AtomicU64::from_ptr(address as _).store(bits, Release),
            Type::Ref => {
                AtomicU64::from_ptr(address as _).store(bits, Release);
                mark_card(address);
            }
        }
    }
}

/// As `AtomicU64::compare_exchange`, for an int, a long or a reference.
///
/// # Safety
/// As for `store`.
pub unsafe fn compare_exchange(address: usize, ty: Type, expected: u64, new: u64) -> Result<u64, u64> {
    // SAFETY: the caller's promise.
    unsafe {
        if ty == Type::Int {
            let outcome =
                AtomicU32::from_ptr(address as _).compare_exchange(expected as u32, new as u32, SeqCst, Relaxed);
            return outcome.map(u64::from).map_err(u64::from);
        }
        let outcome = AtomicU64::from_ptr(address as _).compare_exchange(expected, new, SeqCst, Relaxed);
        if ty == Type::Ref {
            mark_card(address);
        }
        outcome
    }
}
