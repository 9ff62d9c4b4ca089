//! Roots in tables that grow, for what a program can make without limit: JNI references and interned strings.

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::local::Local;
use super::mutator::Mutator;
use super::raw::{NoCollection, RawRef};
use super::slot::{ReferenceSlot, RootCell};

const SLOTS_PER_CHUNK: usize = 1024;

type Slot = &'static RootCell;

struct Table {
    chunks: Vec<&'static [RootCell]>,
    free: Vec<Slot>,
    /// The addresses of the slots that may hold a young object.
    recent: FxHashSet<usize>,
}

const fn table() -> Mutex<Table> {
    Mutex::new(Table { chunks: Vec::new(), free: Vec::new(), recent: FxHashSet::with_hasher(FxBuildHasher) })
}

static TABLES: [Mutex<Table>; 2] = [table(), table()];

/// Owns a slot.
pub struct Handle<const WEAK: bool>(Slot);

pub type Strong = Handle<false>;
/// Becomes null once its object is not even phantom reachable.
pub type Weak = Handle<true>;

/// Gives what the slot holds afterwards.
fn update<'n>(
    cell: Slot,
    token: &'n NoCollection,
    fate: &mut impl FnMut(RawRef<'n>) -> Option<RawRef<'n>>,
) -> Option<RawRef<'n>> {
    let slot = cell.slot(token);
    let moved = fate(slot.load()?);
    slot.store(moved);
    moved
}

fn address_of(slot: Slot) -> usize {
    std::ptr::from_ref(slot) as usize
}

impl<const WEAK: bool> Handle<WEAK> {
    fn table() -> &'static Mutex<Table> {
        &TABLES[usize::from(WEAK)]
    }

    pub fn new(object: &Local) -> Self {
        let mut table = Self::table().lock();
        let slot = table.free.pop().unwrap_or_else(|| {
            // SAFETY: the table lists the chunk, and each collection updates the tables.
            let chunk = &*Vec::from_iter((0..SLOTS_PER_CHUNK).map(|_| unsafe { RootCell::new() })).leak();
            table.chunks.push(chunk);
            table.free.extend(chunk[1..].iter().rev());
            &chunk[0]
        });
        slot.set(object);
        table.recent.insert(address_of(slot));
        Handle(slot)
    }

    pub fn is_cleared(&self) -> bool {
        self.0.is_null()
    }

    pub fn get(&self, running: &Mutator) -> Option<Local> {
        self.0.get(running)
    }

    /// The slot's address, which is a multiple of 8. It stays allocated, for `from_address` to take back.
    pub fn into_address(self) -> usize {
        address_of(std::mem::ManuallyDrop::new(self).0)
    }

    /// # Safety
    /// `address` came from this type's `into_address`, and is not used again.
    pub unsafe fn from_address(address: usize) -> Self {
        // SAFETY: chunks are never freed.
        Handle(unsafe { &*(address as *const RootCell) })
    }

    /// During a collection. `fate` gives each object's new place, or `None` for a dead one.
    pub fn update_all<'n>(token: &'n NoCollection, mut fate: impl FnMut(RawRef<'n>) -> Option<RawRef<'n>>) {
        for slot in Self::table().lock().chunks.iter().copied().flatten() {
            update(slot, token, &mut fate);
        }
    }

    /// As `update_all`, but it may pass over objects below `young_start`.
    pub fn update_young<'n>(
        token: &'n NoCollection,
        young_start: usize,
        mut fate: impl FnMut(RawRef<'n>) -> Option<RawRef<'n>>,
    ) {
        let mut table = Self::table().lock();
        table.recent.retain(|&address| {
            // SAFETY: it is the address of a slot, and chunks are never freed.
            let slot = unsafe { &*(address as *const RootCell) };
            update(slot, token, &mut fate).is_some_and(|object| object.address() >= young_start)
        });
        let count = table.recent.len();
        table.recent.shrink_to(2 * count);
    }
}

/// A thread that is not a Java thread drops a handle only while it excludes safepoints.
impl<const WEAK: bool> Drop for Handle<WEAK> {
    fn drop(&mut self) {
        self.0.clear();
        Self::table().lock().free.push(self.0);
    }
}
