//! The safe way to hold an object: a root of the current thread.
//!
//! A `Local` is neither `Send` nor `Sync`, and `Thread::blocking` takes a `Send` closure. So no object can be touched
//! while its thread lets the collector run, and no address outlives the accessor that read it.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::Type;

use super::{RawRef, Visitor, load, store};
use crate::class::{ClassRef, FieldRef};
use crate::layout::object::HASH_SHIFT;
use crate::thread::Thread;

const CHUNK: usize = 64;
/// Marks a free slot, whose other bits point to the next free one.
const FREE: u64 = 1;

#[derive(Default)]
pub struct LocalSlots {
    chunks: RefCell<Vec<Box<[Cell<u64>]>>>,
    free: Cell<Option<NonNull<Cell<u64>>>>,
}

impl LocalSlots {
    #[inline]
    fn take(&self) -> NonNull<Cell<u64>> {
        let slot = self.free.get().unwrap_or_else(|| self.grow());
        // SAFETY: the free list runs through this thread's chunks, which never move.
        self.free.set(NonNull::new((unsafe { slot.as_ref() }.get() & !FREE) as *mut _));
        slot
    }

    #[inline]
    fn give_back(&self, slot: &Cell<u64>) {
        slot.set(self.free.replace(Some(slot.into())).map_or(0, |next| next.as_ptr() as u64) | FREE);
    }

    #[cold]
    fn grow(&self) -> NonNull<Cell<u64>> {
        let mut chunks = self.chunks.borrow_mut();
        chunks.push(vec![Cell::new(FREE); CHUNK].into());
        let chunk = &chunks[chunks.len() - 1];
        chunk.iter().for_each(|slot| self.give_back(slot));
        NonNull::from(&chunk[CHUNK - 1])
    }

    /// # Safety
    /// The world is stopped.
    pub unsafe fn visit(&self, visitor: &mut Visitor) {
        for slot in self.chunks.borrow().iter().flatten().filter(|slot| slot.get() & FREE == 0) {
            // SAFETY: a slot in use holds a reference.
            unsafe { super::visit_slot(slot.as_ptr(), visitor) };
        }
    }
}

