//! Where the heap's parts lie: `[old | survivor | survivor | eden]`, so that an object is young when its address is high
//! enough.

use std::ops::Range;

use lanner_flags::{Flags, HeapFlags};
use lanner_host::limits;

use crate::base::{CARDS, HEAP_START, HUGE_PAGE, NARROW_LIMIT};
use crate::heap::policy::{FIRST_EDEN, MB, SMALLEST_EDEN, USUAL_EDEN};
use crate::object::CARD_SIZE;

const SMALLEST_HEAP: usize = 2 * MB;
const LARGEST_EDEN: usize = 512 * MB;
/// Whatever the flags say. The card table has to cover it.
const EDEN_LIMIT: usize = 8192 * MB;
/// How far eden can be overdrawn. Between two polls a thread allocates what two methods do without a loop, which is
/// seldom more than a kilobyte.
pub const RESERVE: usize = 32 * MB;

pub struct Layout {
    pub max_size: usize,
    pub initial_size: usize,
    /// Eden's first size, and the largest.
    pub eden_sizes: [usize; 2],
    /// Past `max_size` it has room for all young objects, so that promotion cannot fail.
    pub old: Range<usize>,
    pub survivors: [Range<usize>; 2],
    /// With its reserve.
    pub eden: Range<usize>,
}

/// What promoting so many bytes may take of the old generation, with the gaps that threads leave.
pub fn room_to_promote(size: usize) -> usize {
    size + size / 2 + 16 * MB
}

/// Gives the flags the sizes that the heap will have, and turns `UseCompressedOops` off if it reaches too far for that.
pub fn size_heap(flags: &mut Flags) {
    // Threads, code and metadata need the rest of what `ulimit` allows.
    let allowed = limits::address_space().min(limits::writable_memory()) / 4;
    let eden = if flags.is_set("NewRatio") { EDEN_LIMIT } else { largest_eden(&flags.heap) };
    flags.size_heap(limits::memory(), allowed.min(largest_heap(eden)));
    let is_too_wide = |flags: &HeapFlags| Layout::of(flags).is_ok_and(|layout| layout.eden.end > NARROW_LIMIT);
    // Narrow references are worth more than the large eden that `NewRatio` would allow.
    if !flags.is_set("MaxNewSize") && flags.heap.max_heap_size.0 < NARROW_LIMIT {
        while flags.heap.max_new_size.0 > LARGEST_EDEN && is_too_wide(&flags.heap) {
            flags.heap.max_new_size.0 = (flags.heap.max_new_size.0 / 2).max(LARGEST_EDEN);
        }
    }
    if is_too_wide(&flags.heap) {
        flags.widen_references();
    }
}

/// Before the heap's own size limits it.
fn largest_eden(flags: &HeapFlags) -> usize {
    // Under `ulimit -v`, threads need the addresses more.
    let default = (limits::address_space() / 32).clamp(USUAL_EDEN, LARGEST_EDEN);
    if flags.max_new_size.0 == 0 { default.max(flags.new_size.0) } else { flags.max_new_size.0 }.min(EDEN_LIMIT)
}

fn largest_heap(eden: usize) -> usize {
    CARDS.len() * CARD_SIZE - HEAP_START - 4 * eden - 4 * RESERVE
}

impl Layout {
    /// After `size_heap`. The error is for the user.
    pub fn of(flags: &HeapFlags) -> Result<Layout, String> {
        let (first_eden, chosen_eden, largest_eden) = (flags.new_size.0, flags.max_new_size.0, largest_eden(flags));
        let (least, initial, max_size) = (flags.min_heap_size.0, flags.initial_heap_size.0, flags.max_heap_size.0);
        let largest = largest_heap(largest_eden);
        match () {
            () if max_size < SMALLEST_HEAP => return Err("Too small maximum heap".into()),
            () if max_size > largest => return Err(format!("The heap can have at most {} GB", largest >> 30)),
            () if initial > max_size => {
                return Err("Initial heap size set to a larger value than the maximum heap size".into());
            }
            () if least > initial => return Err("Incompatible minimum and initial heap sizes specified".into()),
            () => {}
        }
        let share = if first_eden.max(chosen_eden) == 0 { 4 } else { 2 };
        let largest_eden = (max_size / share).min(largest_eden).next_multiple_of(MB);
        let first_eden =
            if first_eden == 0 { (least / 4).clamp(FIRST_EDEN, USUAL_EDEN) } else { first_eden.max(SMALLEST_EDEN) };
        let mut end = HEAP_START;
        let mut next = |size: usize| {
            let start = end;
            end += size.next_multiple_of(HUGE_PAGE);
            start..end
        };
        Ok(Layout {
            max_size,
            initial_size: initial,
            eden_sizes: [first_eden.min(largest_eden), largest_eden],
            old: next(max_size + room_to_promote(largest_eden + largest_eden / 4 + RESERVE)),
            survivors: [next(largest_eden / 4), next(largest_eden / 4)],
            eden: next(largest_eden + RESERVE),
        })
    }
}
