//! Loom runs each of these in every order, and fails one whose accesses of a cell are not ordered.

use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::sync::atomic::Ordering::Relaxed;
use loom::sync::atomic::{AtomicU64, AtomicUsize};
use loom::thread;

use crate::{Claim, Crew, Pool, Turns, claim_bits, claim_header, forward};

/// Memory that only the code under test protects.
#[derive(Default)]
struct Plain(UnsafeCell<usize>);

// SAFETY: loom fails the test at an access that races.
unsafe impl Sync for Plain {}

impl Plain {
    fn get(&self) -> usize {
        // SAFETY: as above.
        self.0.with(|cell| unsafe { *cell })
    }

    fn set(&self, value: usize) {
        // SAFETY: as above.
        self.0.with_mut(|cell| unsafe { *cell = value });
    }
}

/// Gives `check` the results of two threads, numbered 0 and 1, that have worked on one state.
fn on_two_threads<S: Send + Sync + 'static, T: Send + 'static>(
    make: fn() -> S,
    work: fn(&S, usize) -> T,
    check: fn(&S, [T; 2]),
) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(4);
    model.check(move || {
        let state = Arc::new(make());
        let shared = state.clone();
        let other = thread::spawn(move || work(&shared, 1));
        let results = [work(&state, 0), other.join().unwrap()];
        check(&state, results);
    });
}

#[test]
fn an_object_gets_one_copy_and_both_threads_see_it_whole() {
    const LOCKED_HEADER: u64 = 0x2000_0000_0000_0011;
    on_two_threads(
        || (AtomicU64::new(LOCKED_HEADER), [Plain::default(), Plain::default()]),
        |(header, copies), own| match claim_header(header, true) {
            Claim::Won(word) => {
                copies[own].set(word as usize);
                forward(header, 8 * own);
                (own, word as usize)
            }
            Claim::Copied(address) => (address / 8, copies[address / 8].get()),
        },
        |_, [first, second]| assert!(first == second && first.1 == LOCKED_HEADER as usize),
    );
}

#[test]
fn an_object_is_marked_once_and_its_neighbours_bits_stay() {
    on_two_threads(
        || AtomicU64::new(0),
        |word, own| [claim_bits(word, 0b11 << (4 + 2 * own), true), claim_bits(word, 0b111, true)],
        |word, [first, second]| {
            assert!(first[0] && second[0] && first[1] != second[1]);
            assert_eq!(word.load(Relaxed), 0b1111_0111);
        },
    );
}

/// Task 1 leads to 2 and 3, and 3 to 6 and 7. Gives the tasks that this thread did.
fn walk_tree(pool: &Pool<u32>, mut stack: Vec<u32>, most: usize) -> Vec<u32> {
    let mut done = Vec::new();
    pool.join();
    loop {
        while let Some(task) = stack.pop() {
            done.push(task);
            stack.extend([2 * task, 2 * task + 1].into_iter().filter(|_| task == 1 || task == 3));
            if done.len() == most {
                pool.leave(stack);
                return done;
            }
            pool.share(&mut stack);
        }
        match pool.steal(|| false) {
            Some(tasks) => stack = tasks,
            None => return done,
        }
    }
}

fn check_tree(mut done: Vec<u32>) {
    done.sort_unstable();
    assert_eq!(done, [1, 2, 3, 6, 7]);
}

#[test]
fn each_task_is_done_once() {
    static STOLEN: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    on_two_threads(
        Pool::default,
        |pool, own| walk_tree(pool, if own == 0 { vec![1] } else { Vec::new() }, usize::MAX),
        |pool, done| {
            STOLEN.fetch_or(!done[1].is_empty(), Relaxed);
            assert!(pool.is_empty());
            check_tree(done.concat());
        },
    );
    assert!(STOLEN.load(Relaxed));
}

#[test]
fn the_tasks_of_threads_that_stop_are_kept() {
    on_two_threads(
        Pool::default,
        |pool, own| walk_tree(pool, if own == 0 { vec![1] } else { Vec::new() }, 2 - own),
        |pool, done| check_tree([done.concat(), walk_tree(pool, Vec::new(), usize::MAX)].concat()),
    );
}

#[test]
fn a_part_sees_what_those_before_it_did() {
    on_two_threads(
        || (Turns::new(3), Plain::default()),
        |(turns, digits), _| {
            while let Some(part) = turns.take() {
                turns.wait_for_those_before(part);
                digits.set(10 * digits.get() + part + 1);
                turns.finish(part);
            }
        },
        |(_, digits), _| assert_eq!(digits.get(), 123),
    );
}

#[test]
fn no_member_is_in_a_job_once_its_leader_has_returned() {
    static HELPED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    on_two_threads(
        || (Crew::default(), AtomicUsize::new(0)),
        |(crew, steps), own| {
            if own == 1 {
                return crew.serve();
            }
            for _ in 0..2 {
                let helped = Plain::default();
                let lead = || {
                    crew.summon(1);
                    steps.fetch_add(1, Relaxed);
                };
                crew.lead(&|| helped.set(helped.get() + 1), lead);
                assert!(helped.get() <= 1);
                HELPED.fetch_or(helped.get() == 1, Relaxed);
            }
            crew.dismiss();
        },
        |(_, steps), _| assert_eq!(steps.load(Relaxed), 2),
    );
    assert!(HELPED.load(Relaxed));
}
