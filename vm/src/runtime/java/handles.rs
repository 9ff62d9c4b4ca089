//! Method handles and dynamic linkage. The class library does most of the work, through `MethodHandleNatives`.

use lanner_bytecode::InvokeKind;
use lanner_classfile::{Constant, MemberRef, Signature, Type};

use super::arrays::MakeArrays;
use super::call::CallJava;
use super::exceptions::Throw;
use super::strings::MakeStrings;
use super::{boxing, objects};
use crate::base::release;
use crate::model::{ClassRef, Exception, MethodRef, RevisionRef, known, lookup_field, spell_method};
use crate::object::{Local, Value, args};
use crate::runtime::classes::access;
use crate::runtime::classes::arrays::array_class;
use crate::runtime::classes::calls::Call;
use crate::runtime::classes::initialize::Initialize;
use crate::runtime::classes::package_access::load_type_for;
use crate::runtime::classes::resolve::{resolve_class, resolve_constant};
use crate::thread::{Result, Thread, Thrown};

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

fn upcall(thread: &Thread, name: &str, arguments: &[Value]) -> Result<Value> {
    let class = thread.boot_class("java/lang/invoke/MethodHandleNatives")?;
    let method = class
        .methods()
        .iter()
        .find(|method| method.name() == name)
        .ok_or_else(|| thread.throw(Exception::NoSuchMethod, name))?;
    thread.call_static(class, name, method.descriptor(), arguments)
}

/// The `Class` for a descriptor, resolved as a class constant of `from` would be (JVMS 5.4.3.5).
fn resolve_type(thread: &Thread, from: ClassRef, descriptor: &str) -> Result<Local> {
    let class = load_type_for(thread, from, descriptor)?;
    access::check_class(thread, from, class).map(|()| thread.mirror(class))
}

pub fn method_type(thread: &Thread, from: ClassRef, descriptor: &str) -> Result<Option<Local>> {
    let signature = Signature::parse(descriptor)
        .ok_or_else(|| thread.throw(Exception::ClassFormat, format_args!("Illegal method type {descriptor}")))?;
    let load = |descriptor| resolve_type(thread, from, descriptor);
    let parameters = thread.new_array_of(known().class, signature.parameter_descriptors(), load)?;
    Ok(upcall(thread, "findMethodHandleType", args![load(signature.result_descriptor())?, parameters])?.object())
}

/// The name and the type object of a pool entry that has a name and a type.
fn name_and_type(thread: &Thread, from: RevisionRef, index: u16) -> Result<(Local, Option<Local>)> {
    let (name, descriptor) = thread.well_formed(from.file().pool.name_and_type(index))?;
    let ty = if descriptor.starts_with('(') {
        method_type(thread, from.class, descriptor)?
    } else {
        Some(resolve_type(thread, from.class, descriptor)?)
    };
    Ok((thread.intern_text(name)?, ty))
}

/// The constant at `index`, which refers to the field or method at `member_index`.
pub fn method_handle_constant(
    thread: &Thread,
    from: RevisionRef,
    index: u16,
    kind: u8,
    member_index: u16,
) -> Result<Value> {
    let (pool, kind) = (&from.file().pool, i32::from(kind));
    let member = thread.well_formed(pool.field(member_index).or_else(|_| pool.method(member_index)))?;
    let (named, MemberRef { name, descriptor, .. }) = (resolve_class(thread, from, member.class_index)?, member);
    // The class library resolves the member again, but would throw other errors than the instruction does.
    named.link(thread)?;
    if kind < INVOKE_VIRTUAL {
        lookup_field(named, name, descriptor).ok_or_else(|| thread.throw(Exception::NoSuchField, name))?;
    } else if member.is_interface != named.is_interface() {
        return Err(refuse_sort_of_constant(thread, named, member, index));
    } else if InvokeKind::polymorphic(named.name(), name).is_none() {
        Call { kind: call_kind(kind), from: Some(from.class), is_public_lookup: false, named, name, descriptor }
            .link(thread)?;
    }
    let (name, ty) = name_and_type(thread, from, member_index)?;
    upcall(thread, "linkMethodHandleConstant", args![thread.mirror(from.class), kind, thread.mirror(named), name, ty])
}

