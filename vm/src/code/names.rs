//! How an entry names classes, methods, fields and constant objects: by their places in its own tables.
//!
//! Serde passes no context, so the tables of the entry at hand are in a thread-local.

use std::cell::{Cell, RefCell};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use scoped_tls::scoped_thread_local;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::compiled::Slot;
use crate::base::Meta;
use crate::model::{ClassKey, ClassRef, FieldRef, MethodRef};

scoped_thread_local!(static WRITER: Writer);
scoped_thread_local!(static READER: Reader);

#[derive(Default)]
pub struct Writer {
    pub classes: RefCell<IndexSet<ClassRef, FxBuildHasher>>,
    /// By the index of the object.
    pub slots: Vec<Slot>,
}

/// It lasts no longer than until the next safepoint.
pub struct Reader {
    classes: Vec<(ClassKey, Cell<Option<ClassRef>>)>,
    pub slots: Vec<Option<Slot>>,
    /// The last class that was asked for in vain.
    pub missing: Cell<Option<usize>>,
    /// The last method that was asked for in a revision that is not in effect.
    pub not_redefined: Cell<Option<MethodRef>>,
}

impl Writer {
    /// `None` if `value` names a method that the VM has made up.
    pub fn write(&self, value: &impl Serialize, bytes: Vec<u8>) -> Option<Vec<u8>> {
        WRITER.set(self, || postcard::to_extend(value, bytes).ok())
    }

    pub fn index_of(&self, class: ClassRef) -> u32 {
        self.classes.borrow_mut().insert_full(class).0 as u32
    }
}

impl Reader {
    pub fn new(keys: impl Iterator<Item = ClassKey>) -> Reader {
        Reader {
            classes: keys.map(|key| (key, Cell::new(None))).collect(),
            slots: Vec::new(),
            missing: Cell::new(None),
            not_redefined: Cell::new(None),
        }
    }

    /// With the bytes that follow it.
    pub fn read<'a, T: Deserialize<'a>>(&self, bytes: &'a [u8]) -> Option<(T, &'a [u8])> {
        self.missing.set(None);
        self.not_redefined.set(None);
        READER.set(self, || postcard::take_from_bytes(bytes).ok())
    }

    pub fn class(&self, index: usize) -> Option<ClassRef> {
        let (key, found) = self.classes.get(index)?;
        if found.get().is_none() {
            found.set(key.find());
        }
        if found.get().is_none() {
            self.missing.set(Some(index));
        }
        found.get()
    }
}

impl Serialize for ClassRef {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        WRITER.with(|writer| writer.index_of(*self)).serialize(out)
    }
}

impl<'de> Deserialize<'de> for ClassRef {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let index = u32::deserialize(input)?;
        READER.with(|reader| reader.class(index as usize)).ok_or_else(|| D::Error::custom("no such class"))
    }
}

/// A field is its class and its place there.
impl Serialize for FieldRef {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let index = self.holder.fields().element_offset(self).ok_or_else(|| S::Error::custom("undeclared"))?;
        (self.holder, index).serialize(out)
    }
}

impl<'de> Deserialize<'de> for FieldRef {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (holder, index) = <(ClassRef, usize)>::deserialize(input)?;
        holder.fields().get(index).map(Meta::of).ok_or_else(|| D::Error::custom("no such field"))
    }
}

/// A method is its class, its place there, and the revision that it is from.
impl Serialize for MethodRef {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let index = self.holder.methods().element_offset(&self.original());
        (self.holder, index.ok_or_else(|| S::Error::custom("undeclared"))?, self.revision.fingerprint()).serialize(out)
    }
}

impl<'de> Deserialize<'de> for MethodRef {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (holder, index, fingerprint) = <(ClassRef, usize, u64)>::deserialize(input)?;
        let original = holder.methods().get(index).map(Meta::of).ok_or_else(|| D::Error::custom("no such method"))?;
        [original, original.current()].into_iter().find(|it| it.revision.fingerprint() == fingerprint).ok_or_else(
            || {
                READER.with(|reader| reader.not_redefined.set(Some(original)));
                D::Error::custom("no such revision")
            },
        )
    }
}

impl Serialize for Slot {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let index = WRITER.with(|writer| writer.slots.iter().position(|slot| slot == self));
        index.ok_or_else(|| S::Error::custom("no constant of the code"))?.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Slot {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let index = usize::deserialize(input)?;
        READER.with(|reader| *reader.slots.get(index)?).ok_or_else(|| D::Error::custom("no such constant"))
    }
}
