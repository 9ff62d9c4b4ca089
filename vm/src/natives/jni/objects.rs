//! JNI's functions for classes, objects, fields and references.

use jni_sys::{JNI_ERR, JNI_OK, jobjectRefType};

use super::pointers::define_from_c;
use super::{GLOBAL_TAG, TAG_BITS, WEAK_TAG, status};
use crate::base::release;
use crate::model::{ClassRef, Exception, FieldRef, MethodRef, known, lookup_field};
use crate::object::{Local, Strong, Value, Weak};
use crate::runtime::{
    CallJava, Definition, Initialize, Load, Throw, check_name_length, exceptions, load_named, loader_of, reflection,
};
use crate::thread::{Result, Thread, activations, monitor};

/// Local references have no limit, but HotSpot promises no more than this.
const CAPACITIES: std::ops::RangeInclusive<i32> = 0..=1 << 16;

fn field_id(thread: &Thread, class: ClassRef, name: &str, descriptor: &str, is_static: bool) -> Result<usize> {
    class.initialize(thread)?;
    let field = lookup_field(class, name, descriptor).filter(|field| field.access.is_static() == is_static);
    let message = || if is_static { name.into() } else { format!("{class}.{name} {descriptor}") };
    Ok(field.ok_or_else(|| thread.throw(Exception::NoSuchField, message()))?.address() as usize)
}

/// That of the running native method, or the one for which a library is being loaded.
fn calling_class(thread: &Thread) -> Result<Option<ClassRef>> {
    match activations(thread).next().map(|frame| frame.method.holder) {
        Some(class) if class.name() == "jdk/internal/loader/NativeLibraries" => {
            let from = thread.call_static(class, "getFromClass", "()Ljava/lang/Class;", &[])?;
            Ok(Some(from.object().map_or(known().object, |mirror| mirror.mirrored_class())))
        }
        class => Ok(class),
    }
}

/// A thread without Java frames asks the system class loader.
fn load_for_caller(thread: &Thread, name: &str) -> Result<ClassRef> {
    if let Some(caller) = calling_class(thread)? {
        return load_named(thread, caller, name);
    }
    let system = thread.call_static(known().class_loader, "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    loader_of(thread, system.object().as_ref())?.load(thread, name)
}

c_functions! { #[inline(never)] {
    fn version(_) -> i32 {
        Ok(release().jni_version)
    }

    fn is_virtual_thread(_, object: Option<Local>) -> bool {
        Ok(object.is_some_and(|it| it.is_virtual_thread()))
    }

    fn define_class(thread, name: Option<String>, loader: Option<Local>, bytes: usize, length: i32) -> ClassRef {
        define_from_c(thread, bytes, length, Definition { name: name.as_deref(), ..Definition::by(loader_of(thread, loader.as_ref())?) })
    }

    /// Libraries pass descriptors too, although JNI allows that only for arrays.
    fn find_class(thread, name: Option<String>) -> ClassRef {
        let name = name.ok_or_else(|| thread.throw(Exception::NoClassDefFound, "No class name given"))?;
        check_name_length(thread, &name, Exception::NoClassDefFound)?;
        let in_descriptor = name.strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
        let class = load_for_caller(thread, in_descriptor.unwrap_or(&name))?;
        class.initialize(thread).map(|()| class)
    }

    /// An id is used without a check of its class, so that is initialized now.
    fn from_reflected_method(thread, object: Local) -> usize {
        let method = thread.non_null(reflection::method_of(&object))?;
        method.holder.initialize(thread).map(|()| method.address() as usize)
    }

    fn from_reflected_field(thread, object: Local) -> usize {
        let field = thread.non_null(reflection::field_of(&object))?;
        field.holder.initialize(thread).map(|()| field.address() as usize)
    }

    fn to_reflected_method(thread, _: ClassRef, method: MethodRef) -> Local {
        reflection::new_executable(thread, method)
    }

    fn to_reflected_field(thread, _: ClassRef, field: FieldRef) -> Local {
        reflection::new_field(thread, field)
    }

    fn superclass(_, class: ClassRef) -> Option<ClassRef> {
        Ok(class.reflected_superclass())
    }

    fn is_assignable(_, from: ClassRef, to: ClassRef) -> bool {
        Ok(from.is_subtype_of(to))
    }

    fn module(thread, class: ClassRef) -> Option<Local> {
        Ok(thread.global(&class.module().object))
    }

    fn push_local_frame(thread, capacity: i32) -> i32 {
        if !CAPACITIES.contains(&capacity) {
            return Ok(JNI_ERR);
        }
        thread.jni.push_frame();
        Ok(JNI_OK)
    }

    fn pop_local_frame(thread, result: Option<Local>) -> Option<Local> {
        thread.jni.pop_frame();
        Ok(result)
    }

    fn ensure_local_capacity(_, capacity: i32) -> i32 {
        Ok(if CAPACITIES.contains(&capacity) { JNI_OK } else { JNI_ERR })
    }

    fn new_local(_, object: Option<Local>) -> Option<Local> {
        Ok(object)
    }

    fn delete_local(thread, handle: usize) -> () {
        thread.jni.delete(handle);
        Ok(())
    }

    fn new_global(_, object: Option<Local>) -> usize {
        Ok(object.map_or(0, |object| Strong::new(&object).into_address() + GLOBAL_TAG))
    }

    fn new_weak(_, object: Option<Local>) -> usize {
        Ok(object.map_or(0, |object| Weak::new(&object).into_address() + WEAK_TAG))
    }


    fn reference_type(_, handle: usize) -> i32 {
        Ok(match handle {
            0 => jobjectRefType::JNIInvalidRefType,
            _ if handle & TAG_BITS == GLOBAL_TAG => jobjectRefType::JNIGlobalRefType,
            _ if handle & TAG_BITS == WEAK_TAG => jobjectRefType::JNIWeakGlobalRefType,
            _ => jobjectRefType::JNILocalRefType,
        } as i32)
    }

    fn is_same(_, first: Option<Local>, second: Option<Local>) -> bool {
        Ok(first == second)
    }

    fn allocate(thread, class: ClassRef) -> Local {
        thread.allocate(class)
    }

    fn class_of(_, object: Local) -> ClassRef {
        Ok(object.class())
    }

    fn is_instance(_, object: Option<Local>, class: ClassRef) -> bool {
        Ok(object.is_none_or(|object| object.is_a(class)))
    }

    fn instance_field(thread, class: ClassRef, name: String, descriptor: String) -> usize {
        field_id(thread, class, &name, &descriptor, false)
    }

    fn static_field(thread, class: ClassRef, name: String, descriptor: String) -> usize {
        field_id(thread, class, &name, &descriptor, true)
    }

    /// For a static field, `object` is its class.
    fn get_field(thread, object: Local, field: FieldRef) -> Value {
        Ok(if field.access.is_static() { thread.get_static(field) } else { object.get_value(field) })
    }


    fn enter_monitor(thread, object: Option<Local>) -> i32 {
        Ok(status(thread.non_null(object).map(|object| monitor::enter_from_native(thread, object))))
    }

    fn exit_monitor(thread, object: Option<Local>) -> i32 {
        Ok(status(thread.non_null(object).and_then(|object| monitor::exit_from_native(thread, &object).map_err(|fault| exceptions::monitor_fault(thread, fault)))))
    }
}}
