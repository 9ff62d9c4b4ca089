//! Method handles and dynamic linkage. The class library does most of the work, through `MethodHandleNatives`.

use lanner_bytecode::InvokeKind;
use lanner_classfile::{Constant, MemberRef, Signature, Type};

use super::boxing;
use super::exceptions::Exception;
use super::known::known;
use crate::class::{
    Call, ClassRef, FieldRef, MethodRef, access, lookup_field, method_source_name, resolve_class, resolve_constant,
};
use crate::heap::{self, Local, RawRef};
use crate::interpreter::Value;
use crate::thread::Thread;
use crate::{Result, Thrown, args};

/// Reference kinds (JVMS 5.4.3.5). Those below are for fields.
pub const INVOKE_VIRTUAL: i32 = 5;
pub const INVOKE_STATIC: i32 = 6;
pub const INVOKE_SPECIAL: i32 = 7;
pub const INVOKE_INTERFACE: i32 = 9;

/// The instruction that a method handle of this reference kind stands for.
pub fn call_kind(reference_kind: i32) -> InvokeKind {
    match reference_kind {
        INVOKE_VIRTUAL => InvokeKind::Virtual,
        INVOKE_STATIC => InvokeKind::Static,
        INVOKE_INTERFACE => InvokeKind::Interface,
        _ => InvokeKind::Special,
    }
}

/// # Safety
/// `object` has `field`, which holds a reference that is not null.
#[inline(always)]
unsafe fn follow(object: RawRef, field: FieldRef) -> RawRef {
    // SAFETY: the caller's promise.
    unsafe { RawRef::new(heap::load(object.address() + field.offset as usize, Type::Ref)).unwrap_unchecked() }
}

/// # Safety
/// `member` is a `MemberName` that has been resolved to a method.
#[inline]
pub unsafe fn member_target(member: RawRef) -> MethodRef {
    // SAFETY: the caller's promise.
    unsafe {
        let address = follow(member, known().member_method).address() + known().resolved_target.offset as usize;
        MethodRef::from_address(heap::load(address, Type::Int) as u32).unwrap_unchecked()
    }
}

/// # Safety
/// `handle` is a `MethodHandle`. Its constructor has prepared its form.
#[inline]
pub unsafe fn form_target(handle: RawRef) -> MethodRef {
    // SAFETY: the caller's promise.
    unsafe { member_target(follow(follow(handle, known().handle_form), known().form_vmentry)) }
}

/// The method that a `MemberName` has been resolved to.
pub fn resolved_method(member: &Local) -> Option<MethodRef> {
    // SAFETY: it has been resolved.
    member.get_ref(known().member_method).map(|_| unsafe { member_target(member.raw()) })
}

fn upcall(thread: &Thread, name: &str, arguments: &[Value]) -> Result<Value> {
    let class = thread.boot_class("java/lang/invoke/MethodHandleNatives")?;
    let method = class
        .methods
        .iter()
        .find(|method| method.name == name)
        .ok_or_else(|| thread.throw(Exception::NoSuchMethod, name))?;
    thread.call_static(class, name, method.descriptor, arguments)
}

/// The `Class` for a descriptor, resolved as a class constant of `from` would be (JVMS 5.4.3.5).
fn resolve_type(thread: &Thread, from: ClassRef, descriptor: &str) -> Result<Local> {
    let class = from.load_type(thread, descriptor)?;
    access::check_class(thread, from, class).map(|()| class.mirror())
}

pub fn method_type(thread: &Thread, from: ClassRef, descriptor: &str) -> Result<Option<Local>> {
    let signature = Signature::parse(descriptor)
        .ok_or_else(|| thread.throw(Exception::ClassFormat, format_args!("Illegal method type {descriptor}")))?;
    let load = |descriptor| resolve_type(thread, from, descriptor);
    let parameters = thread.new_array_of(known().class, signature.parameter_descriptors(), load)?;
    Ok(upcall(thread, "findMethodHandleType", args![load(signature.result_descriptor())?, parameters])?.object())
}

/// The name and the type object of a pool entry that has a name and a type.
fn name_and_type(thread: &Thread, from: ClassRef, index: u16) -> Result<(Local, Option<Local>)> {
    let (name, descriptor) = thread.well_formed(from.file.pool.name_and_type(index))?;
    let ty = if descriptor.starts_with('(') {
        method_type(thread, from, descriptor)?
    } else {
        Some(resolve_type(thread, from, descriptor)?)
    };
    Ok((thread.intern_text(name)?, ty))
}

/// The constant at `index`, which refers to the field or method at `member_index`.
pub fn method_handle_constant(
    thread: &Thread,
    from: ClassRef,
    index: u16,
    kind: u8,
    member_index: u16,
) -> Result<Value> {
    let (pool, kind) = (&from.file.pool, i32::from(kind));
    let member = thread.well_formed(pool.field(member_index).or_else(|_| pool.method(member_index)))?;
    let (named, MemberRef { name, descriptor, .. }) = (resolve_class(thread, from, member.class_index)?, member);
    // The class library resolves the member again, but would throw other errors than the instruction does.
    named.link(thread)?;
    if kind < INVOKE_VIRTUAL {
        lookup_field(named, name, descriptor).ok_or_else(|| thread.throw(Exception::NoSuchField, name))?;
    } else if member.is_interface != named.is_interface() {
        return Err(refuse_sort_of_constant(thread, named, member, index));
    } else if InvokeKind::polymorphic(named.name, name).is_none() {
        Call { kind: call_kind(kind), from: Some(from), is_public_lookup: false, named, name, descriptor }
            .link(thread)?;
    }
    let (name, ty) = name_and_type(thread, from, member_index)?;
    upcall(thread, "linkMethodHandleConstant", args![from, kind, named, name, ty])
}

