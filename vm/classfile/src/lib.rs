//! Reads class files (JVMS chapter 4), borrowing from their bytes. Knows nothing of a running VM.

mod access;
mod annotations;
mod check;
mod class_file;
pub mod descriptor;
mod error;
mod pool;
mod reader;
mod revision;
mod store;
pub mod text;
pub mod version;

pub use access::Access;
pub use annotations::renumber_annotations;
pub use check::OldNames;
pub use class_file::{Attributes, BootstrapMethod, ClassFile, Code, ExceptionEntry, InnerClass, Member};
pub use descriptor::{Kind, Signature, Type};
pub use error::FormatError;
pub use pool::{Constant, MemberRef, Pool};
pub use reader::Reader;
pub use store::Store;

pub type Result<T> = std::result::Result<T, FormatError>;
