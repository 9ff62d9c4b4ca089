//! The young generation: eden and two survivor spaces, each filled from its start.
//!
//! An array that native code has pinned stays where it is through a collection. It is then an *obstacle*, which
//! allocation steps over.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;

use super::layout::{Layout, RESERVE};
use super::old::poison;
use crate::base::{HUGE_PAGE, Reservation, populate, release_pages};

pub struct Space {
    memory: Reservation,
    top: AtomicUsize,
    end: AtomicUsize,
    /// Pages from here on take no memory.
    touched: AtomicUsize,
    /// In order.
    obstacles: RwLock<Vec<Range<usize>>>,
}

impl Space {
    fn reserve(range: Range<usize>) -> io::Result<Space> {
        let [top, end, touched] = [range.start; 3].map(AtomicUsize::new);
        Ok(Space { memory: Reservation::at(range)?, top, end, touched, obstacles: RwLock::default() })
    }

    pub fn range(&self) -> Range<usize> {
        self.memory.range()
    }

    /// What has been handed out.
    pub fn filled(&self) -> Range<usize> {
        self.range().start..self.top.load(Relaxed)
    }

    pub fn capacity(&self) -> usize {
        (self.end.load(Relaxed) - self.range().start).saturating_sub(self.obstructed_below(self.end.load(Relaxed)))
    }

    pub fn used(&self) -> usize {
        self.filled().len().saturating_sub(self.obstructed_below(self.top.load(Relaxed)))
    }

    /// Negative if it is overdrawn.
    pub fn room(&self) -> isize {
        self.end.load(Relaxed) as isize - self.top.load(Relaxed) as isize
    }

    pub fn resident(&self) -> usize {
        self.touched.load(Relaxed).max(self.top.load(Relaxed)).next_multiple_of(HUGE_PAGE) - self.range().start
    }

    pub fn obstacles(&self) -> Vec<Range<usize>> {
        self.obstacles.read().clone()
    }

    fn obstructed_below(&self, end: usize) -> usize {
        self.obstacles.read().iter().filter(|it| it.start < end).map(Range::len).sum()
    }

    pub fn take(&self, size: usize) -> Option<usize> {
        self.take_below(size, self.end.load(Relaxed))
    }

    /// Takes memory beyond its capacity. `None` if even that is used up.
    pub fn overdraw(&self, size: usize) -> Option<usize> {
        let start = self.take_below(size, self.range().end)?;
        self.memory.commit((start + size).next_multiple_of(HUGE_PAGE) - self.range().start).ok().map(|()| start)
    }

    fn take_below(&self, size: usize, end: usize) -> Option<usize> {
        let obstacles = self.obstacles.read();
        let step_over =
            |start: usize, it: &Range<usize>| if start + size > it.start { start.max(it.end) } else { start };
        let first_fit = |top| obstacles.iter().fold(top, step_over);
        let advance = |top| Some(first_fit(top) + size).filter(|&new| new <= end);
        self.top.fetch_update(Relaxed, Relaxed, advance).ok().map(first_fit)
    }

    /// Lets an empty space hand out `capacity` bytes, if it has that many. Says whether the system has the memory.
    pub fn open(&self, capacity: usize) -> bool {
        let step_over = |end: usize, it: &Range<usize>| if it.start < end { end + it.len() } else { end };
        let end = self.obstacles.read().iter().fold(self.range().start + capacity, step_over).min(self.range().end);
        let size = end.next_multiple_of(HUGE_PAGE) - self.range().start;
        let is_open = self.memory.check_headroom(size).is_ok() && self.memory.commit(size).is_ok();
        self.end.store(if is_open { end } else { self.range().start }, Relaxed);
        is_open
    }

    /// Has the system provide what is open, before anything is allocated.
    pub fn touch(&self) -> io::Result<()> {
        self.touched.fetch_max(self.end.load(Relaxed), Relaxed);
        self.memory.touch(self.capacity())
    }

    /// Has the system provide the next `lead` bytes that are open, so that no allocating thread has to wait for them.
    /// Says whether there were any to provide.
    pub fn populate_ahead(&self, lead: usize) -> bool {
        let (top, end) = (self.top.load(Relaxed), self.end.load(Relaxed));
        let (start, end) = (top.max(self.touched.load(Relaxed)).next_multiple_of(HUGE_PAGE), end.min(top + lead));
        let is_populated = start < end && populate(start..end.next_multiple_of(HUGE_PAGE));
        if is_populated {
            self.touched.fetch_max(end.next_multiple_of(HUGE_PAGE), Relaxed);
        }
        is_populated
    }

    /// Makes those of these objects that lie here obstacles too.
    pub fn add_obstacles(&self, objects: &[Range<usize>]) {
        let mut obstacles = self.obstacles.write();
        obstacles.extend(objects.iter().filter(|it| self.range().contains(&it.start)).cloned());
        obstacles.sort_by_key(|it| it.start);
        obstacles.dedup();
    }

    /// # Safety
    /// Nothing lives here but the `pinned` objects.
    pub unsafe fn empty(&self, pinned: &[Range<usize>], poisons: bool) {
        let mut rest = self.filled();
        self.touched.fetch_max(rest.end, Relaxed);
        self.top.store(rest.start, Relaxed);
        self.end.store(rest.start, Relaxed);
        self.obstacles.write().clear();
        self.add_obstacles(pinned);
        if poisons {
            for obstacle in self.obstacles().into_iter().chain(std::iter::once(rest.end..rest.end)) {
                // SAFETY: the caller's promise.
                unsafe { poison(rest.start..obstacle.start.min(rest.end)) };
                rest.start = obstacle.end.min(rest.end);
            }
        }
    }

    /// Gives the free memory after its first `keep` bytes back to the system. The world is stopped.
    pub fn trim(&self, keep: usize) {
        let in_use = self.obstacles.read().last().map_or(0, |it| it.end).max(self.top.load(Relaxed));
        let start = in_use.max(self.range().start + keep).next_multiple_of(HUGE_PAGE);
        let end = self.touched.fetch_min(start, Relaxed).next_multiple_of(HUGE_PAGE);
        // SAFETY: nothing lives there.
        unsafe { release_pages(start..end) };
    }
}

pub struct Young {
    pub eden: Space,
    survivors: [Space; 2],
    /// The index of the survivor space that is in use.
    in_use: AtomicUsize,
}

impl Young {
    pub fn reserve(layout: &Layout) -> io::Result<Young> {
        let [first, second] = layout.survivors.clone().map(Space::reserve);
        Ok(Young { eden: Space::reserve(layout.eden.clone())?, survivors: [first?, second?], in_use: 0.into() })
    }

    pub fn survivors(&self) -> &Space {
        &self.survivors[self.in_use.load(Relaxed)]
    }

    /// The survivor space that the next collection fills.
    pub fn spare(&self) -> &Space {
        &self.survivors[1 - self.in_use.load(Relaxed)]
    }

    pub fn swap_survivors(&self) {
        self.in_use.fetch_xor(1, Relaxed);
    }

    pub fn spaces(&self) -> [&Space; 3] {
        [&self.eden, self.survivors(), self.spare()]
    }

    pub fn largest_eden(&self) -> usize {
        self.eden.range().len() - RESERVE
    }

    /// The bytes that earlier collections have left young.
    pub fn kept(&self) -> usize {
        self.survivors().used() + self.spaces().iter().map(|it| it.obstructed_below(usize::MAX)).sum::<usize>()
    }
}
