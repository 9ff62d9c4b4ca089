//! From a `Continuation` to its fiber, which it has from its first run to its end.

use std::io;

use once_cell::sync::OnceCell;

use super::{Fiber, Stage, registry};
use crate::model::{FieldRef, MethodRef};
use crate::object::Local;
use crate::thread::pending::Result;
use crate::thread::state::Thread;

/// The members of `Continuation` that the VM uses.
pub struct ContinuationClass {
    pub link: FieldRef,
    pub enter: MethodRef,
}

/// Set as that class is initialized.
pub static CONTINUATIONS: OnceCell<ContinuationClass> = OnceCell::new();

impl ContinuationClass {
    /// Runs the continuation until it yields or ends. Fails if there is no address space for its stacks.
    #[inline]
    pub fn run(&self, carrier: &Thread, continuation: &Local, is_virtual_thread: bool) -> io::Result<Result<()>> {
        carrier.poll();
        let fiber = match Fiber::of(continuation, self.link) {
            Some(fiber) => {
                fiber.claim();
                fiber
            }
            None => {
                let fiber = registry::claim_spare(carrier)?;
                fiber.prepare(continuation, self.enter, is_virtual_thread);
                continuation.set(self.link, std::ptr::from_ref(fiber) as i64);
                fiber
            }
        };
        fiber.mount_on(carrier);
        if fiber.stage.get() == Stage::Parked {
            fiber.let_go();
            return Ok(Ok(()));
        }
        continuation.set(self.link, 0i64);
        carrier.pending.take_from(&fiber.thread.pending);
        [&fiber.thread.pending, &fiber.thread.continuation, &fiber.thread.java_thread].iter().for_each(|it| it.clear());
        registry::give_back(fiber);
        Ok(carrier.check_pending())
    }

    /// Lends the thread of a continuation that is parked. `read` reaches no safepoint.
    pub fn with_parked<T>(&self, continuation: &Local, read: impl FnOnce(&Thread) -> T) -> Option<T> {
        let backoff = crossbeam::utils::Backoff::new();
        let fiber = Fiber::of(continuation, self.link)?;
        while !fiber.try_claim() {
            if fiber.thread.is_mounted() {
                return None;
            }
            backoff.snooze();
        }
        // It may have ended meanwhile, and be another's by now.
        let is_own = fiber.stage.get() == Stage::Parked && fiber.thread.continuation.bits() == continuation.bits();
        let result = is_own.then(|| read(&fiber.thread));
        fiber.let_go();
        result
    }
}
