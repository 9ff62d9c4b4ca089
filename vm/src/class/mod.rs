//! Classes: loading, linking and initialization (JVMS chapter 5).

pub(crate) mod access;
mod arrays;
mod body;
mod calls;
pub(crate) mod constraints;
pub(crate) mod define;
mod dispatch;
mod field;
mod initialize;
mod link;
mod link_word;
mod loader;
mod lookup;
mod members;
mod method;
mod method_tables;
pub(crate) mod module;
pub(crate) mod package_access;
mod parents;
mod resolve;
mod supertypes;
mod types;
mod uncallable;
mod underway;
pub(crate) mod unload;
mod verify;
pub(crate) mod wording;

pub(crate) use arrays::{create_primitives, primitive, primitive_array};
pub use body::Body;
pub(crate) use body::DeadLocals;
pub(crate) use calls::Call;
pub use field::{Field, FieldRef};
pub(crate) use link::{link_instruction, resolve_instruction};
pub use link_word::{Link, LinkWord};
pub(crate) use loader::{Loader, LoaderRef};
pub(crate) use lookup::lookup_field;
pub(crate) use method::source_name as method_source_name;
pub use method::{Dispatch, Hints, Method, MethodRef};
pub(crate) use method_tables::method_at;
pub(crate) use module::ModuleRef;
pub(crate) use resolve::{Resolved, resolve_class, resolve_constant};
pub use types::{Class, ClassRef, Shape};
pub(crate) use types::{MetadataLink, State, Strength};
pub(crate) use uncallable::replace_uncallable;

/// Of a class name in internal form.
pub(crate) fn package_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(package, _)| package)
}
