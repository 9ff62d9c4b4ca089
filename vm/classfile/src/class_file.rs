//! The structure of a class file. Attributes stay as bytes until something asks for them.

use crate::annotations::Walk;
use crate::{Access, Constant, FormatError, Pool, Reader, Result, Store, version};

const MAGIC: u32 = 0xCAFE_BABE;
const OLDEST_MAJOR: u16 = 45;
/// From this version on, a minor version other than 0 marks preview features.
const FIRST_PREVIEW_MAJOR: u16 = 56;
/// The access flags that have a meaning. Any others are ignored.
const CLASS_FLAGS: u16 = 0x7631;
const FIELD_FLAGS: u16 = 0x50DF;
const METHOD_FLAGS: u16 = 0x1DFF;
/// That of a module is kept, for the format check to refuse.
const INNER_CLASS_FLAGS: u16 = CLASS_FLAGS | Access::PRIVATE | Access::PROTECTED | Access::STATIC | Access::MODULE;

#[derive(Debug, Default)]
pub struct ClassFile<'a> {
    pub major_version: u16,
    pub minor_version: u16,
    pub pool: Pool<'a>,
    pub access: Access,
    pub this_class: u16,
    /// 0 for `java.lang.Object`.
    pub super_class: u16,
    pub interfaces: Vec<u16>,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    pub attributes: Attributes<'a>,
}

#[derive(Debug, Default)]
pub struct Member<'a> {
    pub access: Access,
    pub name: u16,
    pub descriptor: u16,
    pub attributes: Attributes<'a>,
}

/// A table of attributes whose names and lengths are known to be sound.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attributes<'a>(&'a [u8]);

#[derive(Debug, Default)]
pub struct Code<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytecode: &'a [u8],
    pub exception_table: Vec<ExceptionEntry>,
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct ExceptionEntry {
    pub start: u16,
    pub end: u16,
    pub handler: u16,
    /// 0 catches everything.
    pub catch_type: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub simple_name: u16,
    pub access: Access,
}

#[derive(Clone, Debug)]
pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: Vec<u16>,
}

