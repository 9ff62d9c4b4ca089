//! Verification types, and which may be used as which (JVMS 4.10.1.2).

use std::fmt;

use lanner_classfile::{ClassFile, Kind, Type};

use crate::{Checked, Classes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element<'a> {
    Class(&'a str),
    Primitive(Type),
}

/// A class if it has no dimensions, and otherwise an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference<'a> {
    pub dimensions: usize,
    pub element: Element<'a>,
}

/// What one local or stack slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot<'a> {
    Top,
    Number(Kind),
    /// Follows a long or a double.
    SecondHalf,
    Null,
    UninitializedThis,
    /// Made by the `new` at this byte offset.
    Uninitialized(u16),
    Reference(Reference<'a>),
}

pub const OBJECT: Reference = Reference::class("java/lang/Object");
pub const THROWABLE: Reference = Reference::class("java/lang/Throwable");
pub const INT: Slot = Slot::Number(Kind::Int);

impl<'a> Reference<'a> {
    pub const fn class(name: &'a str) -> Self {
        Reference { dimensions: 0, element: Element::Class(name) }
    }

    /// From the name in a class constant, which is a descriptor for an array.
    pub fn named(name: &'a str) -> Self {
        if name.starts_with('[') { Self::described(name) } else { Self::class(name) }
    }

    pub fn of_constant(file: &'a ClassFile, this_class: Self, index: u16) -> lanner_classfile::Result<Self> {
        if index == file.this_class { Ok(this_class) } else { file.pool.class_name(index).map(Self::named) }
    }

    fn described(descriptor: &'a str) -> Self {
        let rest = descriptor.trim_start_matches('[');
        let element = match Type::of(rest) {
            Some(Type::Ref) | None => Element::Class(rest.get(1..).unwrap_or_default().trim_end_matches(';')),
            Some(primitive) => Element::Primitive(primitive),
        };
        Reference { dimensions: descriptor.len() - rest.len(), element }
    }

    pub fn is_array(self) -> bool {
        self.dimensions > 0
    }

    /// How an array stores its components.
    pub fn component_type(self) -> Option<Type> {
        match (self.dimensions, self.element) {
            (0, _) => None,
            (1, Element::Primitive(primitive)) => Some(primitive),
            _ => Some(Type::Ref),
        }
    }

    /// Of an array of references.
    pub fn component(self) -> Self {
        Reference { dimensions: self.dimensions - 1, ..self }
    }

    /// Any class passes for an interface, because calls check that at run time.
    pub fn accepts(self, source: Reference, classes: &mut dyn Classes) -> Checked<bool> {
        if self == source || self == OBJECT {
            return Ok(true);
        }
        Ok(match (self.component_type(), source.component_type(), self.element, source.element) {
            (Some(Type::Ref), Some(Type::Ref), ..) => self.component().accepts(source.component(), classes)?,
            (None, Some(_), Element::Class(target), _) => {
                classes.is_interface(target)? && matches!(target, "java/lang/Cloneable" | "java/io/Serializable")
            }
            (None, None, Element::Class(target), Element::Class(source)) => {
                classes.is_interface(target)? || classes.is_subclass(source, target)?
            }
            _ => false,
        })
    }
}

impl<'a> Slot<'a> {
    /// From a well-formed field descriptor.
    pub fn described(descriptor: &'a str) -> Self {
        match Type::of(descriptor).map(Type::kind) {
            Some(Kind::Ref) => Slot::Reference(Reference::described(descriptor)),
            kind => kind.map_or(Slot::Top, Slot::Number),
        }
    }

    /// `None` for what is not a whole value.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Slot::Top | Slot::SecondHalf => None,
            Slot::Number(kind) => Some(kind),
            _ => Some(Kind::Ref),
        }
    }

    /// The slots that a value of this type fills.
    pub fn with_second_half(self) -> impl Iterator<Item = Self> {
        [self, Slot::SecondHalf].into_iter().take(self.kind().map_or(1, Kind::slots))
    }

    pub fn accepts(self, source: Slot, classes: &mut dyn Classes) -> Checked<bool> {
        match (self, source) {
            (Slot::Top, _) | (Slot::Reference(_), Slot::Null) => Ok(true),
            (Slot::Reference(target), Slot::Reference(source)) => target.accepts(source, classes),
            _ => Ok(self == source),
        }
    }
}

impl fmt::Display for Slot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Slot::Top => f.write_str("top"),
            Slot::Number(kind) => f.write_str(Type::from(kind).name()),
            Slot::SecondHalf => f.write_str("second half"),
            Slot::Null => f.write_str("null"),
            Slot::UninitializedThis => f.write_str("uninitializedThis"),
            Slot::Uninitialized(bci) => write!(f, "uninitialized {bci}"),
            Slot::Reference(Reference { dimensions, element }) => {
                let name = match element {
                    Element::Class(name) => name,
                    Element::Primitive(primitive) => primitive.name(),
                };
                write!(f, "'{name}{}'", "[]".repeat(dimensions))
            }
        }
    }
}
