//! The Java Native Interface. A `jobject` is the address of a root's slot, and a `jmethodID` or `jfieldID` is the
//! address of the metadata.
//!
//! Where the table has a function for each type, one of ours serves them all: the method, field or array knows its type.

mod arrays;
pub(super) mod calls;
mod exceptions;
mod invocation;
mod objects;
mod strings;

use std::cell::{Cell, RefCell};
use std::mem::offset_of;

use jni_sys::JNINativeInterface_;
use once_cell::sync::Lazy;

use crate::heap::Local;
use crate::thread::Thread;

pub const VERSION: i32 = jni_sys::JNI_VERSION_10;

/// What is added to the slot's address in a reference that is not local.
const GLOBAL_TAG: usize = 1;
const WEAK_TAG: usize = 2;
const TAG_BITS: usize = GLOBAL_TAG | WEAK_TAG;

pub fn is_supported(version: i32) -> bool {
    use jni_sys::*;
    [JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6, JNI_VERSION_1_8, JNI_VERSION_9, VERSION]
        .contains(&version)
}

#[derive(Default)]
pub struct LocalReferences {
    /// `None` is a deleted one.
    references: RefCell<Vec<Option<Local>>>,
    /// Where each pushed local frame starts.
    frames: RefCell<Vec<usize>>,
    /// While it is not 0, the thread counts as running even in native code, so that nothing moves.
    critical_sections: Cell<u32>,
    /// Whether the thread is in native code, and not in a call that this has made of the VM.
    pub(crate) is_outside: Cell<bool>,
}

impl LocalReferences {
    pub(super) fn add(&self, object: Option<Local>) -> usize {
        let handle = object.as_ref().map_or(0, |object| object.slot().as_ptr() as usize);
        self.references.borrow_mut().extend(object.map(Some));
        handle
    }

    fn delete(&self, handle: usize) {
        let mut references = self.references.borrow_mut();
        let is_it =
            |entry: &Option<Local>| entry.as_ref().is_some_and(|object| object.slot().as_ptr() as usize == handle);
        match references.iter().rposition(is_it) {
            // Only the last entry is removed, since marks count positions.
            Some(last) if last + 1 == references.len() => drop(references.pop()),
            Some(earlier) => references[earlier] = None,
            None => {}
        }
    }

    pub(super) fn mark(&self) -> (usize, usize) {
        (self.references.borrow().len(), self.frames.borrow().len())
    }

    pub(crate) fn release_to(&self, (references, frames): (usize, usize)) {
        self.references.borrow_mut().truncate(references);
        self.frames.borrow_mut().truncate(frames);
    }

    /// Runs the VM's side of a call from native code.
    pub(super) fn entered<T>(&self, thread: &Thread, operation: impl FnOnce() -> T) -> T {
        if !thread.is_running() {
            thread.resume_running();
        }
        self.is_outside.set(false);
        let result = operation();
        self.is_outside.set(true);
        if self.critical_sections.get() == 0 {
            thread.stop_running();
        }
        result
    }
}

/// # Safety
/// `handle` is null or a live JNI reference, and the thread is running.
pub(super) unsafe fn resolve(handle: usize) -> u64 {
    // SAFETY: the caller's promise.
    if handle == 0 { 0 } else { unsafe { *((handle & !TAG_BITS) as *const u64) } }
}

/// For a function that says by its result whether it has thrown.
fn status(outcome: crate::Result<()>) -> i32 {
    outcome.map_or(jni_sys::JNI_ERR, |()| jni_sys::JNI_OK)
}

const TABLE_LENGTH: usize = size_of::<JNINativeInterface_>() / 8;

struct Table([usize; TABLE_LENGTH]);

/// Fills `count` entries, `stride` apart, from the one named.
macro_rules! fill {
    ($table:ident; $($first:ident $([$count:literal $(by $stride:literal)?])? = $function:expr,)*) => {$(
        for index in 0..1 $(* $count)? {
            $table.0[offset_of!(JNINativeInterface_, v9.$first) / 8 + index $($(* $stride)?)?] = $function as *const () as usize;
        }
    )*};
}

