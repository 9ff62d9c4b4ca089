//! A thread's pending exception. Making one is for `runtime`.

use super::state::Thread;
use crate::object::Local;

/// Says that the current thread has a pending exception.
#[derive(Debug)]
pub struct Thrown(pub(crate) ());

pub type Result<T> = std::result::Result<T, Thrown>;

impl Thread {
    pub(crate) fn throw_object(&self, exception: &Local) -> Thrown {
        self.pending.set(exception);
        Thrown(())
    }

    #[inline]
    pub(crate) fn check_pending(&self) -> Result<()> {
        if self.pending.is_null() { Ok(()) } else { Err(Thrown(())) }
    }

    pub(crate) fn catch(&self, _: Thrown) -> Local {
        self.take_pending().expect("`Thrown` means that an exception is pending")
    }

    #[inline]
    pub(crate) fn take_pending(&self) -> Option<Local> {
        let exception = self.pending.get(self);
        self.pending.clear();
        exception
    }

    /// The address of the pending exception, which is then no root: it is for a frame that is about to take it.
    pub(crate) fn hand_over_pending(&self) -> u64 {
        let bits = self.pending.bits();
        self.pending.clear();
        bits
    }
}
