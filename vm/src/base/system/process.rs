//! What the VM asks of the system about the process and its user.

use std::ffi::{CStr, c_int};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

/// Ends the process at once, without exit handlers.
pub fn halt(status: i32) -> ! {
    // SAFETY: flushing all of C's streams, and exiting, have no preconditions.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status)
    }
}

/// The linker sends the executable's own registrations here, where they are dropped. They are LLVM's destructors, which
/// would pull its state from under a compile.
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit() -> c_int {
    0
}

#[inline]
fn read_clock(clock: libc::clockid_t) -> libc::timespec {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(clock, &mut now) };
    now
}

/// The clock of `System.nanoTime`.
#[inline]
pub fn nano_time() -> i64 {
    let now = read_clock(libc::CLOCK_MONOTONIC);
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

/// Seconds since 1970, and nanoseconds since the last of them.
#[inline]
pub fn wall_time() -> (i64, i64) {
    let now = read_clock(libc::CLOCK_REALTIME);
    (now.tv_sec, now.tv_nsec)
}

/// `System.currentTimeMillis`.
#[inline]
pub fn wall_milliseconds() -> i64 {
    let (seconds, nanoseconds) = wall_time();
    seconds * 1000 + nanoseconds / 1_000_000
}

/// To the hard limit, as HotSpot does.
pub fn raise_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are to an `rlimit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
        }
    }
}

pub fn own_user() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

pub fn own_group() -> u32 {
    // SAFETY: `getegid` has no preconditions.
    unsafe { libc::getegid() }
}

pub fn user_name() -> Option<String> {
    let (mut entry, mut buffer, mut found) = (std::mem::MaybeUninit::uninit(), [0; 4096], std::ptr::null_mut());
    // SAFETY: the pointers are to locals, and an entry that was found has a name, in `buffer`.
    unsafe {
        libc::getpwuid_r(own_user(), entry.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &mut found);
        Some(CStr::from_ptr(found.as_ref()?.pw_name).to_str().ok()?.into())
    }
}

pub fn peer_user(stream: &UnixStream) -> Option<u32> {
    let (mut peer, mut size) = (libc::ucred { pid: 0, uid: 0, gid: 0 }, size_of::<libc::ucred>() as u32);
    // SAFETY: the pointers are to locals of the type and size that the option has.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    (status == 0).then_some(peer.uid)
}

/// The system's load over the last 1, 5 and 15 minutes, or the first `count` of those. `None` if it will not say.
pub fn load_averages(count: i32) -> Option<Vec<f64>> {
    let mut samples = [0.0; 3];
    // SAFETY: there is room for three.
    let count = unsafe { libc::getloadavg(samples.as_mut_ptr(), count.min(3)) };
    Some(samples[..usize::try_from(count).ok()?].to_vec())
}

/// The executable or library that holds an address, and where it starts.
pub fn file_at(address: usize) -> Option<(String, usize)> {
    // SAFETY: zeros are a valid `Dl_info`, any address may be asked about, and `dladdr` leaves C strings or nulls.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address as *const _, &mut found) == 0 || found.dli_fname.is_null() {
            return None;
        }
        Some((CStr::from_ptr(found.dli_fname).to_string_lossy().into(), found.dli_fbase as usize))
    }
}
