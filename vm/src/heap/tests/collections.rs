//! What survives a collection, and what does not. The verifier runs after each.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use lanner_classfile::Type;
use rustc_hash::FxHashMap;

use super::{NODE, SEEDS, collect_fully, collect_young, id_of, is_young, new_node, on_java_thread, pause_to};
use crate::code::Form;
use crate::heap::allocate::{allocate_array, allocate_object, rebuild};
use crate::heap::array::try_copy_rooted;
use crate::heap::collector::pause::{CYCLE, Depth};
use crate::heap::collector::{Cause, collect};
use crate::heap::overdraft::pay_for_rebuilt_objects;
use crate::heap::references;
use crate::heap::spaces::heap;
use crate::model::{Sketch, known};
use crate::object::{Local, Strong, Weak};
use crate::thread::safepoint;

/// Checks what can be reached from `roots` against the links that each id should have.
fn check_graph(roots: &[Local], links: &[[Option<i64>; 2]], seed: u64) {
    let (mut pending, mut addresses) = (roots.to_vec(), FxHashMap::default());
    while let Some(node) = pending.pop() {
        let id = id_of(&node);
        if let Some(earlier) = addresses.insert(id, node.bits()) {
            assert_eq!(earlier, node.bits(), "seed {seed}: node {id} has two copies");
            continue;
        }
        let targets = NODE.links.map(|link| node.get_ref(link));
        assert_eq!(targets.each_ref().map(|it| it.as_ref().map(id_of)), links[id as usize], "seed {seed}: node {id}");
        pending.extend(targets.into_iter().flatten());
    }
}

/// As the background thread does between two pauses.
fn mark_all_for_now() {
    CYCLE.lock().iter_mut().for_each(|cycle| assert!(cycle.marking.trace(1, &|| false)));
}

#[test]
fn a_marking_finds_what_is_moved_into_an_object_that_it_has_scanned() {
    on_java_thread(|thread| {
        let holder = new_node(thread, 1);
        // The background thread may end a marking before the test does.
        let (hidden, dead) = loop {
            let nodes = [2, 3].map(|id| new_node(thread, id));
            collect_fully(thread);
            let [hidden, dead] = nodes.map(|node| Weak::new(&node));
            pause_to(thread, Depth::BeginMarking);
            mark_all_for_now();
            if let Some(node) = hidden.get(thread) {
                holder.set_ref(NODE.links[0], &node);
                break (hidden, dead);
            }
        };
        let address = holder.bits();
        collect_young(thread);
        pause_to(thread, Depth::Finish);
        assert_eq!((hidden.is_cleared(), dead.is_cleared(), holder.bits()), (false, true, address));
    });
}

#[test]
fn a_graph_keeps_its_shape_through_any_mix_of_stores_and_collections() {
    on_java_thread(|thread| {
        for seed in SEEDS {
            let mut dice = Rng::with_seed(seed);
            let (mut roots, mut links) = (vec![new_node(thread, 0)], vec![[None; 2]]);
            for _ in 0..600 {
                let (one, other, side) = (dice.usize(..roots.len()), dice.usize(..roots.len()), dice.usize(..2));
                match dice.u8(..100) {
                    0 => collect_fully(thread),
                    1..4 => collect_young(thread),
                    4 => pause_to(thread, if dice.bool() { Depth::BeginMarking } else { Depth::Finish }),
                    5 => mark_all_for_now(),
                    6..8 => check_graph(&roots, &links, seed),
                    8..35 => {
                        roots.push(new_node(thread, links.len() as i64));
                        links.push([None; 2]);
                    }
                    35..60 if roots.len() > 1 => drop(roots.swap_remove(one)),
                    60..70 => roots.extend(roots[one].get_ref(NODE.links[side])),
                    _ => {
                        roots[one].set_ref(NODE.links[side], &roots[other]);
                        links[id_of(&roots[one]) as usize][side] = Some(id_of(&roots[other]));
                    }
                }
            }
            collect_fully(thread);
            check_graph(&roots, &links, seed);
        }
    });
}

#[test]
fn an_object_is_promoted_by_its_second_collection_and_keeps_its_hash() {
    on_java_thread(|thread| {
        collect_young(thread);
        let node = new_node(thread, 7);
        let (hash, first_address) = (node.identity_hash(), node.bits());
        collect_young(thread);
        assert!(is_young(&node) && node.bits() != first_address);
        collect_young(thread);
        assert!(!is_young(&node));
        assert_eq!((id_of(&node), node.identity_hash()), (7, hash));
    });
}

#[test]
fn a_young_object_lives_by_a_store_into_an_old_one_or_a_global_root() {
    on_java_thread(|thread| {
        let (old, array) = (new_node(thread, 0), allocate_array(thread, Sketch::array_of(NODE.class), 1000).unwrap());
        collect_fully(thread);
        old.set_ref(NODE.links[0], &new_node(thread, 1));
        let root = new_node(thread, 2).to_global();
        let source = allocate_array(thread, array.class(), 1).unwrap();
        source.set_element(0, &new_node(thread, 3));
        assert!(try_copy_rooted(&source, 0, &array, 700, 1));
        drop(source);
        for _ in 0..3 {
            collect_young(thread);
            let kept = [old.get_ref(NODE.links[0]), thread.global(&root), array.element(700)];
            assert_eq!(kept.map(|node| id_of(&node.unwrap())), [1, 2, 3]);
        }
    });
}

