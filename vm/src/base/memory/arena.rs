//! Arenas own metadata. Each class loader has one, as has each hidden class that does not belong to its loader.
//!
//! The class library's loaders share one permanent arena. Any other is freed whole when a marking finds that
//! nothing leads to it. The `'static` borrows that an arena gives are only for its own values to hold: `model` keeps them
//! in private fields, and lends them out for no longer than the value.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use parking_lot::Mutex;

use super::extents::Extents;
use super::mapping::{prefer_huge_pages, release_pages};
use super::metadata::Meta;
use super::{HUGE_PAGE, METADATA, PAGE, reserve_metadata};
use crate::base::failure::fatal;
use crate::base::flags;

/// Chunks are multiples of this size.
pub const GRANULE: usize = 1 << 10;
/// An arena's chunks double up to this size.
const LARGE_CHUNK: usize = 64 << 10;

static FREE: LazyLock<Mutex<Extents>> = LazyLock::new(|| {
    prefer_huge_pages(METADATA);
    let mut free = Extents::default();
    free.give(METADATA);
    Mutex::new(free)
});
/// The arena of each granule. Null stands for the permanent one, so most of the table is never touched.
static OWNERS: [AtomicPtr<Arena>; (METADATA.end - METADATA.start) / GRANULE] =
    [const { AtomicPtr::new(std::ptr::null_mut()) }; _];
static PERMANENT: Arena = Arena::new(true);
static MORTAL: Mutex<Vec<&'static Arena>> = Mutex::new(Vec::new());
static IS_JUDGING: AtomicBool = AtomicBool::new(false);
static USED: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// The bytes that all arenas have taken, here and for their class files.
pub fn metadata_used() -> usize {
    USED.load(Relaxed)
}

/// Whether `size` bytes are free, with a quarter of them in one piece.
pub fn metadata_has_room(size: usize) -> bool {
    let free = FREE.lock();
    free.total() >= size && free.longest() >= size / 4
}

/// The most that has been used since the last call that `resets`.
pub fn metadata_peak(resets: bool) -> usize {
    if resets { PEAK.swap(0, Relaxed) } else { PEAK.load(Relaxed) }.max(metadata_used())
}

pub struct Arena {
    is_permanent: bool,
    pins: AtomicUsize,
    is_reached: AtomicBool,
    contents: Mutex<Contents>,
}

struct Contents {
    free: Range<usize>,
    chunks: Vec<Range<usize>>,
    size: usize,
    values: Vec<Values>,
    roots: Vec<u32>,
}

/// A run of values that need dropping.
struct Values {
    start: usize,
    count: usize,
    drop: unsafe fn(usize, usize),
}

/// A slice in an arena, for a value of that arena to hold.
pub struct Kept<T: 'static>(&'static [T]);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Kept(&[])
    }
}

impl<T> std::ops::Deref for Kept<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.0
    }
}

