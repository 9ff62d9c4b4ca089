//! Lets the class library finish a method with `@ReservedStackAccess` past the stack's limit (JEP 270). An overflow in
//! the middle of one would leave a lock taken, and without an owner.

use super::activations;
use crate::Result;
use crate::java::exceptions;
use crate::thread::Thread;

/// It comes out of the room that each of a thread's two stacks has past its limit.
const OVERDRAFT: usize = 24 << 10;
/// Such methods make no deep calls.
const DEEPEST_CALL: usize = 32;

/// For a call that is `excess` bytes past a limit. Every call that far out comes here, so no state is needed.
#[cold]
pub fn check_overdraft(thread: &Thread, excess: usize) -> Result<()> {
    let is_critical = || activations(thread).take(DEEPEST_CALL).any(|frame| frame.method.hints.reserves_stack);
    if excess < OVERDRAFT && is_critical() { Ok(()) } else { Err(exceptions::stack_overflow(thread)) }
}
