//! The Java heap: allocation, and a collector that is precise and generational. `docs/collector.md` describes it.
//!
//! It must not throw or run Java code. A full heap goes back as [`HeapFull`], for `runtime` to throw.

mod allocate;
mod array;
mod collector;
mod copy;
mod overdraft;
mod policy;
mod spaces;
mod stress;
#[cfg(test)]
mod tests;

pub use self::allocate::{
    BUFFER_SIZE, HeapFull, allocate_array, allocate_object, allocate_without_safepoint, copy_in_buffer, rebuild,
};
pub use self::array::{copy_contents, copy_references, try_copy_array, try_copy_rooted};
pub use self::collector::inspect::{Extent, inspect, instances_of, objects};
pub use self::collector::{Cause, collect, is_marking, mark_concurrently, references};
pub use self::copy::copy_elements;
pub use self::overdraft::{Unpaid, pay_for_rebuilt_objects, pay_overdraft};
pub use self::spaces::{heap, reserve_heap, size_heap};
pub use self::stress::collect_from_here_on;
