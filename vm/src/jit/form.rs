//! The objects that level 4 allocates without a safepoint, or not at all.

use std::fmt;

use lanner_classfile::Type;
use serde::{Deserialize, Serialize};

use super::notes::source_name;
use crate::class::{ClassRef, FieldRef};
use crate::heap::{self, RawRef};
use crate::layout::object::{ARRAY_DATA, ARRAY_LENGTH, CLASS};
use crate::thread::Thread;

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
            (Form::Array(_, length), Some(ty)) => (ARRAY_DATA as u32 + length * ty.size() as u32).next_multiple_of(8),
            _ => self.class().instance_size,
        }
    }

    /// Whether the object is one that nothing else can be.
    pub fn has_identity(self) -> bool {
        !matches!(self, Form::Box(_))
    }

    /// A blank object. It reaches no safepoint.
    pub(super) fn allocate(self, thread: &Thread) -> RawRef {
        let start = heap::allocate_without_safepoint(thread, self.size() as usize, None);
        // SAFETY: the memory is fresh, zeroed and of this form's size.
        unsafe {
            heap::store(start + CLASS as usize, Type::Int, self.class().address().into());
            if let Form::Array(_, length) = self {
                heap::store(start + ARRAY_LENGTH as usize, Type::Int, length.into());
            }
            RawRef::new(start as u64).unwrap_unchecked()
        }
    }
}

impl BoxCache {
    /// `bits` are those of the value's slot. The caller is a running Java thread.
    pub(super) fn find(self, bits: u64) -> Option<RawRef> {
        let value = if self.value.ty == Type::Long { bits as i64 } else { (bits as i32).into() };
        let index =
            usize::try_from(value.checked_sub(self.lowest.into())?).ok().filter(|&it| it < self.count as usize)?;
        // SAFETY: the final field holds an array of `count` boxes.
        unsafe {
            let cache = RawRef::new(heap::load(self.cache.offset as usize, Type::Ref))?;
            RawRef::new(heap::load(cache.element_address(Type::Ref, index), Type::Ref))
        }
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