fn refuse_sort_of_constant(thread: &Thread, named: ClassRef, member: MemberRef, index: u16) -> Thrown {
    let sort = |is_interface| if is_interface { "CONSTANT_InterfaceMethodRef" } else { "CONSTANT_MethodRef" };
    let method = Signature::parse(member.descriptor).map(|signature| method_source_name(member.name, signature));
    let message = format!(
        "Inconsistent constant pool data in classfile for class {}. Method '{}' at index {index} is {} and should be {}",
        named.name,
        method.unwrap_or_default(),
        sort(member.is_interface),
        sort(named.is_interface())
    );
    thread.throw(Exception::IncompatibleClassChange, message)
}

/// Only an `Error` leaves the linking of a call site or a dynamic constant as it is.
fn wrap_exception(thread: &Thread, thrown: Thrown) -> Thrown {
    let exception = thread.catch(thrown);
    if exception.is_a(known().error) {
        return thread.throw_object(&exception);
    }
    let wrapper = thread.boot_class(Exception::BootstrapMethod.class_name());
    thread.throw_made(wrapper.and_then(|class| thread.construct(class, "(Ljava/lang/Throwable;)V", args![exception])))
}

/// The arguments that `linkCallSite` and `linkDynamicConstant` have in common.
fn bootstrap_arguments(thread: &Thread, from: ClassRef, index: u16, bootstrap: u16) -> Result<Vec<Value>> {
    thread.check_stack()?;
    let method = thread.well_formed(from.file.bootstrap_methods())?.into_iter().nth(bootstrap.into());
    let method = method.ok_or_else(|| thread.throw(Exception::ClassFormat, "Missing bootstrap method"))?;
    let as_object = |index| {
        resolve_constant(thread, from, index).and_then(|(ty, value)| boxing::to_object(thread, Some(ty), value))
    };
    let handle = as_object(method.handle)?;
    let (name, ty) = name_and_type(thread, from, index)?;
    let constants = (!method.arguments.is_empty())
        .then(|| thread.new_array_of(known().object, method.arguments, as_object))
        .transpose()?;
    Ok(args![from, i32::from(index), handle, name, ty, constants].into())
}

pub fn dynamic_constant(thread: &Thread, from: ClassRef, index: u16, bootstrap: u16) -> Result<Value> {
    let value = bootstrap_arguments(thread, from, index, bootstrap)
        .and_then(|arguments| upcall(thread, "linkDynamicConstant", &arguments))
        .map_err(|thrown| wrap_exception(thread, thrown))?;
    let Some(ty) = Type::of(thread.well_formed(from.file.pool.name_and_type(index))?.1).filter(|&ty| ty != Type::Ref)
    else {
        return Ok(value);
    };
    let bits = value.object().and_then(|boxed| boxing::unbox(&boxed, ty));
    bits.map(Value::Bits).ok_or_else(|| thread.throw(Exception::Internal, "a dynamic constant has the wrong type"))
}

/// Calls an upcall that gives an adapter, and leaves its appendix in an array.
fn link(thread: &Thread, name: &str, arguments: &[Value]) -> Result<(MethodRef, Option<Local>)> {
    let appendix = heap::new_array(thread, known().object.array_class(thread)?, 1)?;
    let member = upcall(thread, name, &[arguments, args![&appendix]].concat())?.object();
    let adapter = member
        .as_ref()
        .and_then(resolved_method)
        .ok_or_else(|| thread.throw(Exception::Linkage, format_args!("{name} gave no method")))?;
    adapter.holder.initialize(thread)?;
    Ok((adapter, appendix.element(0)))
}

pub fn link_call_site(thread: &Thread, from: ClassRef, index: u16) -> Result<(MethodRef, Option<Local>)> {
    let &Constant::InvokeDynamic { bootstrap, .. } = from.file.pool.get(index) else {
        unreachable!("the decoder checks the tag")
    };
    bootstrap_arguments(thread, from, index, bootstrap)
        .and_then(|arguments| link(thread, "linkCallSite", &arguments))
        .map_err(|thrown| wrap_exception(thread, thrown))
}

/// For `invoke`, `invokeExact` and the access modes of `VarHandle`.
pub fn link_invoker(thread: &Thread, from: ClassRef, index: u16) -> Result<(MethodRef, Option<Local>)> {
    let holder = resolve_class(thread, from, thread.well_formed(from.file.pool.method(index))?.class_index)?;
    let (name, ty) = name_and_type(thread, from, index)?;
    link(thread, "linkMethod", args![from, INVOKE_VIRTUAL, holder, name, ty])
}
