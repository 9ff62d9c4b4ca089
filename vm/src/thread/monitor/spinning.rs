//! How long a thread stays away from a lock that it has found taken, and when it gives up and sleeps.
//!
//! Each time that a lock changes hands, its data moves between caches, which costs more than most critical sections do.
//! So a thread that keeps colliding pauses for longer, and lets the owner run many of them in a row.

use std::cell::Cell;
use std::time::{Duration, Instant};

const SHORTEST_PAUSE: Duration = Duration::from_nanos(60);
const LONGEST_PAUSE: Duration = Duration::from_micros(4);
/// About what it costs to sleep and be woken.
const PATIENCE: Duration = Duration::from_micros(15);

#[derive(Default)]
pub struct Spinner {
    /// When it last got a lock by spinning, and its pause then.
    last: Cell<Option<(Instant, Duration)>>,
}

impl Spinner {
    /// Repeats `attempt` for a while, and says whether it has succeeded.
    pub fn spin(&self, mut attempt: impl FnMut() -> bool) -> bool {
        let start = Instant::now();
        // With two threads that take turns, one runs for as long as the other pauses.
        let collided_soon = self.last.take().filter(|&(time, pause)| start - time < 8 * pause);
        let mut pause = collided_soon.map_or(SHORTEST_PAUSE, |(_, pause)| (2 * pause).min(LONGEST_PAUSE));
        let mut now = start;
        while now - start < PATIENCE {
            let end = now + pause;
            while now < end {
                std::hint::spin_loop();
                now = Instant::now();
            }
            if attempt() {
                self.last.set(Some((now, pause)));
                return true;
            }
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
        false
    }
}
