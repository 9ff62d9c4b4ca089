//! Makes arrays from Rust values.

use lanner_classfile::Type;

use super::objects;
use super::strings::MakeStrings;
use crate::model::{ClassRef, known, primitive_array};
use crate::object::{Local, Primitive};
use crate::runtime::classes::arrays::array_class;
use crate::thread::{Result, Thread};

/// Makes arrays from Rust values.
pub trait MakeArrays {
    fn new_primitive_array<T: Primitive>(&self, values: &[T]) -> Result<Local>;

    /// An array of `element` with an object made from each item.
    fn new_array_of<T, L: Into<Option<Local>>>(
        &self,
        element: ClassRef,
        items: impl IntoIterator<Item = T>,
        make: impl FnMut(T) -> Result<L>,
    ) -> Result<Local>;

    fn new_class_array(&self, classes: impl IntoIterator<Item = ClassRef>) -> Result<Local>;

    fn new_string_array(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Local>;
}

impl MakeArrays for Thread {
    fn new_primitive_array<T: Primitive>(&self, values: &[T]) -> Result<Local> {
        const { assert!(!matches!(T::TYPE, Type::Ref)) };
        let array = objects::new_array(self, primitive_array(T::TYPE), values.len().try_into().unwrap_or(i32::MAX))?;
        array.copy_from(values);
        Ok(array)
    }

    fn new_array_of<T, L: Into<Option<Local>>>(
        &self,
        element: ClassRef,
        items: impl IntoIterator<Item = T>,
        mut make: impl FnMut(T) -> Result<L>,
    ) -> Result<Local> {
        let items: Vec<T> = items.into_iter().collect();
        let array = objects::new_array(self, array_class(self, element)?, items.len() as i32)?;
        for (index, item) in items.into_iter().enumerate() {
            array.set_element(index, make(item)?.into().as_ref());
        }
        Ok(array)
    }

    fn new_class_array(&self, classes: impl IntoIterator<Item = ClassRef>) -> Result<Local> {
        self.new_array_of(known().class, classes, |class| Ok(self.mirror(class)))
    }

    fn new_string_array(&self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Local> {
        self.new_array_of(known().string, texts, |text| self.new_string(text.as_ref()))
    }
}
