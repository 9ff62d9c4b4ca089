//! The agents of `java.lang.instrument`: starting them, showing each class file to their transformers, and redefining
//! classes for them.
//!
//! The class library's `InstrumentationImpl` keeps the transformers. Its native methods are built in, so there is no JVMTI.

mod manifest;
pub mod redefine;
mod registry;
mod start;
pub mod transform;

pub use self::registry::{Agent, name_before_wrapping, wrapped_native};
pub use self::start::{append_to_search, prepare, start_attached, start_in_executable_jar, start_those_of_the_launch};
