//! Checks a class's file when it is defined, and its code before any of it runs.
//!
//! Reflection's accessors are never verified, since their code breaks the rules on purpose.

use lanner_classfile::{ClassFile, MemberRef, OldNames, version};
use lanner_verifier::{Classes, LoadFailed, Refusal};

use super::package_access::load_named;
use super::unload;
use crate::base::flags;
use crate::model::{Body, ClassRef, Exception, LoaderRef, RevisionRef, lookup_field};
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread, Thrown, upcalls};

pub(super) fn check_format(file: &ClassFile, loader: LoaderRef) -> lanner_classfile::Result<()> {
    match loader.class {
        None => Ok(()),
        Some(class) if class.name().starts_with("jdk/internal/") => file.check_format(OldNames::AsInLaterVersions),
        _ => file.check_format(OldNames::MustBeIdentifiers),
    }
}

/// If the flags ask for it.
pub fn verify(thread: &Thread, revision: RevisionRef) -> Result<()> {
    let (class, flags) = (revision.class, &flags().runtime);
    let is_asked = if class.is_boot() { flags.verifies_boot_classes } else { flags.verifies_other_classes };
    if !is_asked || class.is_reflection_accessor() || class.is_array() {
        return Ok(());
    }
    let version = revision.file().major_version;
    if version < version::JAVA_6 {
        return verify_by_inference(thread, revision);
    }
    match lanner_verifier::verify(revision.file(), class.name(), &mut Hierarchy { thread, class }) {
        Ok(()) => Ok(()),
        Err(Refusal::LoadFailed) => Err(Thrown(())),
        // Stack maps were optional in their first version.
        Err(Refusal::Unsafe(_) | Refusal::Mismatched(_)) if version == version::JAVA_6 => {
            verify_by_inference(thread, revision)
        }
        Err(Refusal::Unsafe(message)) => Err(thread.throw(Exception::Verify, message)),
        Err(Refusal::Malformed(message) | Refusal::Mismatched(message)) => {
            Err(thread.throw(Exception::ClassFormat, message))
        }
    }
}

fn verify_by_inference(thread: &Thread, revision: RevisionRef) -> Result<()> {
    (upcalls().verify_by_inference)(thread, revision)?;
    // The library knows nothing of our limits on inlining subroutines.
    for method in revision.methods().into_iter().filter(|method| method.bytecode_size > 0) {
        let refuse =
            |fault| thread.throw(Exception::Verify, format_args!("{fault} in method '{}'", method.source_name()));
        unload::make_room_for(thread, method)?;
        Body::prepare(method).map_err(refuse)?;
    }
    Ok(())
}

/// Answers for the class being verified. A failure leaves its exception pending.
struct Hierarchy<'t> {
    thread: &'t Thread,
    class: ClassRef,
}

impl Hierarchy<'_> {
    fn load(&self, name: &str) -> std::result::Result<ClassRef, LoadFailed> {
        if name == self.class.name() {
            Ok(self.class)
        } else {
            load_named(self.thread, self.class, name).map_err(|_| LoadFailed)
        }
    }
}

impl Classes for Hierarchy<'_> {
    fn is_interface(&mut self, class: &str) -> std::result::Result<bool, LoadFailed> {
        Ok(self.load(class)?.is_interface())
    }

    fn is_subclass(&mut self, class: &str, ancestor: &str) -> std::result::Result<bool, LoadFailed> {
        let (ancestor, class) = (self.load(ancestor)?, self.load(class)?);
        Ok(class.ancestry().any(|it| it == ancestor))
    }

    fn is_protected_elsewhere(&mut self, member: &MemberRef) -> std::result::Result<bool, LoadFailed> {
        let Some(named) = self.class.ancestry().skip(1).find(|it| it.name() == member.class) else { return Ok(false) };
        let found = match member.descriptor.starts_with('(') {
            true => named.find_method(member.name, member.descriptor).map(|method| (method.access, method.holder)),
            false => lookup_field(named, member.name, member.descriptor).map(|field| (field.access, field.holder)),
        };
        Ok(found.is_some_and(|(access, holder)| access.is_protected() && !self.class.shares_package_with(&holder)))
    }
}

/// `libverify` calls a hidden class by the name in its file, which no loader knows.
pub fn find_for_verifier(thread: &Thread, class: ClassRef, name: &str) -> Result<ClassRef> {
    if class.file().pool.class_name(class.file().this_class) == Ok(name) {
        Ok(class)
    } else {
        load_named(thread, class, name)
    }
}
