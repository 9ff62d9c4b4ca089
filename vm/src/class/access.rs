//! Access control (JVMS 5.4.4).

use lanner_classfile::{Access, Reader};

use super::wording::origins;
use super::{Class, ClassRef, resolve_class};
use crate::Result;
use crate::java::exceptions::Exception;
use crate::java::known::try_known;
use crate::thread::Thread;

impl Class {
    /// The accessors that reflection generates skip access checks and verification.
    pub(crate) fn is_reflection_accessor(&self) -> bool {
        try_known().is_some_and(|known| self.is_subtype_of(known.magic_accessor))
    }

    /// A host that cannot be loaded, or that does not list this class, leaves it its own host.
    pub(crate) fn nest_host(&self, thread: &Thread) -> Result<ClassRef> {
        if let Some(&host) = self.nest_host.get() {
            return Ok(host);
        }
        let named = self.file.attributes.index(&self.file.pool, "NestHost").filter(|_| !self.is_hidden);
        let host = match named.map(|index| resolve_class(thread, self.this(), index)) {
            Some(Err(thrown)) => thread.ignore_linkage_error(thrown).map(|()| None)?,
            found => found.and_then(Result::ok),
        };
        let host = host.filter(|host| host.shares_package_with(self) && host.lists("NestMembers", self.name));
        Ok(*self.nest_host.get_or_init(|| host.unwrap_or(self.this())))
    }

    /// Whether an attribute that is a list of classes has `name`.
    pub(crate) fn lists(&self, attribute: &str, name: &str) -> bool {
        self.file
            .list(attribute, Reader::u16)
            .unwrap_or_default()
            .iter()
            .any(|&index| self.file.pool.class_name(index) == Ok(name))
    }
}

/// Why one class may not use another.
pub(super) enum Denial {
    NotPublic,
    /// With the whole explanation.
    ByModules(String),
}

pub(super) fn denial(from: &Class, target: ClassRef) -> Option<Denial> {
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
    let (can_read, reader, owner) = (reader.can_read(owner), reader.description(), owner.description());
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
    let message = match denial(&from, target) {
        None => return Ok(()),
        Some(Denial::NotPublic) => {
            format!("failed to access class {target} from class {from} {}", origins(&target, &from))
        }
        Some(Denial::ByModules(explanation)) => explanation,
    };
    Err(thread.throw(Exception::IllegalAccess, message))
}

/// `named` is the class through which `from` refers to a member of `holder`.
pub fn can_use_member(
    thread: &Thread,
    from: ClassRef,
    named: ClassRef,
    holder: ClassRef,
    access: Access,
) -> Result<bool> {
    if access.is_public() || from == holder || from.is_reflection_accessor() {
        return Ok(true);
    }
    if access.is_private() {
        return Ok(from.nest_host(thread)? == holder.nest_host(thread)?);
    }
    let is_related = access.is_static() || named.is_subtype_of(from) || from.is_subtype_of(named);
    Ok(from.shares_package_with(&holder) || (access.is_protected() && from.is_subtype_of(holder) && is_related))
}

pub fn member_fault(from: ClassRef, holder: ClassRef, access: Access, member: &str) -> String {
    let modifier = if access.is_private() {
        "private "
    } else if access.is_protected() {
        "protected "
    } else {
        ""
    };
    format!("class {from} tried to access {modifier}{member} {}", origins(&from, &holder))
}
