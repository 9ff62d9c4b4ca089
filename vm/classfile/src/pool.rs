//! The constant pool (JVMS 4.4). Each lookup checks its index and tag.

use crate::{FormatError, Reader, Result, Store, text, version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    /// Index 0, and the second index of a long or double.
    Unusable,
    Utf8(&'a str),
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

const UTF8: u8 = 1;
const CLASS: u8 = 7;
const FIELD: u8 = 9;
const METHOD: u8 = 10;
const INTERFACE_METHOD: u8 = 11;
const NAME_AND_TYPE: u8 = 12;
const DYNAMIC: u8 = 17;
const INVOKE_DYNAMIC: u8 = 18;

/// In an entry of `Pool::places`: the rest is an index into `converted`.
const CONVERTED: u32 = 1 << 31;
const UNUSABLE: u32 = u32::MAX;

/// A service has millions of entries, so each is only an offset, and is read from the file whenever it is wanted.
#[derive(Debug, Default)]
pub struct Pool<'a> {
    bytes: &'a [u8],
    /// Where each entry's tag is.
    places: Box<[u32]>,
    /// The texts that are not plain ASCII.
    converted: Box<[Box<str>]>,
}

#[inline(always)]
fn number(high: u8, low: u8) -> u16 {
    u16::from_be_bytes([high, low])
}

#[cold]
fn invalid<T>(index: u16) -> Result<T> {
    FormatError::malformed(format!("Invalid constant pool index {index}"))
}

impl<'a> Pool<'a> {
    pub(crate) fn parse(input: &mut Reader<'a>, major_version: u16) -> Result<Self> {
        let count = usize::from(input.u16()?);
        let bytes = input.clone().bytes(input.remaining())?;
        let (mut places, mut converted) = (Vec::with_capacity(count.min(bytes.len())), Vec::new());
        places.push(UNUSABLE);
        while places.len() < count {
            let Some(mut place) = u32::try_from(bytes.len() - input.remaining()).ok().filter(|&it| it < CONVERTED)
            else {
                return FormatError::malformed("The constant pool is too large");
            };
            let (tag, mut is_wide) = (input.u8()?, false);
            if tag != UTF8 {
                is_wide =
                    matches!(Self::parse_entry(tag, input, major_version)?, Constant::Long(_) | Constant::Double(_));
            } else if let Some(text) = Self::parse_text(input, major_version)? {
                place = CONVERTED | converted.len() as u32;
                converted.push(text);
            }
            places.push(place);
            places.extend(is_wide.then_some(UNUSABLE));
        }
        if places.len() != count {
            return FormatError::malformed(format!("Illegal constant pool size {count}"));
        }
        Ok(Pool { bytes, places: places.into(), converted: converted.into() })
    }

    pub(crate) fn moved_to(self, store: &mut impl Store) -> Self {
        let converted = self.converted.into_iter().map(|text| store.take_text(text)).collect();
        Pool { bytes: self.bytes, places: store.take_box(self.places), converted: store.take_box(converted) }
    }

    /// `None` for plain ASCII.
    #[inline]
    fn parse_text(input: &mut Reader, major_version: u16) -> Result<Option<Box<str>>> {
        let length = input.u16()?;
        let bytes = input.bytes(length.into())?;
        if text::as_plain_ascii(bytes).is_some() {
            return Ok(None);
        }
        let is_allowed = major_version < version::JAVA_1_4 || !text::has_overlong_form(bytes);
        match text::from_modified_utf8(bytes).filter(|_| is_allowed) {
            Some(text) => Ok(Some(text.into())),
            None => FormatError::malformed("Illegal UTF8 string in constant pool"),
        }
    }

    /// Any but a text.
    #[inline(always)]
    fn parse_entry(tag: u8, input: &mut Reader, major_version: u16) -> Result<Constant<'static>> {
        Ok(match tag {
            3 => Constant::Int(input.u32()? as i32),
            4 => Constant::Float(f32::from_bits(input.u32()?)),
            5 => Constant::Long(input.u64()? as i64),
            6 => Constant::Double(f64::from_bits(input.u64()?)),
            CLASS => Constant::Class { name: input.u16()? },
            8 => Constant::String { text: input.u16()? },
            FIELD => Constant::Field { class: input.u16()?, name_and_type: input.u16()? },
            METHOD => Constant::Method { class: input.u16()?, name_and_type: input.u16()? },
            INTERFACE_METHOD => Constant::InterfaceMethod { class: input.u16()?, name_and_type: input.u16()? },
            NAME_AND_TYPE => Constant::NameAndType { name: input.u16()?, descriptor: input.u16()? },
            15 => Constant::MethodHandle { kind: input.u8()?, member: input.u16()? },
            16 => Constant::MethodType { descriptor: input.u16()? },
            DYNAMIC => Constant::Dynamic { bootstrap: input.u16()?, name_and_type: input.u16()? },
            INVOKE_DYNAMIC => Constant::InvokeDynamic { bootstrap: input.u16()?, name_and_type: input.u16()? },
            tag @ (19 | 20) if major_version >= version::JAVA_9 => input.u16().map(|_| Constant::OfModule { tag })?,
            tag => return FormatError::malformed(format!("Unknown constant tag {tag}")),
        })
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = Constant<'_>> {
        (0..self.places.len()).map(|index| self.get(index as u16))
    }

    /// The bytes that it takes, besides its file.
    pub fn size(&self) -> usize {
        size_of_val(&*self.places) + self.converted.iter().map(|text| size_of_val(text) + text.len()).sum::<usize>()
    }

    #[inline]
    pub fn get(&self, index: u16) -> Constant<'_> {
        match *self.entry(index) {
            [] | [UTF8, ..] if self.places.get(usize::from(index)).is_some_and(|&place| place != UNUSABLE) => {
                self.utf8(index).map_or(Constant::Unusable, Constant::Utf8)
            }
            [tag, ref rest @ ..] => {
                Self::parse_entry(tag, &mut Reader::new(rest), u16::MAX).unwrap_or(Constant::Unusable)
            }
            [] => Constant::Unusable,
        }
    }

    /// The bytes of an entry and all after it, from its tag on. Empty for a converted text.
    #[inline(always)]
    fn entry(&self, index: u16) -> &'a [u8] {
        let place = self.places.get(usize::from(index)).copied().filter(|&place| place < CONVERTED);
        place.and_then(|place| self.bytes.get(place as usize..)).unwrap_or_default()
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Result<&str> {
        match *self.entry(index) {
            [UTF8, high, low, ref rest @ ..] => {
                // SAFETY: `parse` has found the text at this place to be ASCII.
                Ok(unsafe { str::from_utf8_unchecked(&rest[..number(high, low).into()]) })
            }
            _ => self.converted_text(index),
        }
    }

    #[cold]
    fn converted_text(&self, index: u16) -> Result<&str> {
        let place = self.places.get(usize::from(index)).copied().unwrap_or(UNUSABLE);
        self.converted.get((place ^ CONVERTED) as usize).map_or_else(|| invalid(index), |text| Ok(&**text))
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> Result<&str> {
        match *self.entry(index) {
            [CLASS, high, low, ..] => self.utf8(number(high, low)),
            _ => invalid(index),
        }
    }

    /// The name and descriptor of a `NameAndType`, or of an entry that has one.
    #[inline]
    pub fn name_and_type(&self, index: u16) -> Result<(&str, &str)> {
        let index = match *self.entry(index) {
            [FIELD | METHOD | INTERFACE_METHOD | DYNAMIC | INVOKE_DYNAMIC, _, _, high, low, ..] => number(high, low),
            _ => index,
        };
        match *self.entry(index) {
            [NAME_AND_TYPE, a, b, c, d, ..] => Ok((self.utf8(number(a, b))?, self.utf8(number(c, d))?)),
            _ => invalid(index),
        }
    }

    pub fn field(&self, index: u16) -> Result<MemberRef<'_>> {
        match *self.entry(index) {
            [FIELD, high, low, ..] => self.member(index, number(high, low), false),
            _ => invalid(index),
        }
    }

    pub fn method(&self, index: u16) -> Result<MemberRef<'_>> {
        match *self.entry(index) {
            [METHOD, high, low, ..] => self.member(index, number(high, low), false),
            [INTERFACE_METHOD, high, low, ..] => self.member(index, number(high, low), true),
            _ => invalid(index),
        }
    }

    fn member(&self, index: u16, class_index: u16, is_interface: bool) -> Result<MemberRef<'_>> {
        let (name, descriptor) = self.name_and_type(index)?;
        Ok(MemberRef { class_index, class: self.class_name(class_index)?, name, descriptor, is_interface })
    }
}