pub fn function_table() -> *const JNINativeInterface_ {
    use calls::{NEW, STATIC, VIRTUAL};
    static TABLE: Lazy<Table> = Lazy::new(|| {
        let mut table = Table([0; TABLE_LENGTH]);
        fill! { table;
            GetVersion = objects::version,
            DefineClass = objects::define_class,
            FindClass = objects::find_class,
            FromReflectedMethod = objects::from_reflected_method,
            FromReflectedField = objects::from_reflected_field,
            ToReflectedMethod = objects::to_reflected_method,
            ToReflectedField = objects::to_reflected_field,
            GetSuperclass = objects::superclass,
            IsAssignableFrom = objects::is_assignable,
            GetModule = objects::module,
            Throw = exceptions::throw,
            ThrowNew = exceptions::throw_new,
            ExceptionOccurred = exceptions::pending,
            ExceptionCheck = exceptions::is_pending,
            ExceptionDescribe = exceptions::describe,
            ExceptionClear = exceptions::clear,
            FatalError = exceptions::fatal_error,
            PushLocalFrame = objects::push_local_frame,
            PopLocalFrame = objects::pop_local_frame,
            EnsureLocalCapacity = objects::ensure_local_capacity,
            NewLocalRef = objects::new_local,
            DeleteLocalRef = objects::delete_local,
            NewGlobalRef = objects::new_global,
            NewWeakGlobalRef = objects::new_weak,
            DeleteGlobalRef = objects::delete_global,
            DeleteWeakGlobalRef = objects::delete_global,
            GetObjectRefType = objects::reference_type,
            IsSameObject = objects::is_same,
            AllocObject = objects::allocate,
            GetObjectClass = objects::class_of,
            IsInstanceOf = objects::is_instance,
            GetFieldID = objects::instance_field,
            GetStaticFieldID = objects::static_field,
            GetObjectField[9] = objects::get_field,
            GetStaticObjectField[9] = objects::get_field,
            SetObjectField[9] = objects::set_field,
            SetStaticObjectField[9] = objects::set_field,
            MonitorEnter = objects::enter_monitor,
            MonitorExit = objects::exit_monitor,
            RegisterNatives = calls::register_natives,
            UnregisterNatives = calls::unregister_natives,
            GetJavaVM = invocation::java_vm,

            GetMethodID = calls::instance_method,
            GetStaticMethodID = calls::static_method,
            NewObject = calls::variadic::<NEW>,
            NewObjectV = calls::with_list::<NEW>,
            NewObjectA = calls::with_array::<NEW>,
            CallObjectMethod[10 by 3] = calls::variadic::<VIRTUAL>,
            CallObjectMethodV[10 by 3] = calls::with_list::<VIRTUAL>,
            CallObjectMethodA[10 by 3] = calls::with_array::<VIRTUAL>,
            CallStaticObjectMethod[10 by 3] = calls::variadic::<STATIC>,
            CallStaticObjectMethodV[10 by 3] = calls::with_list::<STATIC>,
            CallStaticObjectMethodA[10 by 3] = calls::with_array::<STATIC>,
            CallNonvirtualObjectMethod[10 by 3] = calls::nonvirtual_variadic,
            CallNonvirtualObjectMethodV[10 by 3] = calls::nonvirtual_with_list,
            CallNonvirtualObjectMethodA[10 by 3] = calls::nonvirtual_with_array,

            NewString = strings::from_units,
            GetStringLength = strings::length,
            GetStringChars = strings::units,
            GetStringCritical = strings::units,
            GetStringRegion = strings::region,
            NewStringUTF = strings::from_utf8,
            GetStringUTFLength = strings::utf8_length,
            GetStringUTFChars = strings::utf8,
            GetStringUTFRegion = strings::utf8_region,
            ReleaseStringChars = strings::release,
            ReleaseStringCritical = strings::release,
            ReleaseStringUTFChars = strings::release,

            GetArrayLength = arrays::length,
            NewObjectArray = arrays::new_of_objects,
            GetObjectArrayElement = arrays::element,
            SetObjectArrayElement = arrays::set_element,
            NewBooleanArray = arrays::new_of::<0>,
            NewByteArray = arrays::new_of::<1>,
            NewCharArray = arrays::new_of::<2>,
            NewShortArray = arrays::new_of::<3>,
            NewIntArray = arrays::new_of::<4>,
            NewLongArray = arrays::new_of::<5>,
            NewFloatArray = arrays::new_of::<6>,
            NewDoubleArray = arrays::new_of::<7>,
            GetBooleanArrayElements[8] = arrays::copy_elements,
            ReleaseBooleanArrayElements[8] = arrays::release_elements,
            GetBooleanArrayRegion[8] = arrays::read_region,
            SetBooleanArrayRegion[8] = arrays::write_region,
            GetPrimitiveArrayCritical = arrays::begin_critical,
            ReleasePrimitiveArrayCritical = arrays::end_critical,
            NewDirectByteBuffer = arrays::new_direct_buffer,
            GetDirectBufferAddress = arrays::direct_buffer_address,
            GetDirectBufferCapacity = arrays::direct_buffer_capacity,
        }
        table
    });
    TABLE.0.as_ptr().cast()
}

pub(super) use arrays::new_direct_byte_buffer;
