//! Allocation that reaches no safepoint, for level 4's small objects and for those that a deoptimization rebuilds.
//!
//! When eden is full, the memory comes from a reserve behind it, and the thread's next poll pays with a collection.
//! That spares the compiled code a frame state, and the spilling of its references, at each allocation. If the heap is
//! still full afterwards, the code is thrown away, so that the interpreter runs the next allocation and throws there.
//!
//! Rebuilt objects wait for the next collection that comes anyway, unless there are many.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::allocate::{Allocated, HeapFull};
use super::collector::{Cause, collect};
use super::spaces::{RESERVE, heap};
use super::stress::collect_if_due;
use crate::base::{fatal, flags};
use crate::thread::{Debt, Thread};

const OVERDRAWN_BUFFER_SIZE: usize = 256;
/// Rebuilt objects may overdraw so much. A handler of `OutOfMemoryError` often starts by deoptimizing, and must run.
const GRACE: usize = 1 << 20;

/// A new buffer of at least `size` bytes, from eden or else from its reserve.
pub(super) fn take_or_overdraw(thread: &Thread, size: usize, buffer_size: usize, code: Option<usize>) -> Range<usize> {
    let (heap, buffer) = (heap(), &thread.buffer);
    // Under stress there is no buffer, so that the poll after each allocation may collect.
    let is_stressed = flags().heap.scavenge_a_lot;
    let wanted = if is_stressed { size } else { buffer_size };
    let (start, taken) = heap.young.eden.take(wanted).map(|start| (start, wanted)).unwrap_or_else(|| {
        match code {
            Some(code) => buffer.debt.set(Some(Debt { seen: heap.collections.load(Relaxed), code })),
            None => buffer.has_rebuilt_on_credit.set(true),
        }
        let taken = if is_stressed { size } else { size.max(OVERDRAWN_BUFFER_SIZE) };
        let start = heap.young.eden.overdraw(taken);
        (start.unwrap_or_else(|| fatal("out of memory: the reserve behind eden is used up")), taken)
    });
    if is_stressed || buffer.debt.get().is_some() {
        thread.ask_to_collect();
    }
    start..start + taken
}

/// The heap is still full after the collection that compiled code has asked for.
pub struct Unpaid {
    pub address_in_code: usize,
}

/// At a poll that `allocate_without_safepoint` has asked for.
pub fn pay_overdraft(thread: &Thread) -> std::result::Result<(), Unpaid> {
    match thread.buffer.debt.take() {
        Some(Debt { seen, code }) if !makes_room(thread, seen) => return Err(Unpaid { address_in_code: code }),
        None if flags().heap.scavenge_a_lot => collect_if_due(thread),
        _ => {}
    }
    Ok(())
}

/// When the top frame is interpreted, and stands before an instruction. Returning through a stack of invalidated
/// frames need not pass any poll or allocation. After an error, the frame must not go on.
#[inline(always)]
pub fn pay_for_rebuilt_objects(thread: &Thread) -> Allocated<()> {
    if thread.buffer.has_rebuilt_on_credit.get() { pay_beyond_grace(thread) } else { Ok(()) }
}

#[cold]
fn pay_beyond_grace(thread: &Thread) -> Allocated<()> {
    thread.buffer.has_rebuilt_on_credit.set(false);
    let heap = heap();
    let is_due = heap.young.eden.room() < -(GRACE as isize) || heap.used() > heap.max_size + GRACE;
    if is_due && !makes_room(thread, heap.collections.load(Relaxed)) { Err(HeapFull) } else { Ok(()) }
}

fn makes_room(thread: &Thread, seen: u64) -> bool {
    let has_room = collect(thread, Cause::Allocation { size: 0, seen }).is_some();
    if heap().used() > heap().max_size + RESERVE {
        fatal("out of memory: the heap is overdrawn, and nothing can be collected");
    }
    has_room
}
