//! The code cache. It is mapped twice, writable and executable, so that no page is both.

use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicPtr, Ordering};

use parking_lot::Mutex;

use super::CompiledMethod;
use crate::memory::{CODE, Mapping, PAGE};

/// Code is placed, and found from an address, in units of this.
const GRANULE: usize = 64;

pub struct CodeCache {
    size: usize,
    writable: usize,
    /// Offsets, in order, with no two adjacent.
    free: Mutex<Vec<Range<usize>>>,
    /// For each granule, a pointer to the method that covers it.
    owners: Mapping,
}

/// A part of the cache, given back when dropped.
pub struct Space(Range<usize>);

impl CodeCache {
    pub fn reserve(size: usize) -> io::Result<CodeCache> {
        let size = size.next_multiple_of(PAGE).min(CODE.len());
        // SAFETY: the name is a C string, and the descriptor is owned only if it is valid.
        let file = match unsafe { libc::memfd_create(c"lanner-code-cache".as_ptr(), libc::MFD_CLOEXEC) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            descriptor => std::fs::File::from(unsafe { OwnedFd::from_raw_fd(descriptor) }),
        };
        file.set_len(size as u64)?;
        let map = |address: usize, protection, placement| {
            // SAFETY: neither placement replaces an existing mapping.
            match unsafe {
                libc::mmap(address as *mut _, size, protection, libc::MAP_SHARED | placement, file.as_raw_fd(), 0)
            } {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                start => Ok(start as usize),
            }
        };
        map(CODE.start, libc::PROT_READ | libc::PROT_EXEC, libc::MAP_FIXED_NOREPLACE)?;
        Ok(CodeCache {
            size,
            writable: map(0, libc::PROT_READ | libc::PROT_WRITE, 0)?,
            free: Mutex::new(std::iter::once(0..size).collect()),
            owners: Mapping::anywhere(size / GRANULE * 8)?,
        })
    }

    /// One byte more than `size`, so that a return address at the very end still finds its method.
    pub(super) fn allocate(&self, size: usize) -> Option<Space> {
        let size = (size + 1).next_multiple_of(GRANULE);
        let mut free = self.free.lock();
        let gap = free.iter_mut().find(|gap| gap.len() >= size)?;
        gap.start += size;
        Some(Space(gap.start - size..gap.start))
    }

    pub(crate) fn used_and_size(&self) -> (usize, usize) {
        (self.size - self.free.lock().iter().map(Range::len).sum::<usize>(), self.size)
    }

    pub(super) fn write(&self, space: &Space, bytes: &[u8]) {
        assert!(bytes.len() <= space.0.len());
        // SAFETY: the space is the caller's, and nothing runs in it yet.
        unsafe { ((self.writable + space.0.start) as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    fn owner(&self, offset: usize) -> &AtomicPtr<CompiledMethod> {
        assert!(offset < self.size);
        // SAFETY: the table has a word for each granule.
        unsafe { AtomicPtr::from_ptr((self.owners.range().start + offset / GRANULE * 8) as *mut _) }
    }

    pub(super) fn register(&self, method: &'static CompiledMethod) {
        for offset in method.space.0.clone().step_by(GRANULE) {
            self.owner(offset).store(std::ptr::from_ref(method).cast_mut(), Ordering::Release);
        }
    }

    pub(crate) fn find(&self, address: usize) -> Option<&'static CompiledMethod> {
        let offset = address.checked_sub(CODE.start).filter(|&offset| offset < self.size)?;
        // SAFETY: only `register` writes the table.
        unsafe { self.owner(offset).load(Ordering::Acquire).as_ref() }
    }
}

impl Space {
    pub fn start(&self) -> usize {
        CODE.start + self.0.start
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        let mut free = crate::vm().code_cache.free.lock();
        let index = free.partition_point(|gap| gap.start < self.0.start);
        free.insert(index, self.0.clone());
        free.dedup_by(|next, previous| (previous.end == next.start).then(|| previous.end = next.end).is_some());
    }
}
