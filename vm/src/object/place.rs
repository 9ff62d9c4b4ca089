//! Loads and stores of Java values of any type: fields, elements and constants.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use lanner_classfile::Type;

use super::raw::{NoCollection, RawRef};
use super::slot::{HeapSlot, ReferenceSlot, RootSlot};
use super::value::Value;
use crate::base::METADATA;
use crate::model::FieldRef;

/// A Java value that is no root.
#[derive(Clone, Copy, PartialEq)]
pub enum RawValue<'n> {
    /// A number, as a frame's slot holds it.
    Bits(u64),
    Ref(Option<RawRef<'n>>),
}

impl<'n> RawValue<'n> {
    /// # Safety
    /// If `ty` is `Ref`, as for `RawRef::new`.
    #[inline(always)]
    pub unsafe fn from_bits(ty: Type, bits: u64) -> Self {
        // SAFETY: the caller's promise.
        if ty == Type::Ref { RawValue::Ref(unsafe { RawRef::new(bits) }) } else { RawValue::Bits(bits) }
    }

    /// As a frame's slot holds it.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        match self {
            RawValue::Bits(bits) => bits,
            RawValue::Ref(object) => object.map_or(0, RawRef::bits),
        }
    }

    /// `None` for null, and for a number.
    #[inline(always)]
    pub fn object(self) -> Option<RawRef<'n>> {
        if let RawValue::Ref(object) = self { object } else { None }
    }
}

/// Where a Java value lies.
#[derive(Clone, Copy)]
pub enum Place<'n> {
    Number(NumberSlot<'n>),
    Heap(HeapSlot<'n>),
}

#[derive(Clone, Copy)]
pub struct NumberSlot<'n> {
    address: usize,
    ty: Type,
    _token: PhantomData<&'n NoCollection>,
}

impl<'n> Place<'n> {
    /// # Safety
    /// A field, an element or a number of type `ty` lies at `address`, and the result is not used after a safepoint.
    #[inline(always)]
    pub unsafe fn at(address: usize, ty: Type) -> Self {
        match ty {
            // SAFETY: the caller's promise.
            Type::Ref => Place::Heap(unsafe { HeapSlot::at(address) }),
            _ => Place::Number(NumberSlot { address, ty, _token: PhantomData }),
        }
    }

    /// On x86 this is also a volatile load.
    #[inline(always)]
    pub fn read(self) -> RawValue<'n> {
        match self {
            Place::Number(slot) => RawValue::Bits(slot.load()),
            Place::Heap(slot) => RawValue::Ref(slot.load()),
        }
    }

    /// Makes no store check. A volatile store needs a fence after it.
    #[inline(always)]
    pub fn write(self, value: RawValue<'n>) {
        match (self, value) {
            (Place::Number(slot), RawValue::Bits(bits)) => slot.store(bits),
            (Place::Heap(slot), RawValue::Ref(object)) => slot.store(object),
            _ => unreachable!("a number and a reference are mixed up"),
        }
    }

    /// For an int, a long or a reference: stores `new` if the place holds `expected`, and gives what it held.
    pub fn compare_exchange(self, expected: RawValue<'n>, new: RawValue<'n>) -> RawValue<'n> {
        match self {
            Place::Number(slot) => RawValue::Bits(slot.compare_exchange(expected.bits(), new.bits())),
            Place::Heap(slot) => RawValue::Ref(slot.compare_exchange(expected.object(), new.object())),
        }
    }
}

