//! Checks a class's file when it is defined, and its code before any of it runs.
//!
//! Reflection's accessors are never verified, since their code breaks the rules on purpose.

use lanner_classfile::{ClassFile, MemberRef, OldNames, version};
use lanner_verifier::{Classes, LoadFailed, Refusal};
use serde::{Deserialize, Serialize};

use super::package_access::load_named;
use super::unload;
use crate::base::flags;
use crate::model::{Body, ClassRef, Exception, LoaderRef, RevisionRef, lookup_field};
use crate::runtime::class_snapshot::{self, proof};
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread, Thrown, upcalls};

/// How the files of a loader's classes are checked.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum FormatCheck {
    /// Those of the boot loader are trusted.
    None,
    OfInternalLoader,
    Strict,
}

impl FormatCheck {
    pub fn of(loader: LoaderRef) -> FormatCheck {
        match loader.class {
            None => FormatCheck::None,
            Some(class) if class.name().starts_with("jdk/internal/") => FormatCheck::OfInternalLoader,
            _ => FormatCheck::Strict,
        }
    }

    pub(super) fn apply(self, file: &ClassFile) -> lanner_classfile::Result<()> {
        match self {
            FormatCheck::None => Ok(()),
            FormatCheck::OfInternalLoader => file.check_format(OldNames::AsInLaterVersions),
            FormatCheck::Strict => file.check_format(OldNames::MustBeIdentifiers),
        }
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
    let hierarchy = &mut Hierarchy { class, find: |name: &str| load_named(thread, class, name).ok() };
    if let Some(proof) = class_snapshot::proof_for(class).filter(|_| revision == class.definition)
        && proof::holds(proof, class, hierarchy).map_err(|LoadFailed| Thrown(()))?
    {
        return Ok(());
    }
    match lanner_verifier::verify(revision.file(), class.name(), hierarchy) {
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

/// Answers for the class being verified.
struct Hierarchy<Find> {
    class: ClassRef,
    /// If it loads, a failure leaves its exception pending.
    find: Find,
}

/// Answers that load nothing.
pub fn among_loaded(class: ClassRef) -> impl Classes {
    Hierarchy { class, find: move |name: &str| class.loader.find_loaded(name) }
}

impl<Find: Fn(&str) -> Option<ClassRef>> Hierarchy<Find> {
    fn load(&self, name: &str) -> std::result::Result<ClassRef, LoadFailed> {
        if name == self.class.name() { Ok(self.class) } else { (self.find)(name).ok_or(LoadFailed) }
    }
}

impl<Find: Fn(&str) -> Option<ClassRef>> Classes for Hierarchy<Find> {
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
