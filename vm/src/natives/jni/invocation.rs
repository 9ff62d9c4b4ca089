//! The `JavaVM` of JNI's invocation interface.

use jni_sys::{JNI_EDETACHED, JNI_EEXIST, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVMInitArgs};
use once_cell::sync::Lazy;

use super::{is_supported, pointers};
use crate::runtime::foreign;
use crate::thread::{Thread, exit_handlers};

/// A `JavaVM` points to a pointer to this.
static TABLE: Lazy<[usize; 8]> = Lazy::new(|| {
    let functions = [
        destroy as *const (),
        pointers::attach::<false> as _,
        detach as _,
        environment as _,
        pointers::attach::<true> as _,
    ];
    std::array::from_fn(|index| index.checked_sub(3).map_or(0, |index| functions[index] as usize))
});
static JAVA_VM: Lazy<usize> = Lazy::new(|| TABLE.as_ptr() as usize);

pub extern "C" fn java_vm(_: usize, out: &mut *const usize) -> i32 {
    *out = &*JAVA_VM;
    JNI_OK
}

exported! {
    fn JNI_GetCreatedJavaVMs(out: Option<&mut *const usize>, room: i32, count: Option<&mut i32>) -> i32 {
        let exists = !exit_handlers::have_begun();
        if let Some(out) = out && room > 0 && exists {
            java_vm(0, out);
        }
        if let Some(count) = count {
            *count = exists.into();
        }
        JNI_OK
    }

    /// Native code runs only inside Lanner, so there is a VM already.
    fn JNI_CreateJavaVM() -> i32 {
        JNI_EEXIST
    }

    fn JNI_GetDefaultJavaVMInitArgs(arguments: &JavaVMInitArgs) -> i32 {
        if is_supported(arguments.version) && arguments.version != jni_sys::JNI_VERSION_1_1 { JNI_OK } else { JNI_ERR }
    }
}

/// The launcher owns the VM.
extern "C" fn destroy() -> i32 {
    JNI_ERR
}

extern "C" fn environment(_: usize, out: &mut *const Thread, version: i32) -> i32 {
    *out = std::ptr::null();
    if Thread::current_address().is_null() || exit_handlers::have_begun() {
        return JNI_EDETACHED;
    }
    if !is_supported(version) {
        return JNI_EVERSION;
    }
    *out = Thread::current_environment();
    JNI_OK
}

extern "C" fn detach() -> i32 {
    let is_detached = Thread::current_address().is_null() || (!exit_handlers::have_begun() && foreign::detach());
    if is_detached { JNI_OK } else { JNI_ERR }
}
