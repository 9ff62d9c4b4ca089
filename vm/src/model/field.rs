//! A field of a loaded class.

use std::fmt;
use std::sync::atomic::AtomicBool;

use lanner_classfile::{Access, Attributes, Type};

use super::class::ClassRef;
use crate::base::Meta;

pub type FieldRef = Meta<Field>;

pub struct Field {
    pub holder: ClassRef,
    pub(super) name: &'static str,
    pub(super) descriptor: &'static str,
    pub access: Access,
    pub ty: Type,
    /// From the start of the object; for a static field, its address.
    pub offset: u32,
    /// A boot class's `@Stable`: once not 0 it keeps its value, and so do the elements of an array in it.
    pub is_stable: bool,
    /// Added by the VM, and unseen by Java.
    pub(crate) is_injected: bool,
    /// Whether reflection, `Unsafe` or JNI has been given a way to write it, if it is final.
    pub(crate) is_exposed: AtomicBool,
    pub(super) attributes: Attributes<'static>,
}

impl Field {
    #[inline]
    pub fn name(&self) -> &str {
        self.name
    }

    #[inline]
    pub fn descriptor(&self) -> &str {
        self.descriptor
    }

    #[inline]
    pub(crate) fn attributes(&self) -> Attributes<'_> {
        self.attributes
    }

    /// Whether the field is final and even reflection cannot change it.
    pub fn is_trusted_final(&self) -> bool {
        let holder = self.holder;
        self.access.is_final()
            && (self.access.is_static() || holder.is_hidden || holder.file().attribute("Record").is_some())
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.holder, self.name)
    }
}
