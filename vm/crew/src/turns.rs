//! Numbered parts of a job, which threads take in order, and of which a later one may have to wait for earlier ones.

use crate::sync::atomic::AtomicUsize;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::sync::pause;

pub struct Turns {
    count: usize,
    taken: AtomicUsize,
    finished: AtomicUsize,
}

impl Turns {
    pub fn new(count: usize) -> Turns {
        Turns { count, taken: AtomicUsize::new(0), finished: AtomicUsize::new(0) }
    }

    pub fn take(&self) -> Option<usize> {
        Some(self.taken.fetch_add(1, Relaxed)).filter(|&part| part < self.count)
    }

    pub fn taken(&self) -> usize {
        self.taken.load(Relaxed).min(self.count)
    }

    /// Until every part before this one has been finished.
    pub fn wait_for_those_before(&self, part: usize) {
        let mut rounds = 0;
        while self.finished.load(Acquire) < part {
            pause(&mut rounds);
        }
    }

    /// If any part waits, each must end with this.
    pub fn finish(&self, part: usize) {
        self.wait_for_those_before(part);
        self.finished.store(part + 1, Release);
    }
}
