//! A walk of a frame moves each root by as much as its base has moved. Any number of walks in a row must be right.

use lanner_vm::compiler::StackSlot;

/// Each pair is a base and a root.
pub fn check(pairs: &[(StackSlot, StackSlot)]) -> Result<(), String> {
    for &(base, root) in pairs {
        if !pairs.contains(&(base, base)) {
            return Err(format!("the base {base:?} of {root:?} is not relocated"));
        }
        if let Some((other, _)) = pairs.iter().find(|pair| pair.1 == root && pair.0 != base) {
            return Err(format!("{root:?} has the two bases {base:?} and {other:?}"));
        }
    }
    Ok(())
}
