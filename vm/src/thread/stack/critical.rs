//! Lets the class library finish a method with `@ReservedStackAccess` past the stack's limit (JEP 270). An overflow in
//! the middle of one would leave a lock taken, and without an owner.

use super::walk::activations;
use crate::thread::state::Thread;

/// It comes out of the room that each of a thread's two stacks has past its limit.
const ALLOWANCE: usize = 24 << 10;
/// Such methods make no deep calls.
const DEEPEST_CALL: usize = 32;

/// For a call that is `excess` bytes past a limit. Every call that far out comes here, so no state is needed.
#[cold]
pub fn may_pass_limit(thread: &Thread, excess: usize) -> bool {
    excess < ALLOWANCE && activations(thread).take(DEEPEST_CALL).any(|frame| frame.method.hints.reserves_stack)
}
