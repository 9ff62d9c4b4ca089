//! Classes, methods and fields as data, with their tables, profiles and decoded bytecode.
//!
//! It must not touch an object, nor load, link or run anything: that is `runtime`'s work.

pub mod amendments;
mod body;
mod class;
mod derive;
mod dispatch;
mod exception;
mod field;
pub mod identity;
mod intrinsics;
pub mod kernels;
mod known;
mod link_word;
mod loader;
mod lookup;
mod members;
mod method;
pub mod method_tables;
pub mod module;
mod op;
mod placement;
mod primitives;
pub mod profile;
mod program;
pub mod programs;
mod record;
mod resolved;
mod revision;
mod sketch;
pub mod stored;
pub mod study;
mod supertypes;
#[cfg(test)]
mod tests;
pub mod vectors;

pub use self::body::{Body, BodyRef, DeadLocals};
pub use self::class::{
    Class, ClassFact, ClassRef, Initialization, MetadataLink, Shape, State, Strength, method_address_in, package_of,
};
pub use self::derive::{Origin, derive_array, derive_class};
pub use self::dispatch::select_default;
pub use self::exception::Exception;
pub use self::field::{Field, FieldRef};
pub use self::identity::{ClassKey, NameHash};
pub use self::intrinsics::{Intrinsic, ThreadRoot};
pub use self::kernels::{DECLINED, Gives, Kernel, KernelTable, Row, Touches};
#[cfg(test)]
pub use self::known::sketch_known;
pub use self::known::{event_clock_fields, find_known, is_library_event, known, required_field, try_known};
pub use self::link_word::{Link, LinkWord};
pub use self::loader::{Admission, Loader, LoaderRef, PendingLoad};
pub use self::lookup::{lookup_field, lookup_method};
pub use self::method::{
    Dispatch, FORWARDING_ENTRY, Failure, INTERPRETER_ENTRY, KeptString, Method, MethodRef, quote, spell_method,
};
pub use self::method_tables::method_at;
pub use self::module::{Audience, Details, Module, ModuleRef};
pub use self::op::{FRAME_HEADER_SIZE, FrameSlot, OPERATIONS, Op, Operation, Right};
pub use self::primitives::{all_boot_classes, all_primitives, primitive, primitive_array};
pub use self::profile::{Counters, Profile, Receivers};
pub use self::record::{Installed, Record};
pub use self::resolved::{RememberedError, Resolved, Summary};
pub use self::revision::{Revision, RevisionRef};
pub use self::sketch::Sketch;
#[cfg(test)]
pub use self::sketch::prepare_for_sketches;
