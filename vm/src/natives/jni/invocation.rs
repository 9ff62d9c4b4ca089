//! The `JavaVM` of JNI's invocation interface.

use jni_sys::{JNI_EDETACHED, JNI_EEXIST, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVMAttachArgs, JavaVMInitArgs};
use once_cell::sync::Lazy;

use super::{is_supported, resolve};
use crate::exit_handlers;
use crate::heap::Local;
use crate::natives::convert::c_text;
use crate::thread::{Thread, foreign};

/// A `JavaVM` points to a pointer to this.
static TABLE: Lazy<[usize; 8]> = Lazy::new(|| {
    let functions = [destroy as *const (), attach::<false> as _, detach as _, environment as _, attach::<true> as _];
    std::array::from_fn(|index| index.checked_sub(3).map_or(0, |index| functions[index] as usize))
});
static JAVA_VM: Lazy<usize> = Lazy::new(|| TABLE.as_ptr() as usize);

pub extern "C" fn java_vm(_: usize, out: &mut *const usize) -> i32 {
    *out = &*JAVA_VM;
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(out: Option<&mut *const usize>, room: i32, count: Option<&mut i32>) -> i32 {
    let exists = !exit_handlers::have_begun();
    out.filter(|_| room > 0 && exists).map(|out| java_vm(0, out));
    count.into_iter().for_each(|count| *count = exists.into());
    JNI_OK
}

/// Native code runs only inside Lanner, so there is a VM already.
#[unsafe(no_mangle)]
extern "C" fn JNI_CreateJavaVM() -> i32 {
    JNI_EEXIST
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: &JavaVMInitArgs) -> i32 {
    if is_supported(arguments.version) && arguments.version != jni_sys::JNI_VERSION_1_1 { JNI_OK } else { JNI_ERR }
}

/// The launcher owns the VM.
extern "C" fn destroy() -> i32 {
    JNI_ERR
}

extern "C" fn environment(_: usize, out: &mut Option<&Thread>, version: i32) -> i32 {
    let current = Thread::try_current().filter(|_| !exit_handlers::have_begun());
    *out = current.filter(|_| is_supported(version));
    match current {
        None => JNI_EDETACHED,
        Some(_) if out.is_none() => JNI_EVERSION,
        Some(_) => JNI_OK,
    }
}

unsafe extern "C" fn attach<const IS_DAEMON: bool>(
    _: usize,
    out: &mut Option<&Thread>,
    arguments: Option<&JavaVMAttachArgs>,
) -> i32 {
    if exit_handlers::have_begun() {
        return JNI_ERR;
    }
    let arguments = arguments.filter(|arguments| is_supported(arguments.version));
    // SAFETY: JNI requires null or a C string, and null or a global reference, which is read once the thread runs.
    *out = Thread::try_current().or_else(|| unsafe {
        let name = arguments.filter(|it| !it.name.is_null()).map(|it| c_text(it.name));
        foreign::attach(name, || Local::from_bits(resolve(arguments?.group as usize)), IS_DAEMON)
    });
    if out.is_some() { JNI_OK } else { JNI_ERR }
}

extern "C" fn detach() -> i32 {
    let is_detached = Thread::try_current().is_none() || (!exit_handlers::have_begun() && foreign::detach());
    if is_detached { JNI_OK } else { JNI_ERR }
}
