//! The one way in which Rust loads and stores a reference, in the interpreter, the collector and everywhere else.
//!
//! A slot in an object and a root are different types, because only the first may be narrower than 64 bits.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};

use lanner_classfile::Type;

use super::cards::{mark_card, set_cards};
use super::local::Local;
use super::mutator::Mutator;
use super::raw::{NoCollection, RawRef, Visitor};
use crate::base::{NARROW_SHIFT, ROOTS, STATIC_TAG, has_narrow_references, stored_size};
use crate::model::{FieldRef, known};

/// A place that holds null or a reference.
pub trait ReferenceSlot<'n>: Copy {
    fn address(self) -> usize;

    /// On x86 this is also a volatile load.
    fn load(self) -> Option<RawRef<'n>>;

    /// With the write barrier. A volatile store needs a fence after it.
    fn store(self, object: Option<RawRef<'n>>);

    /// A store without the write barrier.
    ///
    /// # Safety
    /// The caller is the collector, which sees to the cards itself.
    unsafe fn relocate(self, object: RawRef<'n>);
}

/// A reference field, static or not, or an element of an array of references.
#[derive(Clone, Copy)]
pub struct HeapSlot<'n>(usize, PhantomData<&'n NoCollection>);

// SAFETY: only the collector hands slots to other threads, which help it while the token is borrowed.
unsafe impl Send for HeapSlot<'_> {}

#[inline(always)]
fn narrowed(object: Option<RawRef>) -> u32 {
    (widened(object) >> NARROW_SHIFT) as u32
}

#[inline(always)]
fn widened(object: Option<RawRef>) -> u64 {
    object.map_or(0, RawRef::bits)
}

impl<'n> HeapSlot<'n> {
    /// In bytes.
    #[inline(always)]
    pub fn size() -> usize {
        stored_size(Type::Ref)
    }

    /// # Safety
    /// Such a slot lies at `address`, and the result is not used after a safepoint.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        HeapSlot(address, PhantomData)
    }

    /// Gives the slot's word to the function for its width.
    #[inline(always)]
    fn access<T>(self, narrow: impl FnOnce(&AtomicU32) -> T, wide: impl FnOnce(&AtomicU64) -> T) -> T {
        // SAFETY: the promise of the caller of `at`.
        unsafe {
            match has_narrow_references() {
                true => narrow(AtomicU32::from_ptr(self.0 as *mut u32)),
                false => wide(AtomicU64::from_ptr(self.0 as *mut u64)),
            }
        }
    }

    /// The address that it holds, or 0.
    #[inline(always)]
    pub fn peek(self) -> usize {
        self.access(|word| (word.load(Acquire) as usize) << NARROW_SHIFT, |word| word.load(Acquire) as usize)
    }

    /// Null needs no card.
    #[inline(always)]
    pub fn clear(self) {
        self.write(None);
    }

    /// Stores `new` if the slot holds `expected`. Gives what it held.
    pub fn compare_exchange(self, expected: Option<RawRef<'n>>, new: Option<RawRef<'n>>) -> Option<RawRef<'n>> {
        let found = self.access(
            |word| {
                let (Ok(found) | Err(found)) =
                    word.compare_exchange(narrowed(expected), narrowed(new), SeqCst, Relaxed);
                u64::from(found) << NARROW_SHIFT
            },
            |word| {
                word.compare_exchange(widened(expected), widened(new), SeqCst, Relaxed).unwrap_or_else(|found| found)
            },
        );
        // SAFETY: as for `store` and `load`.
        unsafe {
            mark_card(self.address());
            RawRef::new(found)
        }
    }

    #[inline(always)]
    fn write(self, object: Option<RawRef<'n>>) {
        self.access(|word| word.store(narrowed(object), Release), |word| word.store(widened(object), Release));
    }
}

impl<'n> ReferenceSlot<'n> for HeapSlot<'n> {
    #[inline(always)]
    fn address(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn load(self) -> Option<RawRef<'n>> {
        // SAFETY: it comes from a slot, and the collector keeps those current.
        unsafe { RawRef::new(self.peek() as u64) }
    }

    #[inline(always)]
    fn store(self, object: Option<RawRef<'n>>) {
        self.write(object);
        // SAFETY: the slot is in the heap, or among the global roots.
        unsafe { mark_card(self.address()) };
    }

    #[inline(always)]
    unsafe fn relocate(self, object: RawRef<'n>) {
        self.write(Some(object));
    }
}

