//! Questions about a class.

use crate::model::ClassRef;

pub extern "C" fn modifiers(class: ClassRef) -> i64 {
    class.modifiers().into()
}
