//! The types that a flag can have.

use crate::{CompileCommands, FlagError, MethodPatterns};

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub usize);

impl Size {
    pub fn parse(text: &str) -> Option<Size> {
        parse_number(text)?.try_into().ok().map(Size)
    }
}

/// From 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Percentage(pub f64);

impl Percentage {
    pub fn of(self, whole: usize) -> usize {
        (whole as f64 * self.0 / 100.0) as usize
    }
}

/// A decimal or `0x` number, with an optional `k`, `m`, `g` or `t` for a power of 1024.
pub fn parse_number(text: &str) -> Option<i128> {
    let power =
        text.chars().last().and_then(|unit| "kmgt".find(unit.to_ascii_lowercase())).map_or(0, |index| index + 1);
    let digits = &text[..text.len() - usize::from(power > 0)];
    let (digits, radix) = digits.strip_prefix("0x").or(digits.strip_prefix("0X")).map_or((digits, 10), |hex| (hex, 16));
    i128::from_str_radix(digits, radix).ok()?.checked_mul(1 << (10 * power))
}

/// An error of `None` is a value that does not parse.
type Parsed = Result<(), Option<FlagError>>;

pub trait FlagValue {
    fn parse(&mut self, text: &str) -> Parsed;

    fn show(&self) -> String;

    /// HotSpot's name for the type.
    fn type_name(&self) -> &'static str {
        "ccstr"
    }

    fn as_switch(&mut self) -> Option<&mut bool> {
        None
    }

    /// Forgets the earlier uses of a flag that adds them up.
    fn clear(&mut self) {}
}

impl FlagValue for bool {
    fn type_name(&self) -> &'static str {
        "bool"
    }

    fn parse(&mut self, _: &str) -> Parsed {
        Err(None)
    }

    fn show(&self) -> String {
        self.to_string()
    }

    fn as_switch(&mut self) -> Option<&mut bool> {
        Some(self)
    }
}

macro_rules! integer_values {
    ($($ty:ty: $name:literal),*) => {$(
        impl FlagValue for $ty {
            fn type_name(&self) -> &'static str {
                $name
            }

            fn parse(&mut self, text: &str) -> Parsed {
                *self = parse_number(text).and_then(|value| value.try_into().ok()).ok_or(None)?;
                Ok(())
            }

            fn show(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

integer_values!(u32: "intx", i32: "intx", usize: "uintx");

/// Never negative.
impl FlagValue for f64 {
    fn type_name(&self) -> &'static str {
        "double"
    }

    fn parse(&mut self, text: &str) -> Parsed {
        *self = text.parse().ok().filter(|value| (0.0..f64::INFINITY).contains(value)).ok_or(None)?;
        Ok(())
    }

    fn show(&self) -> String {
        format!("{self:.6}")
    }
}

impl FlagValue for Percentage {
    fn type_name(&self) -> &'static str {
        "double"
    }

    fn parse(&mut self, text: &str) -> Parsed {
        self.0 = text.parse().ok().filter(|value| (0.0..=100.0).contains(value)).ok_or(None)?;
        Ok(())
    }

    fn show(&self) -> String {
        self.0.show()
    }
}

/// Each use of the flag adds to it.
impl FlagValue for Vec<String> {
    fn clear(&mut self) {
        Vec::clear(self);
    }

    fn type_name(&self) -> &'static str {
        "ccstrlist"
    }

    fn parse(&mut self, text: &str) -> Parsed {
        self.push(text.into());
        Ok(())
    }

    fn show(&self) -> String {
        self.join(" ")
    }
}

impl FlagValue for Size {
    fn type_name(&self) -> &'static str {
        "uintx"
    }

    fn parse(&mut self, text: &str) -> Parsed {
        *self = Size::parse(text).ok_or(None)?;
        Ok(())
    }

    fn show(&self) -> String {
        self.0.to_string()
    }
}

impl FlagValue for String {
    fn parse(&mut self, text: &str) -> Parsed {
        *self = text.into();
        Ok(())
    }

    fn show(&self) -> String {
        self.clone()
    }
}

/// Each use of the flag adds to it.
impl FlagValue for Option<MethodPatterns> {
    fn parse(&mut self, text: &str) -> Parsed {
        self.get_or_insert_default().add(text).ok_or(None)
    }

    fn show(&self) -> String {
        self.as_ref().map(MethodPatterns::to_string).unwrap_or_default()
    }
}

impl FlagValue for CompileCommands {
    fn type_name(&self) -> &'static str {
        "ccstrlist"
    }

    fn parse(&mut self, text: &str) -> Parsed {
        for line in text.lines() {
            self.add(line);
        }
        Ok(())
    }

    fn show(&self) -> String {
        self.lines().join(" ")
    }
}
