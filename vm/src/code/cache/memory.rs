//! The code cache's pages. They are mapped twice, writable and executable, so that no page is both.
//!
//! An emulator such as qemu-user refuses the second mapping, and would not notice that code was rewritten through it.
//! There the one mapping is both.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::Space;
use crate::base::{CODE, PAGE, Reservation};
use crate::code::compiled::CompiledMethod;

/// Code is placed, and found from an address, in units of this.
pub const GRANULE: usize = 64;
const TRAP_INSTRUCTION: u8 = 0xCC;

/// Ranges are addresses in the executable mapping.
pub struct CodeMemory {
    size: usize,
    writable: usize,
    /// For each granule, a pointer to the method that covers it.
    owners: Reservation,
}

impl CodeMemory {
    pub fn reserve(size: usize) -> io::Result<CodeMemory> {
        let checked = |start| if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(start) };
        // The pages are anonymous, because `perf` reads its map of names for no others.
        let placement = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: no existing mapping is replaced. With an old size of 0, `mremap` maps the same pages again.
        let writable = unsafe {
            let executable = checked(libc::mmap(CODE.start as *mut _, size, libc::PROT_NONE, placement, -1, 0))?;
            let map_again = |length| checked(libc::mremap(executable, 0, length, libc::MREMAP_MAYMOVE));
            // One page is tried first, since an emulator's refusal reads like a lack of addresses.
            let writable = match map_again(PAGE) {
                Ok(trial) => {
                    libc::munmap(trial, PAGE);
                    map_again(size)?
                }
                Err(_) => executable,
            };
            writable as usize
        };
        Ok(CodeMemory { size, writable, owners: Reservation::anywhere(size / GRANULE * 8)? })
    }

    fn offset_of(&self, range: &Range<usize>) -> usize {
        assert!(CODE.start <= range.start && range.end <= CODE.start + self.size);
        range.start - CODE.start
    }

    /// Makes whole pages executable and writable.
    pub fn commit(&self, pages: Range<usize>) -> io::Result<()> {
        let offset = self.offset_of(&pages);
        // SAFETY: the pages are the cache's, or those of its table, and lose no access.
        let allow = |start: usize, size, access| match unsafe { libc::mprotect(start as *mut _, size, access) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        };
        let (writing, running) = (libc::PROT_READ | libc::PROT_WRITE, libc::PROT_READ | libc::PROT_EXEC);
        // Each segment grows on its own, so the table has gaps.
        let entries = self.owner_at(offset).as_ptr() as usize;
        allow(entries & !(PAGE - 1), entries % PAGE + pages.len() / GRANULE * 8, writing)?;
        if self.writable == CODE.start {
            return allow(pages.start, pages.len(), writing | running);
        }
        // A page in both mappings would count twice towards the resident size. Its content stays, since it is shared.
        // SAFETY: as the comment says.
        unsafe { libc::madvise(self.writable as *mut _, self.size, libc::MADV_DONTNEED) };
        allow(self.writable + offset, pages.len(), writing)?;
        allow(pages.start, pages.len(), running)
    }

    /// Fills the space with `bytes`, then with traps.
    pub fn write(&self, space: &mut Space, bytes: &[u8]) {
        let range = &space.range;
        // SAFETY: the range is the space's. Nothing runs in it, since code is run only through a shared `CompiledMethod`.
        let all =
            unsafe { std::slice::from_raw_parts_mut((self.writable + self.offset_of(range)) as *mut u8, range.len()) };
        let (code, rest) = all.split_at_mut(bytes.len());
        code.copy_from_slice(bytes);
        rest.fill(TRAP_INSTRUCTION);
    }

    /// Replaces one byte of installed code. No Java thread is running.
    pub(super) fn patch(&self, space: &Space, offset: usize, byte: u8) {
        assert!(offset < space.range.len());
        // SAFETY: the byte is the space's, and Rust holds no reference to code that is installed.
        unsafe { ((self.writable + self.offset_of(&space.range) + offset) as *mut u8).write_volatile(byte) }
    }

    /// The range is that of installed code or stubs.
    pub(super) fn read(&self, range: Range<usize>) -> Vec<u8> {
        // SAFETY: such code has been written, and changes only by `patch`, which its readers' threads wait for.
        unsafe { std::slice::from_raw_parts((CODE.start + self.offset_of(&range)) as *const u8, range.len()) }.to_vec()
    }

    fn owner_at(&self, offset: usize) -> &AtomicPtr<CompiledMethod> {
        // SAFETY: the table has a word for each granule, and both callers check the offset.
        unsafe { AtomicPtr::from_ptr((self.owners.range().start + offset / GRANULE * 8) as *mut _) }
    }

    /// From now on, `owner` finds the method by any address in its space.
    pub fn adopt(&self, method: CompiledMethod) -> &'static CompiledMethod {
        let method = &*Box::leak(Box::new(method));
        self.set_owner(&method.space.range, Some(method));
        method
    }

    /// Frees a method that `adopt` has given, and with it its space. The cache's invariant leaves no other reference.
    pub(super) fn release(&self, method: &'static CompiledMethod) {
        assert!(self.owner(method.space.start()).is_some_and(|owner| std::ptr::eq(owner, method)));
        self.set_owner(&method.space.range, None);
        // SAFETY: `adopt` leaked it, and the check above shows that it has not been freed.
        drop(unsafe { Box::from_raw(std::ptr::from_ref(method).cast_mut()) });
    }

    fn set_owner(&self, range: &Range<usize>, owner: Option<&'static CompiledMethod>) {
        let (start, owner) = (self.offset_of(range), owner.map_or(std::ptr::null(), std::ptr::from_ref));
        for offset in (start..start + range.len()).step_by(GRANULE) {
            self.owner_at(offset).store(owner.cast_mut(), Ordering::Release);
        }
    }

    pub fn owner(&self, address: usize) -> Option<&'static CompiledMethod> {
        let offset = address.checked_sub(CODE.start).filter(|&offset| offset < self.size)?;
        // SAFETY: only `set_owner` writes the table.
        unsafe { self.owner_at(offset).load(Ordering::Acquire).as_ref() }
    }
}