#[test]
fn a_pinned_survivor_stays_in_place_and_moves_on_once_it_is_let_go() {
    on_java_thread(|thread| {
        let bytes = Sketch::primitive_array(Type::Byte);
        let old = allocate_array(thread, Sketch::array_of(bytes), 1).unwrap();
        collect_fully(thread);
        let array = allocate_array(thread, bytes, 3).unwrap();
        array.copy_from(&[1u8, 2, 3]);
        old.set_element(0, &array);
        collect_young(thread);
        let address = array.bits();
        thread.jni.pin(&array);
        // Its space is the one to be filled in every second of them.
        (0..3).for_each(|_| collect_young(thread));
        collect_fully(thread);
        assert!(is_young(&array) && array.bits() == address);
        thread.jni.unpin(&array);
        (0..2).for_each(|_| collect_young(thread));
        assert!(!is_young(&array) && old.element(0).unwrap() == array && array.to_vec::<u8>() == [1, 2, 3]);
    });
}

#[test]
fn a_weak_handle_and_a_conditional_root_keep_nothing_alive() {
    on_java_thread(|thread| {
        let (strong, conditional) = (Strong::new(&new_node(thread, 1)), new_node(thread, 2).to_global());
        conditional.make_conditional();
        let (to_kept, to_dead) = (Weak::new(&strong.get(thread).unwrap()), Weak::new(&new_node(thread, 3)));
        collect_young(thread);
        assert!(to_dead.is_cleared() && !conditional.is_null());
        collect_fully(thread);
        assert!(conditional.is_null());
        assert!(to_kept.get(thread) == strong.get(thread));
        assert_eq!(to_kept.get(thread).as_ref().map(id_of), Some(1));
    });
}

#[test]
fn each_strength_of_reference_lets_go_in_its_turn() {
    on_java_thread(|thread| {
        let references = ["Soft", "Weak", "Final", "Phantom"].map(|strength| {
            let class = Sketch::class(&format!("java/lang/ref/{strength}Reference")).extends(known().reference);
            let class = if strength == "Soft" { known().soft_reference } else { class.in_boot_loader().define() };
            let reference = allocate_object(thread, class).unwrap();
            reference.set_ref(known().referent, &new_node(thread, 0));
            reference
        });
        let have_referents = || references.each_ref().map(|it| it.get_ref(known().referent).is_some());
        let pending = || {
            let all: Vec<_> =
                std::iter::successors(references::take_pending(thread), |it| it.get_ref(known().reference_discovered))
                    .collect();
            references.each_ref().map(|reference| all.contains(reference))
        };
        collect_fully(thread);
        assert_eq!((have_referents(), pending()), ([true, false, true, false], [false, true, true, true]));
        collect(thread, Cause::MetadataIsFull { is_last_resort: true });
        assert_eq!((have_referents(), pending()), ([false, false, true, false], [true, false, false, false]));
    });
}

#[test]
fn a_full_heap_refuses_and_recovers() {
    on_java_thread(|thread| {
        let megabyte = || allocate_array(thread, Sketch::primitive_array(Type::Byte), 1 << 20);
        let hoard: Vec<_> = std::iter::repeat_with(megabyte).map_while(|array| array.ok()).take(100).collect();
        assert!((14..16).contains(&hoard.len()), "{} MB fit a heap of 16", hoard.len());
        drop(hoard);
        assert!(megabyte().unwrap().to_vec::<u8>().iter().all(|&byte| byte == 0));
    });
}

#[test]
fn rebuilt_objects_overdraw_eden_and_are_paid_for_later() {
    on_java_thread(|thread| {
        collect_fully(thread);
        let (form, collections) =
            (Form::array(Sketch::primitive_array(Type::Long), 64).unwrap(), heap().collections.load(Relaxed));
        let count = (heap().young.eden.capacity() + (2 << 20)) / form.size() as usize;
        let last = safepoint::stop_the_world(thread, "Test", |world| {
            (0..count).map(|_| rebuild(thread, world.token(), form)).reduce(|_, last| last).map(Local::of)
        });
        assert_eq!(heap().collections.load(Relaxed), collections);
        pay_for_rebuilt_objects(thread).unwrap();
        assert!(heap().collections.load(Relaxed) > collections);
        assert_eq!(last.unwrap().to_vec::<i64>(), [0; 64]);
    });
}

#[test]
fn an_array_copy_is_that_of_a_slice_or_changes_nothing() {
    on_java_thread(|thread| {
        let mut dice = Rng::with_seed(0);
        let array = allocate_array(thread, Sketch::primitive_array(Type::Short), 100).unwrap();
        for _ in 0..2000 {
            let mut expected: Vec<i16> = (0..100).collect();
            array.copy_from(&expected);
            let [from, to, count] = [(); 3].map(|()| dice.i32(-5..80));
            let fits = from.min(to).min(count) >= 0 && from.max(to) + count <= 100;
            if fits {
                expected.copy_within(from as usize..(from + count) as usize, to as usize);
            }
            assert_eq!((try_copy_rooted(&array, from, &array, to, count), array.to_vec()), (fits, expected));
        }
    });
}

#[test]
fn an_array_copy_stops_at_an_element_of_the_wrong_class() {
    on_java_thread(|thread| {
        let [objects, nodes] =
            [Sketch::object(), NODE.class].map(|it| allocate_array(thread, Sketch::array_of(it), 3).unwrap());
        for (index, element) in [new_node(thread, 1), nodes.clone(), new_node(thread, 2)].iter().enumerate() {
            objects.set_element(index, element);
        }
        assert!(!try_copy_rooted(&objects, 0, &nodes, 0, 3));
        assert_eq!(Vec::from_iter(nodes.elements().map(|it| it.as_ref().map(id_of))), [Some(1), None, None]);
    });
}
