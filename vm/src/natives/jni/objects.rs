//! JNI's functions for classes, objects, fields and references.

use jni_sys::{JNI_ERR, JNI_OK, jobjectRefType};
use lanner_classfile::Type;

use super::{GLOBAL_TAG, TAG_BITS, WEAK_TAG, resolve, status};
use crate::Result;
use crate::class::define::{Definition, check_name_length};
use crate::class::{ClassRef, FieldRef, Loader, MethodRef, lookup_field};
use crate::heap::{self, Local, Strong, Weak};
use crate::interpreter::Value;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::java::reflection;
use crate::jit::assumptions;
use crate::natives::jvm::loading::define_from_c;
use crate::stack::activations;
use crate::thread::{Thread, monitor};

/// Local references have no limit, but HotSpot promises no more than this.
const CAPACITIES: std::ops::RangeInclusive<i32> = 0..=1 << 16;

fn field_id(thread: &Thread, class: ClassRef, name: &str, descriptor: &str, is_static: bool) -> Result<usize> {
    class.initialize(thread)?;
    let field = lookup_field(class, name, descriptor).filter(|field| field.access.is_static() == is_static);
    let message = || if is_static { name.into() } else { format!("{class}.{name} {descriptor}") };
    Ok(field.ok_or_else(|| thread.throw(Exception::NoSuchField, message()))?.address() as usize)
}

fn field_address(object: &Local, field: FieldRef) -> usize {
    field.offset as usize + if field.access.is_static() { 0 } else { object.raw().address() }
}

/// That of the running native method, or the one for which a library is being loaded.
fn calling_class(thread: &Thread) -> Result<Option<ClassRef>> {
    match activations(thread).next().map(|frame| frame.method.holder) {
        Some(class) if class.name == "jdk/internal/loader/NativeLibraries" => {
            let from = thread.call_static(class, "getFromClass", "()Ljava/lang/Class;", &[])?;
            Ok(Some(from.object().map_or(known().object, |mirror| mirror.mirrored_class())))
        }
        class => Ok(class),
    }
}

/// A thread without Java frames asks the system class loader.
fn load_for_caller(thread: &Thread, name: &str) -> Result<ClassRef> {
    if let Some(caller) = calling_class(thread)? {
        return caller.load_named(thread, name);
    }
    let system = thread.call_static(known().class_loader, "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    Loader::of(thread, system.object().as_ref())?.load(thread, name)
}

c_functions! { #[inline(never)] {
    fn version(_) -> i32 {
        Ok(super::VERSION)
    }

    fn define_class(thread, name: Option<String>, loader: Option<Local>, bytes: usize, length: i32) -> ClassRef {
        define_from_c(thread, bytes, length, Definition { name: name.as_deref(), ..Definition::by(Loader::of(thread, loader.as_ref())?) })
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
        Ok(class.superclass.filter(|_| !class.is_interface()))
    }

    fn is_assignable(_, from: ClassRef, to: ClassRef) -> bool {
        Ok(from.is_subtype_of(to))
    }

    fn module(_, class: ClassRef) -> Option<Local> {
        Ok(class.module().object.get())
    }

    fn push_local_frame(thread, capacity: i32) -> i32 {
        if !CAPACITIES.contains(&capacity) {
            return Ok(JNI_ERR);
        }
        thread.jni.frames.borrow_mut().push(thread.jni.references.borrow().len());
        Ok(JNI_OK)
    }

    fn pop_local_frame(thread, result: Option<Local>) -> Option<Local> {
        if let Some(start) = thread.jni.frames.borrow_mut().pop() {
            thread.jni.references.borrow_mut().truncate(start);
        }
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

    fn delete_global(_, handle: usize) -> () {
        match handle & TAG_BITS {
            // SAFETY: it came from `new_global`.
            GLOBAL_TAG => drop(unsafe { Strong::from_address(handle - GLOBAL_TAG) }),
            // SAFETY: it came from `new_weak`.
            WEAK_TAG => drop(unsafe { Weak::from_address(handle - WEAK_TAG) }),
            _ => {}
        }
        Ok(())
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
    fn get_field(_, object: Local, field: FieldRef) -> Value {
        // SAFETY: JNI requires an object that has the field.
        Ok(unsafe { Value::from_slot(Some(field.ty), heap::load(field_address(&object, field), field.ty)) })
    }

    /// The value is in one of the last two, according to its type.
    fn set_field(thread, object: Local, field: FieldRef, integer: usize, float: f64) -> () {
        assumptions::field_exposed(thread, field);
        // SAFETY: JNI requires an object that has the field, and a value of its type.
        unsafe {
            let bits = match field.ty {
                Type::Ref => resolve(integer),
                Type::Float | Type::Double => float.to_bits(),
                _ => integer as u64,
            };
            heap::store(field_address(&object, field), field.ty, bits);
        }
        Ok(())
    }

    fn enter_monitor(thread, object: Option<Local>) -> i32 {
        Ok(status(thread.non_null(object).map(|object| monitor::enter_from_native(thread, object))))
    }

    fn exit_monitor(thread, object: Option<Local>) -> i32 {
        Ok(status(thread.non_null(object).and_then(|object| monitor::exit_from_native(thread, &object))))
    }
}}
