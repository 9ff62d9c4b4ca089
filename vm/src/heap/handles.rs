//! Roots in tables that grow, for what a program can make without limit: JNI references and interned strings.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Local, RawRef};

const SLOTS_PER_CHUNK: usize = 1024;

/// Null or a reference.
type Slot = &'static AtomicU64;

struct Table {
    chunks: Vec<&'static [AtomicU64]>,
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

fn object_in(slot: Slot) -> Option<RawRef> {
    // SAFETY: the collector keeps each slot current.
    unsafe { RawRef::new(slot.load(Relaxed)) }
}

/// Gives what the slot holds afterwards.
fn update(slot: Slot, fate: &mut impl FnMut(RawRef) -> Option<RawRef>) -> Option<RawRef> {
    let moved = fate(object_in(slot)?);
    slot.store(moved.map_or(0, RawRef::bits), Relaxed);
    moved
}

impl<const WEAK: bool> Handle<WEAK> {
    fn table() -> &'static Mutex<Table> {
        &TABLES[usize::from(WEAK)]
    }

    pub fn new(object: &Local) -> Self {
        let mut table = Self::table().lock();
        let slot = table.free.pop().unwrap_or_else(|| {
            let chunk = &*Vec::from_iter((0..SLOTS_PER_CHUNK).map(|_| AtomicU64::new(0))).leak();
            table.chunks.push(chunk);
            table.free.extend(chunk[1..].iter().rev());
            &chunk[0]
        });
        slot.store(object.bits(), Relaxed);
        table.recent.insert(slot.as_ptr() as usize);
        Handle(slot)
    }

    pub fn is_cleared(&self) -> bool {
        object_in(self.0).is_none()
    }

    pub fn get(&self) -> Option<Local> {
        object_in(self.0).map(Local::of)
    }

    /// The slot's address, which is a multiple of 8. It stays allocated, for `from_address` to take back.
    pub fn into_address(self) -> usize {
        std::mem::ManuallyDrop::new(self).0.as_ptr() as usize
    }

    /// # Safety
    /// `address` came from this type's `into_address`, and is not used again.
    pub unsafe fn from_address(address: usize) -> Self {
        // SAFETY: chunks are never freed.
        Handle(unsafe { AtomicU64::from_ptr(address as *mut u64) })
    }

    /// During a collection. `fate` gives each object's new place, or `None` for a dead one.
    pub(super) fn update_all(mut fate: impl FnMut(RawRef) -> Option<RawRef>) {
        Self::table().lock().chunks.iter().copied().flatten().for_each(|slot| _ = update(slot, &mut fate));
    }

    /// As `update_all`, but it may pass over objects below `young_start`.
    pub(super) fn update_young(young_start: usize, mut fate: impl FnMut(RawRef) -> Option<RawRef>) {
        let mut table = Self::table().lock();
        table.recent.retain(|&address| {
            // SAFETY: it is the address of a slot, and chunks are never freed.
            let slot = unsafe { AtomicU64::from_ptr(address as *mut u64) };
            update(slot, &mut fate).is_some_and(|object| object.address() >= young_start)
        });
        let count = table.recent.len();
        table.recent.shrink_to(2 * count);
    }
}

/// A thread that is not a Java thread drops a handle only while it excludes safepoints.
impl<const WEAK: bool> Drop for Handle<WEAK> {
    fn drop(&mut self) {
        self.0.store(0, Relaxed);
        Self::table().lock().free.push(self.0);
    }
}
