//! The heap's parts, and how much of its limit each may have.

mod bitmap;
mod free;
mod layout;
mod old;
mod statistics;
#[cfg(test)]
mod tests;
mod young;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

pub use self::bitmap::{Bitmap, card_start};
use self::layout::{Layout, room_to_promote};
pub use self::layout::{RESERVE, size_heap};
pub use self::old::{Old, Promoter, checked_object, poison};
pub use self::statistics::Statistics;
pub use self::young::{Space, Young};
use super::policy::{EdenPolicy, OldPolicy, SMALLEST_EDEN};
use crate::base::{CARDS, Global, HEAP_START, Mapping, PAGE, Reservation, flags, prefer_huge_pages, reserve_roots};
use crate::object::CARD_SIZE;

/// The young spaces keep the memory that they have lately needed. Its weight halves in this time.
const HALF_LIFE: Duration = Duration::from_secs(1);

pub struct Heap {
    pub max_size: usize,
    pub(crate) initial_size: usize,
    pub(super) young_start: usize,
    pub(super) young: Young,
    pub(super) old: Old,
    /// The pauses so far.
    pub(super) collections: AtomicU64,
    pub(super) is_marking: AtomicBool,
    pub(super) plans: Mutex<Plans>,
    /// The head of the references that wait to be enqueued.
    pub(super) pending_references: Global,
    /// Compiled code may read a few bytes past an object.
    page_after: Reservation,
}

pub(super) struct Plans {
    pub eden: EdenPolicy,
    pub old: OldPolicy,
    pub statistics: Statistics,
    /// The bytes that the last collection has left in the survivor space.
    pub aged: usize,
    /// All that has been allocated, but for what is in eden now.
    pub allocated: usize,
    pub eden_opened: Instant,
    pub last_marking: Instant,
    /// Of eden, and of a survivor space.
    recent_needs: [usize; 2],
    last_trim: Instant,
}

static HEAP: OnceCell<Heap> = OnceCell::new();

#[inline(always)]
pub fn heap() -> &'static Heap {
    HEAP.get().expect("the heap is reserved at start")
}

/// The error is for the user.
pub fn reserve_heap() -> Result<(), String> {
    let reserve = || {
        let layout = Layout::of(&flags().heap)?;
        let kilobytes = layout.max_size >> 10;
        Heap::reserve(layout)
            .map_err(|error| format!("Could not reserve enough space for {kilobytes}KB object heap: {error}"))
    };
    HEAP.get_or_try_init(reserve).map(drop)
}

