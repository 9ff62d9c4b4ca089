//! What a running Java thread has for working with objects: its roots, and the source of its identity hashes.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::Type;

use super::local::Local;
use super::place::Place;
use super::raw::{NoCollection, RawRef, Visitor};
use super::slot::RootSlot;
use super::value::Value;
use crate::base::{CURRENT_MUTATOR, Global, HASH_SHIFT};
use crate::model::{ClassRef, FieldRef};

/// A reference to it shows that its thread is running, and so may touch objects. It is not `Sync`, so it cannot enter
/// the `Send` closure of `Thread::blocking`. Each `Thread` has one, and dereferences to it.
pub struct Mutator {
    locals: LocalSlots,
    hash_state: Cell<u32>,
}

impl Mutator {
    /// # Safety
    /// It is lent out only while its thread is running, or to a thread that has stopped the world. Every collection
    /// will visit it.
    pub(crate) unsafe fn new() -> Mutator {
        static SEED: AtomicU32 = AtomicU32::new(0);
        let hash_state = Cell::new((SEED.fetch_add(1, Relaxed) + 1).wrapping_mul(0x9E37_79B9));
        Mutator { locals: LocalSlots::default(), hash_state }
    }

    /// # Safety
    /// It stays where it is until the next call, and outlives the thread's `Local`s.
    pub(crate) unsafe fn set_current(mutator: Option<&Mutator>) {
        CURRENT_MUTATOR.set(mutator.map_or(0, |mutator| std::ptr::from_ref(mutator) as usize));
    }

    /// The caller has a `Local` or a `RawRef`.
    #[inline]
    pub(super) fn current() -> &'static Mutator {
        // SAFETY: the promise of the caller of `set_current`.
        unsafe { (CURRENT_MUTATOR.get() as *const Mutator).as_ref() }.expect("only a Java thread touches objects")
    }

    /// Runs `work`, in which no object moves. As a `Send` closure it can hold no `Thread`, so it reaches no safepoint.
    #[inline]
    pub fn without_collection<T>(&self, work: impl FnOnce(&NoCollection) -> T + Send) -> T {
        work(NoCollection::in_this_layer())
    }

    /// The object in a global root.
    #[inline]
    pub fn global(&self, root: &Global) -> Option<Local> {
        NoCollection::in_this_layer().global(root).map(Local::of)
    }

    /// The `java.lang.Class` of a class.
    #[inline]
    pub(crate) fn mirror(&self, class: ClassRef) -> Local {
        self.global(&class.mirror).expect("a class gets its mirror when it is defined")
    }

    pub(crate) fn get_static(&self, field: FieldRef) -> Value {
        static_place(field).read().into()
    }

    /// Makes no store check.
    pub(crate) fn set_static(&self, field: FieldRef, value: &Value) {
        static_place(field).write(value.raw(NoCollection::in_this_layer()));
    }

    /// The constant of type `ty` that has been resolved to this address.
    pub(crate) fn constant_at(&self, address: u32, ty: Type) -> Value {
        NoCollection::in_this_layer().constant_at(address, ty).into()
    }
    /// Makes the hashes to come independent of how many the thread has drawn.
    pub(crate) fn restart_hashes(&self) {
        self.hash_state.set(0x2545_F491);
    }

    /// An identity hash: not 0, and narrow enough for a status word.
    pub(super) fn next_hash(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        self.hash_state.set(state);
        (state >> HASH_SHIFT).max(1)
    }

    /// The world is stopped.
    pub(crate) fn visit_roots<'n>(&self, _: &'n NoCollection, visitor: &mut Visitor<'_, 'n>) {
        for slot in self.locals.chunks.borrow().iter().flatten().filter(|slot| slot.get() & FREE == 0) {
            // SAFETY: a slot in use holds a reference.
            unsafe { RootSlot::at(slot.as_ptr()) }.visit(visitor);
        }
    }
}

fn static_place(field: FieldRef) -> Place<'static> {
    NoCollection::in_this_layer().static_field(field).expect("a static field")
}

/// One of the current thread's roots, which is not null. It is neither `Send` nor `Sync`.
pub(super) struct LocalRoot(NonNull<Cell<u64>>);

impl LocalRoot {
    #[inline]
    pub fn new(object: RawRef) -> LocalRoot {
        let root = LocalRoot(Mutator::current().locals.take());
        root.cell().set(object.bits());
        root
    }

    #[inline]
    fn cell(&self) -> &Cell<u64> {
        // SAFETY: the slot is this value's until it is dropped, and lives as long as the thread.
        unsafe { self.0.as_ref() }
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline]
    pub fn load<'n>(&self, _: &'n NoCollection) -> RawRef<'n> {
        // SAFETY: the slot holds an object's current address.
        unsafe { RawRef::at(self.cell().get() as usize) }
    }
}

impl Drop for LocalRoot {
    #[inline]
    fn drop(&mut self) {
        Mutator::current().locals.give_back(self.cell());
    }
}

/// There may be a million virtual threads, and each needs few slots.
const FIRST_CHUNK: usize = 8;
const CHUNK: usize = 64;

/// Marks a free slot, whose other bits point to the next free one.
const FREE: u64 = 1;

#[derive(Default)]
struct LocalSlots {
    chunks: RefCell<Vec<Box<[Cell<u64>]>>>,
    free: Cell<Option<NonNull<Cell<u64>>>>,
}

impl LocalSlots {
    #[inline]
    fn take(&self) -> NonNull<Cell<u64>> {
        let slot = self.free.get().unwrap_or_else(|| self.grow());
        // SAFETY: the free list runs through this thread's chunks, which never move.
        self.free.set(NonNull::new((unsafe { slot.as_ref() }.get() & !FREE) as *mut _));
        slot
    }

    #[inline]
    fn give_back(&self, slot: &Cell<u64>) {
        slot.set(self.free.replace(Some(slot.into())).map_or(0, |next| next.as_ptr() as u64) | FREE);
    }

    #[cold]
    fn grow(&self) -> NonNull<Cell<u64>> {
        let mut chunks = self.chunks.borrow_mut();
        let size = if chunks.is_empty() { FIRST_CHUNK } else { CHUNK };
        chunks.push(vec![Cell::new(FREE); size].into());
        let chunk = &chunks[chunks.len() - 1];
        chunk.iter().for_each(|slot| self.give_back(slot));
        NonNull::from(&chunk[size - 1])
    }
}
