//! What the VM knows of the class library's own classes.

pub mod arrays;
pub mod backtrace;
pub mod boxing;
pub mod call;
pub mod exceptions;
pub mod handles;
pub mod null_message;
pub mod objects;
pub mod reflection;
pub mod remembered;
pub mod strings;
