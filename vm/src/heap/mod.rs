//! The Java heap: precise, moving and generational, collected while the world is stopped.
//!
//! Rust code holds an object as a [`Local`], which is a root. A [`RawRef`] is not one; only the interpreter, the
//! collector and the entries from compiled code use those, between safepoints.

mod allocate;
mod array;
mod cards;
mod collect;
mod copy;
mod full;
mod global;
mod handles;
mod local;
mod overdraft;
mod raw;
pub(crate) mod references;
mod spaces;
mod statistics;
mod verify;
mod young;

pub(crate) use allocate::BUFFER_SIZE;
pub use allocate::{Buffer, new_array, new_multi_array, new_object, register_finalizer};
pub use array::{copy_array, copy_references, new_copy, try_copy_array};
pub use cards::mark_card;
pub use collect::{Cause, collect, instances_of};
pub use copy::copy_elements;
pub use global::Global;
pub use handles::{Strong, Weak};
pub use local::{Local, LocalSlots, Primitive};
pub use overdraft::{allocate_without_safepoint, pay_for_rebuilt_objects, pay_overdraft};
pub use raw::{RawRef, compare_exchange, load, store};
pub use spaces::Heap;
pub use statistics::Usage;

/// Gives the new place of each reference that it is shown.
pub type Visitor<'a> = dyn FnMut(RawRef) -> RawRef + 'a;

/// # Safety
/// `slot` holds null or a reference, and the world is stopped.
pub unsafe fn visit_slot(slot: *mut u64, visitor: &mut Visitor) {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(object) = RawRef::new(*slot) {
            *slot = visitor(object).bits();
        }
    }
}
