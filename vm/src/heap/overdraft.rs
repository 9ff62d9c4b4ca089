//! Allocation that reaches no safepoint, for level 4's small objects and for those that a deoptimization rebuilds.
//!
//! When eden is full, the memory comes from a reserve behind it, and the thread's next poll pays with a collection.
//! That spares the compiled code a frame state, and the spilling of its references, at each allocation. If the heap is
//! still full afterwards, the code is thrown away, so that the interpreter runs the next allocation and throws there.
//!
//! Rebuilt objects wait for the next collection that comes anyway, unless there are many.

use std::sync::atomic::Ordering::Relaxed;

use super::allocate::BUFFER_SIZE;
use super::{Cause, collect};
use crate::java::exceptions;
use crate::jit::assumptions;
use crate::thread::Thread;
use crate::{Result, fatal, stress, vm};

/// Between two polls a thread allocates what two methods do without a loop, which is seldom more than a kilobyte.
pub(super) const RESERVE: usize = 32 << 20;
const OVERDRAWN_BUFFER_SIZE: usize = 256;
/// Rebuilt objects may overdraw so much. A handler of `OutOfMemoryError` often starts by deoptimizing, and must run.
const GRACE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct Debt {
    /// The count of collections at the time.
    seen: u64,
    /// An address in the code that has allocated.
    code: usize,
}

/// Zeroed memory in eden. The caller writes a header before the next safepoint. `code` is `None` for a rebuilt object.
pub fn allocate_without_safepoint(thread: &Thread, size: usize, code: Option<usize>) -> usize {
    let (heap, buffer) = (&vm().heap, &thread.buffer);
    if let Some(start) = buffer.take(size) {
        return start;
    }
    // Under stress there is no buffer, so that the poll after each allocation may collect.
    let is_stressed = vm().flags.runtime.scavenge_a_lot;
    let wanted = if is_stressed { size } else { BUFFER_SIZE };
    let (start, taken) = heap.take_from_eden(wanted).map(|start| (start, wanted)).unwrap_or_else(|| {
        match code {
            Some(code) => buffer.debt.set(Some(Debt { seen: heap.collections.load(Relaxed), code })),
            None => buffer.has_rebuilt_on_credit.set(true),
        }
        let taken = if is_stressed { size } else { size.max(OVERDRAWN_BUFFER_SIZE) };
        (heap.eden_top.fetch_add(taken, Relaxed), taken)
    });
    if start + taken > heap.eden.end + RESERVE {
        fatal("out of memory: the reserve behind eden is used up");
    }
    if is_stressed || buffer.debt.get().is_some() {
        thread.ask_to_collect();
    }
    // SAFETY: the range was just taken from eden or its reserve.
    unsafe { buffer.refill(start..start + taken, size) }
}

/// At a poll that `allocate_without_safepoint` has asked for.
pub fn pay_overdraft(thread: &Thread) {
    match thread.buffer.debt.take() {
        None if vm().flags.runtime.scavenge_a_lot => stress::at_allocation(thread),
        None => {}
        Some(Debt { seen, code }) if !makes_room(thread, seen) => assumptions::heap_is_full(thread, code),
        Some(_) => {}
    }
}

/// When the top frame is interpreted, and stands before an instruction. Returning through a stack of invalidated
/// frames need not pass any poll or allocation. After an error, the frame must not go on.
#[inline(always)]
pub fn pay_for_rebuilt_objects(thread: &Thread) -> Result<()> {
    if thread.buffer.has_rebuilt_on_credit.get() { pay_beyond_grace(thread) } else { Ok(()) }
}

#[cold]
fn pay_beyond_grace(thread: &Thread) -> Result<()> {
    thread.buffer.has_rebuilt_on_credit.set(false);
    let heap = &vm().heap;
    let is_due =
        heap.eden_top.load(Relaxed) > heap.eden_end.load(Relaxed) + GRACE || heap.used() > heap.max_size + GRACE;
    match is_due && !makes_room(thread, heap.collections.load(Relaxed)) {
        true => {
            Err(exceptions::out_of_memory(thread, "Java heap space: failed reallocation of scalar replaced objects"))
        }
        false => Ok(()),
    }
}

fn makes_room(thread: &Thread, seen: u64) -> bool {
    let has_room = collect(thread, Cause::Allocation { size: 0, seen }).is_some();
    if vm().heap.used() > vm().heap.max_size + RESERVE {
        fatal("out of memory: the heap is overdrawn, and nothing can be collected");
    }
    has_room
}
