//! The addresses of the stubs: the machine code between Rust and compiled code, which `execute/stubs.rs` makes.

use std::sync::atomic::Ordering::Relaxed;

use once_cell::sync::OnceCell;

use super::entry::Runtime;
use crate::model::{FORWARDING_ENTRY, INTERPRETER_ENTRY, Kernel};

pub struct Stubs {
    pub extent: std::ops::Range<usize>,
    /// Calls compiled code, or a C function, from Rust.
    pub enter: usize,
    /// The entry of a method that has no code.
    pub interpret: usize,
    /// The entry of a method that has been redefined.
    pub forward: usize,
    /// Jumped to with an exception pending, from the frame that is the thread's `exit_frame`.
    pub unwind: usize,
    /// Replaces the return address of a call from invalidated code.
    pub deoptimize_on_return: usize,
    /// A target for the unwinder: runs deoptimized frames in place of the frame that was just popped.
    pub resume_interpreted: usize,
    pub runtime: [usize; Runtime::ALL.len()],
    pub library: Vec<usize>,
    pub kernels: Vec<usize>,
}

static STUBS: OnceCell<Stubs> = OnceCell::new();

#[inline(always)]
pub fn stubs() -> &'static Stubs {
    STUBS.get().expect("the stubs are made at start")
}

impl Stubs {
    /// The kernel whose stub starts there.
    pub fn kernel_at(&self, address: usize) -> Option<Kernel> {
        Kernel::all().nth(self.kernels.binary_search(&address).ok()?)
    }

    /// Before the first class is made.
    pub fn install(self) {
        INTERPRETER_ENTRY.store(self.interpret, Relaxed);
        FORWARDING_ENTRY.store(self.forward, Relaxed);
        STUBS.get_or_init(|| self);
    }
}
