//! One part of the code cache, and its free list.

use std::ops::Range;

use super::memory::CodeMemory;

/// Memory is committed in steps of this.
const COMMIT_STEP: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    /// The only one of a cache that is not segmented.
    All,
    NonProfiled,
    Profiled,
    NonNMethods,
}

impl SegmentKind {
    /// HotSpot's name for it, and for its memory pool.
    pub fn name(self) -> &'static str {
        match self {
            SegmentKind::All => "CodeCache",
            SegmentKind::NonProfiled => "CodeHeap 'non-profiled nmethods'",
            SegmentKind::Profiled => "CodeHeap 'profiled nmethods'",
            SegmentKind::NonNMethods => "CodeHeap 'non-nmethods'",
        }
    }

    pub fn size_flag(self) -> &'static str {
        match self {
            SegmentKind::All => "ReservedCodeCacheSize",
            SegmentKind::NonProfiled => "NonProfiledCodeHeapSize",
            SegmentKind::Profiled => "ProfiledCodeHeapSize",
            SegmentKind::NonNMethods => "NonNMethodCodeHeapSize",
        }
    }
}

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub struct SegmentUsage {
    pub kind: SegmentKind,
    pub start: usize,
    pub size: usize,
    pub initial: usize,
    pub committed: usize,
    /// By code, and by the records that describe it.
    pub used: usize,
    pub max_used: usize,
    /// Pieces of code, the stubs included.
    pub blobs: usize,
}

impl SegmentUsage {
    pub fn free(&self) -> usize {
        self.size - self.used
    }
}

pub struct Segment {
    pub usage: SegmentUsage,
    /// In order, with no two adjacent.
    gaps: Vec<Range<usize>>,
}

impl Segment {
    pub fn new(
        kind: SegmentKind,
        range: Range<usize>,
        initial: usize,
        memory: &CodeMemory,
    ) -> std::io::Result<Segment> {
        let (start, size) = (range.start, range.len());
        let usage = SegmentUsage { kind, start, size, initial: 0, committed: 0, used: 0, max_used: 0, blobs: 0 };
        let mut segment = Segment { usage, gaps: vec![range] };
        segment.commit(initial, memory)?;
        segment.usage.initial = segment.usage.committed;
        Ok(segment)
    }

    fn commit(&mut self, size: usize, memory: &CodeMemory) -> std::io::Result<()> {
        let (usage, size) = (&mut self.usage, size.next_multiple_of(COMMIT_STEP));
        if size > usage.committed {
            memory.commit(usage.start + usage.committed..usage.start + size.min(usage.size))?;
            usage.committed = size.min(usage.size);
        }
        Ok(())
    }

    /// Counts bytes as used, if the segment's size allows.
    pub fn charge(&mut self, size: usize, memory: &CodeMemory) -> Option<()> {
        let used = Some(self.usage.used + size).filter(|&used| used <= self.usage.size)?;
        self.commit(used, memory).ok()?;
        (self.usage.used, self.usage.max_used) = (used, self.usage.max_used.max(used));
        Some(())
    }

    /// The first gap that fits, which keeps the code dense at the start.
    pub fn allocate(&mut self, size: usize, memory: &CodeMemory) -> Option<Range<usize>> {
        let index = self.gaps.iter().position(|gap| gap.len() >= size)?;
        let taken = self.gaps[index].start..self.gaps[index].start + size;
        self.commit(taken.end - self.usage.start, memory).ok()?;
        self.charge(size, memory)?;
        self.gaps[index].start = taken.end;
        if self.gaps[index].is_empty() {
            self.gaps.remove(index);
        }
        self.usage.blobs += 1;
        Some(taken)
    }

    pub fn release(&mut self, mut range: Range<usize>) {
        self.usage.used -= range.len();
        self.usage.blobs -= 1;
        let index = self.gaps.partition_point(|gap| gap.start < range.start);
        if self.gaps.get(index).is_some_and(|next| next.start == range.end) {
            range.end = self.gaps.remove(index).end;
        }
        match self.gaps[..index].last_mut() {
            Some(previous) if previous.end == range.start => previous.end = range.end,
            _ => self.gaps.insert(index, range),
        }
    }

    pub fn contains(&self, address: usize) -> bool {
        (self.usage.start..self.usage.start + self.usage.size).contains(&address)
    }

    pub fn largest_gap(&self) -> usize {
        self.gaps.iter().map(Range::len).max().unwrap_or(0).min(self.usage.free())
    }
}
