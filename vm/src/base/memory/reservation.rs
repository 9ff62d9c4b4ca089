//! Address space that is not yet memory.

use std::io;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use lanner_host::limits;

use super::PAGE;
use super::mapping::{Mapping, Table};

/// What the heap leaves of `ulimit -d` to the collector, whose own failed allocations would be fatal.
const HEADROOM: usize = 16 << 20;

/// It reads as zero, and only the part that has been *committed* can be written. The rest counts for nothing against
/// `ulimit -d`, and `mlockall` does not fill it. It lasts as long as the process.
pub struct Reservation {
    table: Table,
    committed: AtomicUsize,
}

impl Reservation {
    /// Fails if any of the range is in use.
    pub fn at(range: Range<usize>) -> io::Result<Reservation> {
        Ok(Reservation { table: Table::reserve(Some(range.start), range.len())?, committed: 0.into() })
    }

    pub fn anywhere(size: usize) -> io::Result<Reservation> {
        Ok(Reservation { table: Table::reserve(None, size.next_multiple_of(PAGE))?, committed: 0.into() })
    }

    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.table.range()
    }

    pub fn committed(&self) -> usize {
        self.committed.load(Acquire)
    }

    /// Makes its first `size` bytes writable.
    pub fn commit(&self, size: usize) -> io::Result<()> {
        let (committed, size) = (self.committed(), size.next_multiple_of(PAGE));
        if size > committed {
            self.table.make_writable(committed..size)?;
            self.committed.fetch_max(size, Release);
        }
        Ok(())
    }

    /// Makes the pages of these addresses writable, and none before them.
    pub fn commit_part(&self, part: Range<usize>) -> io::Result<()> {
        let start = self.range().start;
        self.table.make_writable((part.start - start) & !(PAGE - 1)..(part.end - start).next_multiple_of(PAGE))
    }

    /// Fails if to commit so much would leave the rest of the VM no memory.
    pub fn check_headroom(&self, size: usize) -> io::Result<()> {
        let growth = size.saturating_sub(self.committed());
        if growth > 0 && limits::writable_memory() != usize::MAX {
            Mapping::anywhere(growth + HEADROOM)?;
        }
        Ok(())
    }

    /// Commits its first `size` bytes, and has the system provide them now. Nothing is stored there yet.
    pub fn touch(&self, size: usize) -> io::Result<()> {
        self.commit(size)?;
        self.table.words()[..size / 8].iter().step_by(PAGE / 8).for_each(|word| word.store(0, Release));
        Ok(())
    }

    /// For one that is only ever used as words. A store beyond what is committed crashes.
    #[inline(always)]
    pub fn words(&self) -> &[std::sync::atomic::AtomicU64] {
        self.table.words()
    }

    /// For the same. It gives the memory back too.
    pub fn clear(&self) {
        self.table.clear(self.committed());
    }
}
