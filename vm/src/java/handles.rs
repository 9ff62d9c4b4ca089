//! Method handles and dynamic linkage. The class library does most of the work, through `MethodHandleNatives`.

use lanner_classfile::{Constant, Signature, Type};

use super::boxing;
use super::exceptions::Exception;
use super::known::known;
use crate::class::{ClassRef, FieldRef, MethodRef, resolve_class, resolve_constant};
use crate::heap::{self, Local, RawRef};
use crate::interpreter::Value;
use crate::thread::Thread;
use crate::{Result, args};

const INVOKE_VIRTUAL: i32 = 5;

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

pub fn method_type(thread: &Thread, from: ClassRef, descriptor: &str) -> Result<Option<Local>> {
    let signature = Signature::parse(descriptor)
        .ok_or_else(|| thread.throw(Exception::ClassFormat, format_args!("Illegal method type {descriptor}")))?;
    let load = |descriptor| Ok(from.load_type(thread, descriptor)?.mirror());
    let parameters = thread.new_array_of(known().class, signature.parameter_descriptors(), load)?;
    Ok(upcall(thread, "findMethodHandleType", args![load(signature.result_descriptor())?, parameters])?.object())
}

/// The name and the type object of a pool entry that has a name and a type.
fn name_and_type(thread: &Thread, from: ClassRef, index: u16) -> Result<(Local, Option<Local>)> {
    let (name, descriptor) = thread.well_formed(from.file.pool.name_and_type(index))?;
    let ty = if descriptor.starts_with('(') {
        method_type(thread, from, descriptor)?
    } else {
        Some(from.load_type(thread, descriptor)?.mirror())
    };
    Ok((thread.intern_text(name)?, ty))
}

pub fn method_handle_constant(thread: &Thread, from: ClassRef, kind: u8, index: u16) -> Result<Value> {
    let member = thread.well_formed(from.file.pool.field(index).or_else(|_| from.file.pool.method(index)))?;
    let holder = resolve_class(thread, from, member.class_index)?;
    let (name, ty) = name_and_type(thread, from, index)?;
    upcall(thread, "linkMethodHandleConstant", args![from, i32::from(kind), holder, name, ty])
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
    let value = upcall(thread, "linkDynamicConstant", &bootstrap_arguments(thread, from, index, bootstrap)?)?;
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
    link(thread, "linkCallSite", &bootstrap_arguments(thread, from, index, bootstrap)?)
}

/// For `invoke`, `invokeExact` and the access modes of `VarHandle`.
pub fn link_invoker(thread: &Thread, from: ClassRef, index: u16) -> Result<(MethodRef, Option<Local>)> {
    let holder = resolve_class(thread, from, thread.well_formed(from.file.pool.method(index))?.class_index)?;
    let (name, ty) = name_and_type(thread, from, index)?;
    link(thread, "linkMethod", args![from, INVOKE_VIRTUAL, holder, name, ty])
}
