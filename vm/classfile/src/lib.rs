//! Reads class files (JVMS chapter 4), borrowing from their bytes. Knows nothing of a running VM.

mod access;
mod check;
mod class_file;
pub mod descriptor;
mod pool;
mod reader;
pub mod text;
pub mod version;

pub use access::Access;
pub use check::OldNames;
pub use class_file::{Attributes, BootstrapMethod, ClassFile, Code, ExceptionEntry, InnerClass, Member};
pub use descriptor::{Kind, Signature, Type};
pub use pool::{Constant, MemberRef, Pool};
pub use reader::Reader;

/// Why a class file was refused. The texts are those of HotSpot's errors, less the class name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error("Truncated class file")]
    Truncated,
    #[error("class file version {major}.{minor}")]
    UnsupportedVersion { major: u16, minor: u16 },
    #[error("{0}")]
    Malformed(String),
}

impl FormatError {
    pub fn malformed<T>(message: impl Into<String>) -> Result<T> {
        Err(FormatError::Malformed(message.into()))
    }
}

pub type Result<T> = std::result::Result<T, FormatError>;
