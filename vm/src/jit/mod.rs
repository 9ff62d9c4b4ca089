//! The VM's side of compilation: what a compiler is given, what it gives back, and the code's life afterwards.
//!
//! # The calling convention
//!
//! - r15 is the thread and is never changed. There are no other callee-saved registers but rbp.
//! - r12 holds the callee's `MethodRef`, zero-extended, and the call is `call [r12 + layout::method::ENTRY]`.
//! - Arguments and results are as in System V: integers and references in rdi, rsi, rdx, rcx, r8 and r9, floats in
//!   xmm0 to xmm7, and the rest on the stack in order, 8 bytes each, where the caller removes them. The result is in
//!   rax or xmm0, and the callee has narrowed it to its declared type. The high half of an int or float means nothing.
//! - Each frame starts with `push rbp; mov rbp, rsp`, and rsp is a multiple of 16 at each call.
//! - The caller makes sure that the receiver is not null and that a static method's class is initialized.
//!   The callee owns its arguments: they are not roots of the caller.
//! - A synchronized method locks and unlocks for itself.
//! - Code for on-stack replacement has no arguments: see `layout::thread::OSR_LOCALS`. The operand stack is empty,
//!   and the frame's monitors are already held. It returns the method's result.
//!
//! Each call of a Java method, or of a [`Runtime`] entry that can reach a safepoint, has a [`Site`].

pub(crate) mod assumptions;
pub(crate) mod broker;
pub(crate) mod cache;
mod code;
mod commands;
mod compile;
mod compiler;
pub(crate) mod deoptimize;
mod form;
pub mod intrinsics;
pub mod kernels;
pub(crate) mod library;
pub mod notes;
mod premises;
pub mod profile;
mod query;
mod relocation;
mod runtime;
pub(crate) mod saved;
pub(crate) mod stable;
pub(crate) mod status;
pub(crate) mod stubs;
pub(crate) mod tiering;
mod unwind;

pub(crate) use code::CompiledMethod;
pub use code::{
    Code, Continuation, Location, OnException, Removed, Roots, Scope, Site, StackSlot, Trap, VirtualObject,
};
pub use compiler::{Bailout, Compiler, Compilers, Placer, Task};
pub use form::{BoxCache, Form};
pub use query::{Constant, HandleOffsets, Object, Query, Slot};
pub use relocation::{Encoding, Relocation, Symbol};
pub use runtime::{Fault, Runtime};
