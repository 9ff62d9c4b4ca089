//! How long a thread has been blocked on monitors, and has waited. It is measured only while a bean asks for it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::waker::Status;

pub static TIMES_PAUSES: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Default)]
pub struct PauseTimes {
    pub blocked: Duration,
    pub waited: Duration,
}

/// A thread that notifies this one sets it too.
#[derive(Default)]
pub struct PauseClock(Mutex<Reading>);

#[derive(Default)]
struct Reading {
    ended: PauseTimes,
    current: Option<(Status, Instant)>,
}

impl Reading {
    fn until_now(&self) -> PauseTimes {
        let mut times = self.ended;
        match self.current {
            Some((Status::Runnable | Status::Terminated, _)) | None => {}
            Some((Status::Blocked, since)) => times.blocked += since.elapsed(),
            Some((_, since)) => times.waited += since.elapsed(),
        }
        times
    }
}

impl PauseClock {
    #[inline]
    pub(super) fn note(&self, status: Status) {
        if TIMES_PAUSES.load(Relaxed) {
            let mut reading = self.0.lock();
            *reading = Reading { ended: reading.until_now(), current: Some((status, Instant::now())) };
        }
    }

    /// `None` while nothing is measured.
    pub fn read(&self) -> Option<PauseTimes> {
        TIMES_PAUSES.load(Relaxed).then(|| self.0.lock().until_now())
    }

    pub fn reset(&self) {
        *self.0.lock() = Reading::default();
    }
}
