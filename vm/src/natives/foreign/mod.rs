//! The VM's side of `java.lang.foreign.Linker`. `docs/foreign.md` has the design.

mod downcalls;
mod storage;
mod upcalls;

pub use self::downcalls::{entry_point, keep_results, link_to_native};
pub use self::upcalls::upcall_stubs;

/// The registers in which a C function returns: rax, rdx, xmm0 and xmm1.
type ResultRegisters = [u64; 4];
