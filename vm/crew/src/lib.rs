//! How the collector's threads share one job. It knows nothing of objects, so its tests can run under loom, which
//! tries every order of the threads' steps.
//!
//! It uses no thread-local and parks no thread, since a collection may start while its thread is being torn down.

mod claims;
mod crew;
mod pool;
#[cfg(test)]
mod tests;
mod turns;

pub use claims::{Claim, FORWARDED, claim_bits, claim_header, forward};
pub use crew::Crew;
pub use pool::Pool;
pub use turns::Turns;

/// The standard library's types, or in tests those of loom.
mod sync {
    #[cfg(not(test))]
    pub use std::sync::{Condvar, Mutex, MutexGuard, atomic};

    #[cfg(test)]
    pub use loom::sync::{Condvar, Mutex, MutexGuard, atomic};

    /// Lets other threads go on, for longer the more `rounds` this one has waited.
    #[cfg(not(test))]
    pub fn pause(rounds: &mut u32) {
        *rounds = rounds.saturating_add(1);
        match *rounds {
            ..100 => std::hint::spin_loop(),
            100..1000 => std::thread::yield_now(),
            _ => std::thread::sleep(std::time::Duration::from_micros(50)),
        }
    }

    #[cfg(test)]
    pub fn pause(_: &mut u32) {
        loom::thread::yield_now();
    }
}
