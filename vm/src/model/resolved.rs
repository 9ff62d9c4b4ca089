//! What the entries of a class's constant pool have resolved to. Each keeps its first outcome, a linkage error included.

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::class::{Class, ClassRef};
use super::field::FieldRef;
use super::method::MethodRef;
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

impl Class {
    pub(crate) fn resolved_entry(&self, index: u16) -> Option<&OnceCell<Resolved>> {
        self.resolved
            .get_or_init(|| self.file.pool.entries().iter().map(|_| OnceCell::new()).collect())
            .get(usize::from(index))
    }

    pub(crate) fn resolved_class(&self, index: u16) -> Option<ClassRef> {
        if let Resolved::Class(class) = self.resolved_entry(index)?.get()? { Some(*class) } else { None }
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
