//! Allocation that reaches no safepoint, for level 4's small objects and for those that a deoptimization rebuilds.
//!
//! When eden is full, the memory comes from a reserve behind it, and the thread's next poll pays with a collection.
//! That spares the compiled code a frame state, and the spilling of its references, at each allocation. If the heap is
//! still full afterwards, the code is thrown away, so that the interpreter runs the next allocation and throws there.
//! Objects that a deoptimization has rebuilt are paid for before their frames go on, which then throw.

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

#[derive(Clone, Copy)]
pub(super) struct Debt {
    /// The count of collections at the time.
    seen: u64,
    /// An address in the code that has allocated.
    code: Option<usize>,
}

/// Zeroed memory in eden. The caller writes a header before the next safepoint.
pub fn allocate_without_safepoint(thread: &Thread, size: usize, code: Option<usize>) -> usize {
    let (heap, buffer) = (&vm().heap, &thread.buffer);
    if let Some(start) = buffer.take(size) {
        return start;
    }
    // Under stress there is no buffer, so that the poll after each allocation may collect.
    let is_stressed = vm().flags.runtime.scavenge_a_lot;
    let wanted = if is_stressed { size } else { BUFFER_SIZE };
    let (start, taken) = heap.take_from_eden(wanted).map(|start| (start, wanted)).unwrap_or_else(|| {
        buffer.debt.set(Some(Debt { seen: heap.collections.load(Relaxed), code }));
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
    match thread.buffer.debt.get() {
        None if vm().flags.runtime.scavenge_a_lot => stress::at_allocation(thread),
        None => {}
        Some(debt) => _ = pay(thread, debt),
    }
}

/// When the top frame is interpreted, and stands before an instruction. Returning through a stack of invalidated
/// frames need not pass any poll.
#[inline(always)]
pub fn pay_for_rebuilt_objects(thread: &Thread) -> Result<()> {
    match thread.buffer.debt.get() {
        Some(debt @ Debt { code: None, .. }) if !pay(thread, debt) => {
            Err(exceptions::out_of_memory(thread, "Java heap space: failed reallocation of scalar replaced objects"))
        }
        _ => Ok(()),
    }
}

/// Says whether there is room afterwards.
#[cold]
fn pay(thread: &Thread, Debt { seen, code }: Debt) -> bool {
    thread.buffer.debt.set(None);
    let has_room = collect(thread, Cause::Allocation { size: 0, seen }).is_some();
    if let (false, Some(address)) = (has_room, code) {
        assumptions::heap_is_full(thread, address);
    }
    if vm().heap.used() > vm().heap.max_size + RESERVE {
        fatal("out of memory: the heap is overdrawn, and nothing can be collected");
    }
    has_room
}
