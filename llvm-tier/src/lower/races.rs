//! Lets the vectorizers at accesses that may race.
//!
//! To LLVM a plain load that races gives `undef`, and a plain store may be split or narrowed. So each access that another
//! thread can see is `unordered`, or `volatile` where it cannot be atomic. But the vectorizers take only plain ones. All
//! that they do to them is to join them, with each element whole and read once, which Java allows. So accesses of
//! numbers are plain while a vectorizer runs. So they are for `loop-load-elim`, which gives a load the value that the
//! thread has stored one iteration earlier, in a loop with no fence or call. No other pass ever sees them so.

use inkwell::module::Module;

use crate::ir::{Function, Mode, Node, Opcode, Scalar, Shape};

pub fn loosen(module: &Module, only_floating: bool) {
    let function = Function::of(module);
    let accesses = function.instructions().filter_map(Node::as_access);
    for access in accesses.filter(|access| !only_floating || access.value.is_floating()) {
        // The VM's own words are volatile too, but aligned.
        let is_ordinary = match access.mode() {
            Some(Mode::Unordered) => true,
            Some(Mode::Volatile) => !access.is_aligned(),
            Some(Mode::Plain) | None => false,
        };
        if is_ordinary && matches!(access.value.shape(), Shape { scalar: Scalar::Number(_), lanes: None }) {
            access.set_mode(Mode::Plain);
        }
    }
}

/// Leaves plain only the frame's own memory, and what is never written.
pub fn seal(module: &Module) {
    for access in Function::of(module).instructions().filter_map(Node::as_access) {
        if access.mode() == Some(Mode::Plain)
            && !access.is_invariant()
            && !access.address.origin().0.is(Opcode::LLVMAlloca)
        {
            let can_be_atomic = access.is_aligned() && access.value.shape().lanes.is_none();
            access.set_mode(if can_be_atomic { Mode::Unordered } else { Mode::Volatile });
        }
    }
}

/// Also if it has had one. LLVM keeps the declaration until the last of its passes.
pub fn has_masked_accesses(module: &Module) -> bool {
    module.get_functions().any(|function| function.get_name().to_bytes().starts_with(b"llvm.masked."))
}

/// These have neither an atomic nor a volatile form. Each is one instruction that reads whole elements.
pub fn freeze_masked_loads(module: &Module) {
    let is_masked_load = |node: &Node| node.calls("llvm.masked.load") || node.calls("llvm.masked.gather");
    for load in Function::of(module).instructions().filter(is_masked_load) {
        load.freeze_result();
    }
}