fn refuse_sort_of_constant(thread: &Thread, named: ClassRef, member: MemberRef, index: u16) -> Thrown {
    let sort = |is_interface| if is_interface { "CONSTANT_InterfaceMethodRef" } else { "CONSTANT_MethodRef" };
    let method = Signature::parse(member.descriptor).map(|signature| spell_method(member.name, signature));
    let message = format!(
        "Inconsistent constant pool data in classfile for class {}. Method '{}' at index {index} is {} and should be {}",
        named.name(),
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
fn bootstrap_arguments(thread: &Thread, from: RevisionRef, index: u16, bootstrap: u16) -> Result<Vec<Value>> {
    thread.check_stack()?;
    let method = thread.well_formed(from.file().bootstrap_methods())?.into_iter().nth(bootstrap.into());
    let method = method.ok_or_else(|| thread.throw(Exception::ClassFormat, "Missing bootstrap method"))?;
    let as_object = |index| {
        resolve_constant(thread, from, index).and_then(|(ty, value)| boxing::to_object(thread, Some(ty), value))
    };
    let handle = as_object(method.handle)?;
    let (name, ty) = name_and_type(thread, from, index)?;
    let constants = (!method.arguments.is_empty())
        .then(|| thread.new_array_of(known().object, method.arguments, as_object))
        .transpose()?;
    let mut arguments = Vec::from(args![thread.mirror(from.class), handle, name, ty, constants]);
    if release().links_with_pool_index {
        arguments.insert(1, i32::from(index).into());
    }
    Ok(arguments)
}

pub fn dynamic_constant(thread: &Thread, from: RevisionRef, index: u16, bootstrap: u16) -> Result<Value> {
    let value = bootstrap_arguments(thread, from, index, bootstrap)
        .and_then(|arguments| upcall(thread, "linkDynamicConstant", &arguments))
        .map_err(|thrown| wrap_exception(thread, thrown))?;
    let Some(ty) = Type::of(thread.well_formed(from.file().pool.name_and_type(index))?.1).filter(|&ty| ty != Type::Ref)
    else {
        return Ok(value);
    };
    let bits = value.object().and_then(|boxed| boxing::unbox(&boxed, ty));
    bits.map(Value::Bits).ok_or_else(|| thread.throw(Exception::Internal, "a dynamic constant has the wrong type"))
}

/// Calls an upcall that gives an adapter, and leaves its appendix in an array.
fn link(thread: &Thread, name: &str, arguments: &[Value]) -> Result<(MethodRef, Option<Local>)> {
    let appendix = objects::new_array(thread, array_class(thread, known().object)?, 1)?;
    let member = upcall(thread, name, &[arguments, args![&appendix]].concat())?.object();
    let adapter = member
        .as_ref()
        .and_then(Local::resolved_method)
        .ok_or_else(|| thread.throw(Exception::Linkage, format_args!("{name} gave no method")))?;
    adapter.holder.initialize(thread)?;
    Ok((adapter, appendix.element(0)))
}

pub fn link_call_site(thread: &Thread, from: RevisionRef, index: u16) -> Result<(MethodRef, Option<Local>)> {
    let Constant::InvokeDynamic { bootstrap, .. } = from.file().pool.get(index) else {
        unreachable!("the decoder checks the tag")
    };
    bootstrap_arguments(thread, from, index, bootstrap)
        .and_then(|arguments| link(thread, "linkCallSite", &arguments))
        .map_err(|thrown| wrap_exception(thread, thrown))
}

/// For `invoke`, `invokeExact` and the access modes of `VarHandle`.
pub fn link_invoker(thread: &Thread, from: RevisionRef, index: u16) -> Result<(MethodRef, Option<Local>)> {
    let holder = resolve_class(thread, from, thread.well_formed(from.file().pool.method(index))?.class_index)?;
    let (name, ty) = name_and_type(thread, from, index)?;
    link(thread, "linkMethod", args![thread.mirror(from.class), INVOKE_VIRTUAL, thread.mirror(holder), name, ty])
}
