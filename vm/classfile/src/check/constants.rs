//! The references between constant-pool entries, and the text that each leads to.

use super::{Checker, require};
use crate::version::{JAVA_7, JAVA_8, JAVA_11};
use crate::{Constant, Result};

const INVOKE_VIRTUAL: u8 = 5;
const INVOKE_STATIC: u8 = 6;
const INVOKE_SPECIAL: u8 = 7;
const NEW_INVOKE_SPECIAL: u8 = 8;
const INVOKE_INTERFACE: u8 = 9;

impl Checker<'_> {
    pub(super) fn constants(&self) -> Result<()> {
        self.pool.entries().try_for_each(|entry| self.constant(entry))
    }

    fn constant(&self, entry: Constant) -> Result<()> {
        let pool = self.pool;
        let first_version = match entry {
            Constant::MethodHandle { .. } | Constant::MethodType { .. } | Constant::InvokeDynamic { .. } => JAVA_7,
            Constant::Dynamic { .. } => JAVA_11,
            _ => 0,
        };
        require!(self.version >= first_version, "Class file version does not support constant tag {}", entry.tag());
        match entry {
            Constant::Class { name } => self.class_name(pool.utf8(name)?),
            Constant::String { text } => pool.utf8(text).map(drop),
            Constant::NameAndType { name, descriptor } => match (pool.utf8(name)?, pool.utf8(descriptor)?) {
                (name, descriptor) if descriptor.starts_with('(') => {
                    self.method_name(name).and(self.method_descriptor(name, descriptor).map(drop))
                }
                (name, descriptor) => self.field_name(name).and(self.field_descriptor(name, descriptor)),
            },
            Constant::Field { class, name_and_type } => {
                pool.class_name(class).and(self.typed_name(name_and_type, false)).map(drop)
            }
            Constant::Method { class, name_and_type } => {
                let name = pool.class_name(class).and(self.typed_name(name_and_type, true))?;
                require!(name != "<clinit>", "Bad method name at constant pool index {name_and_type}");
                Ok(())
            }
            Constant::InterfaceMethod { class, name_and_type } => {
                pool.class_name(class).and(self.typed_name(name_and_type, true)).map(drop)
            }
            Constant::MethodHandle { kind, member } => self.method_handle(kind, member),
            Constant::MethodType { descriptor } => self.method_descriptor("", pool.utf8(descriptor)?).map(drop),
            Constant::Dynamic { name_and_type, .. } => self.typed_name(name_and_type, false).map(drop),
            Constant::InvokeDynamic { name_and_type, .. } => self.typed_name(name_and_type, true).map(drop),
            Constant::Unusable
            | Constant::OfModule { .. }
            | Constant::Utf8(_)
            | Constant::Int(_)
            | Constant::Float(_)
            | Constant::Long(_)
            | Constant::Double(_) => Ok(()),
        }
    }

    /// The name in a `NameAndType` of the right sort. The entry's own check covers its text.
    fn typed_name(&self, index: u16, is_method: bool) -> Result<&str> {
        require!(matches!(self.pool.get(index), Constant::NameAndType { .. }), "Invalid constant pool index {index}");
        let (name, descriptor) = self.pool.name_and_type(index)?;
        if descriptor.starts_with('(') != is_method {
            return self.illegal_signature(if is_method { "Method" } else { "Field" }, name, descriptor);
        }
        Ok(name)
    }

    fn method_handle(&self, kind: u8, member: u16) -> Result<()> {
        let fits = match (kind, self.pool.get(member)) {
            (1..INVOKE_VIRTUAL, Constant::Field { .. }) => true,
            (INVOKE_VIRTUAL..=NEW_INVOKE_SPECIAL, Constant::Method { .. }) => true,
            (INVOKE_STATIC | INVOKE_SPECIAL, Constant::InterfaceMethod { .. }) => self.version >= JAVA_8,
            (INVOKE_INTERFACE, Constant::InterfaceMethod { .. }) => true,
            _ => false,
        };
        require!(fits, "Bad method handle kind {kind} for constant pool index {member}");
        if (INVOKE_VIRTUAL..=NEW_INVOKE_SPECIAL).contains(&kind) {
            let is_constructor = self.pool.name_and_type(member)?.0 == "<init>";
            require!(is_constructor == (kind == NEW_INVOKE_SPECIAL), "Bad method name at constant pool index {member}");
        }
        Ok(())
    }
}
