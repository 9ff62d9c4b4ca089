//! Questions about a class.

use crate::model::ClassRef;

pub extern "C" fn is_array(class: ClassRef) -> i64 {
    class.is_array().into()
}

pub extern "C" fn is_interface(class: ClassRef) -> i64 {
    class.is_interface().into()
}

pub extern "C" fn is_primitive(class: ClassRef) -> i64 {
    class.is_primitive().into()
}

pub extern "C" fn is_hidden(class: ClassRef) -> i64 {
    class.is_hidden.into()
}

pub extern "C" fn modifiers(class: ClassRef) -> i64 {
    class.modifiers().into()
}
