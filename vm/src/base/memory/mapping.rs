//! Memory from the operating system.

use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicU64;
use std::{io, ptr};

use super::{PAGE, ROOTS};

/// Zeroed memory that takes up pages only as they are touched.
pub struct Mapping(Range<usize>);

impl Mapping {
    pub fn anywhere(size: usize) -> io::Result<Mapping> {
        Self::map(0, size, 0)
    }

    /// Maps `range` for the life of the process. Fails if any of it is in use.
    pub fn forever_at(range: Range<usize>) -> io::Result<()> {
        Self::map(range.start, range.len(), libc::MAP_FIXED_NOREPLACE).map(std::mem::forget)
    }

    /// The start of a file, to read.
    pub fn of_file(file: &File, size: usize) -> io::Result<Mapping> {
        // SAFETY: a new mapping, at an address of the system's choice, disturbs nothing.
        Self::checked(
            unsafe { libc::mmap(ptr::null_mut(), size, libc::PROT_READ, libc::MAP_SHARED, file.as_raw_fd(), 0) },
            size,
        )
    }

    fn map(address: usize, size: usize, placement: i32) -> io::Result<Mapping> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        let address = ptr::without_provenance_mut(address);
        // SAFETY: neither placement replaces an existing mapping.
        let start = unsafe { libc::mmap(address, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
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

/// Gives the whole pages of `range` back. They read as zero afterwards.
///
/// # Safety
/// The range is part of a `Mapping`, and nothing needs its content.
pub unsafe fn release_pages(range: Range<usize>) {
    let (start, end) = (range.start.next_multiple_of(PAGE), range.end & !(PAGE - 1));
    if start < end {
        // SAFETY: the caller's promise.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_DONTNEED) };
    }
}

/// One fault then fills 2 MB, in a tenth of the time that its 512 small pages would take.
pub fn prefer_huge_pages(range: Range<usize>) {
    // SAFETY: this is only advice.
    unsafe { libc::madvise(range.start as *mut _, range.len(), libc::MADV_HUGEPAGE) };
}

/// The word of a global root.
pub(super) fn root_word(address: u32) -> &'static AtomicU64 {
    assert!(ROOTS.contains(&(address as usize)) && address.is_multiple_of(8));
    // SAFETY: the roots are mapped for good before the first is made.
    unsafe { AtomicU64::from_ptr(address as usize as *mut u64) }
}
