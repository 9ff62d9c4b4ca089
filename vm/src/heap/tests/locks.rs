//! Monitors. Their tests are here because they need objects, and a collector to move them.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fastrand::Rng;

use super::{NODE, SEEDS, collect_young, id_of, new_node, on_java_thread, start};
use crate::base::LOCKED;
use crate::object::Local;
use crate::thread::{MonitorFault, Thread, monitor};

fn is_locked(object: &Local) -> bool {
    object.with_raw(|object| object.status().load(Relaxed) & LOCKED != 0)
}

/// Starts a thread that is given the same object.
fn start_with(object: &Local, work: fn(&Thread, &Local)) -> impl FnOnce() + Send + use<> {
    let root = object.to_global();
    start(move |thread| work(thread, &thread.global(&root).unwrap()))
}

/// Enters and exits at random, by bytecode's rules and by JNI's. `depths` counts the entries of each object.
fn wander(thread: &Thread, dice: &mut Rng, objects: &[Local], depths: &mut [[u32; 2]], fuel: &mut u32) {
    while *fuel > 0 {
        *fuel -= 1;
        let index = dice.usize(..objects.len());
        let object = &objects[index];
        match dice.u8(..20) {
            0 => collect_young(thread),
            1..6 => {
                depths[index][0] += 1;
                monitor::synchronized(thread, object, || wander(thread, dice, objects, depths, fuel));
                depths[index][0] -= 1;
            }
            6..9 => {
                monitor::enter_from_native(thread, object.clone());
                depths[index][1] += 1;
            }
            9..14 => {
                assert_eq!(monitor::exit_from_native(thread, object).is_ok(), depths[index][1] > 0);
                depths[index][1] = depths[index][1].saturating_sub(1);
            }
            _ => return,
        }
        for (object, depths) in objects.iter().zip(&*depths) {
            assert_eq!([thread.locks.holds(object), is_locked(object)], [*depths != [0, 0]; 2]);
        }
    }
}

#[test]
fn a_lock_is_held_exactly_while_it_has_entries() {
    on_java_thread(|thread| {
        for seed in SEEDS {
            let objects = [0, 1, 2].map(|id| new_node(thread, id));
            let (mut dice, mut depths, mut fuel) = (Rng::with_seed(seed), [[0; 2]; 3], 300);
            while fuel > 0 {
                wander(thread, &mut dice, &objects, &mut depths, &mut fuel);
            }
            monitor::exit_all_native(thread);
            assert!(!objects.iter().any(is_locked), "seed {seed}");
        }
    });
}

#[test]
fn only_the_owner_may_wait_or_notify() {
    on_java_thread(|thread| {
        let object = new_node(thread, 0);
        fn try_both(thread: &Thread, object: &Local) -> [Option<MonitorFault>; 2] {
            [monitor::notify(thread, object, 1).err(), monitor::wait(thread, object, Some(Duration::ZERO)).err()]
        }
        const REFUSED: [Option<MonitorFault>; 2] = [const { Some(MonitorFault::NotOwner) }; 2];
        assert_eq!(try_both(thread, &object), REFUSED);
        monitor::synchronized(thread, &object, || {
            thread.blocking(start_with(&object, |other, object| assert_eq!(try_both(other, object), REFUSED)));
            assert_eq!(try_both(thread, &object), [None, None]);
            assert!(thread.locks.holds(&object));
        });
    });
}

#[test]
fn threads_exclude_each_other_while_the_object_moves() {
    const ROUNDS: i64 = 200;
    on_java_thread(|thread| {
        let counter = new_node(thread, 0);
        let count = |thread: &Thread, counter: &Local| {
            for round in 0..ROUNDS {
                monitor::synchronized(thread, counter, || {
                    let before = id_of(counter);
                    // The others run now, and would lose this update if they got in.
                    if round % 20 == 0 {
                        collect_young(thread)
                    } else {
                        thread.poll()
                    }
                    counter.set(NODE.id, before + 1);
                });
            }
        };
        let others = monitor::synchronized(thread, &counter, || [(); 3].map(|()| start_with(&counter, count)));
        count(thread, &counter);
        others.into_iter().for_each(|join| thread.blocking(join));
        assert_eq!((id_of(&counter), is_locked(&counter)), (4 * ROUNDS, false));
    });
}

#[test]
fn two_threads_take_turns_by_waiting_and_notifying() {
    const TURNS: i64 = 50;
    fn play(thread: &Thread, ball: &Local, side: i64) {
        monitor::synchronized(thread, ball, || {
            for turn in (side..TURNS).step_by(2) {
                while id_of(ball) != turn {
                    monitor::wait(thread, ball, None).unwrap();
                }
                collect_young(thread);
                ball.set(NODE.id, turn + 1);
                monitor::notify(thread, ball, 1).unwrap();
            }
        });
    }
    on_java_thread(|thread| {
        let ball = new_node(thread, 0);
        let join = start_with(&ball, |other, ball| play(other, ball, 1));
        play(thread, &ball, 0);
        thread.blocking(join);
        assert_eq!((id_of(&ball), is_locked(&ball)), (TURNS, false));
    });
}
