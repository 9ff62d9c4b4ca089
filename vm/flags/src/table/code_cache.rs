//! Where compiled code goes, and when it leaves.

use crate::Size;

flags! {
    CodeCacheFlags:

    /// Space for compiled code, up to 2048 MB, of which 1024 MB are used. Unless set, 48 MB with only one compiler.
    ReservedCodeCacheSize reserved_size: Size = Size(240 << 20);
    /// The part of each segment that is committed at start. The rest is committed as it is needed.
    InitialCodeCacheSize initial_size: Size = Size(2496 << 10);
    /// Divide the cache into three segments. Unless set, on with tiering and at least 240 MB.
    SegmentedCodeCache is_segmented: bool = false;
    /// The segment for the VM's stubs.
    NonNMethodCodeHeapSize non_nmethod_size: Size = Size(400 << 10);
    /// The segment for levels 2 and 3. The segments that are not set share what the others leave.
    ProfiledCodeHeapSize profiled_size: Size = Size(0);
    /// The segment for levels 1 and 4.
    NonProfiledCodeHeapSize non_profiled_size: Size = Size(0);
    /// Evict cold code when the cache is nearly full.
    UseCodeCacheFlushing evicts_cold_code: bool = true;
    /// Free code that is not entrant, once no frame is in it. When off, nothing is evicted either.
    MethodFlushing frees_code: bool = true;
    /// Print the use of each segment at exit.
    PrintCodeCache print_at_exit: bool = false;
}
