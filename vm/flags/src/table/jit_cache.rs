//! What one run leaves for the next.

use super::COUNT;
use crate::Size;

flags! {
    JitCacheFlags:

    /// A folder in which level-4 code is saved, with its profiles and failed speculations, and from which it is loaded.
    JitCache folder: String = String::new();
    /// The size of the `JitCache` above which its oldest entries are deleted.
    JitCacheSize size: Size = Size(1 << 30);
    /// How long a method stays unprofiled for a saved entry that is getting no nearer to being usable.
    JitCacheWaitMillis wait_millis: u32 = 1000, in COUNT;
}
