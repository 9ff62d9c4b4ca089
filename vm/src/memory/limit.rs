//! What `ulimit -v` allows the process.

/// In bytes.
fn address_space_limit() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

/// Left to itself, `malloc` reserves 64 MB for each new thread, up to eight times the number of cores.
pub fn fit_allocator_to_limit() {
    if address_space_limit().is_some() {
        // SAFETY: `mallopt` has no preconditions.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 2) };
    }
}
