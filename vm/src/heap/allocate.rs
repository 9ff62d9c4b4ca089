//! Allocation: from the thread's buffer, then eden, then the old generation, collecting when those are full.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::raw::array_size;
use super::{Cause, Heap, Local, RawRef, collect};
use crate::class::ClassRef;
use crate::java::exceptions::{self, Exception};
use crate::java::known::known;
use crate::layout::object::ARRAY_LENGTH;
use crate::thread::Thread;
use crate::{Result, args, vm};

pub(crate) const BUFFER_SIZE: usize = 32 << 10;
/// A larger object bypasses the buffer, so that little of one is wasted.
const LARGEST_BUFFERED: usize = BUFFER_SIZE / 8;
const LONGEST_ARRAY: i32 = i32::MAX - 2;

/// Zeroed memory in eden that belongs to one thread.
#[derive(Default)]
#[repr(C)]
pub struct Buffer {
    pub(crate) top: Cell<usize>,
    pub(crate) end: Cell<usize>,
    /// All bytes that the thread has taken, the buffer's unused ones included.
    taken: Cell<usize>,
    pub(super) debt: Cell<Option<super::overdraft::Debt>>,
    pub(super) has_rebuilt_on_credit: Cell<bool>,
}

impl Buffer {
    pub fn retire(&self) {
        self.taken.set(self.allocated_bytes());
        self.end.set(self.top.get());
    }

    #[inline(always)]
    pub(super) fn take(&self, size: usize) -> Option<usize> {
        let top = self.top.get();
        (size <= self.end.get() - top).then(|| self.top.replace(top + size))
    }

    /// Zeroes the range, makes it the buffer, and takes `used` bytes. A range that follows the buffer extends it: gaps at
    /// a regular distance would make equal arrays, such as a matrix's rows, crowd into a few sets of the CPU's cache.
    ///
    /// # Safety
    /// The range has just been taken from eden.
    pub(super) unsafe fn refill(&self, range: std::ops::Range<usize>, used: usize) -> usize {
        if range.start != self.end.get() {
            self.retire();
            self.top.set(range.start);
        }
        self.end.set(range.end);
        self.taken.set(self.taken.get() + range.len());
        // SAFETY: the caller's promise.
        unsafe { (range.start as *mut u8).write_bytes(0, range.len()) };
        self.top.replace(self.top.get() + used)
    }

    pub fn allocated_bytes(&self) -> usize {
        self.taken.get() - (self.end.get() - self.top.get())
    }
}

impl Heap {
    pub(super) fn take_from_eden(&self, size: usize) -> Option<usize> {
        let end = self.eden_end.load(Relaxed);
        self.eden_top.fetch_update(Relaxed, Relaxed, |top| Some(top + size).filter(|&new| new <= end)).ok()
    }

    /// An object that eden would not hold twice starts out old. A size of 0 asks whether eden has any room.
    pub(super) fn take(&self, size: usize, after_full_collection: bool) -> Option<usize> {
        if size == 0 {
            return Some(self.eden_top.load(Relaxed)).filter(|&top| top + BUFFER_SIZE <= self.eden_end.load(Relaxed));
        }
        if size <= self.eden_capacity() / 2 {
            return self.take_from_eden(size);
        }
        let mut spaces = self.spaces.lock();
        let is_due = spaces.old.used() + size > spaces.full_threshold && !after_full_collection;
        (!is_due && self.has_room(&spaces, size)).then(|| spaces.old.allocate(size))
    }
}

/// Zeroed memory. The caller writes a header before the next safepoint.
#[inline(always)]
fn allocate(thread: &Thread, size: usize) -> Result<usize> {
    thread.buffer.take(size).map_or_else(|| allocate_slowly(thread, size), Ok)
}

#[cold]
fn allocate_slowly(thread: &Thread, size: usize) -> Result<usize> {
    let (heap, flags, buffer) = (&vm().heap, &vm().flags, &thread.buffer);
    if flags.runtime.scavenge_a_lot {
        crate::stress::at_allocation(thread);
    }
    // Under stress there is no buffer, so that every allocation of every tier is counted.
    let wants_buffer = size <= LARGEST_BUFFERED && !flags.runtime.scavenge_a_lot;
    if let Some(start) = wants_buffer.then(|| heap.take_from_eden(BUFFER_SIZE)).flatten() {
        // SAFETY: the range was just taken from eden.
        return Ok(unsafe { buffer.refill(start..start + BUFFER_SIZE, size) });
    }
    let seen = heap.collections.load(Relaxed);
    let start = heap.take(size, false).or_else(|| collect(thread, Cause::Allocation { size, seen }));
    let start = start.ok_or_else(|| exceptions::out_of_memory(thread, "Java heap space"))?;
    buffer.taken.set(buffer.taken.get() + size);
    // SAFETY: the range was just taken from the heap.
    unsafe { (start as *mut u8).write_bytes(0, size) };
    Ok(start)
}

/// # Safety
/// `start` is fresh zeroed memory of the right size for `class`, with any length in place.
#[inline(always)]
unsafe fn finish(start: usize, class: ClassRef) -> Local {
    // SAFETY: the caller's promise.
    unsafe {
        std::sync::atomic::AtomicU64::from_ptr(start as *mut u64).store(u64::from(class.address()) << 32, Release);
        Local::of(RawRef::at(start))
    }
}

/// An instance of a concrete class, with no constructor run.
#[inline]
pub fn new_object(thread: &Thread, class: ClassRef) -> Result<Local> {
    assert!(class.instance_size != 0);
    // SAFETY: the memory has the size of an instance.
    Ok(unsafe { finish(allocate(thread, class.instance_size as usize)?, class) })
}

/// For an instance of a class that has a finalizer, once `Object`'s constructor or `clone` has made it.
#[cold]
pub fn register_finalizer(thread: &Thread, object: &Local) -> Result<()> {
    thread.call_static(known().finalizer, "register", "(Ljava/lang/Object;)V", args![object]).map(drop)
}

#[inline]
pub fn new_array(thread: &Thread, class: ClassRef, length: i32) -> Result<Local> {
    let element = class.element_type().expect("an array class");
    match length {
        ..0 => Err(thread.throw(Exception::NegativeArraySize, length)),
        0..=LONGEST_ARRAY => {
            let start = allocate(thread, array_size(element, length))?;
            // SAFETY: the memory has the size of this array.
            unsafe {
                *((start + ARRAY_LENGTH as usize) as *mut i32) = length;
                Ok(finish(start, class))
            }
        }
        _ => Err(exceptions::out_of_memory(thread, "Requested array size exceeds VM limit")),
    }
}

/// `class` has at least as many dimensions as there are `lengths`, and there is at least one.
pub fn new_multi_array(thread: &Thread, class: ClassRef, lengths: &[i32]) -> Result<Local> {
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(thread.throw(Exception::NegativeArraySize, negative));
    }
    let array = new_array(thread, class, lengths[0])?;
    if let (Some(inner), [_, _, ..]) = (class.element_class, lengths) {
        for index in 0..array.len() {
            array.set_element(index, &new_multi_array(thread, inner, &lengths[1..])?);
        }
    }
    Ok(array)
}
