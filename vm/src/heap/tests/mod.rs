//! The heap and the locks, on sketched classes. They share one heap, so the tests take turns.

mod collections;
mod locks;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::allocate::allocate_object;
use super::collector::pause::{self, Depth};
use super::collector::{Cause, collect, references};
use super::spaces::{heap, reserve_heap};
use crate::model::{ClassRef, FieldRef, Sketch, sketch_known};
use crate::object::Local;
use crate::thread::{Thread, Upcalls, safepoint, spawn_hidden};

const SEEDS: std::ops::Range<u64> = 0..10;

/// `class Node { long id; Node left, right; }`
struct Node {
    class: ClassRef,
    id: FieldRef,
    links: [FieldRef; 2],
}

static NODE: Lazy<Node> = Lazy::new(|| {
    let class =
        Sketch::class("Node").field(0, "id", "J").field(0, "left", "LNode;").field(0, "right", "LNode;").define();
    let [id, left, right] = ["id", "left", "right"].map(|name| class.declared_field(name).unwrap());
    Node { class, id, links: [left, right] }
});

fn new_node(thread: &Thread, id: i64) -> Local {
    let node = allocate_object(thread, NODE.class).unwrap();
    node.set(NODE.id, id);
    node
}

fn id_of(node: &Local) -> i64 {
    node.get(NODE.id)
}

fn collect_young(thread: &Thread) {
    pause_to(thread, Depth::Young);
}

fn pause_to(thread: &Thread, depth: Depth) {
    safepoint::stop_the_world(thread, "Test", |world| pause::run(heap(), world, Cause::Stress, depth));
    references::announce_pending();
}

fn collect_fully(thread: &Thread) {
    collect(thread, Cause::Requested);
}

fn is_young(object: &Local) -> bool {
    object.bits() as usize >= heap().young_start
}

/// Starts a Java thread. Joining it passes on its panic.
fn start(work: impl FnOnce(&Thread) + Send + 'static) -> impl FnOnce() + Send {
    let (sender, outcome) = mpsc::channel();
    spawn_hidden("test", move |thread| sender.send(catch_unwind(AssertUnwindSafe(|| work(thread)))).unwrap()).unwrap();
    move || outcome.recv().unwrap().unwrap_or_else(|panic| resume_unwind(panic))
}

fn on_java_thread(test: impl FnOnce(&Thread) + Send + 'static) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    sketch_known();
    reserve_heap().unwrap();
    let upcalls = Upcalls {
        invoke: |_, method, _| unreachable!("{method} is called"),
        settle_overdraft: |_| unreachable!("no compiled code runs"),
        after_collection: |_, _| {},
        before_full_collection: |_| {},
        after_full_collection: |_| {},
        out_of_memory: |_, _| {},
        class_added: |_, _| {},
        class_initialized: |_, _| {},
        verify_by_inference: |_, _| unreachable!("no class is linked"),
        jni_functions: std::ptr::null,
    };
    upcalls.install();
    start(test)();
}
