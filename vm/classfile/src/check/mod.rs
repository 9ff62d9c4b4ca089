//! Format checking (JVMS 4.8), as strict as HotSpot 17 is for each class-file version.
//!
//! A file that passes has no dangling pool index, so the VM can read it without further checks. Its bytecode is the
//! verifier's business.

mod attributes;
mod code;
mod constants;
mod flags;
mod names;

use std::collections::HashSet;
use std::hash::Hash;

use crate::{ClassFile, FormatError, Member, Pool, Result, version};

const MAX_ARGUMENT_SLOTS: usize = 255;

/// Fails with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        match $condition {
            true => {}
            false => return $crate::FormatError::malformed(format!($($message)*)),
        }
    };
}
use require;

/// Before version 49, names had to be Java identifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OldNames {
    MustBeIdentifiers,
    /// What the JDK's own class loaders allow.
    AsInLaterVersions,
}

struct Checker<'f> {
    file: &'f ClassFile<'f>,
    pool: &'f Pool<'f>,
    version: u16,
    old_names: OldNames,
}

fn first_repeat<T: Hash + Eq + Copy>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut seen = HashSet::new();
    for item in items {
        let is_new = seen.insert(item);
        if !is_new {
            return Some(item);
        }
    }
    None
}

impl ClassFile<'_> {
    pub fn check_format(&self, old_names: OldNames) -> Result<()> {
        let checker = Checker { file: self, pool: &self.pool, version: self.major_version, old_names };
        checker.constants()?;
        checker.class_flags(self.access)?;
        checker.supertypes()?;
        self.fields.iter().try_for_each(|field| checker.field(field))?;
        checker.distinct_members("field", &self.fields)?;
        self.methods.iter().try_for_each(|method| checker.method(method))?;
        checker.distinct_members("method", &self.methods)?;
        checker.class_attributes()
    }
}

impl Checker<'_> {
    fn instance_class(&self, index: u16, role: &str) -> Result<&str> {
        match self.pool.class_name(index) {
            Ok(name) if !name.starts_with('[') => Ok(name),
            Ok(_) => FormatError::malformed(format!("Bad {role} name")),
            Err(_) => FormatError::malformed(format!("Invalid {role} index {index}")),
        }
    }

    fn supertypes(&self) -> Result<()> {
        const OBJECT: &str = "java/lang/Object";
        let file = self.file;
        if self.instance_class(file.this_class, "this class")? != OBJECT || file.super_class != 0 {
            let superclass = self.instance_class(file.super_class, "superclass")?;
            require!(
                !file.access.is_interface() || superclass == OBJECT,
                "Interfaces must have java.lang.Object as superclass"
            );
        }
        let interfaces = file.interfaces.iter().map(|&index| self.instance_class(index, "interface"));
        match first_repeat(interfaces.collect::<Result<Vec<_>>>()?) {
            Some(name) => FormatError::malformed(format!("Duplicate interface name \"{name}\"")),
            None => Ok(()),
        }
    }

    fn name_and_descriptor(&self, member: &Member) -> Result<(&str, &str)> {
        Ok((self.pool.utf8(member.name)?, self.pool.utf8(member.descriptor)?))
    }

    fn distinct_members(&self, what: &str, members: &[Member]) -> Result<()> {
        match first_repeat(members.iter().flat_map(|member| self.name_and_descriptor(member))) {
            Some((name, descriptor)) => {
                FormatError::malformed(format!("Duplicate {what} name \"{name}\" with signature \"{descriptor}\""))
            }
            None => Ok(()),
        }
    }

    fn field(&self, field: &Member) -> Result<()> {
        let (name, descriptor) = self.name_and_descriptor(field)?;
        self.field_flags(field.access)?;
        self.field_name(name)?;
        self.field_descriptor(name, descriptor)?;
        self.field_attributes(field, descriptor)
    }

    fn method(&self, method: &Member) -> Result<()> {
        let (name, descriptor) = self.name_and_descriptor(method)?;
        self.method_name(name)?;
        if name == "<init>" && self.file.access.is_interface() {
            return FormatError::around("Interface cannot have a method named <init>, class file", "");
        }
        let parameter_slots = self.method_descriptor(name, descriptor)?.parameter_slots();
        if name == "<clinit>" {
            require!(method.access.is_static(), "Method <clinit> is not static");
            if self.version >= version::JAVA_7 && parameter_slots != 0 {
                return self.illegal_signature("Method", name, descriptor);
            }
        } else {
            self.method_flags(name, method.access)?;
        }
        let argument_slots = parameter_slots + usize::from(!method.access.is_static());
        require!(argument_slots <= MAX_ARGUMENT_SLOTS, "Too many arguments in method signature");
        self.method_attributes(method, argument_slots)
    }
}
