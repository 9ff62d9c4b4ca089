//! The types that a flag can have.

use crate::{CompileCommands, FlagError, MethodPattern};

/// A number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub usize);

impl Size {
    pub fn parse(text: &str) -> Option<Size> {
        parse_number(text)?.try_into().ok().map(Size)
    }
}

/// A decimal number, with an optional `k`, `m`, `g` or `t` for a power of 1024.
pub fn parse_number(text: &str) -> Option<i64> {
    let power =
        text.chars().last().and_then(|unit| "kmgt".find(unit.to_ascii_lowercase())).map_or(0, |index| index + 1);
    let digits = &text[..text.len() - usize::from(power > 0)];
    digits.parse::<i64>().ok()?.checked_mul(1 << (10 * power))
}

/// An error of `None` is a value that does not parse.
type Parsed = Result<(), Option<FlagError>>;

pub trait FlagValue {
    fn parse(&mut self, text: &str) -> Parsed;

    fn show(&self) -> String;

    fn as_switch(&mut self) -> Option<&mut bool> {
        None
    }
}

impl FlagValue for bool {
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

impl FlagValue for u32 {
    fn parse(&mut self, text: &str) -> Parsed {
        *self = parse_number(text).and_then(|value| value.try_into().ok()).ok_or(None)?;
        Ok(())
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl FlagValue for Size {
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

impl FlagValue for Option<MethodPattern> {
    fn parse(&mut self, text: &str) -> Parsed {
        *self = Some(MethodPattern::parse(text).ok_or(None)?);
        Ok(())
    }

    fn show(&self) -> String {
        self.as_ref().map(MethodPattern::to_string).unwrap_or_default()
    }
}

impl FlagValue for CompileCommands {
    fn parse(&mut self, text: &str) -> Parsed {
        self.add(text).map_err(|cause| Some(FlagError::Command(cause)))
    }

    fn show(&self) -> String {
        self.echo().join("\n")
    }
}
