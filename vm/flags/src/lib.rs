//! The VM's `-XX` flags. One row of the table gives a flag's name, type, default, range and help.

mod commands;
mod table;
mod value;

use std::ops::RangeInclusive;

pub use commands::{Command, CompileCommands, MethodPattern};
pub use table::{Flags, LogFlags, OptimizerFlags, RuntimeFlags, TieringFlags};
pub use value::Size;

/// A refused option, in HotSpot's words.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("Unrecognized VM option '{0}'")]
    Unrecognized(String),
    #[error("Improperly specified VM option '{0}'")]
    Improper(String),
    #[error("Missing +/- setting for VM option '{0}'")]
    MissingSign(String),
    #[error("Unexpected +/- setting in VM option '{0}'")]
    UnexpectedSign(String),
    #[error("intx {name}={value} is outside the allowed range [ {} ... {} ]", range.start(), range.end())]
    OutOfRange { name: String, value: i64, range: RangeInclusive<i64> },
    #[error("CompileCommand: {0}")]
    Command(String),
}

/// One flag, as the manual shows it.
pub struct Description {
    pub name: &'static str,
    pub default: String,
    pub range: Option<RangeInclusive<i64>>,
    pub help: &'static str,
}

impl Flags {
    /// Applies what follows `-XX:`.
    pub fn set(&mut self, option: &str) -> Result<(), FlagError> {
        let sign = option.starts_with(['+', '-']).then(|| option.starts_with('+'));
        let setting = &option[usize::from(sign.is_some())..];
        let (name, text) = setting.split_once('=').map_or((setting, None), |(name, text)| (name, Some(text)));
        let (field, range) = self.field(name).ok_or_else(|| FlagError::Unrecognized(setting.into()))?;
        let improper = || FlagError::Improper(setting.into());
        match (field.as_switch(), sign, text) {
            (Some(switch), Some(on), None) => *switch = on,
            (Some(_), None, _) => return Err(FlagError::MissingSign(setting.into())),
            (None, Some(_), _) => return Err(FlagError::UnexpectedSign(setting.into())),
            (None, None, Some(text)) => {
                if let (Some(range), Some(value)) = (range, value::parse_number(text))
                    && !range.contains(&value)
                {
                    return Err(FlagError::OutOfRange { name: name.into(), value, range });
                }
                field.parse(text).map_err(|cause| cause.unwrap_or_else(improper))?;
            }
            _ => return Err(improper()),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_type_is_set() {
        let mut flags = Flags::default();
        for option in ["-TieredCompilation", "TieredStopAtLevel=1", "MaxHeapSize=2g", "TargetCPU=x86-64"] {
            flags.set(option).unwrap();
        }
        assert!(!flags.tiering.tiered_compilation);
        assert_eq!(
            (flags.tiering.tiered_stop_at_level, flags.runtime.max_heap_size.0, &*flags.optimizer.target_cpu),
            (1, 2 << 30, "x86-64")
        );
    }

    #[test]
    fn faults_read_as_in_hotspot() {
        for (option, message) in [
            ("+Foo", "Unrecognized VM option 'Foo'"),
            ("MaxInlineSize=x", "Improperly specified VM option 'MaxInlineSize=x'"),
            ("MaxHeapSize=99999999999t", "Improperly specified VM option 'MaxHeapSize=99999999999t'"),
            ("TieredStopAtLevel=5", "intx TieredStopAtLevel=5 is outside the allowed range [ 0 ... 4 ]"),
            ("TieredCompilation", "Missing +/- setting for VM option 'TieredCompilation'"),
            ("+MaxInlineSize", "Unexpected +/- setting in VM option 'MaxInlineSize'"),
        ] {
            assert_eq!(Flags::default().set(option).unwrap_err().to_string(), message);
        }
    }
}
