//! The one way in which Rust loads and stores a reference, in the interpreter, the collector and everywhere else.
//!
//! A slot in an object and a root are different types, because only the first may ever become narrower than 64 bits.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use lanner_classfile::Type;

use super::cards::{mark_card, set_cards};
use super::local::Local;
use super::mutator::Mutator;
use super::raw::{NoCollection, RawRef, Visitor};
use crate::base::ROOTS;
use crate::model::{FieldRef, known};

/// A place that holds null or a reference.
pub trait ReferenceSlot<'n>: Copy {
    fn address(self) -> usize;

    /// On x86 this is also a volatile load.
    fn load(self) -> Option<RawRef<'n>>;

    /// With the write barrier. A volatile store needs a fence after it.
    fn store(self, object: Option<RawRef<'n>>);

    /// Stores `new` if the slot holds `expected`. Gives what it held.
    fn compare_exchange(self, expected: Option<RawRef<'n>>, new: Option<RawRef<'n>>) -> Option<RawRef<'n>>;

    /// A store without the write barrier.
    ///
    /// # Safety
    /// The caller is the collector, which sees to the cards itself.
    unsafe fn relocate(self, object: RawRef<'n>);
}

/// A reference field of an object, or an element of an array of references.
#[derive(Clone, Copy)]
pub struct HeapSlot<'n>(&'n AtomicU64);

impl<'n> HeapSlot<'n> {
    pub const SIZE: usize = size_of::<AtomicU64>();

    /// # Safety
    /// Such a slot lies at `address`, and the result is not used after a safepoint.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Self {
        // SAFETY: the caller's promise.
        HeapSlot(unsafe { AtomicU64::from_ptr(address as *mut u64) })
    }

    #[inline(always)]
    fn encode(object: Option<RawRef>) -> u64 {
        object.map_or(0, RawRef::bits)
    }

    #[inline(always)]
    fn decode(stored: u64) -> Option<RawRef<'n>> {
        // SAFETY: it comes from a slot, and the collector keeps those current.
        unsafe { RawRef::new(stored) }
    }
}

impl<'n> ReferenceSlot<'n> for HeapSlot<'n> {
    #[inline(always)]
    fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    fn load(self) -> Option<RawRef<'n>> {
        Self::decode(self.0.load(Acquire))
    }

    #[inline(always)]
    fn store(self, object: Option<RawRef<'n>>) {
        self.0.store(Self::encode(object), Release);
        // SAFETY: the slot is in the heap.
        unsafe { mark_card(self.address()) };
    }

    fn compare_exchange(self, expected: Option<RawRef<'n>>, new: Option<RawRef<'n>>) -> Option<RawRef<'n>> {
        let (Ok(found) | Err(found)) =
            self.0.compare_exchange(Self::encode(expected), Self::encode(new), SeqCst, Relaxed);
        // SAFETY: the slot is in the heap.
        unsafe { mark_card(self.address()) };
        Self::decode(found)
    }

    #[inline(always)]
    unsafe fn relocate(self, object: RawRef<'n>) {
        self.0.store(Self::encode(Some(object)), Relaxed);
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

    /// One of the global roots, such as a static field or a constant.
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
        self.0.store(object.map_or(0, RawRef::bits), Release);
        self.mark_card();
    }

    fn compare_exchange(self, expected: Option<RawRef<'n>>, new: Option<RawRef<'n>>) -> Option<RawRef<'n>> {
        let [expected, new] = [expected, new].map(|object| object.map_or(0, RawRef::bits));
        let (Ok(found) | Err(found)) = self.0.compare_exchange(expected, new, SeqCst, Relaxed);
        self.mark_card();
        // SAFETY: as for `load`.
        unsafe { RawRef::new(found) }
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

    #[inline]
    pub fn clear(&self) {
        self.0.store(0, Release);
    }
}

/// Where an object has its slots.
impl<'n> RawRef<'n> {
    /// Gives each slot, a referent aside.
    #[inline(always)]
    pub fn for_each_slot(self, mut visit: impl FnMut(HeapSlot<'n>)) {
        let class = self.class();
        // SAFETY: the class says that a slot lies at each address that this is given.
        let mut visit_at = |address| visit(unsafe { HeapSlot::at(address) });
        if class.element_class.is_some() {
            (0..self.length() as usize).for_each(|index| visit_at(self.element_address(Type::Ref, index)));
        } else {
            class.reference_offsets.iter().rev().for_each(|&offset| visit_at(self.address() + offset as usize));
        }
    }

    /// Gives each slot within `bounds`, which start at a card, a referent aside.
    #[inline(always)]
    pub fn for_each_slot_in(self, bounds: Range<usize>, mut visit: impl FnMut(HeapSlot<'n>)) {
        assert!(bounds.start.is_multiple_of(HeapSlot::SIZE));
        let class = self.class();
        // SAFETY: as above.
        let visit_at = |address| visit(unsafe { HeapSlot::at(address) });
        if class.element_class.is_some() {
            let (start, end) =
                (self.element_address(Type::Ref, 0), self.element_address(Type::Ref, self.length() as usize));
            (start.max(bounds.start)..end.min(bounds.end)).step_by(HeapSlot::SIZE).for_each(visit_at);
        } else {
            let addresses = class.reference_offsets.iter().map(|&offset| self.address() + offset as usize);
            addresses.filter(|address| bounds.contains(address)).for_each(visit_at);
        }
    }

    /// Stores `object` in these elements, with no store check. Panics unless they are those of an array of references.
    #[inline(always)]
    pub fn fill_slots(self, indices: Range<usize>, object: Option<RawRef<'n>>) {
        assert!(self.class().element_class.is_some() && indices.end <= self.length() as usize);
        let start = self.element_address(Type::Ref, indices.start);
        // A known 0 would become `memset`, which may store a slot in parts.
        let stored = std::hint::black_box(HeapSlot::encode(object));
        // SAFETY: the check above. A vector's store moves each aligned element whole.
        unsafe {
            std::slice::from_raw_parts_mut(start as *mut u64, indices.len()).fill(stored);
            if object.is_some() && !indices.is_empty() {
                set_cards(start..start + indices.len() * HeapSlot::SIZE, true);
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

/// The global roots within a range of addresses.
pub fn global_slots(token: &NoCollection, range: Range<usize>) -> impl Iterator<Item = RootSlot<'_>> {
    range.step_by(8).map(|address| RootSlot::global(token, address as u32))
}
