//! The objects that level 4 allocates without a safepoint, or not at all.

use std::fmt;

use lanner_classfile::Type;
use serde::{Deserialize, Serialize};

use super::notes::source_name;
use crate::model::{ClassRef, FieldRef};
use crate::object::{NoCollection, RawRef, array_size};

/// This bounds how far a thread can overdraw eden between two polls.
const LARGEST: u32 = 528;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Form {
    Instance(ClassRef),
    Array(ClassRef, u32),
    /// What a box class's `valueOf` gives.
    Box(BoxCache),
}

/// `valueOf` gives element `value - lowest` of the array in the static field `cache`, if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BoxCache {
    pub value: FieldRef,
    pub cache: FieldRef,
    pub lowest: i32,
    pub count: u32,
}

impl Form {
    pub fn instance(class: ClassRef) -> Option<Form> {
        (class.allocates_inline() && class.instance_size <= LARGEST).then_some(Form::Instance(class))
    }

    pub fn array(class: ClassRef, length: i64) -> Option<Form> {
        let length = u32::try_from(length).ok().filter(|&length| length <= LARGEST && class.is_array())?;
        Some(Form::Array(class, length)).filter(|form| form.size() <= LARGEST)
    }

    pub fn class(self) -> ClassRef {
        match self {
            Form::Instance(class) | Form::Array(class, _) => class,
            Form::Box(cache) => cache.value.holder,
        }
    }

    pub fn size(self) -> u32 {
        match (self, self.class().element_type()) {
            (Form::Array(_, length), Some(ty)) => array_size(ty, length as i32) as u32,
            _ => self.class().instance_size,
        }
    }

    /// Whether the object is one that nothing else can be.
    pub fn has_identity(self) -> bool {
        !matches!(self, Form::Box(_))
    }
}

impl BoxCache {
    /// `bits` are those of the value's slot.
    pub(crate) fn find(self, token: &NoCollection, bits: u64) -> Option<RawRef<'_>> {
        let value = if self.value.ty == Type::Long { bits as i64 } else { (bits as i32).into() };
        let index =
            usize::try_from(value.checked_sub(self.lowest.into())?).ok().filter(|&it| it < self.count as usize)?;
        token.static_field(self.cache)?.read().object()?.element(index)?.read().object()
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = source_name(self.class());
        match self {
            Form::Instance(_) => f.write_str(&name),
            Form::Array(_, length) => f.write_str(&name.replacen("[]", &format!("[{length}]"), 1)),
            Form::Box(_) => write!(f, "box {name}"),
        }
    }
}
