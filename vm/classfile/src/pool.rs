//! The constant pool (JVMS 4.4). Each lookup checks its index and tag.

use std::borrow::Cow;

use crate::{FormatError, Reader, Result, text, version};

#[derive(Clone, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index 0, and the second index of a long or double.
    Unusable,
    Utf8(Cow<'a, str>),
    Int(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class {
        name: u16,
    },
    String {
        text: u16,
    },
    Field {
        class: u16,
        name_and_type: u16,
    },
    Method {
        class: u16,
        name_and_type: u16,
    },
    InterfaceMethod {
        class: u16,
        name_and_type: u16,
    },
    NameAndType {
        name: u16,
        descriptor: u16,
    },
    MethodHandle {
        kind: u8,
        member: u16,
    },
    MethodType {
        descriptor: u16,
    },
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    /// A module or a package, which no class has.
    OfModule {
        tag: u8,
    },
}

impl Constant<'_> {
    pub fn tag(&self) -> u8 {
        match self {
            Constant::Unusable => 0,
            Constant::Utf8(_) => 1,
            Constant::Int(_) => 3,
            Constant::Float(_) => 4,
            Constant::Long(_) => 5,
            Constant::Double(_) => 6,
            Constant::Class { .. } => 7,
            Constant::String { .. } => 8,
            Constant::Field { .. } => 9,
            Constant::Method { .. } => 10,
            Constant::InterfaceMethod { .. } => 11,
            Constant::NameAndType { .. } => 12,
            Constant::MethodHandle { .. } => 15,
            Constant::MethodType { .. } => 16,
            Constant::Dynamic { .. } => 17,
            Constant::InvokeDynamic { .. } => 18,
            Constant::OfModule { tag } => *tag,
        }
    }
}

/// A symbolic reference to a field or method.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'p> {
    pub class_index: u16,
    pub class: &'p str,
    pub name: &'p str,
    pub descriptor: &'p str,
    pub is_interface: bool,
}

#[derive(Debug, Default)]
pub struct Pool<'a>(Vec<Constant<'a>>);

#[cold]
fn invalid<T>(index: u16) -> Result<T> {
    FormatError::malformed(format!("Invalid constant pool index {index}"))
}

impl<'a> Pool<'a> {
    pub(crate) fn parse(input: &mut Reader<'a>, major_version: u16) -> Result<Self> {
        let count = usize::from(input.u16()?);
        let mut entries = Vec::with_capacity(count.min(input.remaining()));
        entries.push(Constant::Unusable);
        while entries.len() < count {
            let entry = Self::parse_entry(input, major_version)?;
            let wide = matches!(entry, Constant::Long(_) | Constant::Double(_));
            entries.push(entry);
            if wide {
                entries.push(Constant::Unusable);
            }
        }
        if entries.len() != count {
            return FormatError::malformed(format!("Illegal constant pool size {count}"));
        }
        Ok(Pool(entries))
    }

    #[inline]
    fn parse_entry(input: &mut Reader<'a>, major_version: u16) -> Result<Constant<'a>> {
        Ok(match input.u8()? {
            1 => {
                let length = input.u16()?;
                let bytes = input.bytes(length.into())?;
                if let Some(text) = text::as_plain_ascii(bytes) {
                    return Ok(Constant::Utf8(Cow::Borrowed(text)));
                }
                let is_allowed = major_version < version::JAVA_1_4 || !text::has_overlong_form(bytes);
                match text::from_modified_utf8(bytes).filter(|_| is_allowed) {
                    Some(text) => Constant::Utf8(text),
                    None => return FormatError::malformed("Illegal UTF8 string in constant pool"),
                }
            }
            3 => Constant::Int(input.u32()? as i32),
            4 => Constant::Float(f32::from_bits(input.u32()?)),
            5 => Constant::Long(input.u64()? as i64),
            6 => Constant::Double(f64::from_bits(input.u64()?)),
            7 => Constant::Class { name: input.u16()? },
            8 => Constant::String { text: input.u16()? },
            9 => Constant::Field { class: input.u16()?, name_and_type: input.u16()? },
            10 => Constant::Method { class: input.u16()?, name_and_type: input.u16()? },
            11 => Constant::InterfaceMethod { class: input.u16()?, name_and_type: input.u16()? },
            12 => Constant::NameAndType { name: input.u16()?, descriptor: input.u16()? },
            15 => Constant::MethodHandle { kind: input.u8()?, member: input.u16()? },
            16 => Constant::MethodType { descriptor: input.u16()? },
            17 => Constant::Dynamic { bootstrap: input.u16()?, name_and_type: input.u16()? },
            18 => Constant::InvokeDynamic { bootstrap: input.u16()?, name_and_type: input.u16()? },
            tag @ (19 | 20) if major_version >= version::JAVA_9 => input.u16().map(|_| Constant::OfModule { tag })?,
            tag => return FormatError::malformed(format!("Unknown constant tag {tag}")),
        })
    }

    pub fn entries(&self) -> &[Constant<'a>] {
        &self.0
    }

    #[inline]
    pub fn get(&self, index: u16) -> &Constant<'a> {
        self.0.get(usize::from(index)).unwrap_or(&Constant::Unusable)
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&str> {
        match self.get(index) {
            Constant::Utf8(text) => Ok(text),
            _ => invalid(index),
        }
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> Result<&str> {
        match *self.get(index) {
            Constant::Class { name } => self.utf8(name),
            _ => invalid(index),
        }
    }

    /// The name and descriptor of a `NameAndType`, or of an entry that has one.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Result<(&str, &str)> {
        let index = match *self.get(index) {
            Constant::Field { name_and_type, .. }
            | Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::Dynamic { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => name_and_type,
            _ => index,
        };
        match *self.get(index) {
            Constant::NameAndType { name, descriptor } => Ok((self.utf8(name)?, self.utf8(descriptor)?)),
            _ => invalid(index),
        }
    }

    pub fn field(&self, index: u16) -> Result<MemberRef<'_>> {
        match *self.get(index) {
            Constant::Field { class, .. } => self.member(index, class, false),
            _ => invalid(index),
        }
    }

    pub fn method(&self, index: u16) -> Result<MemberRef<'_>> {
        match *self.get(index) {
            Constant::Method { class, .. } => self.member(index, class, false),
            Constant::InterfaceMethod { class, .. } => self.member(index, class, true),
            _ => invalid(index),
        }
    }

    fn member(&self, index: u16, class_index: u16, is_interface: bool) -> Result<MemberRef<'_>> {
        let (name, descriptor) = self.name_and_type(index)?;
        Ok(MemberRef { class_index, class: self.class_name(class_index)?, name, descriptor, is_interface })
    }
}
