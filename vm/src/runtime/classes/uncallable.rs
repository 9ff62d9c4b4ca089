//! A call that has selected a method without code: an abstract one, or a stand-in in an interface's table.
//!
//! The error depends on the calling instruction. It is looked up here, so that no call has to pass it along.

use lanner_bytecode::{Instruction, InvokeKind};

use crate::model::{ClassRef, Exception, Failure, Link, MethodRef, spell_method};
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread, activations};

/// Gives the method to run in place of `selected`, in the one case in which there is one.
#[cold]
pub fn replace_uncallable(thread: &Thread, selected: MethodRef, receiver: ClassRef) -> Result<MethodRef> {
    let (exception, message) = match selected.failure.as_deref() {
        Some(&Failure::NotPublic(method)) if is_in_virtual_call(thread) => return Ok(method),
        Some(Failure::NotPublic(method)) => {
            (Exception::IllegalAccess, format!("'{}'", method.source_name_in(receiver)))
        }
        Some(Failure::NoImplementation(_, Some(error))) if is_in_virtual_call(thread) || is_in_native(thread) => {
            error.clone()
        }
        Some(&Failure::NoImplementation(wanted, _)) => (Exception::AbstractMethod, lacks(receiver, wanted)),
        None | Some(Failure::Absent) => (Exception::AbstractMethod, is_abstract(thread, receiver, selected)),
    };
    Err(thread.throw(exception, message))
}

/// By `invokevirtual`, or by a method handle that stands for it.
fn is_in_virtual_call(thread: &Thread) -> bool {
    let Some(caller) = activations(thread).next() else { return false };
    let Some(Instruction::Invoke(invoke)) = caller.method.body().map(|body| body.code.at(caller.pc)) else {
        return false;
    };
    let is_named =
        |name| caller.method.revision.file().pool.method(invoke.index).is_ok_and(|method| method.name == name);
    invoke.kind == InvokeKind::Virtual || (invoke.kind == InvokeKind::LinkToVirtual && is_named("linkToVirtual"))
}

/// As reflection and JNI are.
fn is_in_native(thread: &Thread) -> bool {
    activations(thread).next().is_some_and(|caller| caller.method.access.is_native())
}

fn is_abstract(thread: &Thread, receiver: ClassRef, selected: MethodRef) -> String {
    match activations(thread).next().and_then(|caller| caller.method.body()?.link(caller.pc)) {
        Some(Link::Call { method, .. }) if method == selected => lacks(receiver, method),
        Some(Link::Call { method, .. }) if method.has_name_and_type_of(&selected) => {
            format!("{} Selected method is 'abstract {}'.", lacks(receiver, method), selected.source_name())
        }
        _ if is_in_native(thread) => format!("'{}'", selected.source_name_in(receiver)),
        _ => format!("Missing implementation of {}", describe_resolved(selected)),
    }
}

fn lacks(receiver: ClassRef, resolved: MethodRef) -> String {
    format!(
        "Receiver class {receiver} does not define or inherit an implementation of the {}",
        describe_resolved(resolved)
    )
}

fn describe_resolved(method: MethodRef) -> String {
    let (modifier, holder) = (if method.access.is_abstract() { "abstract " } else { "" }, method.holder);
    let spelled = spell_method(method.name(), method.signature());
    format!("resolved method '{modifier}{spelled}' of {} {holder}.", holder.kind())
}
