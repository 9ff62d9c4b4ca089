//! LLVM's static constructors, which register its thousands of options. They would take a tenth of a short run, so the
//! linker sets them apart, and the first compile at level 4 runs them.

use std::sync::Once;

type Constructor = unsafe extern "C" fn();

unsafe extern "C" {
    #[link_name = "lanner_llvm_constructors_start"]
    static START: [Constructor; 0];
    #[link_name = "lanner_llvm_constructors_end"]
    static END: [Constructor; 0];
}

pub fn run_once() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let (start, end) = (&raw const START as usize, &raw const END as usize);
        for entry in (start..end).step_by(size_of::<Constructor>()) {
            // SAFETY: the linker has put one there. They run once, in its order, before any use of LLVM that needs them.
            unsafe { (entry as *const Constructor).read()() }
        }
    });
}
