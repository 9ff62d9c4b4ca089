//! The old generation. Its objects lie anywhere, with nothing to mark the gaps, so three bitmaps describe it:
//!
//! - `used` covers every object that the last marking found, and every one added since. The rest is free.
//! - `starts` has the first word of each of those. Where `used` is clear it may be stale, until the sweep comes by.
//! - `marks` covers what the present marking has found. At its end the two change places, and the sweep clears it.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use parking_lot::Mutex;

use super::bitmap::{Bitmap, card_start};
use super::free::{FreeSpace, Maps};
use crate::base::{HEAP_START, HUGE_PAGE, METADATA, Reservation, fatal, prefer_huge_pages, release_pages};
use crate::object::{NoCollection, RawRef};

/// The start of an object is looked for this far back in the bitmap. A larger object is listed in `covers`.
const STRETCH: usize = 32 << 10;
/// Promoted objects up to this size fill holes apart from larger ones, which would make them skip most.
const LARGEST_SMALL: usize = 128;
/// As a class, a length or a reference, this faults at once.
const POISON: u8 = 0xDB;

pub struct Old {
    memory: Reservation,
    starts: Reservation,
    /// `used` and `marks`, which change places.
    bitmaps: [Reservation; 2],
    is_swapped: AtomicBool,
    /// For each stretch that begins within a large object, that object's address. Other entries are stale.
    covers: Reservation,
    free: Mutex<FreeSpace>,
    /// The bytes that `used` covers.
    used: AtomicUsize,
}

/// # Safety
/// `range` is part of the heap, and nothing lives there.
pub unsafe fn poison(range: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(POISON, range.len()) }
}

/// The object at an address that should have one.
pub fn checked_object(_: &NoCollection, address: usize) -> RawRef<'_> {
    // SAFETY: the heap can be read anywhere, and the header is checked before anything follows it.
    let (object, header) = unsafe { (RawRef::at(address), *(address as *const u64)) };
    if !METADATA.contains(&(header as usize >> 32)) || header & lanner_crew::FORWARDED != 0 {
        fatal(format!("heap verification: the object at {address:#x} has a damaged header"));
    }
    object
}

impl Old {
    pub fn reserve(range: Range<usize>) -> io::Result<Old> {
        let bitmap = || {
            let bitmap = Reservation::anywhere(range.len() / 64)?;
            // A small heap would pay for a huge page and use little of it.
            prefer_huge_pages(bitmap.range().start + HUGE_PAGE..bitmap.range().end);
            io::Result::Ok(bitmap)
        };
        Ok(Old {
            starts: bitmap()?,
            bitmaps: [bitmap()?, bitmap()?],
            is_swapped: false.into(),
            covers: Reservation::anywhere(range.len() / STRETCH * 8)?,
            memory: Reservation::at(range)?,
            free: Mutex::new(FreeSpace::new()),
            used: 0.into(),
        })
    }

