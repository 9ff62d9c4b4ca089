//! Links one instruction when it first runs: resolves its reference, checks its use, and initializes its class.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use lanner_bytecode::{Instruction, Invoke, InvokeKind, Pc};

use super::resolve::constant_address;
use super::{Body, Dispatch, LinkWord, MethodRef, resolve_class, resolve_field, resolve_method, select_special};
use crate::Result;
use crate::heap::Local;
use crate::java::exceptions::Exception;
use crate::java::handles;
use crate::thread::Thread;

/// The result is ready for this thread to use. It is published as ready only once any class is fully initialized.
#[cold]
pub fn link_instruction(thread: &Thread, body: &Body, pc: Pc) -> Result<LinkWord> {
    let (cell, instruction) = (&body.links[pc as usize], body.code.at(pc));
    resolve_instruction(thread, body, pc)?;
    let word = body.link_word(pc).initialized();
    let class = body.link(pc).and_then(|link| link.uninitialized_class(instruction));
    class.map_or(Ok(()), |class| class.initialize(thread))?;
    if class.is_none_or(|class| class.is_initialized()) {
        cell.store(word.0, Release);
    }
    Ok(word)
}

/// The first half of linking, which initializes no class.
pub fn resolve_instruction(thread: &Thread, body: &Body, pc: Pc) -> Result<()> {
    if body.link(pc).is_none() {
        let word = resolve(thread, body.method, body.code.at(pc))?.awaiting_initialization();
        // Racing threads may each get their own call site, and all must use the first.
        _ = body.links[pc as usize].compare_exchange(0, word.0, AcqRel, Acquire);
    }
    Ok(())
}

fn resolve(thread: &Thread, method: MethodRef, instruction: Instruction) -> Result<LinkWord> {
    use Instruction::*;
    let from = method.holder;
    let class = match instruction {
        Constant(_, index) => return Ok(LinkWord::new(constant_address(thread, from, index)?.1, 0)),
        GetStatic(_, index) => return resolve_access(thread, method, index, true, false),
        PutStatic(_, index) => return resolve_access(thread, method, index, true, true),
        GetField(_, index) => return resolve_access(thread, method, index, false, false),
        PutField(_, index) => return resolve_access(thread, method, index, false, true),
        Invoke(invoke) => return resolve_call(thread, method, invoke),
        New(index) => match resolve_class(thread, from, index)? {
            class if class.access.is_abstract() => return Err(thread.throw(Exception::Instantiation, class)),
            class => class,
        },
        NewRefArray(index) => resolve_class(thread, from, index)?.array_class(thread)?,
        NewMultiArray(_, index) | CheckCast(index) | InstanceOf(index) => resolve_class(thread, from, index)?,
        _ => unreachable!("{instruction:?} has nothing to link"),
    };
    Ok(LinkWord::new(class.address(), 0))
}

fn staticness(is_static: bool) -> &'static str {
    if is_static { "static" } else { "non-static" }
}

fn resolve_access(thread: &Thread, method: MethodRef, index: u16, is_static: bool, is_write: bool) -> Result<LinkWord> {
    let (from, field) = (method.holder, resolve_field(thread, method.holder, index)?);
    if field.access.is_static() != is_static {
        return Err(thread.throw(
            Exception::IncompatibleClassChange,
            format_args!("Expected {} field {field}", staticness(is_static)),
        ));
    }
    let initializer = if is_static { "<clinit>" } else { "<init>" };
    let place = match () {
        () if !is_write || !field.access.is_final() => return Ok(LinkWord::of_field(field)),
        () if field.holder != from => format!("class ({from}) than the field's declaring class"),
        () if method.name != initializer && from.file.major_version >= 53 => {
            format!("method ({}) than the initializer method {initializer} ", method.name)
        }
        () => return Ok(LinkWord::of_field(field)),
    };
    Err(thread.throw(
        Exception::IllegalAccess,
        format_args!("Update to {} final field {field} attempted from a different {place}", staticness(is_static)),
    ))
}

fn resolve_call(thread: &Thread, caller: MethodRef, invoke: Invoke) -> Result<LinkWord> {
    let from = caller.holder;
    let with_appendix = |(adapter, appendix): (MethodRef, Option<Local>)| {
        from.keep_loaded(adapter.holder);
        LinkWord::new(adapter.address(), appendix.map_or(0, |appendix| from.arena().root(Some(&appendix))))
    };
    match invoke.kind {
        InvokeKind::Dynamic => return handles::link_call_site(thread, from, invoke.index).map(with_appendix),
        InvokeKind::Handle => return handles::link_invoker(thread, from, invoke.index).map(with_appendix),
        _ => {}
    }
    let (named, method) = resolve_method(thread, from, invoke.index)?;
    let is_static = invoke.kind == InvokeKind::Static;
    if method.access.is_static() != is_static || (invoke.kind == InvokeKind::Virtual && named.is_interface()) {
        let message = format!("Expected {} method '{}'", staticness(is_static), method.source_name());
        return Err(thread.throw(Exception::IncompatibleClassChange, message));
    }
    let is_checked_by_dispatch = named == method.holder && matches!(method.dispatch, Dispatch::Itable(_));
    Ok(match invoke.kind {
        InvokeKind::Special => LinkWord::new(select_special(thread, from, named, method)?.address(), 0),
        InvokeKind::Interface if !is_checked_by_dispatch => LinkWord::new(method.address(), named.address()),
        _ => LinkWord::new(method.address(), 0),
    })
}
