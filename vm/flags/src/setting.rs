//! The syntax of what follows `-XX:`.

use std::ops::RangeInclusive;

use crate::FlagError;
use crate::value::{FlagValue, parse_number};

/// `+Name`, `-Name`, `Name=value`, or `Name:=value`, which starts a list anew.
pub struct Setting<'a> {
    pub name: &'a str,
    /// Without its sign, as messages quote it.
    pub text: &'a str,
    sign: Option<bool>,
    value: Option<&'a str>,
    starts_anew: bool,
}

impl Setting<'_> {
    pub fn parse(option: &str) -> Setting<'_> {
        let sign = option.starts_with(['+', '-']).then(|| option.starts_with('+'));
        let text = &option[usize::from(sign.is_some())..];
        let Some((head, value)) = text.split_once('=') else {
            return Setting { name: text, text, sign, value: None, starts_anew: false };
        };
        let name = head.strip_suffix(':').unwrap_or(head);
        Setting { name, text, sign, value: Some(value), starts_anew: name != head }
    }

    pub fn apply(&self, field: &mut dyn FlagValue, range: Option<RangeInclusive<i128>>) -> Result<(), FlagError> {
        let improper = || FlagError::Improper(self.text.into());
        match (field.as_switch(), self.sign, self.value) {
            (Some(switch), Some(on), None) => *switch = on,
            (Some(_), None, _) => return Err(FlagError::MissingSign(self.text.into())),
            (None, Some(_), _) => return Err(FlagError::UnexpectedSign(self.text.into())),
            (None, None, Some(text)) => {
                if let (Some(range), Some(value)) = (range, parse_number(text))
                    && !range.contains(&value)
                {
                    let (type_name, name) = (field.type_name(), self.name.into());
                    return Err(FlagError::OutOfRange { type_name, name, value, range });
                }
                if self.starts_anew {
                    field.clear();
                }
                field.parse(text).map_err(|cause| cause.unwrap_or_else(improper))?;
            }
            _ => return Err(improper()),
        }
        Ok(())
    }
}
