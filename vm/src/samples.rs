//! Classes, fields and methods for the compilers' unit tests, made without a JDK.

pub use lanner_classfile::Access;
use lanner_classfile::Signature;

use crate::model::Intrinsic;
pub use crate::model::Sketch;

/// Lets a `Kernel` be asked what it touches and gives.
pub fn prepare_kernels() {
    crate::natives::install_kernels();
}

/// Whether level 4 has instructions or a kernel for this method of the class library.
pub fn is_replaced(class: &str, name: &str, descriptor: &str) -> bool {
    prepare_kernels();
    _ = crate::base::set_flags(Default::default());
    Signature::parse(descriptor)
        .and_then(|signature| Intrinsic::recognize(class, name, descriptor, signature))
        .is_some()
}