impl NumberSlot<'_> {
    #[inline(always)]
    fn load(self) -> u64 {
        let address = self.address;
        // SAFETY: a number of this type lies there, aligned.
        unsafe {
            match self.ty {
                Type::Boolean => AtomicU8::from_ptr(address as _).load(Acquire).into(),
                Type::Byte => AtomicU8::from_ptr(address as _).load(Acquire) as i8 as u64,
                Type::Char => AtomicU16::from_ptr(address as _).load(Acquire).into(),
                Type::Short => AtomicU16::from_ptr(address as _).load(Acquire) as i16 as u64,
                Type::Int | Type::Float => AtomicU32::from_ptr(address as _).load(Acquire).into(),
                Type::Long | Type::Double => AtomicU64::from_ptr(address as _).load(Acquire),
                Type::Ref => unreachable!("a reference is no number"),
            }
        }
    }

    #[inline(always)]
    fn store(self, bits: u64) {
        let address = self.address;
        // SAFETY: as for `load`.
        unsafe {
            match self.ty {
                Type::Boolean => AtomicU8::from_ptr(address as _).store(bits as u8 & 1, Release),
                Type::Byte => AtomicU8::from_ptr(address as _).store(bits as u8, Release),
                Type::Char | Type::Short => AtomicU16::from_ptr(address as _).store(bits as u16, Release),
                Type::Int | Type::Float => AtomicU32::from_ptr(address as _).store(bits as u32, Release),
                Type::Long | Type::Double => AtomicU64::from_ptr(address as _).store(bits, Release),
                Type::Ref => unreachable!("a reference is no number"),
            }
        }
    }

    fn compare_exchange(self, expected: u64, new: u64) -> u64 {
        // SAFETY: as for `load`.
        let (Ok(found) | Err(found)) = unsafe {
            match self.ty {
                Type::Int => AtomicU32::from_ptr(self.address as _)
                    .compare_exchange(expected as u32, new as u32, SeqCst, Relaxed)
                    .map(u64::from)
                    .map_err(u64::from),
                Type::Boolean => AtomicU8::from_ptr(self.address as _)
                    .compare_exchange(expected as u8, new as u8, SeqCst, Relaxed)
                    .map(u64::from)
                    .map_err(u64::from),
                Type::Long => AtomicU64::from_ptr(self.address as _).compare_exchange(expected, new, SeqCst, Relaxed),
                other => unreachable!("no {} is exchanged", other.name()),
            }
        };
        found
    }
}

impl<'n> RawRef<'n> {
    /// `None` if the object has no such field.
    #[inline]
    pub fn field(self, field: FieldRef) -> Option<Place<'n>> {
        // SAFETY: the object has the field.
        self.has(field).then(|| unsafe { Place::at(self.address() + field.offset as usize, field.ty) })
    }

    /// `None` unless this is an array that has the index.
    #[inline]
    pub fn element(self, index: usize) -> Option<Place<'n>> {
        let ty = self.class().element_type().filter(|_| index < self.length() as usize)?;
        // SAFETY: the array has the element.
        Some(unsafe { Place::at(self.element_address(ty, index), ty) })
    }
}

impl NoCollection {
    /// `None` if the field is not static.
    #[inline]
    pub fn static_field(&self, field: FieldRef) -> Option<Place<'_>> {
        // SAFETY: the offset of a static field is its address.
        field.access.is_static().then(|| unsafe { Place::at(field.offset as usize, field.ty) })
    }

    /// What a resolved constant's address holds: a reference among the global roots, or a number in metadata.
    pub fn constant_at(&self, address: u32, ty: Type) -> RawValue<'_> {
        if ty == Type::Ref {
            return RawValue::Ref(RootSlot::global(self, address).load());
        }
        assert!(METADATA.contains(&(address as usize)) && address.is_multiple_of(8));
        // SAFETY: all of the metadata is mapped, and any bits are a number.
        unsafe { Place::at(address as usize, ty) }.read()
    }
}

impl Value {
    /// # Safety
    /// If `ty` is `Ref`, `bits` is 0 or an object's address.
    #[inline]
    pub unsafe fn from_slot(ty: Option<Type>, bits: u64) -> Value {
        // SAFETY: the caller's promise.
        unsafe { RawValue::from_bits(ty.unwrap_or(Type::Long), bits) }.into()
    }
}
