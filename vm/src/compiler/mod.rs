//! All that a compiler sees of the VM. `code/mod.rs` gives the calling convention.

pub mod layout;

pub use crate::base::Meta;
pub use crate::code::{
    Bailout, BoxCache, Code, Continuation, Downcall, Encoding, Exit, Exits, Fault, Form, Location, OnException,
    Passing, Position, PositionRecorder, Relocation, Removed, Roots, Runtime, Scope, Site, Slot, StackSlot, Symbol,
    Task, Trap, VirtualObject, findings, notes,
};
pub use crate::model::study::Context;
pub use crate::model::{
    Body, BodyRef, Class, ClassFact, ClassRef, Dispatch, Field, FieldRef, Intrinsic, Link, LinkWord, Method, MethodRef,
    ThreadRoot, kernels, profile, vectors,
};
pub use crate::tiering::{Compiler, Compilers, Constant, Fate, HandleOffsets, Object, Placer, Query};
