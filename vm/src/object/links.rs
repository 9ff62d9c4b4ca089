//! From the class library's objects to the metadata that they stand for. The VM has added an `int` to each of these
//! classes, which Java cannot see, and which holds 0 or the metadata's address.

use lanner_classfile::Type;

use super::local::Local;
use super::place::{Place, RawValue};
use super::raw::RawRef;
use super::slot::{HeapSlot, ReferenceSlot};
use crate::base::Meta;
use crate::model::{ClassRef, FieldRef, LoaderRef, MetadataLink, MethodRef, ModuleRef, known};

/// # Safety
/// Only the VM writes `field`, with the address of a `T`.
#[inline]
unsafe fn linked<T: 'static>(object: RawRef, field: FieldRef) -> Option<Meta<T>> {
    let address = object.field(field).unwrap_or_else(|| panic!("{} has no {field}", object.class())).read().bits();
    // SAFETY: the caller's promise. The collector keeps such metadata as long as the object.
    unsafe { Meta::from_address(address as u32) }
}

/// # Safety
/// `object` has `field`, which holds a reference that is not null.
#[inline(always)]
unsafe fn follow(object: RawRef, field: FieldRef) -> RawRef {
    // SAFETY: the caller's promise.
    unsafe { HeapSlot::at(object.address() + field.offset as usize).load().unwrap_unchecked() }
}

impl<'n> RawRef<'n> {
    /// What the field that its class's `metadata_link` names holds.
    pub fn read_link(self, link: MetadataLink) -> RawValue<'n> {
        assert!(self.class().metadata_link == Some(link));
        let (offset, ty) = match link {
            MetadataLink::Address(offset) => (offset, Type::Int),
            MetadataLink::Backtrace(offset) => (offset, Type::Ref),
            MetadataLink::Fiber(offset) => (offset, Type::Long),
        };
        // SAFETY: the check above.
        unsafe { Place::at(self.address() + offset as usize, ty) }.read()
    }

    /// For a `java.lang.Class`.
    #[inline]
    pub fn mirrored_class(self) -> Option<ClassRef> {
        // SAFETY: that is what the field is for.
        unsafe { linked(self, known().class_address) }
    }

    /// For a `ResolvedMethodName`.
    pub fn named_method(self) -> Option<MethodRef> {
        // SAFETY: that is what the field is for.
        unsafe { linked(self, known().resolved_target) }
    }

    /// # Safety
    /// It is a `MemberName` that has been resolved to a method.
    #[inline]
    pub unsafe fn member_target(self) -> MethodRef {
        // SAFETY: the caller's promise.
        unsafe {
            let address = follow(self, known().member_method).address() + known().resolved_target.offset as usize;
            MethodRef::from_address(Place::at(address, Type::Int).read().bits() as u32).unwrap_unchecked()
        }
    }

    /// # Safety
    /// It is a `MethodHandle`. Its constructor has prepared its form.
    #[inline]
    pub unsafe fn form_target(self) -> MethodRef {
        // SAFETY: the caller's promise.
        unsafe { follow(follow(self, known().handle_form), known().form_vmentry).member_target() }
    }
}

impl Local {
    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn mirrored_class(&self) -> ClassRef {
        self.here().mirrored_class().expect("only the VM makes a `Class`")
    }

    /// For a `java.lang.ClassLoader`. One that the VM has not met has no classes.
    pub(crate) fn met_loader(&self) -> Option<LoaderRef> {
        // SAFETY: that is what the field is for.
        unsafe { linked(self.here(), known().loader_address) }
    }

    /// For a `java.lang.Module`.
    pub(crate) fn named_module(&self) -> Option<ModuleRef> {
        // SAFETY: that is what the field is for.
        unsafe { linked(self.here(), known().module_address) }
    }

    /// The field that a `MemberName` has been resolved to.
    pub fn resolved_field(&self) -> Option<FieldRef> {
        // SAFETY: that is what the field is for.
        unsafe { linked(self.here(), known().member_field) }
    }

    /// For a `ResolvedMethodName`.
    pub fn named_method(&self) -> Option<MethodRef> {
        self.here().named_method()
    }

    /// The method that a `MemberName` has been resolved to.
    pub fn resolved_method(&self) -> Option<MethodRef> {
        self.get_ref(known().member_method)?.here().named_method()
    }
}
