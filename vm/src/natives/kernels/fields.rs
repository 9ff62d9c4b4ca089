//! The fields of a kernel's receiver.
//!
//! They are private to the library, so another update of the JDK may lack one. The kernel then declines.

use once_cell::sync::OnceCell;

use super::raw::{Bytes, Numbers};
use crate::model::FieldRef;
use crate::object::{Place, RawRef, RawValue};

/// A field of a boot class, which is looked up once.
pub struct FieldName {
    class: &'static str,
    name: &'static str,
    field: OnceCell<FieldRef>,
}

impl FieldName {
    pub const fn new(class: &'static str, name: &'static str) -> Self {
        FieldName { class, name, field: OnceCell::new() }
    }

    #[cold]
    fn find_in(&self, object: RawRef) -> Option<FieldRef> {
        let holder = object.class().ancestry().find(|class| class.name() == self.class && class.is_boot())?;
        let field = holder.declared_field(self.name)?;
        Some(*self.field.get_or_init(|| field))
    }
}

/// An object, which lasts for the kernel's call. Each method gives `None` if it has no such field, or that is null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Instance(RawRef<'static>);

impl Instance {
    #[inline]
    fn place(self, name: &FieldName) -> Option<Place<'static>> {
        self.0.field(name.field.get().copied().or_else(|| name.find_in(self.0))?)
    }

    #[inline]
    pub fn object(self, name: &FieldName) -> Option<Instance> {
        self.place(name)?.read().object().map(Instance)
    }

    #[inline]
    pub fn array<E>(self, name: &FieldName) -> Option<Numbers<E>> {
        Numbers::of(self.object(name)?.0)
    }

    #[inline]
    pub fn number(self, name: &FieldName) -> Option<NumberField> {
        self.place(name).filter(|place| matches!(place, Place::Number(_))).map(NumberField)
    }

    /// A copy of an array of exactly `N` bytes, and the array.
    pub fn bytes<const N: usize>(self, name: &FieldName) -> Option<([u8; N], Bytes)> {
        let array: Bytes = self.array(name)?;
        Some((array.all()?.try_into().ok()?, array))
    }
}

pub struct NumberField(Place<'static>);

impl NumberField {
    pub fn get(&self) -> u64 {
        self.0.read().bits()
    }

    pub fn set(&self, bits: u64) {
        self.0.write(RawValue::Bits(bits));
    }
}
