//! What the entries of a class's constant pool have resolved to. Each keeps its first outcome, a linkage error included.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::Mutex;

use super::class::ClassRef;
use super::field::FieldRef;
use super::method::MethodRef;
use super::revision::Revision;
use crate::base::Meta;

#[derive(Clone, Copy)]
pub enum Resolved {
    Class(ClassRef),
    Field(FieldRef),
    Method(MethodRef),
    /// The address of the 8 bytes that hold it.
    Constant(u32),
    Failed(Meta<RememberedError>),
}

/// 0, or a `Resolved`. Each of those is an address with three bits to spare, which say what it is.
#[derive(Default)]
pub struct ResolvedEntry(AtomicU32);

impl ResolvedEntry {
    pub fn get(&self) -> Option<Resolved> {
        let word = self.0.load(Acquire);
        let address = word & !7;
        // SAFETY: `set` has written the address with its kind.
        unsafe {
            match word & 7 {
                1 => Meta::from_address(address).map(Resolved::Class),
                2 => Meta::from_address(address).map(Resolved::Field),
                3 => Meta::from_address(address).map(Resolved::Method),
                4 => Some(Resolved::Constant(address)),
                5 => Meta::from_address(address).map(Resolved::Failed),
                _ => None,
            }
        }
    }

    /// Says whether this is its first outcome, and so has been kept.
    pub fn set(&self, resolved: Resolved) -> bool {
        let (kind, address) = match resolved {
            Resolved::Class(class) => (1, class.address()),
            Resolved::Field(field) => (2, field.address()),
            Resolved::Method(method) => (3, method.address()),
            Resolved::Constant(address) => (4, address),
            Resolved::Failed(error) => (5, error.address()),
        };
        assert!(address.is_multiple_of(8));
        self.0.compare_exchange(0, address | kind, Release, Relaxed).is_ok()
    }
}

impl Revision {
    pub(crate) fn resolved_entry(&self, index: u16) -> Option<&ResolvedEntry> {
        let make = || {
            let entries: Box<[_]> = (0..self.file.pool.entries().len()).map(|_| ResolvedEntry::default()).collect();
            // A hidden class could not be found by its name.
            entries.get(usize::from(self.file.this_class)).map(|own| own.set(Resolved::Class(self.class)));
            entries
        };
        self.resolved.get_or_init(make).get(usize::from(index))
    }

    pub(crate) fn resolved_class(&self, index: u16) -> Option<ClassRef> {
        if let Resolved::Class(class) = self.resolved_entry(index)?.get()? { Some(class) } else { None }
    }
}

/// Each `invokedynamic` links by itself, so its failure is not that of its pool entry. By the address of its link word.
pub type FailedCallSites = Mutex<Vec<(u32, Meta<RememberedError>)>>;

/// A failed resolution fails alike on every later attempt (JVMS 5.4.3).
pub struct RememberedError {
    pub error: Summary,
    pub cause: Option<Summary>,
}

pub struct Summary {
    /// The throwable's class, or else its nearest superclass that can be made from a message.
    pub class: ClassRef,
    pub message: Option<String>,
}

impl RememberedError {
    /// For an error that has no message of its own.
    pub fn or_message(mut self, message: Option<&str>) -> RememberedError {
        self.error.message = self.error.message.or(message.map(Into::into));
        self
    }

    pub fn without_cause(self) -> RememberedError {
        RememberedError { cause: None, ..self }
    }
}
