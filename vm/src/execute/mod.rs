//! Runs Java code: the interpreter, and the VM's side of compiled code, which is its stubs, runtime entries, native
//! wrappers, exceptions and deoptimization.
//!
//! It must not decide what is compiled. It counts, and tells `tiering`.

mod deoptimize;
mod entries;
mod faults;
mod interpreter;
mod stops;
mod stubs;
mod unwind;
mod wrappers;

pub use self::faults::on_signal;
pub use self::interpreter::invoke_with_values;
pub use self::stubs::generate_stubs;
