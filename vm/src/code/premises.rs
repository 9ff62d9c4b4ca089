//! What a compile has learned of this run's classes and objects. Its code is right in any run where all that is so.
//!
//! The rest of what a compiler reads follows from the bytes of the classes, or is only a guide, as a profile is.

use std::fmt;

use lanner_bytecode::{Pc, Type};
use serde::{Deserialize, Serialize};

use crate::model::{Body, ClassRef, FieldRef, Link, MethodRef, known};
use crate::object::{NoCollection, RawRef, RawValue};

/// Once true, it stays true.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Premise {
    /// The method's bytecode has been verified and decoded.
    Parsed(MethodRef),
    Linked(MethodRef, Pc, Target),
    Initialized(ClassRef),
    /// The loader of `context` knows `class` by its name.
    Known {
        context: ClassRef,
        class: ClassRef,
    },
    /// An entry of the method's constant pool has been resolved.
    Resolved {
        method: MethodRef,
        index: u16,
        class: ClassRef,
    },
}

/// A `Link` without its addresses.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    Field(FieldRef),
    Constant,
    Class(ClassRef),
    Call { method: MethodRef, interface: Option<ClassRef>, has_appendix: bool },
}

impl From<Link> for Target {
    fn from(link: Link) -> Target {
        match link {
            Link::Field(field) => Target::Field(field),
            Link::Constant { .. } => Target::Constant,
            Link::Class(class) => Target::Class(class),
            Link::Call { method, interface, appendix } => {
                Target::Call { method, interface, has_appendix: appendix.is_some() }
            }
        }
    }
}

impl Premise {
    /// `None` while the run has not decided it.
    pub fn holds(self) -> Option<bool> {
        match self {
            Premise::Parsed(method) => method.holder.is_linked().then(|| Body::prepare(method).is_ok()),
            Premise::Linked(method, pc, target) => Some(Target::from(method.body()?.link(pc)?) == target),
            Premise::Initialized(class) => class.is_initialized().then_some(true),
            Premise::Known { context, class } => Some(context.loader.find_loaded_type(&class.descriptor())? == class),
            Premise::Resolved { method, index, class } => Some(method.revision.resolved_class(index)? == class),
        }
    }
}

impl fmt::Display for Premise {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Premise::Parsed(method) => write!(f, "{} is verified", method.holder),
            Premise::Linked(method, pc, _) => write!(f, "{method} @ {} is linked as before", method.bci(pc)),
            Premise::Initialized(class) => write!(f, "{class} is initialized"),
            Premise::Known { context, class } => write!(f, "{context} has found {class}"),
            Premise::Resolved { method, class, .. } => write!(f, "{} has found {class}", method.holder),
        }
    }
}

/// Where a constant was read. An object is given by its index among the compile's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// The value of a `Constant` instruction, or the appendix of a call.
    Linked(MethodRef, Pc),
    Mirror(ClassRef),
    Static(FieldRef),
    Field(u32, FieldRef),
    Length(u32),
    Element(u32, u32),
}

/// What lies at a `Source`.
pub enum Content<'n> {
    Bits(u64),
    Object(Option<RawRef<'n>>),
    Class(ClassRef),
    Method(MethodRef),
}

/// A `Content` that means the same in every run.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Answer {
    Bits(u64),
    Null,
    Object(u32, ClassRef),
    Class(ClassRef),
    Method(MethodRef),
}

impl Source {
    /// `None` if there is no such place.
    pub fn read<'n>(
        self,
        token: &'n NoCollection,
        object_at: impl Fn(u32) -> Option<RawRef<'n>>,
    ) -> Option<Content<'n>> {
        let value = match self {
            Source::Linked(method, pc) => match method.body()?.link(pc)? {
                Link::Constant { address } => {
                    token.constant_at(address, method.body()?.code.at(pc).stack_effect().1?.into())
                }
                Link::Call { appendix, .. } => token.constant_at(appendix?, Type::Ref),
                _ => return None,
            },
            Source::Mirror(class) => RawValue::Ref(token.global(&class.mirror)),
            Source::Static(field) => token.static_field(field)?.read(),
            Source::Field(index, field) => {
                let object = object_at(index)?;
                let place = object.field(field)?;
                if field == known().class_address {
                    return object.mirrored_class().map(Content::Class);
                }
                if field == known().resolved_target {
                    return object.named_method().map(Content::Method);
                }
                place.read()
            }
            Source::Length(index) => {
                RawValue::Bits(object_at(index).filter(|it| it.class().is_array())?.length() as u64)
            }
            Source::Element(index, position) => object_at(index)?.element(position as usize)?.read(),
        };
        Some(match value {
            RawValue::Bits(bits) => Content::Bits(bits),
            RawValue::Ref(object) => Content::Object(object),
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Source::Linked(method, pc) => write!(f, "the constant of {method} @ {}", method.bci(pc)),
            Source::Mirror(class) => write!(f, "{class}.class"),
            Source::Static(field) => field.fmt(f),
            Source::Field(_, field) => write!(f, "a constant's {field}"),
            Source::Length(_) => f.write_str("a constant array's length"),
            Source::Element(_, position) => write!(f, "a constant array's element {position}"),
        }
    }
}

/// Each in the order of its first use, so that an object is found before its fields are read.
#[derive(Default)]
pub struct Learned {
    pub premises: indexmap::IndexSet<Premise, rustc_hash::FxBuildHasher>,
    pub readings: indexmap::IndexSet<(Source, Answer), rustc_hash::FxBuildHasher>,
}
