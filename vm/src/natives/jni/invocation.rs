//! The `JavaVM` of JNI's invocation interface.

use jni_sys::{JNI_EDETACHED, JNI_ERR, JNI_OK};
use once_cell::sync::Lazy;

use crate::thread::Thread;

/// A `JavaVM` points to a pointer to this.
static TABLE: Lazy<[usize; 8]> = Lazy::new(|| {
    let [refuse, attach, environment] =
        [refuse as *const (), attach as _, environment as _].map(|function| function as usize);
    [0, 0, 0, refuse, attach, refuse, environment, attach]
});
static JAVA_VM: Lazy<usize> = Lazy::new(|| TABLE.as_ptr() as usize);

pub extern "C" fn java_vm(_: usize, out: &mut *const usize) -> i32 {
    *out = &*JAVA_VM;
    JNI_OK
}

/// `DestroyJavaVM` and `DetachCurrentThread`: a thread that has Java frames may do neither.
extern "C" fn refuse() -> i32 {
    JNI_ERR
}

extern "C" fn environment(_: usize, out: &mut Option<&Thread>) -> i32 {
    *out = Thread::try_current();
    if out.is_some() { JNI_OK } else { JNI_EDETACHED }
}

extern "C" fn attach(vm: usize, out: &mut Option<&Thread>) -> i32 {
    if environment(vm, out) == JNI_OK {
        return JNI_OK;
    }
    eprintln!("Lanner: AttachCurrentThread is not implemented for threads that native code has started");
    JNI_ERR
}
