//! Links one instruction when it first runs: resolves its reference, checks its use, and initializes its class.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use lanner_bytecode::{Instruction, Invoke, InvokeKind, Pc};

use super::arrays::array_class;
use super::initialize::Initialize;
use super::resolve::{constant_address, resolve_call, resolve_class, resolve_field};
use super::unload::keep_loaded;
use crate::base::Meta;
use crate::model::{Body, ClassRef, Dispatch, Exception, LinkWord, MethodRef, RememberedError, RevisionRef, known};
use crate::object::Local;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::handles;
use crate::runtime::java::remembered::{remember, throw_again};
use crate::thread::{Result, Thread};

/// The result is ready for this thread to use. It is published as ready only once any class is fully initialized.
#[cold]
pub fn link_instruction(thread: &Thread, body: &Body, pc: Pc) -> Result<LinkWord> {
    let (cell, instruction) = (&body.links()[pc as usize], body.code.at(pc));
    if body.link_word(pc).0 == 0 {
        resolve_instruction(thread, body, pc)?;
    }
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
    match body.code.at(pc) {
        _ if body.link(pc).is_some() => Ok(()),
        Instruction::Invoke(Invoke { kind: InvokeKind::Dynamic, index, .. }) => link_call_site(thread, body, pc, index),
        instruction => resolve(thread, body, instruction).map(|word| publish(body, pc, word)),
    }
}

/// Racing threads may each get their own word, and all must use the first.
fn publish(body: &Body, pc: Pc, word: LinkWord) {
    _ = body.links()[pc as usize].compare_exchange(0, word.awaiting_initialization().0, AcqRel, Acquire);
}

/// The first outcome stays, be it a call site or a `LinkageError`.
fn link_call_site(thread: &Thread, body: &Body, pc: Pc, index: u16) -> Result<()> {
    let (from, site) = (body.method.revision, body.link_address(pc));
    let failure_in = |failures: &[(u32, Meta<RememberedError>)]| failures.iter().find(|it| it.0 == site).map(|it| it.1);
    let earlier = failure_in(&from.failed_call_sites.lock());
    earlier.map_or(Ok(()), |error| Err(throw_again(thread, &error)))?;

    let outcome = handles::link_call_site(thread, from, index).map_err(|thrown| thread.catch(thrown));
    let mut failures = from.failed_call_sites.lock();
    if let Some(error) = failure_in(&failures) {
        drop(failures);
        return Err(throw_again(thread, &error));
    }
    match outcome {
        Ok(adapter) => publish(body, pc, adapter_word(thread, from, adapter)),
        Err(error) if error.is_a(known().linkage_error) && body.link(pc).is_some() => {}
        Err(error) => {
            failures
                .extend(remember(thread, &error, from.class).map(|it| (site, from.arena().add(it.without_cause()))));
            return Err(thread.throw_object(&error));
        }
    }
    Ok(())
}

fn adapter_word(thread: &Thread, from: RevisionRef, (adapter, appendix): (MethodRef, Option<Local>)) -> LinkWord {
    keep_loaded(thread, adapter.holder, from.arena());
    LinkWord::new(adapter.address(), appendix.map_or(0, |appendix| appendix.root_in(from.arena())))
}

fn resolve(thread: &Thread, body: &Body, instruction: Instruction) -> Result<LinkWord> {
    use Instruction::*;
    let (method, from) = (body.method, body.method.revision);
    let class = match instruction {
        Constant(_, index) => return Ok(LinkWord::new(constant_address(thread, from, index)?.1, 0)),
        GetStatic(_, index) => return resolve_access(thread, method, index, true, false),
        PutStatic(_, index) => return resolve_access(thread, method, index, true, true),
        GetField(_, index) => return resolve_access(thread, method, index, false, false),
        PutField(_, index) => return resolve_access(thread, method, index, false, true),
        Invoke(invoke) => return link_call(thread, body, invoke),
        New(index) => match resolve_class(thread, from, index)? {
            class if class.access.is_abstract() => return Err(thread.throw(Exception::Instantiation, class)),
            class if class == known().class => return Err(thread.throw(Exception::IllegalAccess, class)),
            class => class,
        },
        NewRefArray(index) => array_class(thread, resolve_class(thread, from, index)?)?,
        NewMultiArray(_, index) | CheckCast(index) | InstanceOf(index) => resolve_class(thread, from, index)?,
        _ => unreachable!("{instruction:?} has nothing to link"),
    };
    Ok(LinkWord::new(class.address(), 0))
}

fn staticness(is_static: bool) -> &'static str {
    if is_static { "static" } else { "non-static" }
}

fn resolve_access(thread: &Thread, method: MethodRef, index: u16, is_static: bool, is_write: bool) -> Result<LinkWord> {
    let (from, (named, field)) = (method.holder, resolve_field(thread, method.revision, index)?);
    if field.access.is_static() != is_static {
        return Err(thread.throw(
            Exception::IncompatibleClassChange,
            format_args!("Expected {} field {named}.{}", staticness(is_static), field.name()),
        ));
    }
    let initializer = if is_static { "<clinit>" } else { "<init>" };
    let place = match () {
        () if !is_write || !field.access.is_final() => return Ok(LinkWord::of_field(field)),
        () if field.holder != from => format!("class ({from}) than the field's declaring class"),
        () if method.name() != initializer && method.revision.file().major_version >= 53 => {
            format!("method ({}) than the initializer method {initializer} ", method.name())
        }
        () => return Ok(LinkWord::of_field(field)),
    };
    let (sort, name) = (staticness(is_static), field.name());
    let message = format!("Update to {sort} final field {named}.{name} attempted from a different {place}");
    Err(thread.throw(Exception::IllegalAccess, message))
}

fn link_call(thread: &Thread, body: &Body, invoke: Invoke) -> Result<LinkWord> {
    let from = body.method.revision;
    if invoke.kind == InvokeKind::Handle {
        return handles::link_invoker(thread, from, invoke.index).map(|adapter| adapter_word(thread, from, adapter));
    }
    let (named, method) = resolve_call(thread, from, invoke.index, invoke.kind)?;
    let is_checked_by_dispatch = named == method.holder && matches!(method.dispatch, Dispatch::Itable(_));
    let required = match invoke.kind {
        InvokeKind::Interface if !is_checked_by_dispatch => Some(named),
        _ => body.required_of_special_receiver(invoke),
    };
    Ok(LinkWord::new(method.address(), required.map_or(0, ClassRef::address)))
}
