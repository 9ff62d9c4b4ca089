//! The heap's parts and their sizes. One reservation holds `[old | survivor | survivor | eden | reserve]`, so that an
//! object is young when its address is high enough.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::time::{Duration, Instant};

use lanner_flags::Flags;
use lanner_host::limits;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::overdraft::RESERVE;
use super::statistics::Statistics;
use crate::base::{
    CARDS, FORWARDED, Global, HEAP_START, METADATA, Mapping, PAGE, fatal, flags, prefer_huge_pages, release_pages,
    reserve_roots,
};
use crate::object::{CARD_SIZE, NoCollection, RawRef};

const MB: usize = 1 << 20;
const SMALLEST_HEAP: usize = 2 * MB;
const SMALLEST_EDEN: usize = MB / 4;
const FIRST_EDEN: usize = 4 * MB;
const USUAL_EDEN: usize = 128 * MB;
const LARGEST_EDEN: usize = 512 * MB;
/// Whatever the flags say. The card table has to cover it.
const EDEN_LIMIT: usize = 8192 * MB;
const DEFAULT_INITIAL_SIZE: usize = 64 * MB;
/// Eden doubles when more than this part of it survives.
const SURVIVAL_DIVISOR: usize = 32;
/// From `USUAL_EDEN` on, it doubles only when its collection takes more than this part of the time.
const TIME_DIVISOR: u32 = 20;

pub struct Heap {
    pub max_size: usize,
    pub(crate) initial_size: usize,
    pub(super) young_start: usize,
    pub(super) survivor_size: usize,
    pub(super) eden: Range<usize>,
    pub(super) eden_top: AtomicUsize,
    pub(super) eden_end: AtomicUsize,
    pub(super) collections: AtomicU64,
    pub(super) spaces: Mutex<Spaces>,
    /// The head of the references that wait to be enqueued.
    pub(super) pending_references: Global,
}

pub(super) struct Spaces {
    pub old: Old,
    /// The occupied part of the survivor space that is in use.
    pub survivors: Range<usize>,
    /// The size of the old generation at which a full collection is due.
    pub full_threshold: usize,
    pub statistics: Statistics,
    wanted_eden: usize,
    eden_opened: Instant,
    last_full_collection: Instant,
}

/// The old generation. Its reservation has room for a full heap and all of the young one, so promotion cannot fail.
pub(super) struct Old {
    pub top: usize,
    /// For each card, how many words before its start the object that covers it begins.
    starts: Mapping,
}

impl Old {
    pub fn used(&self) -> usize {
        self.top - HEAP_START
    }

    fn start_entry(&self, card_start: usize) -> *mut u32 {
        (self.starts.range().start + (card_start - HEAP_START) / CARD_SIZE * 4) as *mut u32
    }

    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> usize {
        let start = self.top;
        self.top += size;
        let mut card = start.next_multiple_of(CARD_SIZE);
        while card < self.top {
            // SAFETY: the table has an entry for each card of the reservation.
            unsafe { *self.start_entry(card) = ((card - start) / 8) as u32 };
            card += CARD_SIZE;
        }
        start
    }

    /// # Safety
    /// `card_start` is below `top`.
    pub unsafe fn object_covering<'n>(&self, card_start: usize) -> RawRef<'n> {
        // SAFETY: `allocate` wrote the entry.
        unsafe { RawRef::at(card_start - 8 * *self.start_entry(card_start) as usize) }
    }
}

static HEAP: OnceCell<Heap> = OnceCell::new();

#[inline(always)]
pub fn heap() -> &'static Heap {
    HEAP.get().expect("the heap is reserved at start")
}

/// The error is for the user.
pub fn reserve_heap() -> Result<(), String> {
    HEAP.get_or_try_init(|| Heap::reserve(flags())).map(drop)
}

impl Heap {
    fn reserve(flags: &Flags) -> Result<Heap, String> {
        let (first_eden, chosen_eden) = (flags.heap.new_size.0, flags.heap.max_new_size.0);
        // Under `ulimit -v`, threads need the addresses more.
        let default_eden = (limits::address_space() / 32).clamp(USUAL_EDEN, LARGEST_EDEN);
        let largest_eden = if chosen_eden == 0 { default_eden.max(first_eden) } else { chosen_eden }.min(EDEN_LIMIT);
        let largest = CARDS.len() * CARD_SIZE - HEAP_START - 4 * largest_eden - 4 * RESERVE;
        let (max_size, initial) = match (flags.heap.max_heap_size.0, flags.heap.initial_heap_size.0) {
            (0, initial) => {
                ((limits::memory() / 4).min(limits::address_space() / 4).min(largest).max(initial), initial)
            }
            sizes => sizes,
        };
        match () {
            () if max_size < SMALLEST_HEAP => return Err("Too small maximum heap".into()),
            () if max_size > largest => return Err(format!("The heap can have at most {} GB", largest >> 30)),
            () if initial > max_size => {
                return Err("Initial heap size set to a larger value than the maximum heap size".into());
            }
            () => {}
        }
        let eden_size =
            (max_size / if first_eden.max(chosen_eden) == 0 { 4 } else { 2 }).min(largest_eden).next_multiple_of(MB);
        let survivor_size = eden_size / 4;
        let young_start = HEAP_START + (max_size + eden_size + survivor_size + 2 * RESERVE).next_multiple_of(2 * MB);
        let eden = young_start + 2 * survivor_size..young_start + 2 * survivor_size + eden_size;
        let reserve = || -> io::Result<Mapping> {
            let cards = CARDS.start..CARDS.start + ((eden.end + RESERVE) / CARD_SIZE + 8).next_multiple_of(PAGE);
            reserve_roots()?;
            [cards, HEAP_START..eden.end + RESERVE + PAGE].into_iter().try_for_each(Mapping::forever_at)?;
            prefer_huge_pages(HEAP_START..eden.end);
            Mapping::anywhere((young_start - HEAP_START) / CARD_SIZE * 4)
        };
        let starts = reserve()
            .map_err(|error| format!("Could not reserve enough space for {}KB object heap: {error}", max_size >> 10))?;
        let initial_size = if initial == 0 { DEFAULT_INITIAL_SIZE } else { initial };
        let wanted_eden =
            if first_eden == 0 { (initial / 4).clamp(FIRST_EDEN, USUAL_EDEN) } else { first_eden.max(SMALLEST_EDEN) };
        let wanted_eden = wanted_eden.min(eden_size).next_multiple_of(PAGE);
        Ok(Heap {
            max_size,
            initial_size,
            young_start,
            survivor_size,
            eden_top: eden.start.into(),
            eden_end: (eden.start + wanted_eden).into(),
            eden,
            collections: 0.into(),
            spaces: Mutex::new(Spaces {
                old: Old { top: HEAP_START, starts },
                survivors: young_start..young_start,
                full_threshold: initial_size.min(max_size - wanted_eden),
                statistics: Default::default(),
                wanted_eden,
                eden_opened: Instant::now(),
                last_full_collection: Instant::now(),
            }),
            pending_references: Global::new(),
        })
    }