/// Keeps an arena, and so its classes, alive.
pub struct Pin(&'static Arena);

impl Arena {
    const fn new(is_permanent: bool) -> Arena {
        let contents = Contents { free: 0..0, chunks: Vec::new(), size: 0, values: Vec::new(), roots: Vec::new() };
        Arena {
            is_permanent,
            pins: AtomicUsize::new(0),
            is_reached: AtomicBool::new(true),
            contents: Mutex::new(contents),
        }
    }

    pub fn permanent() -> &'static Arena {
        &PERMANENT
    }

    pub fn mortal() -> Pin {
        let arena = &*Box::leak(Box::new(Arena::new(false)));
        MORTAL.lock().push(arena);
        arena.pin()
    }

    #[inline]
    pub fn containing(address: u32) -> &'static Arena {
        // SAFETY: an arena clears its entries before it is freed.
        unsafe { OWNERS[(address as usize - METADATA.start) / GRANULE].load(Acquire).as_ref() }.unwrap_or(&PERMANENT)
    }

    pub fn is_permanent(&self) -> bool {
        self.is_permanent
    }

    pub fn pin(&'static self) -> Pin {
        self.pins.fetch_add(1, SeqCst);
        Pin(self)
    }

    /// For a thread that runs during collections. `None` if one may be finding the arena dead.
    pub fn try_pin(&'static self) -> Option<Pin> {
        Some(self.pin()).filter(|_| self.is_live())
    }

    /// The address of `size` zeroed bytes, aligned to 8.
    pub fn bytes(&self, size: usize) -> usize {
        let (size, mut contents) = (size.next_multiple_of(8).max(8), self.contents.lock());
        if contents.free.len() >= size {
            contents.free.start += size;
            return contents.free.start - size;
        }
        let chunk = take_chunk(contents.size.clamp(GRANULE, LARGE_CHUNK).max(size).next_multiple_of(GRANULE));
        if !self.is_permanent {
            set_owner(&chunk, self);
            contents.chunks.push(chunk.clone());
        }
        contents.count(chunk.len());
        if chunk.len() - size > contents.free.len() {
            contents.free = chunk.start + size..chunk.end;
        }
        chunk.start
    }

    pub fn slice<T>(&self, items: impl ExactSizeIterator<Item = T>) -> &'static [T] {
        const { assert!(align_of::<T>() <= 8) };
        let capacity = items.len();
        let start = self.bytes(capacity * size_of::<T>()) as *mut T;
        // SAFETY: the space is fresh and aligned, and the slice covers only what was written.
        unsafe {
            let written = items.take(capacity).enumerate().map(|(index, item)| start.add(index).write(item)).count();
            self.adopt(start, written);
            std::slice::from_raw_parts(start, written)
        }
    }

    pub fn list<T: Copy>(&self, items: &[T]) -> Kept<T> {
        if items.is_empty() { Kept::default() } else { Kept(self.slice(items.iter().copied())) }
    }

    pub fn text(&self, text: &str) -> &'static str {
        str::from_utf8(self.list(text.as_bytes()).0).expect("it is a copy of a text")
    }

    pub fn add<T: 'static>(&self, value: T) -> Meta<T> {
        Meta::of(&self.slice(std::iter::once(value))[0])
    }

    /// Takes over memory from Rust's heap.
    pub fn keep<T: ?Sized + 'static>(&self, value: impl Into<Box<T>>) -> &'static T {
        let value = &self.slice(std::iter::once(value.into()))[0];
        self.contents.lock().count(size_of_val(&**value));
        value
    }

    /// Drops these values when the arena is freed.
    ///
    /// # Safety
    /// They lie in this arena, and are adopted once.
    pub unsafe fn adopt<T>(&self, start: *mut T, count: usize) {
        unsafe fn drop<T>(start: usize, count: usize) {
            // SAFETY: the promise of the caller of `adopt`.
            unsafe { std::ptr::slice_from_raw_parts_mut(start as *mut T, count).drop_in_place() }
        }
        if std::mem::needs_drop::<T>() && !self.is_permanent {
            self.contents.lock().values.push(Values { start: start as usize, count, drop: drop::<T> });
        }
    }

    /// Makes whole granules of a `SetAside` its own.
    ///
    /// # Safety
    /// No arena has had them since they were set aside.
    pub unsafe fn annex(&self, chunk: Range<usize>) {
        let mut contents = self.contents.lock();
        contents.count(chunk.len());
        if !self.is_permanent {
            set_owner(&chunk, self);
            contents.chunks.push(chunk);
        }
    }

    /// `slot` keeps its object alive as long as the arena lives.
    pub fn add_root(&self, slot: u32) {
        self.contents.lock().roots.push(slot);
    }

    /// The start of a marking. An arena that is made during one counts as reached, and with `-Xnoclassgc` all do.
    pub fn forget_reached() {
        if flags().runtime.class_unloading {
            MORTAL.lock().iter().for_each(|arena| arena.is_reached.store(false, SeqCst));
        }
    }

    /// Says whether it is new to this marking. Whoever notes metadata in an object that may be old calls it too, since no
    /// card shows such a store.
    #[inline(always)]
    pub fn reach(&self) -> bool {
        !self.is_reached() && !self.is_reached.swap(true, SeqCst)
    }

    #[inline(always)]
    pub fn is_reached(&self) -> bool {
        self.is_reached.load(Relaxed)
    }

    pub fn roots(&self) -> Vec<u32> {
        self.contents.lock().roots.clone()
    }

    /// The end of a marking: from now on, one that has not been reached is dead. Gives those that are reached or pinned.
    pub fn judge_all() -> Vec<&'static Arena> {
        IS_JUDGING.store(true, SeqCst);
        MORTAL.lock().iter().copied().filter(|arena| arena.is_live() || arena.pins.load(SeqCst) > 0).collect()
    }

    /// The dead ones have been freed, or the marking has to go on after all.
    pub fn acquit_all() {
        IS_JUDGING.store(false, SeqCst);
    }

    /// False only in a pause that ends a marking which has not reached the arena.
    #[inline]
    pub fn is_live(&self) -> bool {
        !IS_JUDGING.load(SeqCst) || self.is_reached.load(SeqCst)
    }

    pub fn any_is_dead() -> bool {
        MORTAL.lock().iter().any(|arena| !arena.is_live())
    }

    /// # Safety
    /// Nothing refers to a dead arena any more.
    pub unsafe fn free_dead() {
        PEAK.fetch_max(metadata_used(), Relaxed);
        let dead: Vec<_> = MORTAL.lock().extract_if(.., |arena| !arena.is_live()).collect();
        // SAFETY: `mortal` made each from a box, and the caller's promise.
        let dead = dead.into_iter().map(|arena| unsafe { Box::from_raw(std::ptr::from_ref(arena).cast_mut()) });
        let dead: Vec<_> = dead.map(|arena| arena.contents.into_inner()).collect();
        // All values go before any memory, since one may look at another as it is dropped.
        for values in dead.iter().flat_map(|contents| &contents.values) {
            // SAFETY: each run is listed once, with its own function.
            unsafe { (values.drop)(values.start, values.count) };
        }
        for contents in dead {
            USED.fetch_sub(contents.size, Relaxed);
            contents.chunks.into_iter().for_each(give_back);
        }
    }
}

