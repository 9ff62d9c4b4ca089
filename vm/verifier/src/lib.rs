//! Verification by type checking (JVMS 4.10.1), for class files of version 50 and later that have passed their
//! format check. It knows no VM: what it must learn about other classes it asks through [`Classes`].

mod frame;
mod instructions;
mod members;
mod method;
mod stack_map;
mod types;

use lanner_classfile::{ClassFile, FormatError, MemberRef};

/// The classes that the loader of the class being verified sees. Each question loads the classes that it names, so
/// the verifier asks only when names alone cannot decide.
pub trait Classes {
    fn is_interface(&mut self, class: &str) -> Result<bool, LoadFailed>;

    /// Whether `ancestor` is `class` or one of its superclasses.
    fn is_subclass(&mut self, class: &str, ancestor: &str) -> Result<bool, LoadFailed>;

    /// Whether `member` is named through a superclass of the class being verified, and finds a protected field or
    /// method of another run-time package. Loads nothing unless a superclass has that name.
    fn is_protected_elsewhere(&mut self, member: &MemberRef) -> Result<bool, LoadFailed>;
}

/// The implementation of [`Classes`] keeps the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoadFailed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// For a `VerifyError`.
    Unsafe(String),
    /// For a `ClassFormatError`: a stack map cannot be read.
    Malformed(String),
    /// For a `ClassFormatError`: a table can be read, but does not fit the code.
    Mismatched(String),
    LoadFailed,
}

impl From<LoadFailed> for Refusal {
    fn from(_: LoadFailed) -> Self {
        Refusal::LoadFailed
    }
}

/// After the format check, a pool lookup fails only for an instruction's operand.
impl From<FormatError> for Refusal {
    fn from(error: FormatError) -> Self {
        Refusal::Unsafe(error.to_string())
    }
}

type Checked<T = ()> = Result<T, Refusal>;

fn require(condition: bool, message: &str) -> Checked {
    if condition { Ok(()) } else { refuse(message) }
}

fn refuse<T>(message: &str) -> Checked<T> {
    Err(Refusal::Unsafe(message.into()))
}

/// `name` is what the file's `this_class` stands for. For a hidden class it is not the name in the file, so that no
/// descriptor names the class.
pub fn verify(file: &ClassFile, name: &str, classes: &mut dyn Classes) -> Result<(), Refusal> {
    file.methods.iter().try_for_each(|method| method::verify(file, name, method, classes))
}
