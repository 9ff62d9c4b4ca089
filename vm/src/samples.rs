//! Classes, fields and methods for the compilers' unit tests, made without a JDK.

pub use lanner_classfile::Access;

pub use crate::model::Sketch;

/// Lets a `Kernel` be asked what it touches and gives.
pub fn prepare_kernels() {
    crate::natives::install_kernels();
}
