//! The combinations of access flags that classes, fields and methods may have.

use super::Checker;
use crate::version::{JAVA_5, JAVA_6, JAVA_8, JAVA_9, JAVA_17};
use crate::{Access, FormatError, Result};

const TRANSIENT: u16 = 0x0080;
const BRIDGE: u16 = 0x0040;
const STRICT: u16 = 0x0800;
const ANNOTATION: u16 = 0x2000;
const ENUM: u16 = 0x4000;
const VISIBILITY: u16 = Access::PUBLIC | Access::PRIVATE | Access::PROTECTED;

fn has_one_visibility(access: Access) -> bool {
    (access.0 & VISIBILITY).count_ones() <= 1
}

fn illegal_modifiers(sort: &str, access: Access) -> Result<()> {
    FormatError::around(format!("Illegal {sort} modifiers in class"), format!(": 0x{:X}", access.0))
}

impl Checker<'_> {
    /// The flags, in the versions in which they have a meaning.
    fn since(&self, version: u16, flags: u16) -> u16 {
        if self.version >= version { flags } else { 0 }
    }

    pub(super) fn class_flags(&self, access: Access) -> Result<()> {
        let is_legal = match access.is_interface() {
            true => {
                (access.is_abstract() || self.version < JAVA_6)
                    && access.0 & (Access::FINAL | self.since(JAVA_5, Access::SUPER | ENUM)) == 0
            }
            false => !(access.is_abstract() && access.is_final()) && access.0 & self.since(JAVA_5, ANNOTATION) == 0,
        };
        if access.0 & self.since(JAVA_9, Access::MODULE) != 0 {
            return Err(FormatError::Module);
        }
        if is_legal { Ok(()) } else { illegal_modifiers("class", access) }
    }

    pub(super) fn field_flags(&self, access: Access) -> Result<()> {
        const CONSTANT: u16 = Access::PUBLIC | Access::STATIC | Access::FINAL;
        let is_legal = match self.file.access.is_interface() {
            true => {
                access.0 & (CONSTANT | VISIBILITY | Access::VOLATILE | TRANSIENT | self.since(JAVA_5, ENUM)) == CONSTANT
            }
            false => has_one_visibility(access) && !(access.is_final() && access.is_volatile()),
        };
        if is_legal { Ok(()) } else { illegal_modifiers("field", access) }
    }

    pub(super) fn method_flags(&self, name: &str, access: Access) -> Result<()> {
        let has_none = |flags: u16| access.0 & flags == 0;
        let strict = if self.version < JAVA_17 { STRICT } else { 0 };
        let needs_body = Access::PRIVATE | Access::STATIC | Access::FINAL | Access::NATIVE;
        let may_be_abstract = has_none(needs_body | self.since(JAVA_5, Access::SYNCHRONIZED | strict));
        let is_legal = match self.file.access.is_interface() {
            true if self.version >= JAVA_8 => {
                access.is_public() != access.is_private()
                    && has_none(Access::PROTECTED | Access::FINAL | Access::NATIVE | Access::SYNCHRONIZED)
                    && (!access.is_abstract() || may_be_abstract)
            }
            true => {
                let later = self.since(JAVA_5, Access::PRIVATE | Access::PROTECTED | Access::SYNCHRONIZED | STRICT);
                access.is_public()
                    && access.is_abstract()
                    && has_none(Access::STATIC | Access::FINAL | Access::NATIVE | later)
            }
            false if name == "<init>" => {
                let modifiers =
                    Access::STATIC | Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE | Access::ABSTRACT;
                has_one_visibility(access) && has_none(modifiers | self.since(JAVA_5, BRIDGE))
            }
            false => has_one_visibility(access) && (!access.is_abstract() || may_be_abstract),
        };
        if is_legal {
            return Ok(());
        }
        FormatError::around(format!("Method {name} in class"), format!(" has illegal modifiers: 0x{:X}", access.0))
    }
}
