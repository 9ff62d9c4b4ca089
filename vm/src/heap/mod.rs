//! The Java heap: allocation, and a collector that is precise, moving and generational, and stops the world.
//!
//! It must not throw or run Java code. A full heap goes back as [`HeapFull`], for `runtime` to throw.

mod allocate;
mod array;
mod collect;
mod copy;
mod full;
mod overdraft;
pub mod references;
mod spaces;
mod statistics;
mod stress;
#[cfg(test)]
mod tests;
mod verify;
mod young;

pub use self::allocate::{
    BUFFER_SIZE, HeapFull, allocate_array, allocate_object, allocate_without_safepoint, copy_in_buffer, rebuild,
};
pub use self::array::{copy_contents, copy_references, try_copy_array, try_copy_rooted};
pub use self::collect::{Cause, collect, instances_of};
pub use self::copy::copy_elements;
pub use self::overdraft::{Unpaid, pay_for_rebuilt_objects, pay_overdraft};
pub use self::spaces::{heap, reserve_heap};
pub use self::statistics::Usage;
pub use self::stress::collect_from_here_on;
