//! Every way in which a lower layer calls a higher one, events apart. The boot fills the table in.

use once_cell::sync::OnceCell;

use super::pending::Result;
use super::safepoint::World;
use super::state::Thread;
use crate::model::{ClassRef, MethodRef, RevisionRef};
use crate::object::Value;

pub struct Upcalls {
    /// Runs a Java method, in whichever tier it is.
    pub invoke: fn(&Thread, MethodRef, &[Value]) -> Result<Value>,
    /// At a poll that `Thread::ask_to_collect` has asked for.
    pub settle_overdraft: fn(&Thread),
    /// At the end of each pause. If that has ended a marking, it frees the classes and the code that were not reached.
    pub after_collection: fn(&World, bool),
    /// Within a full collection, while all objects are old: before its marking, and again after its compaction.
    pub before_full_collection: fn(&World),
    pub after_full_collection: fn(&World),
    /// Before the VM throws an `OutOfMemoryError` with this message.
    pub out_of_memory: fn(&Thread, &str),
    /// Before any instance of a new class can exist.
    pub class_added: fn(&Thread, ClassRef),
    pub class_initialized: fn(&Thread, ClassRef),
    /// Runs the JDK's verifier for old class files, which is native code.
    pub verify_by_inference: fn(&Thread, RevisionRef) -> Result<()>,
    /// What a `JNIEnv` points to.
    pub jni_functions: fn() -> *const jni_sys::JNINativeInterface_,
}

static UPCALLS: OnceCell<Upcalls> = OnceCell::new();

impl Upcalls {
    /// Before the first Java thread starts.
    pub fn install(self) {
        UPCALLS.get_or_init(|| self);
    }
}

#[inline]
pub fn upcalls() -> &'static Upcalls {
    UPCALLS.get().expect("the boot installs the upcalls first")
}
