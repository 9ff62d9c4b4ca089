//! The classes of the primitive types and of their arrays.

use lanner_classfile::Type;
use once_cell::sync::OnceCell;

use super::class::ClassRef;
use super::derive::derive_primitive;
use super::loader::Loader;

/// By `Type`, with `void` in the place of `Ref`.
static PRIMITIVES: OnceCell<[ClassRef; 9]> = OnceCell::new();

/// `None` is `void`.
#[inline]
pub fn primitive(ty: Option<Type>) -> ClassRef {
    PRIMITIVES.get().expect("the primitives are made at start")[ty.unwrap_or(Type::Ref) as usize]
}

#[inline]
pub fn primitive_array(element: Type) -> ClassRef {
    *primitive(Some(element)).array_class.get().expect("the primitives' arrays are made at start")
}

fn primitives() -> impl Iterator<Item = ClassRef> {
    PRIMITIVES.get().into_iter().flatten().copied()
}

/// Makes them, if they do not exist yet.
pub fn all_primitives() -> [ClassRef; 9] {
    *PRIMITIVES.get_or_init(|| std::array::from_fn(|index| derive_primitive(Type::PRIMITIVES.get(index).copied())))
}

/// The boot loader's named classes, the primitives, and their arrays, each after its component.
pub fn all_boot_classes() -> impl Iterator<Item = ClassRef> {
    let bottoms = Loader::boot().classes().into_iter().chain(primitives());
    bottoms.flat_map(|class| std::iter::successors(Some(class), |class| class.array_class.get().copied()))
}
