//! Services for native code: loading libraries, raw locks and formatted output.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

use libloading::os::unix::Library;
use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use crate::java::exceptions::Exception;
use crate::natives::convert::from_c;
use crate::natives::jni::calls::{VaList, forward_variadic};
use crate::natives::{jni, library};
use crate::thread::Thread;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, list: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, throws: bool) -> *mut c_void {
    // SAFETY: the path is a C string. Loading a library runs its code, which is what the program has asked for.
    let (path, opened) = unsafe {
        let path = OsStr::from_bytes(CStr::from_ptr(path).to_bytes());
        (path, Library::new(path))
    };
    opened.map(Library::into_raw).unwrap_or_else(|error| {
        let (thread, message) = (Thread::current(), format!("{}: {}", path.display(), library::load_failure(&error)));
        from_c(thread, || if throws { Err(thread.throw(Exception::UnsatisfiedLink, message)) } else { Ok(()) });
        std::ptr::null_mut()
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(handle: *mut c_void) {
    // SAFETY: the handle came from `JVM_LoadLibrary`.
    drop(unsafe { Library::from_raw(handle) });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller passes an open library and a C string.
    unsafe { libc::dlsym(handle, name) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    jni::is_supported(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_: Box<RawMutex>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(lock: &RawMutex) -> i32 {
    lock.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(lock: &RawMutex) {
    // SAFETY: the caller holds it.
    unsafe { lock.unlock() };
}

/// Unlike C's, it gives -1 when the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    // SAFETY: the caller keeps C's rules.
    Some(unsafe { vsnprintf(buffer, size, format, list) }).filter(|&length| (length as usize) < size).unwrap_or(-1)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller keeps C's rules.
    unsafe { vfprintf(file, format, list) }
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_snprintf() {
    forward_variadic!(3, "rcx", jio_vsnprintf)
}

#[unsafe(no_mangle)]
#[unsafe(naked)]
unsafe extern "C" fn jio_fprintf() {
    forward_variadic!(2, "rdx", jio_vfprintf)
}
