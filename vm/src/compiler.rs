//! All that a compiler sees of the VM.

pub use crate::class::{Body, Class, ClassRef, Dispatch, Field, FieldRef, Link, LinkWord, Method, MethodRef};
pub use crate::jit::intrinsics::Intrinsic;
pub use crate::jit::{
    Bailout, BoxCache, Code, Compiler, Compilers, Constant, Continuation, Encoding, Fault, Form, HandleOffsets,
    Location, Object, OnException, Placer, Query, Relocation, Removed, Roots, Runtime, Scope, Site, Slot, StackSlot,
    Symbol, Task, Trap, VirtualObject,
};
pub use crate::jit::{kernels, notes, profile};
pub use crate::layout;
