//! The Java Native Interface. A `jobject` is the address of a root's slot, and a `jmethodID` or `jfieldID` is the
//! address of the metadata.
//!
//! Where the table has a function for each type, one of ours serves them all: the method, field or array knows its type.

pub mod arrays;
pub mod calls;
mod exceptions;
mod invocation;
mod objects;
pub mod pointers;
mod strings;

use std::mem::offset_of;

use jni_sys::JNINativeInterface_;
use once_cell::sync::Lazy;

use crate::base::release;
use crate::thread::Result;

/// What is added to the slot's address in a reference that is not local.
const GLOBAL_TAG: usize = 1;
const WEAK_TAG: usize = 2;
pub const TAG_BITS: usize = GLOBAL_TAG | WEAK_TAG;

pub fn is_supported(version: i32) -> bool {
    use jni_sys::*;
    let old = [JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6, JNI_VERSION_1_8, JNI_VERSION_9];
    let new = [JNI_VERSION_10, JNI_VERSION_19, JNI_VERSION_20, JNI_VERSION_21, JNI_VERSION_24];
    version <= release().jni_version && (old.contains(&version) || new.contains(&version))
}

/// For a function that says by its result whether it has thrown.
fn status(outcome: Result<()>) -> i32 {
    outcome.map_or(jni_sys::JNI_ERR, |()| jni_sys::JNI_OK)
}

const TABLE_LENGTH: usize = size_of::<JNINativeInterface_>() / 8;

struct Table([usize; TABLE_LENGTH]);

/// Fills `count` entries, `stride` apart, from the one named.
macro_rules! fill {
    ($table:ident; $($first:ident $([$count:literal $(by $stride:literal)?])? = $function:expr,)*) => {$(
        for index in 0..1 $(* $count)? {
            $table.0[offset_of!(JNINativeInterface_, v24.$first) / 8 + index $($(* $stride)?)?] = $function as *const () as usize;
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
            IsVirtualThread = objects::is_virtual_thread,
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
            DeleteGlobalRef = pointers::delete_global,
            DeleteWeakGlobalRef = pointers::delete_global,
            GetObjectRefType = objects::reference_type,
            IsSameObject = objects::is_same,
            AllocObject = objects::allocate,
            GetObjectClass = objects::class_of,
            IsInstanceOf = objects::is_instance,
            GetFieldID = objects::instance_field,
            GetStaticFieldID = objects::static_field,
            GetObjectField[9] = objects::get_field,
            GetStaticObjectField[9] = objects::get_field,
            SetObjectField[9] = pointers::set_field,
            SetStaticObjectField[9] = pointers::set_field,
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

            NewString = pointers::string_from_units,
            GetStringLength = strings::length,
            GetStringChars = pointers::string_units,
            GetStringCritical = pointers::string_units,
            GetStringRegion = pointers::string_region,
            NewStringUTF = strings::from_utf8,
            GetStringUTFLength = strings::utf8_length,
            GetStringUTFLengthAsLong = strings::utf8_length,
            GetStringUTFChars = pointers::string_utf8,
            GetStringUTFRegion = pointers::string_utf8_region,
            ReleaseStringChars = pointers::release_string,
            ReleaseStringCritical = pointers::release_string,
            ReleaseStringUTFChars = pointers::release_string,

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
            GetBooleanArrayElements[8] = pointers::copy_elements,
            ReleaseBooleanArrayElements[8] = pointers::release_elements,
            GetBooleanArrayRegion[8] = pointers::read_region,
            SetBooleanArrayRegion[8] = pointers::write_region,
            GetPrimitiveArrayCritical = pointers::begin_critical,
            ReleasePrimitiveArrayCritical = arrays::end_critical,
            NewDirectByteBuffer = arrays::new_direct_buffer,
            GetDirectBufferAddress = arrays::direct_buffer_address,
            GetDirectBufferCapacity = arrays::direct_buffer_capacity,
        }
        table
    });
    TABLE.0.as_ptr().cast()
}
