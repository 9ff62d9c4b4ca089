//! The types that keep Rust code from holding an object, or metadata, that may have moved or gone.
//!
//! Nothing outside the VM needs them. They are public so that the examples below are compiled. Each that must fail has
//! a twin that compiles and differs only in the mistake, so it cannot fail for another reason.
//!
//! # A raw reference does not outlive its token
//!
//! An object that is needed after an allocation is rooted first:
//!
//! ```
//! # use lanner_vm::rooting::*;
//! fn keep(thread: &Thread, object: &Local, class: ClassRef) -> Local {
//!     let kept = object.with_raw(|raw| Local::of(raw));
//!     _ = allocate_object(thread, class);
//!     kept
//! }
//! ```
//!
//! ```compile_fail
//! # use lanner_vm::rooting::*;
//! fn keep(thread: &Thread, object: &Local, class: ClassRef) -> Local {
//!     let kept = object.with_raw(|raw| raw);
//!     _ = allocate_object(thread, class);
//!     Local::of(kept)
//! }
//! ```
//!
//! # Nothing allocates while a token is in use
//!
//! ```
//! # use lanner_vm::rooting::*;
//! fn read(thread: &Thread, root: &Global, class: ClassRef) -> Option<Local> {
//!     _ = allocate_object(thread, class);
//!     thread.without_collection(|token| {
//!         let raw = token.global(root);
//!         raw.map(Local::of)
//!     })
//! }
//! ```
//!
//! ```compile_fail,E0277
//! # use lanner_vm::rooting::*;
//! fn read(thread: &Thread, root: &Global, class: ClassRef) -> Option<Local> {
//!     thread.without_collection(|token| {
//!         let raw = token.global(root);
//!         _ = allocate_object(thread, class);
//!         raw.map(Local::of)
//!     })
//! }
//! ```
//!
//! # No object is read while the thread blocks
//!
//! ```
//! # use lanner_vm::rooting::*;
//! fn is_set(thread: &Thread, root: &Global) -> bool {
//!     let is_set = thread.global(root).is_some();
//!     thread.blocking(|| is_set)
//! }
//! ```
//!
//! ```compile_fail,E0277
//! # use lanner_vm::rooting::*;
//! fn is_set(thread: &Thread, root: &Global) -> bool {
//!     thread.blocking(|| thread.global(root).is_some())
//! }
//! ```
//!
//! Nor can a `Local` go in:
//!
//! ```
//! # use lanner_vm::rooting::*;
//! fn hash(thread: &Thread, object: &Local) -> i32 {
//!     let hash = object.identity_hash();
//!     thread.blocking(|| hash)
//! }
//! ```
//!
//! ```compile_fail,E0277
//! # use lanner_vm::rooting::*;
//! fn hash(thread: &Thread, object: &Local) -> i32 {
//!     thread.blocking(|| object.identity_hash())
//! }
//! ```
//!
//! # A borrow of metadata is never `'static`
//!
//! ```
//! # use lanner_vm::rooting::*;
//! fn parts(class: &ClassRef) -> (&Class, &str) {
//!     (class, class.name())
//! }
//! ```
//!
//! ```compile_fail,E0515
//! # use lanner_vm::rooting::*;
//! fn whole(class: ClassRef) -> &'static Class {
//!     &class
//! }
//! ```
//!
//! ```compile_fail,E0515
//! # use lanner_vm::rooting::*;
//! fn name(class: ClassRef) -> &'static str {
//!     class.name()
//! }
//! ```

pub use crate::base::Global;
pub use crate::heap::allocate_object;
pub use crate::model::{Class, ClassRef};
pub use crate::object::{Local, Mutator, NoCollection, RawRef};
pub use crate::thread::Thread;