/// A reference outside the heap: in a frame, a thread, a table of handles or the global roots. It has 64 bits.
#[derive(Clone, Copy)]
pub struct RootSlot<'n>(&'n AtomicU64);

impl<'n> RootSlot<'n> {
    /// # Safety
    /// The word holds null or a reference, and the result is not used after a safepoint.
    #[inline(always)]
    pub unsafe fn at(word: *mut u64) -> Self {
        // SAFETY: the caller's promise.
        RootSlot(unsafe { AtomicU64::from_ptr(word) })
    }

    /// One of the global roots, such as a mirror or a constant, but no static field.
    #[inline(always)]
    pub fn global(_: &'n NoCollection, address: u32) -> Self {
        assert!(ROOTS.contains(&(address as usize)) && address.is_multiple_of(8));
        // SAFETY: each word there holds null or a reference, whether or not it has an owner.
        unsafe { Self::at(address as usize as *mut u64) }
    }

    /// Shows the visitor its object, and takes the object's new place. It is for the roots that have no card.
    #[inline]
    pub fn visit(self, visitor: &mut Visitor<'_, 'n>) {
        if let Some(object) = self.load() {
            self.store(Some(visitor(object)));
        }
    }

    #[inline(always)]
    fn mark_card(self) {
        if ROOTS.contains(&self.address()) {
            // SAFETY: the slot is a global root.
            unsafe { mark_card(self.address()) };
        }
    }
}

impl<'n> ReferenceSlot<'n> for RootSlot<'n> {
    #[inline(always)]
    fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    fn load(self) -> Option<RawRef<'n>> {
        // SAFETY: the collector keeps each root current.
        unsafe { RawRef::new(self.0.load(Acquire)) }
    }

    #[inline(always)]
    fn store(self, object: Option<RawRef<'n>>) {
        self.0.store(widened(object), Release);
        self.mark_card();
    }

    #[inline(always)]
    unsafe fn relocate(self, object: RawRef<'n>) {
        self.0.store(object.bits(), Relaxed);
    }
}

/// A root that lies within one of the VM's own structures.
#[repr(transparent)]
pub struct RootCell(AtomicU64);

impl RootCell {
    /// It holds null.
    ///
    /// # Safety
    /// Every collection will visit it.
    pub unsafe fn new() -> RootCell {
        RootCell(AtomicU64::new(0))
    }

    #[inline(always)]
    pub fn slot<'n>(&'n self, _: &'n NoCollection) -> RootSlot<'n> {
        RootSlot(&self.0)
    }

    /// Only for comparing.
    #[inline(always)]
    pub fn bits(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.bits() == 0
    }

    #[inline]
    pub fn get(&self, _running: &Mutator) -> Option<Local> {
        self.slot(NoCollection::in_this_layer()).load().map(Local::of)
    }

    #[inline]
    pub fn set(&self, object: &Local) {
        self.0.store(object.bits(), Release);
    }

    /// For two roots of running threads.
    #[inline]
    pub fn take_from(&self, other: &RootCell) {
        self.0.store(other.bits(), Release);
    }

    #[inline]
    pub fn set_or_clear(&self, object: Option<&Local>) {
        self.0.store(object.map_or(0, Local::bits), Release);
    }

    #[inline]
    pub fn clear(&self) {
        self.0.store(0, Release);
    }
}

