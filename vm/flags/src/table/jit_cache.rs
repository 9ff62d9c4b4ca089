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
    /// Carry each method's counts over to the program's next run.
    JitCacheCounts carries_counts: bool = true;
    /// The most that a run waits at exit for level 4 to finish its queue. Over many runs, a program waits for a twentieth of its time at most.
    JitCacheExitMillis exit_millis: u32 = 1000, in COUNT;
    /// Take classes from [a snapshot](class-snapshot.md), and save one. `-Xshare:off` turns it off.
    UseClassSnapshot use_class_snapshot: bool = true;
    /// The folder for snapshots of the JDK's classes. If empty, it is `lanner` in `$XDG_CACHE_HOME` or `~/.cache`.
    ClassSnapshotFolder class_snapshot_folder: String = String::new();
    /// Print a line on stderr at exit: what the class snapshot and the `JitCache` have given, and why not more.
    PrintCacheSummary print_cache_summary: bool = false;
}