impl<'a> ClassFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let input = &mut Reader::new(bytes);
        let magic = input.u32()?;
        if magic != MAGIC {
            return FormatError::malformed(format!("Incompatible magic value {magic}"));
        }
        let (minor, major) = (input.u16()?, input.u16()?);
        let has_known_minor = major < FIRST_PREVIEW_MAJOR || minor == 0 || minor == version::PREVIEW_MINOR;
        if !(OLDEST_MAJOR..=version::JAVA_25).contains(&major) || !has_known_minor {
            return Err(FormatError::UnsupportedVersion { major, minor });
        }
        let (pool, access) = (Pool::parse(input, major)?, Access(input.u16()?));
        if major >= version::JAVA_9 && access.is_module() {
            return Err(FormatError::Module);
        }
        if let Some(entry) = pool.entries().find(|entry| matches!(entry, Constant::OfModule { .. })) {
            return FormatError::malformed(format!("Unknown constant tag {}", entry.tag()));
        }
        let mut file = ClassFile {
            major_version: major,
            minor_version: minor,
            access: Access(access.0 & CLASS_FLAGS),
            this_class: input.u16()?,
            super_class: input.u16()?,
            interfaces: input.list(Reader::u16)?,
            fields: input.list(|input| Member::parse(FIELD_FLAGS, input, &pool))?,
            methods: input.list(|input| Member::parse(METHOD_FLAGS, input, &pool))?,
            attributes: Attributes::parse(input, &pool)?,
            pool,
        };
        if input.remaining() != 0 {
            return FormatError::around("Extra bytes at the end of class file", "");
        }
        file.normalize_initializers();
        Ok(file)
    }

    /// Afterwards it points only into `store`, and into the bytes that it was parsed from.
    pub fn moved_to(self, store: &mut impl Store) -> Self {
        ClassFile {
            major_version: self.major_version,
            minor_version: self.minor_version,
            pool: self.pool.moved_to(store),
            access: self.access,
            this_class: self.this_class,
            super_class: self.super_class,
            interfaces: store.take(self.interfaces),
            fields: store.take(self.fields),
            methods: store.take(self.methods),
            attributes: self.attributes,
        }
    }

    /// Whether a VM whose newest major version is `newest` may load it. It knows only the preview features of that.
    pub fn check_version(&self, newest: u16, enables_preview: bool) -> Result<()> {
        let (major, minor) = (self.major_version, self.minor_version);
        let uses_preview = major >= FIRST_PREVIEW_MAJOR && minor == version::PREVIEW_MINOR;
        if major > newest || (uses_preview && (major != newest || !enables_preview)) {
            return Err(FormatError::UnsupportedVersion { major, minor });
        }
        Ok(())
    }

    /// A class initializer's flags mean nothing, but from Java 7 on it must say that it is static.
    fn normalize_initializers(&mut self) {
        let implied = if self.major_version < version::JAVA_7 { Access::STATIC } else { 0 };
        for method in self.methods.iter_mut().filter(|method| self.pool.utf8(method.name) == Ok("<clinit>")) {
            method.access = Access(method.access.0 & Access::STATIC | implied);
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        self.attribute_in(self.attributes, name)
    }

    /// An attribute of the class or of one of its members. A file that is older than the attribute does not have it.
    pub fn attribute_in(&self, attributes: Attributes<'a>, name: &str) -> Option<&'a [u8]> {
        attributes.find(&self.pool, name).filter(|_| self.major_version >= version::of_attribute(name))
    }

    /// An attribute that is a counted list; empty if the class lacks it.
    pub fn list<T>(&self, name: &str, item: impl FnMut(&mut Reader<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.attribute(name).map_or(Ok(Vec::new()), |bytes| Reader::new(bytes).list(item))
    }

    pub fn inner_classes(&self) -> Result<Vec<InnerClass>> {
        self.list("InnerClasses", |input| {
            let (inner, outer, simple_name) = (input.u16()?, input.u16()?, input.u16()?);
            Ok(InnerClass { inner, outer, simple_name, access: Access(input.u16()? & INNER_CLASS_FLAGS) })
        })
    }

    pub fn bootstrap_methods(&self) -> Result<Vec<BootstrapMethod>> {
        self.list("BootstrapMethods", |input| {
            Ok(BootstrapMethod { handle: input.u16()?, arguments: input.list(Reader::u16)? })
        })
    }

    /// The components of a record. They have a member's shape, without access flags.
    pub fn record_components(&self) -> Result<Vec<Member<'a>>> {
        self.list("Record", |input| Member::parse_after_access(Access::default(), input, &self.pool))
    }
}

impl<'a> Member<'a> {
    fn parse(flags: u16, input: &mut Reader<'a>, pool: &Pool) -> Result<Self> {
        Self::parse_after_access(Access(input.u16()? & flags), input, pool)
    }

    pub(crate) fn parse_after_access(access: Access, input: &mut Reader<'a>, pool: &Pool) -> Result<Self> {
        Ok(Member { access, name: input.u16()?, descriptor: input.u16()?, attributes: Attributes::parse(input, pool)? })
    }
}

impl<'a> Attributes<'a> {
    fn parse(input: &mut Reader<'a>, pool: &Pool) -> Result<Self> {
        let count = input.u16()?;
        let mut start = input.clone();
        for _ in 0..count {
            let (name, length) = (pool.utf8(input.u16()?)?, input.u32()? as usize);
            // Where the length is fixed, it is the length that is wrong and not the file that is short.
            if length > input.remaining() && fixed_length(name).is_some_and(|fixed| fixed != length) {
                return FormatError::wrong_length(name, length);
            }
            input.bytes(length)?;
        }
        Ok(Attributes(start.bytes(start.remaining() - input.remaining())?))
    }

    #[inline]
    fn next(input: &mut Reader<'a>) -> Result<(u16, &'a [u8])> {
        let (name, length) = (input.u16()?, input.u32()?);
        Ok((name, input.bytes(length as usize)?))
    }

    /// Each attribute's name and content.
    pub fn iter<'p>(self, pool: &'p Pool) -> impl Iterator<Item = (&'p str, &'a [u8])> {
        let mut input = Reader::new(self.0);
        std::iter::from_fn(move || {
            let (name, content) = Self::next(&mut input).ok()?;
            Some((pool.utf8(name).ok()?, content))
        })
    }

    pub fn find(self, pool: &Pool, name: &str) -> Option<&'a [u8]> {
        self.iter(pool).find(|(found, _)| *found == name).map(|(_, content)| content)
    }

    /// The pool index that an attribute such as `Signature` or `ConstantValue` starts with.
    pub fn index(self, pool: &Pool, name: &str) -> Option<u16> {
        Reader::new(self.find(pool, name)?).u16().ok()
    }

    /// The descriptors of the run-time annotations, up to the first malformed one.
    pub fn annotations<'p>(self, pool: &'p Pool) -> impl Iterator<Item = &'p str> {
        let content = self.find(pool, "RuntimeVisibleAnnotations").and_then(|content| content.get(2..));
        let mut input = Reader::new(content.unwrap_or_default());
        std::iter::from_fn(move || pool.utf8(read_annotation(&mut input).ok()?).ok())
    }

    /// For a run-time annotation whose one element is a string: that, or "" if it is left out. `None` without the
    /// annotation.
    pub fn annotation_text<'p>(self, pool: &'p Pool, descriptor: &str) -> Option<&'p str> {
        let mut input = Reader::new(self.find(pool, "RuntimeVisibleAnnotations")?.get(2..)?);
        loop {
            let mut start = input.clone();
            if pool.utf8(read_annotation(&mut input).ok()?) == Ok(descriptor) {
                let mut text = || {
                    let (_type, count, _name, tag) = (start.u16()?, start.u16()?, start.u16()?, start.u8()?);
                    if count == 1 && tag == b's' { pool.utf8(start.u16()?) } else { Ok("") }
                };
                return Some(text().unwrap_or(""));
            }
        }
    }
}

