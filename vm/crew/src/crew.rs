//! Threads that sleep until a leader wants help.

use std::sync::PoisonError;

use crate::sync::{Condvar, Mutex, MutexGuard};

type Job = &'static (dyn Fn() + Sync);

#[derive(Default)]
struct State {
    job: Option<Job>,
    /// How many more threads may join the job.
    vacancies: usize,
    at_work: usize,
    is_dismissed: bool,
}

/// It has one leader at a time.
#[derive(Default)]
pub struct Crew {
    state: Mutex<State>,
    has_vacancy: Condvar,
    has_left: Condvar,
}

/// Ends the job, even if its leader panics.
struct Closing<'a>(&'a Crew);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        (state.job, state.vacancies) = (None, 0);
        while state.at_work > 0 {
            state = self.0.has_left.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl Crew {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `lead`, during which `summon` makes members run `help`. Afterwards it waits for those that have begun, and
    /// for no others, so a member that wakes late delays nobody.
    pub fn lead<T>(&self, help: &(dyn Fn() + Sync), lead: impl FnOnce() -> T) -> T {
        // SAFETY: `Closing` takes the job back, and waits until no member runs it, before this function ends.
        let job = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), Job>(help) };
        let earlier = self.lock().job.replace(job);
        let _closing = Closing(self);
        assert!(earlier.is_none(), "the crew has two leaders");
        lead()
    }

    /// For the leader. Up to `count` members will join.
    pub fn summon(&self, count: usize) {
        self.lock().vacancies = count;
        self.has_vacancy.notify_all();
    }

    /// Makes the calling thread a member, until the crew is dismissed.
    pub fn serve(&self) {
        let mut state = self.lock();
        while !state.is_dismissed {
            let Some(job) = state.job.filter(|_| state.vacancies > 0) else {
                state = self.has_vacancy.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            state.vacancies -= 1;
            state.at_work += 1;
            drop(state);
            job();
            state = self.lock();
            state.at_work -= 1;
            self.has_left.notify_all();
        }
    }

    #[cfg(test)]
    pub(crate) fn dismiss(&self) {
        self.lock().is_dismissed = true;
        self.has_vacancy.notify_all();
    }
}
