//! What a compile has learned of this run's classes and objects. Its code is right in any run where all that is so.
//!
//! The rest of what a compiler reads follows from the bytes of the classes, or is only a guide, as a profile is.

use std::fmt;

use lanner_bytecode::{Kind, Pc, Type};
use serde::{Deserialize, Serialize};

use crate::class::{Body, ClassRef, FieldRef, Link, MethodRef};
use crate::heap::{self, RawRef};
use crate::java::known::known;
use crate::layout::object::{ARRAY_DATA, ARRAY_LENGTH};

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
    /// An entry of the constant pool has been resolved.
    Resolved {
        context: ClassRef,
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
            Premise::Resolved { context, index, class } => Some(context.resolved_class(index)? == class),
        }
    }
}

impl fmt::Display for Premise {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Premise::Parsed(method) => write!(f, "{} is verified", method.holder),
            Premise::Linked(method, pc, _) => write!(f, "{method} @ {} is linked as before", method.bci(pc)),
            Premise::Initialized(class) => write!(f, "{class} is initialized"),
            Premise::Known { context, class } | Premise::Resolved { context, class, .. } => {
                write!(f, "{context} has found {class}")
            }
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
pub enum Content {
    Bits(u64),
    Object(Option<RawRef>),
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
    ///
    /// # Safety
    /// No collection runs meanwhile, nor while the result is in use.
    pub unsafe fn read(self, object_at: impl Fn(u32) -> Option<RawRef>) -> Option<Content> {
        let array_at = |index| object_at(index).and_then(|array| Some((array, array.class().element_type()?)));
        let (address, ty) = match self {
            Source::Linked(method, pc) => match method.body()?.link(pc)? {
                Link::Constant { address } => (address as usize, method.body()?.code.at(pc).stack_effect().1?.into()),
                Link::Call { appendix, .. } => (appendix? as usize, Kind::Ref.into()),
                _ => return None,
            },
            Source::Mirror(class) => (class.mirror_slot() as usize, Type::Ref),
            Source::Static(field) => field.access.is_static().then_some((field.offset as usize, field.ty))?,
            Source::Field(index, field) => {
                let has_field = |it: &RawRef| !field.access.is_static() && it.class().is_subtype_of(field.holder);
                (object_at(index).filter(has_field)?.address() + field.offset as usize, field.ty)
            }
            Source::Length(index) => (array_at(index)?.0.address() + ARRAY_LENGTH as usize, Type::Int),
            Source::Element(index, position) => {
                let (array, ty) = array_at(index).filter(|it| position < it.0.length() as u32)?;
                (array.address() + ARRAY_DATA as usize + position as usize * ty.size(), ty)
            }
        };
        // SAFETY: each arm has made sure that a value of this type lies there. Only the VM writes the two fields.
        unsafe {
            let bits = heap::load(address, ty);
            Some(match self {
                _ if ty == Type::Ref => Content::Object(RawRef::new(bits)),
                Source::Field(_, field) if field == known().class_address => {
                    Content::Class(ClassRef::from_address(bits as u32)?)
                }
                Source::Field(_, field) if field == known().resolved_target => {
                    Content::Method(MethodRef::from_address(bits as u32)?)
                }
                _ => Content::Bits(bits),
            })
        }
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
