//! Allocation: from the thread's buffer, then eden, then the old generation, collecting when those are full.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use super::collector::{Cause, collect, is_marking};
use super::copy::copy_elements;
use super::overdraft::take_or_overdraw;
use super::policy::SMALLEST_EDEN;
use super::spaces::{Heap, heap};
use super::stress::collect_if_due;
use crate::base::{ARRAY_LENGTH, HEADER_SIZE, flags};
use crate::code::Form;
use crate::model::ClassRef;
use crate::object::{Local, NoCollection, RawRef, array_size};
use crate::thread::{Buffer, Thread};

pub const BUFFER_SIZE: usize = 32 << 10;
/// A larger object bypasses the buffer, so that little of one is wasted.
const LARGEST_BUFFERED: usize = BUFFER_SIZE / 8;

/// There is no room, even after the fullest collection.
#[derive(Debug)]
pub struct HeapFull;

pub type Allocated<T> = std::result::Result<T, HeapFull>;

/// Zeroes the range, makes it the buffer, and takes `used` bytes. A range that follows the buffer extends it: gaps at
/// a regular distance would make equal arrays, such as a matrix's rows, crowd into a few sets of the CPU's cache.
///
/// # Safety
/// The range has just been taken from eden.
unsafe fn refill(buffer: &Buffer, range: std::ops::Range<usize>, used: usize) -> usize {
    if range.start != buffer.end.get() {
        buffer.retire();
        buffer.top.set(range.start);
    }
    buffer.end.set(range.end);
    buffer.taken.set(buffer.taken.get() + range.len());
    // SAFETY: the caller's promise.
    unsafe { (range.start as *mut u8).write_bytes(0, range.len()) };
    buffer.top.replace(buffer.top.get() + used)
}

impl Heap {
    /// An object that eden would not hold twice starts out old. A size of 0 asks whether eden has any room.
    pub(super) fn take(&self, size: usize, has_collected: bool) -> Option<usize> {
        let eden = &self.young.eden;
        if size == 0 {
            return (eden.room() >= BUFFER_SIZE as isize).then(|| eden.filled().end);
        }
        // Pinned arrays may leave no gap that is long enough, even in an empty eden.
        if size <= eden.capacity() / 2
            && let taken = eden.take(size)
            && (taken.is_some() || !has_collected)
        {
            return taken;
        }
        let (mut plans, used) = (self.plans.lock(), self.old.used() + size);
        let needs_pause = if is_marking() { plans.old.is_late(used) } else { plans.old.is_due(used) };
        let start = match has_collected {
            true => self.take_from_old(size, SMALLEST_EDEN),
            false if needs_pause => None,
            false => self.take_from_old(size, 2 * eden.capacity()),
        }?;
        plans.allocated += size;
        Some(start)
    }
}

/// Zeroed memory. The caller writes a header before the next safepoint.
#[inline(always)]
fn allocate(thread: &Thread, class: ClassRef, size: usize) -> Allocated<usize> {
    thread.buffer.take(size).map_or_else(|| allocate_slowly(thread, class, size), Ok)
}

/// For an object that does not fit the buffer, which the profiler may sample.
fn next_buffer_size(thread: &Thread, class: ClassRef, size: usize) -> usize {
    thread.consider_sampling(class, size).map_or(BUFFER_SIZE, |until_sample| until_sample.min(BUFFER_SIZE))
}

#[cold]
fn allocate_slowly(thread: &Thread, class: ClassRef, size: usize) -> Allocated<usize> {
    let (heap, flags, buffer) = (heap(), flags(), &thread.buffer);
    if flags.heap.scavenge_a_lot {
        collect_if_due(thread);
    }
    // Under stress there is no buffer, so that every allocation of every tier is counted.
    let wants_buffer = size <= LARGEST_BUFFERED && !flags.heap.scavenge_a_lot;
    let buffer_size = next_buffer_size(thread, class, size);
    if wants_buffer && let Some(start) = heap.young.eden.take(buffer_size) {
        // SAFETY: the range was just taken from eden.
        return Ok(unsafe { refill(buffer, start..start + buffer_size, size) });
    }
    let seen = heap.collections.load(Relaxed);
    let start = heap.take(size, false).or_else(|| collect(thread, Cause::Allocation { size, seen }));
    let start = start.ok_or(HeapFull)?;
    buffer.taken.set(buffer.taken.get() + size);
    // SAFETY: the range was just taken from the heap.
    unsafe { (start as *mut u8).write_bytes(0, size) };
    Ok(start)
}

/// # Safety
/// `start` is fresh zeroed memory of the size that an object of `class` has with this `length`.
#[inline(always)]
unsafe fn finish<'n>(start: usize, class: ClassRef, length: Option<i32>) -> RawRef<'n> {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(length) = length {
            *((start + ARRAY_LENGTH as usize) as *mut i32) = length;
        }
        AtomicU64::from_ptr(start as *mut u64).store(u64::from(class.address()) << 32, Release);
        RawRef::at(start)
    }
}

/// An instance of a concrete class, with no constructor run.
#[inline]
pub fn allocate_object(thread: &Thread, class: ClassRef) -> Allocated<Local> {
    assert!(class.instance_size != 0);
    // SAFETY: the memory has the size of an instance.
    Ok(Local::of(unsafe { finish(allocate(thread, class, class.instance_size as usize)?, class, None) }))
}

#[inline]
pub fn allocate_array(thread: &Thread, class: ClassRef, length: i32) -> Allocated<Local> {
    assert!(length >= 0);
    let start = allocate(thread, class, array_size(class.element_type().expect("an array class"), length))?;
    // SAFETY: the memory has the size of this array.
    Ok(Local::of(unsafe { finish(start, class, Some(length)) }))
}

/// `Object.clone`, without its check and without a safepoint. `None` if the buffer lacks room, or there is a finalizer.
#[inline]
pub fn copy_in_buffer<'n>(thread: &Thread, original: RawRef<'n>) -> Option<RawRef<'n>> {
    let (class, size, header) = (original.class(), original.size(), HEADER_SIZE as usize);
    let start = if class.has_finalizer { None } else { thread.buffer.take(size) }?;
    // SAFETY: the memory has the original's size. It is in eden, so it needs no card marked.
    unsafe {
        copy_elements(original.address() + header, start + header, size - header);
        Some(finish(start, class, None))
    }
}

/// Zeroed memory in eden, for level 4 or a deoptimization. The caller writes a header before the next safepoint. `code`
/// is an address in the code that allocates, or `None` for a rebuilt object.
pub fn allocate_without_safepoint(thread: &Thread, class: ClassRef, size: usize, code: Option<usize>) -> usize {
    thread.buffer.take(size).unwrap_or_else(|| {
        let range = take_or_overdraw(thread, size, next_buffer_size(thread, class, size), code);
        // SAFETY: the range has just been taken from eden or its reserve.
        unsafe { refill(&thread.buffer, range, size) }
    })
}

/// A blank object in place of one that escape analysis has removed. It reaches no safepoint.
pub fn rebuild<'n>(thread: &Thread, _: &'n NoCollection, form: Form) -> RawRef<'n> {
    let length = if let Form::Array(_, length) = form { Some(length as i32) } else { None };
    // SAFETY: the memory has the size of this form.
    unsafe {
        finish(allocate_without_safepoint(thread, form.class(), form.size() as usize, None), form.class(), length)
    }
}