    pub(super) fn eden_capacity(&self) -> usize {
        self.eden_end.load(Relaxed) - self.eden.start
    }

    /// What does not fit is promoted at once.
    pub(super) fn survivor_capacity(&self) -> usize {
        self.survivor_size.min(self.eden_capacity().max(USUAL_EDEN) / 4)
    }

    /// Bytes in objects, live or not, and in the threads' buffers.
    pub fn used(&self) -> usize {
        let spaces = self.spaces.lock();
        spaces.old.used() + spaces.survivors.len() + self.eden_top.load(Relaxed) - self.eden.start
    }

    /// The size that the heap reaches before its next full collection.
    pub fn capacity(&self) -> usize {
        let planned = self.spaces.lock().full_threshold + self.eden_capacity();
        planned.min(self.max_size).max(self.used())
    }

    pub fn time_since_full_collection(&self) -> Duration {
        self.spaces.lock().last_full_collection.elapsed()
    }

    /// Whether the old generation can take `size` more bytes and still leave an eden.
    pub(super) fn has_room(&self, spaces: &Spaces, size: usize) -> bool {
        spaces.old.used() + spaces.survivors.len() + size + SMALLEST_EDEN <= self.max_size
    }

    /// Empties eden and sizes it for the next round. It is closed when the heap is full.
    pub(super) fn reopen_eden(&self, spaces: &mut Spaces, survived: usize, copying: Duration) {
        let round = std::mem::replace(&mut spaces.eden_opened, Instant::now()).elapsed();
        let is_too_small = match spaces.wanted_eden < USUAL_EDEN {
            true => survived > self.eden_capacity() / SURVIVAL_DIVISOR,
            false => {
                copying > round / TIME_DIVISOR && self.eden_top.load(Relaxed) > self.eden.start + spaces.wanted_eden / 2
            }
        };
        if is_too_small {
            spaces.wanted_eden = (2 * spaces.wanted_eden).min(self.eden.len());
        }
        let room = self.max_size.saturating_sub(spaces.old.used() + spaces.survivors.len());
        let size = if room < SMALLEST_EDEN { 0 } else { spaces.wanted_eden.min(room) & !(PAGE - 1) };
        self.eden_top.store(self.eden.start, Relaxed);
        self.eden_end.store(self.eden.start + size, Relaxed);
    }

    /// After a full collection: the next is due at twice the live size, and memory beyond that goes back.
    pub(super) fn plan_next_full(&self, spaces: &mut Spaces, former_top: usize) {
        let live = spaces.old.used();
        spaces.last_full_collection = Instant::now();
        let ceiling = self.max_size.saturating_sub(spaces.wanted_eden).max(live.midpoint(self.max_size));
        spaces.full_threshold = (2 * live).max(self.initial_size).min(ceiling);
        // SAFETY: nothing lives above the old generation's top.
        unsafe { release_pages(spaces.old.top.max(HEAP_START + spaces.full_threshold)..former_top) };
    }
}

/// As a class, a length or a reference, this faults at once.
const POISON: u8 = 0xDB;

/// # Safety
/// `range` is part of the heap, and nothing lives there.
pub(super) unsafe fn poison(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(POISON, range.len()) }
}

impl Spaces {
    /// After a collection: the objects of the old generation, and those of the survivor space. Their headers are checked.
    pub fn objects<'n>(&self, _: &'n NoCollection) -> [impl Iterator<Item = RawRef<'n>> + use<'n>; 2] {
        [HEAP_START..self.old.top, self.survivors.clone()].map(|mut rest| {
            std::iter::from_fn(move || {
                if rest.is_empty() {
                    return None;
                }
                // SAFETY: the address is in the heap, and the header is checked before anything follows it.
                let (object, header) = unsafe { (RawRef::at(rest.start), *(rest.start as *const usize)) };
                if !METADATA.contains(&(header >> 32)) || header as u32 & FORWARDED != 0 {
                    fatal(format!("heap verification: the object at {:#x} has a damaged header", rest.start));
                }
                rest.start += object.size();
                Some(object)
            })
        })
    }
}
