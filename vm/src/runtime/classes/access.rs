//! Access control (JVMS 5.4.4).

use lanner_classfile::{Access, Reader};

use super::resolve::resolve_class;
use super::wording::{describe_loader, describe_module, origins};
use crate::model::{Class, ClassRef, Exception, FieldRef, MethodRef};
use crate::runtime::java::exceptions;
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread, Thrown};

/// Why one class may not use another.
pub(super) enum Denial {
    NotPublic,
    /// With the whole explanation.
    ByModules(String),
}

pub(super) fn denial(thread: &Thread, from: &Class, target: ClassRef) -> Option<Denial> {
    if target.is_primitive() || from.shares_package_with(&target) || from.is_reflection_accessor() {
        return None;
    }
    if !target.access.is_public() {
        return Some(Denial::NotPublic);
    }
    let (reader, owner) = (from.module(), target.module());
    if reader == owner || (reader.can_read(owner) && owner.exports_to(target.package(), reader)) {
        return None;
    }
    let (can_read, reader, owner) =
        (reader.can_read(owner), describe_module(thread, reader), describe_module(thread, owner));
    let cause = match can_read {
        true => format!("{owner} does not export {} to {reader}", target.package().replace('/', ".")),
        false => format!("{reader} does not read {owner}"),
    };
    Some(Denial::ByModules(format!(
        "class {from} (in {reader}) cannot access class {target} (in {owner}) because {cause}"
    )))
}

pub fn check_class(thread: &Thread, from: ClassRef, target: ClassRef) -> Result<()> {
    let target = target.bottom();
    let message = match denial(thread, &from, target) {
        None => return Ok(()),
        Some(Denial::NotPublic) => {
            format!("failed to access class {target} from class {from} {}", origins(thread, &target, &from))
        }
        Some(Denial::ByModules(explanation)) => explanation,
    };
    Err(thread.throw(Exception::IllegalAccess, message))
}

/// `named` is the class through which `from` refers to a member of `holder`.
fn can_use_member(thread: &Thread, from: ClassRef, named: ClassRef, holder: ClassRef, access: Access) -> Result<bool> {
    if access.is_public() || from == holder || from.is_reflection_accessor() {
        return Ok(true);
    }
    if access.is_private() {
        return Ok(nest_host(thread, from)? == nest_host(thread, holder)?);
    }
    let is_heir = !from.is_interface() && from.is_subtype_of(holder);
    let is_related = access.is_static() || named.is_subtype_of(from) || from.is_subtype_of(named);
    Ok(from.shares_package_with(&holder) || (access.is_protected() && is_heir && is_related))
}

pub(super) fn check_field(thread: &Thread, from: ClassRef, named: ClassRef, field: FieldRef) -> Result<()> {
    if can_use_member(thread, from, named, field.holder, field.access)? {
        return Ok(());
    }
    Err(refuse_member(thread, from, field.holder, field.access, &format!("field {field}")))
}

pub(super) fn check_method(thread: &Thread, from: ClassRef, named: ClassRef, method: MethodRef) -> Result<()> {
    let is_array_clone = named.is_array() && method.name() == "clone";
    if is_array_clone || can_use_member(thread, from, named, method.holder, method.access)? {
        return Ok(());
    }
    Err(refuse_member(thread, from, method.holder, method.access, &format!("method '{}'", method.source_name())))
}

fn refuse_member(thread: &Thread, from: ClassRef, holder: ClassRef, access: Access, member: &str) -> Thrown {
    let words = [(Access::ABSTRACT, "abstract "), (Access::PROTECTED, "protected "), (Access::PRIVATE, "private ")];
    let modifiers: String = words.iter().filter(|(flag, _)| access.0 & flag != 0).map(|(_, word)| *word).collect();
    let mut message = format!("class {from} tried to access {modifiers}{member} {}", origins(thread, &from, &holder));
    let nest_faults: Vec<&str> = [&from, &holder].into_iter().filter_map(|it| Some(&**it.nest_fault.get()?)).collect();
    if access.is_private() && !nest_faults.is_empty() {
        message += &format!(", ({})", nest_faults.join(", "));
    }
    thread.throw(Exception::IllegalAccess, message)
}

/// A host that cannot be loaded, or that does not list this class, leaves it its own host.
pub fn nest_host(thread: &Thread, class: ClassRef) -> Result<ClassRef> {
    if let Some(&host) = class.nest_host.get() {
        return Ok(host);
    }
    let attribute = class.file().attribute("NestHost").filter(|_| !class.is_hidden);
    let Some(index) = attribute.and_then(|content| Reader::new(content).u16().ok()) else {
        return Ok(*class.nest_host.get_or_init(|| class));
    };
    let host = match resolve_class(thread, class.definition, index) {
        Ok(host) => check_membership(thread, class, host).map(|()| host),
        Err(thrown) => {
            let cause = exceptions::describe(&thread.catch_unless_fatal(thrown)?);
            let host = class.file().pool.class_name(index).unwrap_or_default();
            Err(format!("Nest host resolution of {class} with host {host} failed: {cause}"))
        }
    };
    let host = host.unwrap_or_else(|fault| {
        class.nest_fault.get_or_init(|| fault.into());
        class
    });
    Ok(*class.nest_host.get_or_init(|| host))
}

fn check_membership(thread: &Thread, class: ClassRef, host: ClassRef) -> std::result::Result<(), String> {
    let fault = if !host.shares_package_with(&class) {
        "types are in different packages"
    } else if host.is_array() {
        "host is not an instance class"
    } else if !host.lists("NestMembers", class.name()) {
        "current type is not listed as a nest member"
    } else {
        return Ok(());
    };
    let (loader, hosts) = (describe_loader(thread, class.loader), describe_loader(thread, host.loader));
    Err(format!("Type {class} (loader: {loader}) is not a nest member of type {host} (loader: {hosts}): {fault}"))
}