pub(crate) fn fixed_length(attribute: &str) -> Option<usize> {
    match attribute {
        "Synthetic" | "Deprecated" => Some(0),
        "Signature" | "SourceFile" | "NestHost" => Some(2),
        "EnclosingMethod" => Some(4),
        _ => None,
    }
}

/// Reads past one annotation and returns its type's pool index.
fn read_annotation(input: &mut Reader) -> Result<u16> {
    Walk { input, note: |_, _| {} }.annotation(0)
}

impl<'a> Code<'a> {
    pub fn parse(content: &'a [u8], pool: &Pool) -> Result<Self> {
        let input = &mut Reader::new(content);
        let (max_stack, max_locals, length) = (input.u16()?, input.u16()?, input.u32()?);
        if !(1..=0xFFFF).contains(&length) {
            return FormatError::malformed(format!("Invalid method Code length {length}"));
        }
        let bytecode = input.bytes(length as usize)?;
        let exception_table = input.list(|input| {
            Ok(ExceptionEntry {
                start: input.u16()?,
                end: input.u16()?,
                handler: input.u16()?,
                catch_type: input.u16()?,
            })
        })?;
        let attributes = Attributes::parse(input, pool)?;
        if input.remaining() != 0 {
            return FormatError::malformed("Code segment has wrong length");
        }
        Ok(Code { max_stack, max_locals, bytecode, exception_table, attributes })
    }

    pub fn line_at(&self, pool: &Pool, bci: u16) -> Option<u16> {
        let tables = self.attributes.iter(pool).filter(|(name, _)| *name == "LineNumberTable");
        let rows = tables.flat_map(|(_, content)| content.get(2..).unwrap_or_default().as_chunks().0);
        let mut nearest: Option<(u16, u16)> = None;
        // Among equal starts, the first row wins an exact match and the last wins otherwise.
        for &[a, b, c, d] in rows {
            let (start, line) = (u16::from_be_bytes([a, b]), u16::from_be_bytes([c, d]));
            if start == bci {
                return Some(line);
            }
            if start < bci && nearest.is_none_or(|(best, _)| start >= best) {
                nearest = Some((start, line));
            }
        }
        nearest.map(|(_, line)| line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EMPTY_CLASS: &[u8] = b"\xCA\xFE\xBA\xBE\0\0\0\x3D\0\x03\x01\0\x01A\x07\0\x01\0\x21\0\x02\0\0\0\0\0\0\0\0\0\0";

    #[test]
    fn a_minimal_class_is_read() {
        let file = ClassFile::parse(EMPTY_CLASS).unwrap();
        assert_eq!(file.pool.class_name(file.this_class), Ok("A"));
    }

    #[test]
    fn every_prefix_is_truncated() {
        for length in 0..EMPTY_CLASS.len() {
            assert_eq!(ClassFile::parse(&EMPTY_CLASS[..length]).unwrap_err(), FormatError::Truncated);
        }
    }

    #[test]
    fn a_newer_version_is_named() {
        let mut bytes = EMPTY_CLASS.to_vec();
        bytes[7] = 65;
        let check = |newest| ClassFile::parse(&bytes).unwrap().check_version(newest, false);
        assert_eq!(check(61), Err(FormatError::UnsupportedVersion { major: 65, minor: 0 }));
        assert_eq!(check(65), Ok(()));
        bytes[7] = 70;
        assert_eq!(ClassFile::parse(&bytes).unwrap_err(), FormatError::UnsupportedVersion { major: 70, minor: 0 });
    }
}
