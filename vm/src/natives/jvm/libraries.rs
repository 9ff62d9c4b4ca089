//! Native libraries: opening them, and the services of C that they import from the VM, such as raw locks and `printf`.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

use libloading::os::unix::Library;
use once_cell::sync::OnceCell;
use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use super::signals::{register_handler, signal_named};
use crate::base::{fatal, jdk};
use crate::model::Exception;
use crate::natives::convert::from_c;
use crate::natives::jni;
use crate::natives::jni::calls::{VaList, forward_variadic};
use crate::runtime::Throw;
use crate::thread::Thread;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, list: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int;
    fn fegetenv(environment: *mut FloatEnvironment) -> c_int;
    fn fesetenv(environment: *const FloatEnvironment) -> c_int;
}

/// C's `fenv_t`.
type FloatEnvironment = [u32; 8];

/// A library that was linked with `-ffast-math` makes its thread flush tiny numbers to zero, from the time that it is loaded.
fn keeping_float_modes<T>(load: impl FnOnce() -> T) -> T {
    let mut environment = FloatEnvironment::default();
    // SAFETY: it has the size of the C type.
    unsafe { fegetenv(&mut environment) };
    let result = load();
    // SAFETY: `fegetenv` has filled it.
    unsafe { fesetenv(&environment) };
    result
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, throws: bool) -> *mut c_void {
    // SAFETY: the path is a C string. Loading a library runs its code, which is what the program has asked for.
    let (path, opened) = unsafe {
        let path = OsStr::from_bytes(CStr::from_ptr(path).to_bytes());
        (path, keeping_float_modes(|| Library::new(path)))
    };
    opened.map(Library::into_raw).unwrap_or_else(|error| {
        let message = format!("{}: {}", path.display(), load_failure(&error));
        if throws {
            Thread::in_native_code(|thread| {
                from_c(thread, || Err::<(), _>(thread.throw(Exception::UnsatisfiedLink, message)))
            });
        }
        std::ptr::null_mut()
    })
}

/// For an image whose classes are compressed. Null if it cannot be opened.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    // SAFETY: it is the JDK's own library.
    unsafe { Library::new(jdk().library_folder().join("libzip.so")) }.map_or(std::ptr::null_mut(), Library::into_raw)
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

/// The only library that the VM opens. The class library asks for the others.
static LIBJAVA: OnceCell<Library> = OnceCell::new();

pub fn open_libjava() -> std::result::Result<(), String> {
    let path = jdk().library_folder().join("libjava.so");
    // SAFETY: it is the JDK's own library, and its imports bind to this executable.
    let opened = LIBJAVA.get_or_try_init(|| unsafe { Library::new(&path) });
    opened.map(drop).map_err(|error| format!("Could not load {}: {}", path.display(), load_failure(&error)))
}

/// The dynamic linker's own words.
pub fn load_failure(error: &libloading::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string)
}

pub fn in_libjava(name: &str) -> Option<usize> {
    // SAFETY: the symbol is read only as an address.
    unsafe { LIBJAVA.get()?.get::<*const ()>(name) }.ok().map(|symbol| *symbol as usize)
}

/// One of `StrictMath`'s functions in `libjava.so`. One that takes a single argument ignores the second.
pub fn strict_math_function(name: &str) -> extern "C" fn(usize, usize, f64, f64) -> f64 {
    let symbol = format!("Java_java_lang_StrictMath_{name}");
    let address = in_libjava(&symbol).unwrap_or_else(|| fatal(format!("this JDK has no {symbol}")));
    // SAFETY: each takes one or two doubles and gives one, and uses neither the environment nor the class.
    unsafe { std::mem::transmute::<usize, extern "C" fn(usize, usize, f64, f64) -> f64>(address) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const c_char) -> i32 {
    // SAFETY: the caller passes a C string.
    signal_named(unsafe { CStr::from_ptr(name) }.to_bytes()).unwrap_or(-1)
}

/// Gives the handler that was replaced.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RegisterSignal(signal: c_int, handler: usize) -> usize {
    // SAFETY: the handler is ours, or is one that an earlier call gave.
    register_handler(signal, handler, |handler| unsafe { libc::signal(signal, handler) })
}