/// A Rust type that stands for a Java primitive.
pub trait Primitive: Copy {
    const TYPE: Type;
    fn from_slot(bits: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! primitives {
    ($($rust:ty: $java:ident, $from:expr, $to:expr;)*) => {$(
        impl Primitive for $rust {
            const TYPE: Type = Type::$java;

            fn from_slot(bits: u64) -> Self {
                $from(bits)
            }

            fn to_slot(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

primitives! {
    bool: Boolean, |bits| bits as u8 != 0, u64::from;
    u8: Byte, |bits| bits as u8, |value| value as i8 as u64;
    u16: Char, |bits| bits as u16, u64::from;
    i16: Short, |bits| bits as i16, |value| value as u64;
    i32: Int, |bits| bits as i32, |value| value as u64;
    i64: Long, |bits| bits as i64, |value| value as u64;
    f32: Float, |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    f64: Double, f64::from_bits, f64::to_bits;
}

/// An object that is not null. Its accessors panic if it lacks the field or element: that is the VM's own fault.
pub struct Local(NonNull<Cell<u64>>);

impl Local {
    #[inline]
    pub fn of(object: RawRef) -> Local {
        let local = Local(Thread::current().locals.take());
        local.slot().set(object.bits());
        local
    }

    /// # Safety
    /// `bits` is 0 or an object's address.
    #[inline]
    pub unsafe fn from_bits(bits: u64) -> Option<Local> {
        // SAFETY: the caller's promise.
        unsafe { RawRef::new(bits) }.map(Local::of)
    }

    #[inline]
    pub fn slot(&self) -> &Cell<u64> {
        // SAFETY: the slot is this value's until it is dropped, and lives as long as the thread.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub fn raw(&self) -> RawRef {
        // SAFETY: the slot holds an object's current address.
        unsafe { RawRef::at(self.bits() as usize) }
    }

    /// The address, good until the next safepoint.
    #[inline]
    pub fn bits(&self) -> u64 {
        self.slot().get()
    }

    #[inline]
    pub fn class(&self) -> ClassRef {
        self.raw().class()
    }

    pub fn is_a(&self, class: ClassRef) -> bool {
        self.class().is_subtype_of(class)
    }

    pub fn identity_hash(&self) -> i32 {
        self.raw().identity_hash()
    }

    #[inline]
    fn field_address(&self, field: FieldRef, ty: Type) -> usize {
        assert!(
            field.ty == ty && !field.access.is_static() && self.is_a(field.holder),
            "{} has no {field}",
            self.class()
        );
        self.raw().address() + field.offset as usize
    }

    #[inline]
    fn element_address(&self, index: usize, ty: Type) -> usize {
        assert!(self.class().element_type() == Some(ty) && index < self.len());
        self.raw().element_address(ty, index)
    }

    pub fn get<T: Primitive>(&self, field: FieldRef) -> T {
        // SAFETY: the address is checked.
        T::from_slot(unsafe { load(self.field_address(field, T::TYPE), T::TYPE) })
    }

    pub fn set<T: Primitive>(&self, field: FieldRef, value: T) {
        // SAFETY: the address is checked.
        unsafe { store(self.field_address(field, T::TYPE), T::TYPE, value.to_slot()) }
    }

    pub fn get_ref(&self, field: FieldRef) -> Option<Local> {
        // SAFETY: the address is checked.
        unsafe { Local::from_bits(load(self.field_address(field, Type::Ref), Type::Ref)) }
    }

    pub fn set_ref<'a>(&self, field: FieldRef, value: impl Into<Option<&'a Local>>) {
        // SAFETY: the address is checked.
        unsafe { store(self.field_address(field, Type::Ref), Type::Ref, value.into().map_or(0, Local::bits)) }
    }

    /// An array's length.
    pub fn len(&self) -> usize {
        assert!(self.class().is_array());
        self.raw().length() as usize
    }

    pub fn element(&self, index: usize) -> Option<Local> {
        // SAFETY: the address is checked.
        unsafe { Local::from_bits(load(self.element_address(index, Type::Ref), Type::Ref)) }
    }

    /// Makes no store check.
    pub fn set_element<'a>(&self, index: usize, value: impl Into<Option<&'a Local>>) {
        // SAFETY: the address is checked.
        unsafe { store(self.element_address(index, Type::Ref), Type::Ref, value.into().map_or(0, Local::bits)) }
    }

    pub fn elements(&self) -> impl Iterator<Item = Option<Local>> {
        (0..self.len()).map(|index| self.element(index))
    }

    /// An element of a primitive array, as slot bits.
    pub fn primitive_element(&self, index: usize, ty: Type) -> u64 {
        // SAFETY: the address is checked.
        unsafe { load(self.element_address(index, ty), ty) }
    }

    pub fn set_primitive_element(&self, index: usize, ty: Type, bits: u64) {
        assert!(ty != Type::Ref);
        // SAFETY: the address is checked.
        unsafe { store(self.element_address(index, ty), ty, bits) }
    }

    /// A copy of a primitive array.
    pub fn to_vec<T: Primitive>(&self) -> Vec<T> {
        assert!(self.class().element_type() == Some(T::TYPE));
        // SAFETY: the array holds that many values of this type.
        unsafe { std::slice::from_raw_parts(self.raw().element_address(T::TYPE, 0) as *const T, self.len()) }.to_vec()
    }

    /// Fills the start of a primitive array.
    pub fn copy_from<T: Primitive>(&self, values: &[T]) {
        assert!(self.class().element_type() == Some(T::TYPE) && values.len() <= self.len());
        // SAFETY: the array has room for them.
        unsafe { (self.raw().element_address(T::TYPE, 0) as *mut T).copy_from(values.as_ptr(), values.len()) }
    }
}

impl RawRef {
    pub fn identity_hash(self) -> i32 {
        let install =
            |status: u32| (status >> HASH_SHIFT == 0).then(|| status | Thread::current().next_hash() << HASH_SHIFT);
        match self.status().fetch_update(Relaxed, Relaxed, install) {
            Ok(_) => self.identity_hash(),
            Err(status) => (status >> HASH_SHIFT) as i32,
        }
    }
}

impl Clone for Local {
    fn clone(&self) -> Self {
        Local::of(self.raw())
    }
}

impl PartialEq for Local {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Drop for Local {
    #[inline]
    fn drop(&mut self) {
        Thread::current().locals.give_back(self.slot());
    }
}
