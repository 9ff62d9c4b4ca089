//! Native methods, and native code's ways back into the VM.
//!
//! - `builtin`: native methods that the VM implements itself, called without JNI.
//! - `foreign`: the foreign linker's calls of C functions, and theirs of method handles.
//! - `jni`: the JNI function table.
//! - `jvm`: the `JVM_*` functions that the JDK's libraries import from `libjvm.so`, which this executable stands in for.
//! - `kernels`: Rust functions that every level calls in place of library methods.
//!
//! It must not name the interpreter, or look into a compiled frame.

#[macro_use]
mod convert;

mod builtin;
mod foreign;
mod invoke;
mod jni;
mod jvm;
mod kernels;
mod library;
mod refused;

pub use self::foreign::keep_results;
pub use self::invoke::{builtin_of, invoke};
pub use self::jni::{TAG_BITS, function_table};
use self::jvm::libraries::open_libjava;
pub use self::jvm::old_verifier::verify_with_library;
pub use self::jvm::signals::{prepare_signals, start_signal_dispatcher};
pub use self::jvm::system::before_halt;
pub use self::kernels::install_kernels;
use crate::base::{flags, raise_file_limit};

pub fn prepare_process() -> std::result::Result<(), String> {
    if flags().runtime.raises_file_limit {
        raise_file_limit();
    }
    open_libjava()
}
pub use self::builtin::note_collection;
