//! JNI's functions for classes, objects, fields, references and exceptions.

use jni_sys::{JNI_ERR, JNI_OK, jobjectRefType};
use lanner_classfile::Type;

use super::resolve;
use crate::class::define::Definition;
use crate::class::{ClassRef, FieldRef, Loader, MethodRef, lookup_field};
use crate::heap::{self, Global, Local, Weak};
use crate::interpreter::Value;
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::java::reflection;
use crate::memory::{STRONG_ROOTS, WEAK_ROOTS};
use crate::natives::jvm::loading::define_from_c;
use crate::stack::activations;
use crate::thread::{Thread, monitor};
use crate::{Result, args, fatal};

fn field_id(thread: &Thread, class: ClassRef, name: &str, descriptor: &str, is_static: bool) -> Result<usize> {
    class.initialize(thread)?;
    let field = lookup_field(class, name, descriptor).filter(|field| field.access.is_static() == is_static);
    Ok(field.ok_or_else(|| thread.throw(Exception::NoSuchField, name))?.address() as usize)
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

    fn find_class(thread, name: String) -> ClassRef {
        let class = load_for_caller(thread, &name)?;
        class.initialize(thread).map(|()| class)
    }

    fn from_reflected_method(_, object: Local) -> usize {
        Ok(reflection::method_of(&object).map_or(0, |method| method.address() as usize))
    }

    fn from_reflected_field(_, object: Local) -> usize {
        Ok(reflection::field_of(&object).map_or(0, |field| field.address() as usize))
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

    fn throw(thread, exception: Local) -> i32 {
        thread.throw_object(&exception);
        Ok(JNI_OK)
    }

    fn throw_new(thread, class: ClassRef, message: Option<String>) -> i32 {
        thread.pending.set(0);
        thread.throw_new(class, message.as_deref());
        Ok(JNI_OK)
    }

    fn pending_exception(thread) -> Option<Local> {
        let exception = thread.check_pending().err().map(|thrown| thread.catch(thrown));
        Ok(exception.inspect(|exception| _ = thread.throw_object(exception)))
    }

    fn has_pending_exception(thread) -> bool {
        Ok(thread.check_pending().is_err())
    }

    fn describe_exception(thread) -> () {
        if let Err(thrown) = thread.check_pending() {
            _ = thread.call_virtual(known().throwable, "printStackTrace", "()V", args![thread.catch(thrown)]);
        }
        thread.pending.set(0);
        Ok(())
    }

    fn clear_exception(thread) -> () {
        thread.pending.set(0);
        Ok(())
    }

    fn fatal_error(_, message: String) -> () {
        fatal(format_args!("FATAL ERROR in native method: {message}"))
    }

    fn push_local_frame(thread, _: i32) -> i32 {
        thread.jni.frames.borrow_mut().push(thread.jni.references.borrow().len());
        Ok(JNI_OK)
    }

    fn pop_local_frame(thread, result: Option<Local>) -> Option<Local> {
        if let Some(start) = thread.jni.frames.borrow_mut().pop() {
            thread.jni.references.borrow_mut().truncate(start);
        }
        Ok(result)
    }

    /// Local references have no limit.
    fn ensure_local_capacity(_, capacity: i32) -> i32 {
        Ok(if capacity < 0 { JNI_ERR } else { JNI_OK })
    }

    fn new_local(_, object: Option<Local>) -> Option<Local> {
        Ok(object)
    }

    fn delete_local(thread, handle: usize) -> () {
        thread.jni.delete(handle);
        Ok(())
    }

    fn new_global(_, object: Option<Local>) -> usize {
        Ok(object.map_or(0, |object| Global::new(Some(&object)).into_address() as usize))
    }

    fn new_weak(_, object: Option<Local>) -> usize {
        Ok(object.map_or(0, |object| Weak::new(Some(&object)).into_address() as usize))
    }

    fn delete_global(_, handle: usize) -> () {
        // SAFETY: a handle in one of these ranges came from `new_global` or `new_weak`.
        unsafe {
            STRONG_ROOTS.contains(&handle).then(|| Global::from_address(handle as u32));
            WEAK_ROOTS.contains(&handle).then(|| Weak::from_address(handle as u32));
        }
        Ok(())
    }

    fn reference_type(_, handle: usize) -> i32 {
        Ok(match handle {
            0 => jobjectRefType::JNIInvalidRefType,
            _ if STRONG_ROOTS.contains(&handle) => jobjectRefType::JNIGlobalRefType,
            _ if WEAK_ROOTS.contains(&handle) => jobjectRefType::JNIWeakGlobalRefType,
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
    fn set_field(_, object: Local, field: FieldRef, integer: usize, float: f64) -> () {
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

    fn enter_monitor(thread, object: Local) -> i32 {
        monitor::enter_from_native(thread, object);
        Ok(JNI_OK)
    }

    fn exit_monitor(thread, object: Local) -> i32 {
        Ok(monitor::exit_from_native(thread, &object).map_or(JNI_ERR, |()| JNI_OK))
    }
}}