/// Writable metadata, in whole granules, that no arena gets by itself.
pub struct SetAside(Range<usize>);

impl SetAside {
    /// `None` if any of it is in use.
    pub fn at(range: Range<usize>) -> Option<SetAside> {
        let is_whole = range.start.is_multiple_of(GRANULE) && range.end.is_multiple_of(GRANULE);
        (is_whole && FREE.lock().take_exactly(&range)).then(|| Self::commit(range))?
    }

    pub fn anywhere(size: usize) -> Option<SetAside> {
        let range = FREE.lock().take(size.next_multiple_of(GRANULE))?;
        Self::commit(range)
    }

    fn commit(range: Range<usize>) -> Option<SetAside> {
        let is_committed = reserve_metadata().and_then(|all| all.commit_part(range.clone())).is_ok();
        if !is_committed {
            FREE.lock().give(range.clone());
        }
        is_committed.then_some(SetAside(range))
    }

    pub fn range(&self) -> Range<usize> {
        self.0.clone()
    }

    /// An arena that fills it from its first huge page on, and drops nothing.
    ///
    /// # Safety
    /// Nothing else uses the range.
    pub unsafe fn lend(&self) -> &'static Arena {
        let arena = &*Box::leak(Box::new(Arena::new(true)));
        arena.contents.lock().free = self.0.start.next_multiple_of(HUGE_PAGE).min(self.0.end)..self.0.end;
        set_owner(&self.0, arena);
        arena
    }

    /// Skips what is left of the granule that the arena of `lend` is in, and gives the next. `None` once it is full.
    pub fn next_granule(&self, arena: &Arena) -> Option<usize> {
        let mut contents = arena.contents.lock();
        contents.free.start = contents.free.start.next_multiple_of(GRANULE);
        (contents.size == 0).then_some(contents.free.start)
    }

    /// # Safety
    /// Nothing refers to it any more.
    pub unsafe fn give_back(&self) {
        let Range { start, end } = self.range();
        let pages = start.next_multiple_of(PAGE).min(end)..(end & !(PAGE - 1)).max(start);
        // SAFETY: the caller's promise.
        if pages.is_empty() || !unsafe { release_pages(pages.clone()) } {
            return give_back(start..end);
        }
        set_owner(&pages, std::ptr::null());
        FREE.lock().give(pages.clone());
        [start..pages.start, pages.end..end].into_iter().filter(|rest| !rest.is_empty()).for_each(give_back);
    }
}

impl Contents {
    fn count(&mut self, size: usize) {
        self.size += size;
        USED.fetch_add(size, Relaxed);
    }
}

impl Pin {
    pub fn arena(&self) -> &'static Arena {
        self.0
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.pins.fetch_sub(1, Relaxed);
    }
}

fn set_owner(chunk: &Range<usize>, owner: *const Arena) {
    let granules = (chunk.start - METADATA.start) / GRANULE..(chunk.end - METADATA.start) / GRANULE;
    OWNERS[granules].iter().for_each(|entry| entry.store(owner.cast_mut(), Release));
}

/// Whatever takes much metadata has asked `metadata_has_room` first, and left a reserve for the rest.
fn take_chunk(size: usize) -> Range<usize> {
    let chunk = FREE.lock().take(size);
    let chunk = chunk.unwrap_or_else(|| fatal("the reserve of class metadata is used up"));
    if reserve_metadata().and_then(|all| all.commit((chunk.end - METADATA.start).next_multiple_of(HUGE_PAGE))).is_err()
    {
        fatal("out of memory: the system has none for class metadata");
    }
    chunk
}

fn give_back(chunk: Range<usize>) {
    set_owner(&chunk, std::ptr::null());
    // SAFETY: the chunk is no arena's now.
    unsafe { (chunk.start as *mut u8).write_bytes(0, chunk.len()) };
    FREE.lock().give(chunk);
}
