//! Compiled code as data: what is to be compiled, what a compiler gives back, and the cache that holds it.
//!
//! It must not decide anything. What to compile, install or throw away is for `tiering` to say.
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

pub mod assumption;
mod cache;
mod compiled;
mod downcall;
mod entry;
mod exits;
pub mod findings;
mod form;
pub mod library;
mod names;
pub mod notes;
mod positions;
mod premises;
mod relocation;
mod sites;
mod stubs;
mod task;

pub use self::assumption::Assumption;
pub use self::cache::segment::{SegmentKind, SegmentUsage};
pub use self::cache::{Refusal, Space, code_cache, reserve_code_cache};
pub use self::compiled::{
    Code, CompiledMethod, Continuation, Location, OnException, Removed, Roots, Scope, Site, Slot, StackSlot, Trap,
    VirtualObject, site_of,
};
pub use self::downcall::{Downcall, Passing, ResultPair};
pub use self::entry::{Fault, Runtime};
pub use self::exits::{Exit, Exits, OPEN_EXIT};
pub use self::form::{BoxCache, Form};
pub use self::names::{Reader, Writer};
pub use self::notes::{
    Arrow, Diagram, Inlining, Listing, MethodName, Notes, Part, Remark, Verdict, Wanted, expectation,
};
pub use self::positions::{Position, PositionRecorder};
pub use self::premises::{Answer, Content, Learned, Premise, Source};
pub use self::relocation::{Encoding, Relocation, Symbol};
pub use self::sites::Sites;
pub use self::stubs::{Stubs, stubs};
pub use self::task::{Bailout, Task};
