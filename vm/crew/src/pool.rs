//! Work stealing. Each thread keeps its tasks in a plain stack of its own, so that pushing and popping cost nothing.
//! While another thread is idle, it puts half of them where they can be stolen.
//!
//! No task is lost however early a thread leaves: each leaves with an empty stack, having seen the pool empty after
//! its own last offer. The counts only keep threads from leaving while there may be more to steal.

use crossbeam::deque::Injector;

use crate::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sync::atomic::{AtomicIsize, AtomicUsize};
use crate::sync::pause;

pub struct Pool<T> {
    packets: Injector<Vec<T>>,
    /// The threads that may have tasks.
    busy: AtomicUsize,
    /// The idle threads, less the packets.
    demand: AtomicIsize,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool { packets: Injector::new(), busy: AtomicUsize::new(0), demand: AtomicIsize::new(0) }
    }
}

impl<T> Pool<T> {
    pub fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    /// Before a thread's first task. It leaves by `steal` or `leave`.
    pub fn join(&self) {
        self.busy.fetch_add(1, SeqCst);
    }

    pub fn offer(&self, tasks: Vec<T>) {
        if !tasks.is_empty() {
            self.packets.push(tasks);
            self.demand.fetch_sub(1, SeqCst);
        }
    }

    /// Offers the older half of a stack, which tends to lead to more work than the newer, if a thread is idle.
    pub fn share(&self, stack: &mut Vec<T>) {
        if stack.len() > 1 && self.demand.load(Relaxed) > 0 {
            self.offer(stack.drain(..stack.len() / 2).collect());
        }
    }

    /// For a thread whose stack is empty. With `None` it has left, because no thread has tasks or because it must stop.
    pub fn steal(&self, must_stop: impl Fn() -> bool) -> Option<Vec<T>> {
        self.demand.fetch_add(1, SeqCst);
        self.busy.fetch_sub(1, SeqCst);
        let mut rounds = 0;
        while !must_stop() {
            if !self.packets.is_empty() {
                self.join();
                if let Some(tasks) = self.packets.steal().success() {
                    return Some(tasks);
                }
                self.busy.fetch_sub(1, SeqCst);
            } else if self.busy.load(SeqCst) == 0 {
                break;
            }
            pause(&mut rounds);
        }
        self.demand.fetch_sub(1, SeqCst);
        None
    }

    /// For a thread that stops early. Its tasks stay for whoever comes next.
    pub fn leave(&self, tasks: Vec<T>) {
        self.offer(tasks);
        self.busy.fetch_sub(1, SeqCst);
    }
}