    #[inline(always)]
    pub fn starts(&self) -> Bitmap<'_> {
        Bitmap(self.starts.words())
    }

    #[inline(always)]
    pub fn used_words(&self) -> Bitmap<'_> {
        Bitmap(self.bitmaps[usize::from(self.is_swapped.load(Relaxed))].words())
    }

    #[inline(always)]
    pub fn marks(&self) -> Bitmap<'_> {
        Bitmap(self.marks_table().words())
    }

    fn marks_table(&self) -> &Reservation {
        &self.bitmaps[usize::from(!self.is_swapped.load(Relaxed))]
    }

    fn maps(&self) -> Maps<'_> {
        Maps { starts: self.starts(), used: self.used_words(), marks: self.marks() }
    }

    /// Bytes in objects, live or not.
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Those, and the holes between them.
    pub fn occupied(&self) -> usize {
        self.free.lock().occupied()
    }

    pub fn resident(&self) -> usize {
        self.free.lock().resident()
    }

    /// Where objects may lie. It is whole cards.
    pub fn range(&self) -> Range<usize> {
        HEAP_START..self.free.lock().top()
    }

    /// What the bitmaps may take.
    pub fn tables_size(&self) -> usize {
        3 * self.range().len() / 64
    }

    /// Makes so many bytes above the top writable.
    pub fn commit_above_top(&self, size: usize) -> io::Result<()> {
        self.commit_with_headroom(self.range().len() + size)
    }

    fn commit_with_headroom(&self, size: usize) -> io::Result<()> {
        self.memory.check_headroom(size)?;
        self.commit(size)
    }

    /// Has the system provide its first `size` bytes, before anything is allocated.
    pub fn touch(&self, size: usize) -> io::Result<()> {
        self.commit(size)?;
        self.note_resident(HEAP_START..HEAP_START + size);
        self.memory.touch(size)
    }

    fn commit(&self, size: usize) -> io::Result<()> {
        let size = size.next_multiple_of(HUGE_PAGE);
        [&self.starts, &self.bitmaps[0], &self.bitmaps[1]].into_iter().try_for_each(|it| it.commit(size / 64))?;
        self.covers.commit(size / STRETCH * 8)?;
        self.memory.commit(size)
    }

    /// Memory for one object, which is not zeroed. It ends within `limit` bytes, and `margin` more stay committed.
    pub fn allocate(&self, size: usize, limit: usize, margin: usize) -> Option<usize> {
        let mut free = self.free.lock();
        let cards = free.take_for_object(size, HEAP_START + limit, self.maps())?;
        if self.commit_with_headroom((free.top() - HEAP_START + margin).min(self.memory.range().len())).is_err() {
            free.give_back(cards, self.maps());
            return None;
        }
        self.starts().set(cards.start);
        self.note_if_large(cards.start..cards.start + size);
        self.used_words().fill(cards.start..cards.start + size);
        self.used.fetch_add(size, Relaxed);
        Some(cards.start)
    }

    fn cover_of(&self, address: usize) -> &AtomicU64 {
        &self.covers.words()[(address - HEAP_START) / STRETCH]
    }

    #[inline(always)]
    pub fn note_if_large(&self, object: Range<usize>) {
        if object.len() > STRETCH {
            for stretch in (object.start.next_multiple_of(STRETCH)..object.end).step_by(STRETCH) {
                self.cover_of(stretch).store(object.start as u64, Relaxed);
            }
        }
    }

    /// # Safety
    /// `address` is within an object, and the result is not used after a compaction.
    #[inline(always)]
    pub unsafe fn object_around<'n>(&self, address: usize) -> RawRef<'n> {
        let near = self.starts().find_last(card_start(address - STRETCH).max(HEAP_START), address);
        // SAFETY: an object with no start that near is large, and covers the start of the address's stretch.
        unsafe { RawRef::at(near.unwrap_or_else(|| self.cover_of(address).load(Relaxed) as usize)) }
    }

    /// Every object, live or not. The world is stopped.
    pub fn objects<'n>(&self, token: &'n NoCollection) -> impl Iterator<Item = RawRef<'n>> {
        let (mut rest, used) = (self.range(), self.used_words());
        std::iter::from_fn(move || {
            let object = checked_object(token, Some(used.find(true, rest.clone())).filter(|&it| it < rest.end)?);
            rest.start = object.address() + object.size();
            Some(object)
        })
    }

    /// Makes all that is not marked free. `live` is the size of the rest.
    ///
    /// # Safety
    /// The world is stopped, and nothing refers to an object that is not marked.
    pub unsafe fn free_unmarked(&self, live: usize, poisons: bool) {
        let (mut rest, before, after) = (self.range(), self.used_words(), self.marks());
        while let Some(mut objects) = poisons.then(|| before.find_run(true, rest.clone())).flatten() {
            rest.start = objects.end;
            while let Some(dead) = after.find_run(false, objects.clone()) {
                objects.start = dead.end;
                // SAFETY: the caller's promise.
                unsafe { poison(dead) };
            }
        }
        self.is_swapped.fetch_not(Relaxed);
        self.after_marking(live);
    }

    pub fn clear_marks(&self) {
        self.marks_table().clear();
    }

    /// Before a compaction, which describes the objects anew as it moves them.
    pub fn forget_objects(&self) {
        self.starts.clear();
        self.bitmaps[usize::from(self.is_swapped.load(Relaxed))].clear();
    }

    /// `used` has changed, and covers `live` bytes.
    pub fn after_marking(&self, live: usize) {
        self.used.store(live, Relaxed);
        self.free.lock().begin_sweep();
    }

    /// Before a compaction moves objects there.
    pub fn note_resident(&self, range: Range<usize>) {
        self.free.lock().note_resident(&range);
    }

    /// Says whether there was anything to sweep.
    pub fn sweep_step(&self) -> bool {
        self.free.lock().sweep_step(self.maps())
    }

    pub fn needs_sweep(&self) -> bool {
        self.free.lock().needs_sweep()
    }

    pub fn finish_sweep(&self) {
        while self.sweep_step() {}
    }

    /// Gives free memory back to the system, until no more than `keep` bytes are resident.
    pub fn trim(&self, keep: usize) {
        let mut free = self.free.lock();
        if free.resident() > keep {
            // SAFETY: the pages are free.
            free.trim(keep, |pages| _ = unsafe { release_pages(pages) });
        }
    }
}

