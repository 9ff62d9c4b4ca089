//! Resolves constant-pool entries (JVMS 5.4.3). Each keeps its first outcome, a linkage error included.

use lanner_bytecode::InvokeKind;
use lanner_classfile::{Constant, Pool, Type};

use super::calls::Call;
use super::package_access::load_named;
use super::{access, constraints};
use crate::model::{ClassRef, Exception, FieldRef, MethodRef, Resolved, RevisionRef, lookup_field};
use crate::object::Value;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::handles;
use crate::runtime::java::remembered::{remember, throw_again};
use crate::runtime::java::strings::MakeStrings;
use crate::thread::{Result, Thread, Thrown};

fn wrong_entry(thread: &Thread, index: u16) -> Thrown {
    thread.throw(Exception::ClassFormat, format_args!("Invalid constant pool index {index}"))
}

fn name_in<'p>(pool: &'p Pool, index: u16) -> Option<&'p str> {
    match pool.get(index) {
        Constant::Class { name: text } | Constant::MethodType { descriptor: text } => pool.utf8(text).ok(),
        Constant::MethodHandle { member, .. } => Some(pool.name_and_type(member).ok()?.0),
        _ => Some(pool.name_and_type(index).ok()?.0),
    }
}

fn cached(
    thread: &Thread,
    from: RevisionRef,
    index: u16,
    resolve: impl FnOnce() -> Result<Resolved>,
) -> Result<Resolved> {
    let entry = from.resolved_entry(index).ok_or_else(|| wrong_entry(thread, index))?;
    // Resolution runs Java code, so no lock is held: racing threads each resolve, and the first outcome stays.
    if entry.get().is_none() {
        match resolve() {
            Ok(resolved) => _ = entry.set(resolved),
            Err(thrown) => {
                let error = thread.catch(thrown);
                let remembered = remember(thread, &error, from.class)
                    .map(|it| from.arena().add(it.or_message(name_in(&from.file().pool, index))));
                if remembered.is_none_or(|it| entry.set(Resolved::Failed(it))) {
                    return Err(thread.throw_object(&error));
                }
            }
        }
    }
    match entry.get().expect("some thread has set it") {
        Resolved::Failed(error) => Err(throw_again(thread, &error)),
        resolved => Ok(resolved),
    }
}

pub fn resolve_class(thread: &Thread, from: RevisionRef, index: u16) -> Result<ClassRef> {
    let resolve = || {
        let class = load_named(thread, from.class, thread.well_formed(from.file().pool.class_name(index))?)?;
        access::check_class(thread, from.class, class).map(|()| Resolved::Class(class))
    };
    if let Resolved::Class(class) = cached(thread, from, index, resolve)? {
        Ok(class)
    } else {
        Err(wrong_entry(thread, index))
    }
}

/// The class that the entry names, and the field.
pub(super) fn resolve_field(thread: &Thread, from: RevisionRef, index: u16) -> Result<(ClassRef, FieldRef)> {
    let member = thread.well_formed(from.file().pool.field(index))?;
    let named = resolve_class(thread, from, member.class_index)?;
    let resolve = || {
        let field = lookup_field(named, member.name, member.descriptor)
            .ok_or_else(|| thread.throw(Exception::NoSuchField, member.name))?;
        access::check_field(thread, from.class, named, field)?;
        constraints::check_field(thread, from.class, field).map(|()| Resolved::Field(field))
    };
    match cached(thread, from, index, resolve)? {
        Resolved::Field(field) => Ok((named, field)),
        _ => Err(wrong_entry(thread, index)),
    }
}

/// The class that the entry names, and the method that a call of this kind runs or selects by.
pub(super) fn resolve_call(
    thread: &Thread,
    from: RevisionRef,
    index: u16,
    kind: InvokeKind,
) -> Result<(ClassRef, MethodRef)> {
    let member = thread.well_formed(from.file().pool.method(index))?;
    let named = resolve_class(thread, from, member.class_index)?;
    let call = Call {
        kind,
        from: Some(from.class),
        is_public_lookup: false,
        named,
        name: member.name,
        descriptor: member.descriptor,
    };
    call.check_sort(thread, member.is_interface)?;
    match cached(thread, from, index, || call.resolve(thread).map(Resolved::Method))? {
        Resolved::Method(method) => Ok((named, call.bind(thread, method)?)),
        _ => Err(wrong_entry(thread, index)),
    }
}

/// A loadable constant: its type, and the address of the 8 bytes that hold it.
pub(super) fn constant_address(thread: &Thread, from: RevisionRef, index: u16) -> Result<(Type, u32)> {
    let pool = &from.file().pool;
    let ty = match pool.get(index) {
        Constant::Class { .. } => return Ok((Type::Ref, resolve_class(thread, from, index)?.mirror_slot())),
        Constant::Int(_) => Type::Int,
        Constant::Float(_) => Type::Float,
        Constant::Long(_) => Type::Long,
        Constant::Double(_) => Type::Double,
        Constant::Dynamic { .. } => Type::of(thread.well_formed(pool.name_and_type(index))?.1).unwrap_or(Type::Ref),
        _ => Type::Ref,
    };
    let resolve = || {
        let value = match pool.get(index) {
            Constant::Int(value) => value.into(),
            Constant::Float(value) => value.into(),
            Constant::Long(value) => value.into(),
            Constant::Double(value) => value.into(),
            Constant::String { text } => thread.intern_text(thread.well_formed(pool.utf8(text))?)?.into(),
            Constant::MethodType { descriptor } => {
                handles::method_type(thread, from.class, thread.well_formed(pool.utf8(descriptor))?)?.into()
            }
            Constant::MethodHandle { kind, member } => {
                handles::method_handle_constant(thread, from, index, kind, member)?
            }
            Constant::Dynamic { bootstrap, .. } => handles::dynamic_constant(thread, from, index, bootstrap)?,
            _ => return Err(wrong_entry(thread, index)),
        };
        Ok(match value {
            Value::Bits(bits) => Resolved::Constant(from.arena().add(bits).address()),
            Value::Ref(object) => {
                Resolved::Constant(object.map_or_else(|| from.arena().new_root(), |it| it.root_in(from.arena())))
            }
        })
    };
    match cached(thread, from, index, resolve)? {
        Resolved::Constant(address) => Ok((ty, address)),
        _ => Err(wrong_entry(thread, index)),
    }
}

pub fn resolve_constant(thread: &Thread, from: RevisionRef, index: u16) -> Result<(Type, Value)> {
    let (ty, address) = constant_address(thread, from, index)?;
    Ok((ty, thread.constant_at(address, ty)))
}
