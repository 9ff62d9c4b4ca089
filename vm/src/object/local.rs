//! The safe way to hold an object: a root of the current thread.

use lanner_classfile::Type;

use super::mutator::LocalRoot;
use super::place::{Place, RawValue};
use super::raw::{NoCollection, RawRef};
use super::slot::{ReferenceSlot, RootSlot};
use super::value::{Primitive, Value};
use crate::base::{Arena, Global};
use crate::model::{ClassRef, FieldRef};

/// An object that is not null. Its accessors panic if it lacks the field or element: that is the VM's own fault.
///
/// It is neither `Send` nor `Sync`, and `Thread::blocking` takes a `Send` closure. So no object can be touched while its
/// thread lets the collector run.
pub struct Local(LocalRoot);

impl Local {
    #[inline]
    pub fn of(object: RawRef) -> Local {
        Local(LocalRoot::new(object))
    }

    #[inline]
    pub fn raw<'n>(&self, token: &'n NoCollection) -> RawRef<'n> {
        self.0.load(token)
    }

    /// As `Mutator::without_collection`, for work on this object.
    #[inline]
    pub fn with_raw<T>(&self, work: impl FnOnce(RawRef) -> T + Send) -> T {
        work(self.here())
    }

    #[inline]
    pub(super) fn here(&self) -> RawRef<'static> {
        self.raw(NoCollection::in_this_layer())
    }

    /// The object's address now. Only unsafe code can make an object of it again.
    #[inline]
    pub fn bits(&self) -> u64 {
        self.here().bits()
    }

    /// The address of its root, which is what JNI calls a reference.
    #[inline]
    pub fn root_address(&self) -> usize {
        self.0.address()
    }

    pub fn to_global(&self) -> Global {
        self.here().to_global()
    }

    /// Makes it the object of a global root.
    pub fn store_in(&self, root: &Global) {
        self.store_at(root.address());
    }

    /// The same, by the root's address.
    pub fn store_at(&self, root: u32) {
        RootSlot::global(NoCollection::in_this_layer(), root).store(Some(self.here()));
    }

    /// Keeps it alive as long as `arena`, and gives the address of its root.
    pub fn root_in(&self, arena: &Arena) -> u32 {
        let root = arena.new_root();
        self.store_at(root);
        root
    }

    #[inline]
    pub fn class(&self) -> ClassRef {
        self.here().class()
    }

    #[inline]
    pub fn is_a(&self, class: ClassRef) -> bool {
        self.class().is_subtype_of(class)
    }

    #[inline]
    pub fn identity_hash(&self) -> i32 {
        self.here().identity_hash()
    }

    #[inline]
    fn field_place(&self, field: FieldRef, ty: Type) -> Place<'static> {
        let place = self.here().field(field).filter(|_| field.ty == ty);
        place.unwrap_or_else(|| panic!("{} has no {field}", self.class()))
    }

    #[inline]
    fn element_place(&self, index: usize, ty: Type) -> Place<'static> {
        assert!(self.class().element_type() == Some(ty));
        self.here().element(index).expect("an index within the array")
    }

    pub fn get<T: Primitive>(&self, field: FieldRef) -> T {
        T::from_slot(self.field_place(field, T::TYPE).read().bits())
    }

    pub fn set<T: Primitive>(&self, field: FieldRef, value: T) {
        self.field_place(field, T::TYPE).write(RawValue::Bits(value.to_slot()));
    }

    /// Atomically, and with a full fence. Says whether the field held `expected`.
    pub fn compare_and_set<T: Primitive>(&self, field: FieldRef, expected: T, new: T) -> bool {
        let [expected, new] = [expected, new].map(|value| RawValue::Bits(value.to_slot()));
        let found = self.field_place(field, T::TYPE).compare_exchange(expected, new);
        T::TYPE.narrow(found.bits()) == T::TYPE.narrow(expected.bits())
    }

    #[inline]
    pub fn get_ref(&self, field: FieldRef) -> Option<Local> {
        self.field_place(field, Type::Ref).read().object().map(Local::of)
    }

    pub fn set_ref<'a>(&self, field: FieldRef, value: impl Into<Option<&'a Local>>) {
        self.field_place(field, Type::Ref).write(RawValue::Ref(value.into().map(Local::here)));
    }

    /// A field of any type.
    pub fn get_value(&self, field: FieldRef) -> Value {
        self.field_place(field, field.ty).read().into()
    }

    pub fn set_value(&self, field: FieldRef, value: &Value) {
        self.field_place(field, field.ty).write(value.raw(NoCollection::in_this_layer()));
    }

    /// A reference field of one of the class library's classes. `None` too if the object has no such field.
    pub fn named_ref(&self, name: &str) -> Option<Local> {
        let mut classes = self.class().ancestry().filter(|class| class.is_boot());
        self.get_ref(classes.find_map(|class| class.declared_field(name))?)
    }

    /// An array's length.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        assert!(self.class().is_array());
        self.here().length() as usize
    }

    pub fn element(&self, index: usize) -> Option<Local> {
        self.element_place(index, Type::Ref).read().object().map(Local::of)
    }

    /// Makes no store check.
    pub fn set_element<'a>(&self, index: usize, value: impl Into<Option<&'a Local>>) {
        self.element_place(index, Type::Ref).write(RawValue::Ref(value.into().map(Local::here)));
    }

    pub fn elements(&self) -> impl Iterator<Item = Option<Local>> {
        (0..self.len()).map(|index| self.element(index))
    }

    /// An element of a primitive array, as slot bits.
    pub fn primitive_element(&self, index: usize, ty: Type) -> u64 {
        self.element_place(index, ty).read().bits()
    }

    pub fn set_primitive_element(&self, index: usize, ty: Type, bits: u64) {
        self.element_place(index, ty).write(RawValue::Bits(bits));
    }

    /// A copy of a primitive array.
    pub fn to_vec<T: Primitive>(&self) -> Vec<T> {
        self.here().to_vec()
    }

    /// Fills the start of a primitive array.
    pub fn copy_from<T: Primitive>(&self, values: &[T]) {
        self.copy_to(0, values);
    }

    /// Fills a primitive array from this index on.
    pub fn copy_to<T: Primitive>(&self, start: usize, values: &[T]) {
        self.here().copy_to(start, values);
    }
}

impl Clone for Local {
    fn clone(&self) -> Self {
        Local::of(self.here())
    }
}

impl PartialEq for Local {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}
