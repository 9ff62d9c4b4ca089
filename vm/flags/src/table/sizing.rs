//! How much of the machine the VM takes, where no size is given outright.

use super::POSITIVE;
use crate::{Percentage, Size};

flags! {
    SizingFlags:

    /// The memory from which the heap's sizes are computed. 0 means the machine's or the container's.
    MaxRAM max_ram: Size = Size(0);
    /// Without `-Xmx`, the heap's limit as a percentage of `MaxRAM`. It is at least 124 MB, unless `MinRAMPercentage` applies.
    MaxRAMPercentage max_ram_percentage: Percentage = Percentage(25.0);
    /// In place of `MaxRAMPercentage` on a machine so small that this percentage comes to less than 124 MB.
    MinRAMPercentage min_ram_percentage: Percentage = Percentage(50.0);
    /// Without `-Xms`, the initial heap as a percentage of `MaxRAM`. 0 means 64 MB.
    InitialRAMPercentage initial_ram_percentage: Percentage = Percentage(0.0);
    /// Deprecated. If set, `MaxRAMPercentage` is 100 divided by this.
    MaxRAMFraction max_ram_fraction: usize = 4, in POSITIVE;
    /// Deprecated. The same for `MinRAMPercentage`.
    MinRAMFraction min_ram_fraction: usize = 2, in POSITIVE;
    /// Deprecated. The same for `InitialRAMPercentage`.
    InitialRAMFraction initial_ram_fraction: usize = 64, in POSITIVE;
    /// Without `-Xmx`, the most that the heap's limit may come to. 0 means no cap.
    ErgoHeapSizeLimit ergo_heap_size_limit: Size = Size(0);
    /// Limit of the direct `ByteBuffer`s together. Unless set, the heap's limit.
    MaxDirectMemorySize max_direct_memory_size: Size = Size(0);
    /// Heed the limits of the process's control groups on memory and CPUs.
    UseContainerSupport use_container_support: bool = true;
    /// If above 0, the number of CPUs that the program is told of, and that the VM counts its threads by.
    ActiveProcessorCount active_processor_count: i32 = -1;
}
