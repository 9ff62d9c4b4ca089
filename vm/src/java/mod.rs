//! What the VM knows of the class library's own classes.

pub mod backtrace;
pub mod boxing;
pub mod exceptions;
pub mod handles;
pub mod known;
pub mod null_message;
pub mod reflection;
pub mod remembered;
mod strings;

use lanner_classfile::Type;

use crate::Result;
use crate::class::{self, ClassRef, Loader};
use crate::heap::{self, Local, Primitive};
use crate::thread::Thread;
use known::known;

impl Local {
    /// The class that a `java.lang.Class` stands for.
    pub fn mirrored_class(&self) -> ClassRef {
        // SAFETY: only the VM writes the field.
        unsafe { ClassRef::from_address(self.get::<i32>(known().class_address) as u32) }
            .expect("only the VM makes a `Class`")
    }
}

impl Thread {
    pub(crate) fn boot_class(&self, name: &str) -> Result<ClassRef> {
        Loader::boot().load(self, name)
    }

    pub(crate) fn new_primitive_array<T: Primitive>(&self, values: &[T]) -> Result<Local> {
        const { assert!(!matches!(T::TYPE, Type::Ref)) };
        let array =
            heap::new_array(self, class::primitive_array(T::TYPE), values.len().try_into().unwrap_or(i32::MAX))?;
        array.copy_from(values);
        Ok(array)
    }

    /// An array of `element` with an object made from each item.
    pub(crate) fn new_array_of<T, L: Into<Option<Local>>>(
        &self,
        element: ClassRef,
        items: impl IntoIterator<Item = T>,
        mut make: impl FnMut(T) -> Result<L>,
    ) -> Result<Local> {
        let items: Vec<T> = items.into_iter().collect();
        let array = heap::new_array(self, element.array_class(self)?, items.len() as i32)?;
        for (index, item) in items.into_iter().enumerate() {
            array.set_element(index, make(item)?.into().as_ref());
        }
        Ok(array)
    }

    pub(crate) fn new_class_array(&self, classes: impl IntoIterator<Item = ClassRef>) -> Result<Local> {
        self.new_array_of(known().class, classes, |class| Ok(class.mirror()))
    }

    pub(crate) fn new_string_array(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Local> {
        self.new_array_of(known().string, texts, |text| self.new_string(text.as_ref()))
    }
}
