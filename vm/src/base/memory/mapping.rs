//! Memory from the operating system.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr};

use super::{PAGE, ROOTS};
use crate::base::flags;

const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;

/// Zeroed memory that takes up pages only as they are touched.
pub struct Mapping(Range<usize>);

impl Mapping {
    pub fn anywhere(size: usize) -> io::Result<Mapping> {
        Self::map(0, size, READ_WRITE, 0)
    }

    /// Fails if any of `range` is in use.
    pub fn at(range: Range<usize>) -> io::Result<Mapping> {
        Self::map(range.start, range.len(), READ_WRITE, libc::MAP_FIXED_NOREPLACE)
    }

    /// The same, for the life of the process.
    pub fn forever_at(range: Range<usize>) -> io::Result<()> {
        Self::at(range).map(std::mem::forget)
    }

    /// The start of a file, to read.
    pub fn of_file(file: &File, size: usize) -> io::Result<Mapping> {
        Self::map_file(file, size, libc::PROT_READ, libc::MAP_SHARED)
    }

    /// The start of a file, which is never run. It tells a profiler that watches such mappings of the file.
    pub fn of_file_as_code(file: &File, size: usize) -> io::Result<Mapping> {
        Self::map_file(file, size, libc::PROT_READ | libc::PROT_EXEC, libc::MAP_PRIVATE)
    }

    fn map_file(file: &File, size: usize, access: i32, sharing: i32) -> io::Result<Mapping> {
        // SAFETY: a new mapping, at an address of the system's choice, disturbs nothing.
        Self::checked(unsafe { libc::mmap(ptr::null_mut(), size, access, sharing, file.as_raw_fd(), 0) }, size)
    }

    fn map(address: usize, size: usize, access: i32, placement: i32) -> io::Result<Mapping> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        let address = ptr::without_provenance_mut(address);
        // SAFETY: neither placement replaces an existing mapping.
        let start = unsafe { libc::mmap(address, size, access, flags, -1, 0) };
        Self::checked(start, size)
    }

    fn checked(start: *mut libc::c_void, size: usize) -> io::Result<Mapping> {
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Mapping(start as usize..start as usize + size))
    }

    pub fn range(&self) -> Range<usize> {
        self.0.clone()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the range.
        unsafe { libc::munmap(self.0.start as *mut _, self.0.len()) };
    }
}

/// The system's side of a `Reservation`. Offsets are whole pages.
pub(super) struct Table(&'static [AtomicU64]);

impl Table {
    pub fn reserve(start: Option<usize>, size: usize) -> io::Result<Table> {
        let placement = if start.is_some() { libc::MAP_FIXED_NOREPLACE } else { 0 };
        let mapping = std::mem::ManuallyDrop::new(Mapping::map(start.unwrap_or(0), size, libc::PROT_READ, placement)?);
        // SAFETY: it is never unmapped, and any bits are a word.
        Ok(Table(unsafe { std::slice::from_raw_parts(mapping.0.start as *const AtomicU64, size / 8) }))
    }

    #[inline(always)]
    pub fn words(&self) -> &[AtomicU64] {
        self.0
    }

    #[inline(always)]
    pub fn range(&self) -> Range<usize> {
        self.0.as_ptr() as usize..self.0.as_ptr_range().end as usize
    }

    pub fn make_writable(&self, part: Range<usize>) -> io::Result<()> {
        let words = self.0.get(part.start / 8..part.end / 8).ok_or(io::ErrorKind::OutOfMemory)?;
        // SAFETY: the pages are its own, and lose no access.
        match unsafe { libc::mprotect(words.as_ptr() as *mut _, part.len(), READ_WRITE) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn clear(&self, size: usize) {
        let (words, start) = (&self.0[..size / 8], self.range().start);
        // SAFETY: atomic words may change under a shared borrow.
        if !unsafe { release_pages(start..start + size) } {
            words.iter().for_each(|word| word.store(0, Relaxed));
        }
    }
}

/// Gives the whole pages of `range` back, after which they read as zero. Says whether it could: `mlockall` forbids it.
///
/// # Safety
/// The range is mapped, and nothing needs its content.
pub unsafe fn release_pages(range: Range<usize>) -> bool {
    let (start, end) = (range.start.next_multiple_of(PAGE), range.end & !(PAGE - 1));
    // SAFETY: the caller's promise.
    start >= end || unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_DONTNEED) } == 0
}

/// As `release_pages`, and frees their page tables too, where the range covers those whole.
///
/// # Safety
/// The range is whole pages of a `Mapping`, and nothing needs its content.
pub unsafe fn forget_pages(range: Range<usize>) {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED;
    // SAFETY: the caller's promise. The new mapping has the old one's access, and merges with its neighbours.
    unsafe {
        // It fails before it unmaps anything if the process has too many mappings.
        if libc::mmap(range.start as *mut _, range.len(), READ_WRITE, flags, -1, 0) == libc::MAP_FAILED {
            release_pages(range.clone());
        }
    }
    prefer_small_pages(range);
}

/// Has the system provide whole pages now, if they are writable. Says whether it has.
pub fn populate(range: Range<usize>) -> bool {
    // SAFETY: it changes no content.
    unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_POPULATE_WRITE) == 0 }
}

/// For memory of which only a page here and there is touched.
pub fn prefer_small_pages(range: Range<usize>) {
    // SAFETY: this is only advice.
    unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_NOHUGEPAGE) };
}

/// One fault then fills 2 MB, in a tenth of the time that its 512 small pages would take.
pub fn prefer_huge_pages(range: Range<usize>) {
    if flags().heap.use_transparent_huge_pages {
        // SAFETY: this is only advice.
        unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_HUGEPAGE) };
    }
}

/// The word of a global root.
pub(super) fn root_word(address: u32) -> &'static AtomicU64 {
    assert!(ROOTS.contains(&(address as usize)) && address.is_multiple_of(8));
    // SAFETY: the roots are mapped for good before the first is made.
    unsafe { AtomicU64::from_ptr(address as usize as *mut u64) }
}

/// Has the allocator give back what it keeps for later, above all for the calling thread.
pub fn return_free_memory() {
    // SAFETY: it frees only what nobody uses.
    unsafe { libmimalloc_sys::mi_collect(true) }
}

/// How much of a range of whole pages is in memory. 0 if any of it is not mapped.
pub fn resident_in(range: Range<usize>) -> usize {
    let mut pages = vec![0u8; range.len().div_ceil(PAGE)];
    // SAFETY: the kernel writes a byte for each page.
    let is_mapped = unsafe { libc::mincore(range.start as *mut _, range.len(), pages.as_mut_ptr()) } == 0;
    PAGE * pages.into_iter().filter(|page| is_mapped && page & 1 != 0).count()
}
