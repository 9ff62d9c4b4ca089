//! The memory and the processors that this process may use.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::cgroup::Cgroups;

static CGROUPS: LazyLock<Cgroups> = LazyLock::new(|| Cgroups::of_this_process(Path::new("/")));
static HEEDS_CGROUPS: AtomicBool = AtomicBool::new(true);
static FIXED_PROCESSORS: AtomicUsize = AtomicUsize::new(0);

/// Before the first question.
pub fn heed_cgroups(heeds: bool) {
    HEEDS_CGROUPS.store(heeds, Relaxed);
}

/// Makes `processors` give this count, unless it is 0.
pub fn fix_processors(count: usize) {
    FIXED_PROCESSORS.store(count, Relaxed);
}

fn cgroups() -> Option<&'static Cgroups> {
    HEEDS_CGROUPS.load(Relaxed).then(|| &*CGROUPS)
}

/// Whether a cgroup limits the memory or the processors.
pub fn is_confined() -> bool {
    cgroups().is_some_and(|it| it.memory_limit().is_some() || it.processor_limit().is_some())
}

/// The machine's bytes, or fewer if a cgroup says so.
pub fn memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let machine = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    cgroups().and_then(Cgroups::memory_limit).map_or(machine, |limit| limit.min(machine))
}

/// The bytes that the process has in memory now. 0 if the system does not say.
pub fn resident_memory() -> usize {
    let pages = std::fs::read_to_string("/proc/self/statm").ok().and_then(|text| text.split(' ').nth(1)?.parse().ok());
    pages.unwrap_or(0) * 4096
}

/// Those of the affinity mask, or fewer if a cgroup has a quota. Both can change while the process runs. But counting
/// reads several files, and libraries ask on hot paths, so an answer serves for a moment.
pub fn processors() -> usize {
    const FRESH_FOR: Duration = Duration::from_millis(20);
    static LAST: Mutex<Option<(Instant, usize)>> = Mutex::new(None);
    if let count @ 1.. = FIXED_PROCESSORS.load(Relaxed) {
        return count;
    }
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    last.take_if(|(time, _)| time.elapsed() > FRESH_FOR);
    last.get_or_insert_with(|| (Instant::now(), count_processors())).1
}

fn count_processors() -> usize {
    // SAFETY: a set of zeros is valid, and the size is the set's.
    let allowed = unsafe {
        let mut set = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of::<libc::cpu_set_t>(), &mut set) {
            0 => libc::CPU_COUNT(&set) as usize,
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN) as usize,
        }
    };
    cgroups().and_then(Cgroups::processor_limit).map_or(allowed, |limit| limit.min(allowed)).max(1)
}

/// What `ulimit -v` allows.
pub fn address_space() -> usize {
    soft_limit(libc::RLIMIT_AS)
}

/// What `ulimit -d` allows.
pub fn writable_memory() -> usize {
    soft_limit(libc::RLIMIT_DATA)
}

fn soft_limit(resource: libc::__rlimit_resource_t) -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(resource, &mut limit) };
    limit.rlim_cur as usize
}
