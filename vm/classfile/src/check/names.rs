//! Names and descriptors (JVMS 4.2 and 4.3).

use super::{Checker, OldNames, require};
use crate::descriptor::is_field_descriptor;
use crate::{FormatError, Result, Signature, version};

fn is_identifier(name: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    name.chars().all(is_part) && name.starts_with(|c: char| !c.is_numeric())
}

fn illegal_name(sort: &str, name: &str) -> Result<()> {
    FormatError::around(format!("Illegal {sort} name \"{name}\" in class"), "")
}

impl Checker<'_> {
    fn wants_identifiers(&self) -> bool {
        self.version < version::JAVA_5 && self.old_names == OldNames::MustBeIdentifiers
    }

    fn is_unqualified(&self, name: &str) -> bool {
        if self.wants_identifiers() {
            is_identifier(name)
        } else {
            !name.is_empty() && !name.contains(['.', ';', '[', '/'])
        }
    }

    fn is_qualified(&self, name: &str) -> bool {
        // Only the first part of an old name must start as an identifier does.
        let is_part = |(position, part): (usize, &str)| match position > 0 && self.wants_identifiers() {
            true => !part.is_empty() && is_identifier(&format!("_{part}")),
            false => self.is_unqualified(part),
        };
        name.split('/').enumerate().all(is_part)
    }

    fn is_type(&self, descriptor: &str) -> bool {
        let class = descriptor.trim_start_matches('[').strip_prefix('L').and_then(|rest| rest.strip_suffix(';'));
        is_field_descriptor(descriptor) && class.is_none_or(|class| self.is_qualified(class))
    }

    pub(super) fn class_name(&self, name: &str) -> Result<()> {
        let is_legal = if name.starts_with('[') { self.is_type(name) } else { self.is_qualified(name) };
        if !is_legal && name.starts_with('[') {
            self.parts_of_descriptor(name)?;
        }
        require!(is_legal, "Illegal class name \"{name}\"");
        Ok(())
    }

    pub(super) fn field_name(&self, name: &str) -> Result<()> {
        if self.is_unqualified(name) { Ok(()) } else { illegal_name("field", name) }
    }

    pub(super) fn method_name(&self, name: &str) -> Result<()> {
        let is_ordinary = self.is_unqualified(name) && !name.contains(['<', '>']);
        if is_ordinary || name == "<init>" || name == "<clinit>" { Ok(()) } else { illegal_name("method", name) }
    }

    /// Finds the faults of an illegal descriptor that have messages of their own.
    fn parts_of_descriptor(&self, descriptor: &str) -> Result<()> {
        require!(!descriptor.contains(&"[".repeat(256)), "Array type descriptor has more than 255 dimensions");
        let ended = descriptor.split_inclusive(';').filter_map(|part| part.strip_suffix(';'));
        let mut classes = ended.filter_map(|part| part.split_once('L')).map(|(_, class)| class);
        require!(
            self.wants_identifiers() || classes.all(|class| self.is_qualified(class)),
            "Class name is empty or contains illegal character in descriptor"
        );
        Ok(())
    }

    pub(super) fn illegal_signature<T>(&self, sort: &str, name: &str, descriptor: &str) -> Result<T> {
        self.parts_of_descriptor(descriptor)?;
        FormatError::around(format!("{sort} \"{name}\" in class"), format!(" has illegal signature \"{descriptor}\""))
    }

    pub(super) fn field_descriptor(&self, name: &str, descriptor: &str) -> Result<()> {
        if self.is_type(descriptor) { Ok(()) } else { self.illegal_signature("Field", name, descriptor) }
    }

    pub(super) fn method_descriptor<'d>(&self, name: &str, descriptor: &'d str) -> Result<Signature<'d>> {
        let is_legal = |signature: &Signature| {
            let result = signature.result_descriptor();
            signature.parameter_descriptors().all(|parameter| self.is_type(parameter))
                && (result == "V" || (!name.starts_with('<') && self.is_type(result)))
        };
        Signature::parse(descriptor)
            .filter(is_legal)
            .map_or_else(|| self.illegal_signature("Method", name, descriptor), Ok)
    }
}