impl Heap {
    fn reserve(layout: Layout) -> io::Result<Heap> {
        let survivor_ratio = flags().is_set("SurvivorRatio").then_some(flags().heap.survivor_ratio);
        let (flags, end) = (&flags().heap, layout.eden.end);
        reserve_roots()?;
        Mapping::forever_at(CARDS.start..CARDS.start + (end / CARD_SIZE + 64).next_multiple_of(PAGE))?;
        let goal = Duration::from_millis(flags.max_gc_pause_millis.into());
        let mut eden = EdenPolicy::new(layout.eden_sizes, flags.new_size.0 != 0, goal);
        eden.limit_survivors(flags.max_tenuring_threshold > 0, survivor_ratio);
        let mut old = OldPolicy::new(layout.initial_size, layout.max_size, eden.wanted());
        old.begin_by(layout.max_size / 100 * flags.initiating_occupancy_percent as usize);
        let heap = Heap {
            max_size: layout.max_size,
            initial_size: layout.initial_size,
            young_start: layout.old.end,
            young: Young::reserve(&layout)?,
            old: Old::reserve(layout.old)?,
            collections: 0.into(),
            is_marking: false.into(),
            plans: Mutex::new(Plans {
                old,
                eden,
                statistics: Statistics::default(),
                aged: 0,
                allocated: 0,
                eden_opened: Instant::now(),
                last_marking: Instant::now(),
                recent_needs: [0; 2],
                last_trim: Instant::now(),
            }),
            pending_references: Global::new(),
            page_after: Reservation::at(end..end + PAGE)?,
        };
        prefer_huge_pages(HEAP_START..end);
        heap.open_eden(&mut heap.plans.lock(), layout.eden_sizes[0], 0);
        if heap.young.eden.capacity() == 0 {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        if flags.always_pre_touch {
            heap.young.eden.touch()?;
            heap.old.touch(heap.initial_size.saturating_sub(heap.young.eden.resident()))?;
        }
        Ok(heap)
    }

    /// What the old generation has to keep, so that no page of `AlwaysPreTouch` is faulted in again.
    fn touched_old(&self) -> usize {
        let young: usize = self.young.spaces().map(Space::resident).iter().sum();
        if flags().heap.always_pre_touch { self.initial_size.saturating_sub(young) } else { 0 }
    }

    /// Bytes in objects, live or not, and in the threads' buffers.
    pub fn used(&self) -> usize {
        self.old.used() + self.young.kept() + self.young.eden.used()
    }

    /// The size that the heap is meant to stay within, for now.
    pub fn capacity(&self) -> usize {
        let planned = self.plans.lock().old.size() + self.young.eden.capacity();
        planned.min(self.max_size).max(self.used())
    }

    /// What the spaces have taken from the system.
    pub fn resident(&self) -> usize {
        self.old.resident() + self.young.spaces().map(Space::resident).iter().sum::<usize>()
    }

    /// Has the system provide the next `lead` bytes of eden now, and says whether it had not. Any thread may ask.
    pub fn populate_eden(&self, lead: usize) -> bool {
        self.young.eden.populate_ahead(lead)
    }

    /// What the cards and the bitmaps may take.
    pub fn tables_size(&self) -> usize {
        self.old.tables_size() + self.resident() / CARD_SIZE
    }

    /// Since the start, to within the threads' buffers.
    pub(super) fn allocated(&self) -> usize {
        self.plans.lock().allocated + self.young.eden.used()
    }

    /// The addresses of all its spaces.
    pub fn extent(&self) -> std::ops::Range<usize> {
        HEAP_START..self.page_after.range().start
    }

    pub fn time_since_marking(&self) -> Duration {
        self.plans.lock().last_marking.elapsed()
    }

    /// What is left of the limit, for eden and for the copies that its collection makes.
    pub(super) fn room(&self) -> usize {
        self.max_size.saturating_sub(self.old.occupied() + self.young.kept())
    }

    /// Memory in the old generation, if that leaves `young` bytes of the limit.
    pub(super) fn take_from_old(&self, size: usize, young: usize) -> Option<usize> {
        self.old.finish_sweep();
        let margin = room_to_promote(self.young.eden.capacity() + self.young.kept());
        (size + young <= self.room()).then(|| self.old.allocate(size, self.max_size, margin))?
    }

    /// Sizes an empty eden, and leaves room for an object of `coming` bytes that it would not take. It is closed when
    /// the heap is full.
    pub(super) fn open_eden(&self, plans: &mut Plans, wanted: usize, coming: usize) {
        let kept = self.young.kept();
        if self.room() < 2 * wanted + kept + coming || self.old.resident() + wanted + kept > self.max_size {
            self.old.finish_sweep();
        }
        // Free memory that shares its pages with objects cannot be given back.
        self.old.trim(self.max_size.saturating_sub(wanted + kept));
        let wanted = wanted.min(self.max_size.saturating_sub(self.old.resident() + kept).max(wanted / 4));
        // All of it may survive, and then takes twice its size for a moment.
        let within = |room: usize| wanted.max(SMALLEST_EDEN).min((room.saturating_sub(kept) / 2).max(SMALLEST_EDEN));
        let room = self.room();
        let starts_old = coming > within(room) / 2 && coming + SMALLEST_EDEN <= room;
        let mut size = if room < SMALLEST_EDEN { 0 } else { within(if starts_old { room - coming } else { room }) };
        while size > 0
            && !(self.old.commit_above_top(room_to_promote(size + kept)).is_ok()
                && self.young.eden.open(size & !(PAGE - 1)))
        {
            size = if size / 2 < SMALLEST_EDEN { 0 } else { size / 2 };
        }
        plans.eden_opened = Instant::now();
    }

    /// Gives back to the system what the plans do not need, and what would pass the limit. The world is stopped.
    pub(super) fn trim(&self, plans: &mut Plans) {
        let (eden, kept) = (self.young.eden.capacity(), self.young.kept());
        let is_tight = self.resident() + eden + kept > self.max_size;
        // The needs go up and down with each collection, and a page that was given back is slow to fault in again.
        let since = std::mem::replace(&mut plans.last_trim, Instant::now()).elapsed();
        let decay = if is_tight { 0.0 } else { 0.5f64.powf(since.div_duration_f64(HALF_LIFE)) };
        for (recent, now) in plans.recent_needs.iter_mut().zip([eden, kept]) {
            *recent = now.max((*recent as f64 * decay) as usize);
        }
        let [eden, survivors] = plans.recent_needs;
        self.young.spaces().into_iter().zip([eden, survivors, survivors]).for_each(|(space, keep)| space.trim(keep));
        self.trim_old(plans);
    }

    pub(super) fn trim_old(&self, plans: &Plans) {
        let young = 2 * (self.young.eden.capacity() + self.young.kept());
        self.old.trim(plans.old.most().min(self.max_size.saturating_sub(young)).max(self.touched_old()));
    }

    /// Gives all free memory back, down to `-Xms`. The world is stopped.
    pub(super) fn shrink(&self) {
        self.shrink_old();
        let spare = flags().heap.min_heap_size.0.saturating_sub(self.old.resident());
        self.young.spaces().into_iter().zip([spare, 0, 0]).for_each(|(space, keep)| space.trim(keep));
    }

    pub(super) fn shrink_old(&self) {
        self.old.finish_sweep();
        // No marking can begin meanwhile, since this thread is running.
        if !self.is_marking.load(Relaxed) {
            self.old.clear_marks();
        }
        self.old.trim(flags().heap.min_heap_size.0.max(self.touched_old()));
    }
}
