//! Names and descriptors (JVMS 4.2 and 4.3).

use super::{Checker, OldNames, require};
use crate::descriptor::is_field_descriptor;
use crate::{FormatError, Result, Signature, version};

fn is_identifier(name: &str) -> bool {
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    name.chars().all(is_part) && name.starts_with(|c: char| !c.is_numeric())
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
        require!(is_legal, "Illegal class name \"{name}\"");
        Ok(())
    }

    pub(super) fn field_name(&self, name: &str) -> Result<()> {
        require!(self.is_unqualified(name), "Illegal field name \"{name}\"");
        Ok(())
    }

    pub(super) fn method_name(&self, name: &str) -> Result<()> {
        let is_ordinary = self.is_unqualified(name) && !name.contains(['<', '>']);
        require!(is_ordinary || name == "<init>" || name == "<clinit>", "Illegal method name \"{name}\"");
        Ok(())
    }

    pub(super) fn field_descriptor(&self, name: &str, descriptor: &str) -> Result<()> {
        require!(self.is_type(descriptor), "Field \"{name}\" has illegal signature \"{descriptor}\"");
        Ok(())
    }

    pub(super) fn method_descriptor<'d>(&self, name: &str, descriptor: &'d str) -> Result<Signature<'d>> {
        let is_legal = |signature: &Signature| {
            let result = signature.result_descriptor();
            signature.parameter_descriptors().all(|parameter| self.is_type(parameter))
                && (result == "V" || (!name.starts_with('<') && self.is_type(result)))
        };
        let illegal = || FormatError::Malformed(format!("Method \"{name}\" has illegal signature \"{descriptor}\""));
        Signature::parse(descriptor).filter(is_legal).ok_or_else(illegal)
    }
}
