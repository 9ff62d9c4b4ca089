//! How Rust holds and touches Java objects.
//!
//! - A [`Local`] is a root of the current thread, and may be kept across a collection.
//! - A [`RawRef`] is a bare address. It borrows a [`NoCollection`], so it cannot be.
//! - A [`Mutator`] shows that the current thread is running, and so may read roots.
//!
//! It must not allocate, nor reach a safepoint in any other way. So no object moves during one of its own functions.

pub mod cards;
mod handles;
mod links;
mod local;
mod mutator;
mod place;
mod raw;
mod slot;
mod strings;
mod threads;
mod value;

pub use self::cards::{CARD_SIZE, is_dirty, mark_card, set_cards, take_dirty};
pub use self::handles::{Strong, Weak};
pub use self::local::Local;
pub use self::mutator::Mutator;
pub use self::place::{Place, RawValue};
pub use self::raw::{NoCollection, RawRef, Visitor, array_size};
pub use self::slot::{GlobalSlot, HeapSlot, ReferenceSlot, RootCell, RootSlot, global_slots};
pub use self::strings::{LATIN1, Spelling, UTF16};
pub(crate) use self::value::args;
pub use self::value::{Primitive, Value};
