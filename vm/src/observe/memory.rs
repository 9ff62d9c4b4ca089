//! The heap as text.

use crate::base::metadata_used;
use crate::heap::heap;

/// In the order of `Usages`.
pub const SPACES: [&str; 3] = ["Eden Space", "Survivor Space", "Old Gen"];

pub fn heap_text() -> String {
    let heap = heap();
    let (capacity, used, resident) = (heap.capacity() >> 10, heap.used() >> 10, heap.resident() >> 10);
    let mut text =
        format!(" heap total {capacity}K, used {used}K, resident {resident}K, max {}K\n", heap.max_size >> 10);
    for (name, usage) in SPACES.iter().zip(heap.statistics().now) {
        text += &format!("  {name:<14} total {}K, used {}K\n", usage.committed >> 10, usage.used >> 10);
    }
    text + &format!(" Metaspace       used {}K\n", metadata_used() >> 10)
}