/// The hole that a thread is filling, and the span that it lies in.
#[derive(Default)]
struct Cursor {
    free: Range<usize>,
    hole_start: usize,
    span: Range<usize>,
}

/// Takes memory for one thread of a young collection. An object counts as used only once the thread has left its hole,
/// so other threads see none that is half copied.
pub struct Promoter<'a> {
    old: &'a Old,
    starts: Bitmap<'a>,
    /// For small objects, and for the others.
    cursors: [Cursor; 2],
    promoted: usize,
    marks_too: bool,
}

impl<'a> Promoter<'a> {
    pub fn new(old: &'a Old, marks_too: bool) -> Self {
        Promoter { old, starts: old.starts(), cursors: Default::default(), promoted: 0, marks_too }
    }

    /// The caller fills it before the next call.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> usize {
        let index = usize::from(size > LARGEST_SMALL);
        if self.cursors[index].free.start + size > self.cursors[index].free.end {
            self.find_hole(index, size);
        }
        let start = self.cursors[index].free.start;
        self.cursors[index].free.start += size;
        self.starts.set(start);
        self.old.note_if_large(start..start + size);
        start
    }

    #[inline(never)]
    fn find_hole(&mut self, index: usize, size: usize) {
        self.leave_hole(index);
        let (cursor, maps) = (&mut self.cursors[index], self.old.maps());
        loop {
            match maps.used.find_run(false, cursor.free.end..cursor.span.end) {
                Some(hole) => cursor.free = hole,
                None => {
                    let mut free = self.old.free.lock();
                    free.give_back(cursor.span.clone(), maps);
                    cursor.span = free.take_for_promotion(size, maps);
                    cursor.free = cursor.span.start..cursor.span.start;
                    if self.old.commit(free.top() - HEAP_START).is_err() {
                        fatal("out of memory: the system has none for the objects that a collection must promote");
                    }
                }
            }
            if cursor.free.len() >= size {
                cursor.hole_start = cursor.free.start;
                return;
            }
        }
    }

    fn leave_hole(&mut self, index: usize) {
        let filled = self.cursors[index].hole_start..self.cursors[index].free.start;
        self.promoted += filled.len();
        if self.marks_too {
            self.old.marks().fill(filled.clone());
        }
        self.old.used_words().fill(filled);
    }

    /// Gives the bytes that it has taken.
    pub fn finish(mut self) -> usize {
        for index in 0..self.cursors.len() {
            self.leave_hole(index);
            self.old.free.lock().give_back(self.cursors[index].span.clone(), self.old.maps());
        }
        self.old.used.fetch_add(self.promoted, Relaxed);
        self.promoted
    }
}
