//! Field and method descriptors (JVMS 4.3), and the types that they name.

/// A type as the operand stack sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u8)]
pub enum Kind {
    Int = 0,
    Long = 1,
    Float = 2,
    Double = 3,
    Ref = 4,
}

impl Kind {
    /// Local or stack slots. A two-slot value lives in the first.
    #[inline]
    pub const fn slots(self) -> usize {
        1 + (self as usize & 1)
    }

    #[inline]
    pub const fn is_floating(self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }
}

/// A type as memory sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Type {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Ref,
}

impl Type {
    pub const PRIMITIVES: [Type; 8] =
        [Type::Boolean, Type::Byte, Type::Char, Type::Short, Type::Int, Type::Long, Type::Float, Type::Double];

    /// The type that a descriptor starts with; `None` for `V`.
    #[inline]
    pub fn of(descriptor: &str) -> Option<Type> {
        Some(match descriptor.as_bytes().first()? {
            b'L' | b'[' => Type::Ref,
            b'Z' => Type::Boolean,
            b'B' => Type::Byte,
            b'C' => Type::Char,
            b'S' => Type::Short,
            b'I' => Type::Int,
            b'J' => Type::Long,
            b'F' => Type::Float,
            b'D' => Type::Double,
            _ => return None,
        })
    }

    pub const fn letter(self) -> char {
        b"ZBCSIJFDL"[self as usize] as char
    }

    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "ref"][self as usize]
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self {
            Type::Boolean | Type::Byte | Type::Char | Type::Short | Type::Int => Kind::Int,
            Type::Long => Kind::Long,
            Type::Float => Kind::Float,
            Type::Double => Kind::Double,
            Type::Ref => Kind::Ref,
        }
    }

    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Type::Boolean | Type::Byte => 1,
            Type::Char | Type::Short => 2,
            Type::Int | Type::Float => 4,
            Type::Long | Type::Double | Type::Ref => 8,
        }
    }

    /// Narrows a slot's bits to this type, as a store or a return does.
    #[inline]
    pub const fn narrow(self, bits: u64) -> u64 {
        match self {
            Type::Boolean => bits & 1,
            Type::Byte => bits as i8 as u64,
            Type::Char => bits as u16 as u64,
            Type::Short => bits as i16 as u64,
            _ => bits,
        }
    }
}

impl From<Kind> for Type {
    #[inline]
    fn from(kind: Kind) -> Type {
        [Type::Int, Type::Long, Type::Float, Type::Double, Type::Ref][kind as usize]
    }
}

/// Splits one field descriptor off the front.
#[inline]
fn split_field(text: &str) -> Option<(&str, &str)> {
    let dimensions = text.bytes().take_while(|&byte| byte == b'[').count();
    let element = &text[dimensions..];
    let length = match Type::of(element)? {
        Type::Ref => memchr::memchr(b';', element.as_bytes()).filter(|&end| end > 1)? + 1,
        _ => 1,
    };
    (dimensions <= 255).then(|| text.split_at(dimensions + length))
}

pub fn is_field_descriptor(text: &str) -> bool {
    split_field(text).is_some_and(|(_, rest)| rest.is_empty())
}

/// A well-formed method descriptor.
#[derive(Clone, Copy, Debug)]
pub struct Signature<'a> {
    parameters: &'a str,
    result: &'a str,
}

impl<'a> Signature<'a> {
    pub fn parse(descriptor: &'a str) -> Option<Self> {
        let inside = descriptor.strip_prefix('(')?;
        let mut rest = inside;
        while !rest.starts_with(')') {
            rest = split_field(rest)?.1;
        }
        let result = &rest[1..];
        (result == "V" || is_field_descriptor(result))
            .then(|| Signature { parameters: &inside[..inside.len() - rest.len()], result })
    }

    pub fn parameter_descriptors(self) -> impl Iterator<Item = &'a str> {
        std::iter::successors(split_field(self.parameters), |(_, rest)| split_field(rest)).map(|(field, _)| field)
    }

    pub fn parameters(self) -> impl Iterator<Item = Type> {
        self.parameter_descriptors().filter_map(Type::of)
    }

    pub fn parameter_slots(self) -> usize {
        self.parameters().map(|ty| ty.kind().slots()).sum()
    }

    pub fn result_descriptor(self) -> &'a str {
        self.result
    }

    pub fn result(self) -> Option<Type> {
        Type::of(self.result)
    }
}

/// A descriptor as source code spells it: `java.lang.String[]`.
pub fn source_name(descriptor: &str) -> String {
    let element = descriptor.trim_start_matches('[');
    let name = match Type::of(element) {
        None => "void".into(),
        Some(Type::Ref) => element[1..].trim_end_matches(';').replace('/', "."),
        Some(primitive) => primitive.name().into(),
    };
    name + &"[]".repeat(descriptor.len() - element.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_gives_its_parts() {
        let signature = Signature::parse("(J[[La/B;Z)[I").unwrap();
        assert_eq!(signature.parameter_descriptors().collect::<Vec<_>>(), ["J", "[[La/B;", "Z"]);
        assert_eq!((signature.parameter_slots(), signature.result()), (4, Some(Type::Ref)));
        assert_eq!(source_name("[[La/B;"), "a.B[][]");
    }

    #[test]
    fn malformed_signatures_are_refused() {
        for text in ["", "(", "()", "(V)V", "(L;)V", "(La)V", "()II", "([)V", "(é)V"] {
            assert!(Signature::parse(text).is_none(), "{text}");
        }
    }
}