/// Where an object has its slots.
impl<'n> RawRef<'n> {
    /// Gives each slot, a referent aside. The last comes first, so that a stack gives them back in order.
    #[inline(always)]
    pub fn for_each_slot(self, mut visit: impl FnMut(HeapSlot<'n>)) {
        let class = self.class();
        // SAFETY: the class says that a slot lies at each address that this is given.
        let mut visit_at = |address| visit(unsafe { HeapSlot::at(address) });
        if class.element_class.is_some() {
            let (first, size) = (self.element_address(Type::Ref, 0), HeapSlot::size());
            (0..self.length() as usize).rev().for_each(|index| visit_at(first + index * size));
        } else {
            class.reference_offsets.iter().rev().for_each(|&offset| visit_at(self.address() + offset as usize));
        }
    }

    /// Gives these elements. Panics unless they are those of an array of references.
    #[inline(always)]
    pub fn for_each_element(self, indices: Range<usize>, mut visit: impl FnMut(HeapSlot<'n>)) {
        assert!(self.class().element_class.is_some() && indices.end <= self.length() as usize);
        let (first, size) = (self.element_address(Type::Ref, 0), HeapSlot::size());
        // SAFETY: the check above.
        indices.for_each(|index| visit(unsafe { HeapSlot::at(first + index * size) }));
    }

    /// Its slot at this address, if it has one. That may be a referent.
    #[inline(always)]
    pub fn slot_at(self, address: usize) -> Option<HeapSlot<'n>> {
        let (class, offset) = (self.class(), address.wrapping_sub(self.address()));
        let is_slot = if class.element_class.is_some() {
            let elements = self.element_address(Type::Ref, 0)..self.element_address(Type::Ref, self.length() as usize);
            elements.contains(&address) && address & (HeapSlot::size() - 1) == 0
        } else {
            class.reference_offsets.iter().any(|&it| it as usize == offset)
                || self.referent_slot().is_some_and(|slot| slot.address() == address)
        };
        // SAFETY: the check above.
        is_slot.then(|| unsafe { HeapSlot::at(address) })
    }

    /// Stores `object` in these elements, with no store check. Panics unless they are those of an array of references.
    #[inline(always)]
    pub fn fill_slots(self, indices: Range<usize>, object: Option<RawRef<'n>>) {
        assert!(self.class().element_class.is_some() && indices.end <= self.length() as usize);
        let start = self.element_address(Type::Ref, indices.start);
        // A known 0 would become `memset`, which may store a slot in parts.
        let (narrow, wide) = std::hint::black_box((narrowed(object), widened(object)));
        // SAFETY: the check above. A vector's store moves each aligned element whole.
        unsafe {
            match has_narrow_references() {
                true => std::slice::from_raw_parts_mut(start as *mut u32, indices.len()).fill(narrow),
                false => std::slice::from_raw_parts_mut(start as *mut u64, indices.len()).fill(wide),
            }
            if object.is_some() && !indices.is_empty() {
                set_cards(start..start + indices.len() * HeapSlot::size(), true);
            }
        }
    }

    /// That of a soft, weak, final or phantom reference.
    #[inline(always)]
    pub fn referent_slot(self) -> Option<HeapSlot<'n>> {
        // SAFETY: only the subclasses of `Reference` have a strength.
        self.class().strength.map(|_| unsafe { HeapSlot::at(self.address() + known().referent.offset as usize) })
    }

    /// Panics if the object has no such field.
    #[inline]
    pub fn slot(self, field: FieldRef) -> HeapSlot<'n> {
        assert!(field.ty == Type::Ref && self.has(field), "{} has no {field}", self.class());
        // SAFETY: the check above.
        unsafe { HeapSlot::at(self.address() + field.offset as usize) }
    }

    #[inline]
    pub(super) fn has(self, field: FieldRef) -> bool {
        !field.access.is_static() && self.class().is_subtype_of(field.holder)
    }
}

/// Any global root, as the collector sees it: an address, or `STATIC_TAG` below a narrow reference.
#[derive(Clone, Copy)]
pub struct GlobalSlot<'n>(RootSlot<'n>);

impl<'n> GlobalSlot<'n> {
    pub fn at(token: &'n NoCollection, address: u32) -> Self {
        GlobalSlot(RootSlot::global(token, address))
    }

    /// The world is stopped.
    fn write(self, object: Option<RawRef<'n>>) {
        let is_tagged = self.0.0.load(Relaxed) & STATIC_TAG != 0;
        let word = if is_tagged { u64::from(narrowed(object)) << 32 | STATIC_TAG } else { widened(object) };
        self.0.0.store(word, Relaxed);
    }
}

impl<'n> ReferenceSlot<'n> for GlobalSlot<'n> {
    fn address(self) -> usize {
        self.0.address()
    }

    fn load(self) -> Option<RawRef<'n>> {
        let word = self.0.0.load(Acquire);
        // SAFETY: the collector keeps each root current.
        unsafe { RawRef::new(if word & STATIC_TAG != 0 { word >> 32 << NARROW_SHIFT } else { word }) }
    }

    fn store(self, object: Option<RawRef<'n>>) {
        self.write(object);
        self.0.mark_card();
    }

    unsafe fn relocate(self, object: RawRef<'n>) {
        self.write(Some(object));
    }
}

/// The global roots within a range of addresses.
pub fn global_slots(token: &NoCollection, range: Range<usize>) -> impl Iterator<Item = GlobalSlot<'_>> {
    range.step_by(8).map(|address| GlobalSlot::at(token, address as u32))
}
