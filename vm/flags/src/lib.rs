//! The VM's `-XX` flags. One row of the table gives a flag's name, type, default, range and help.

mod commands;
mod directives;
mod ergonomics;
mod pattern;
mod table;
mod value;

use std::ops::RangeInclusive;

pub use commands::{Command, CompileCommands};
pub use directives::{Directive, Directives};
pub use ergonomics::scaled_period_log;
pub use pattern::{MethodPattern, MethodPatterns};
pub use table::{
    CodeCacheFlags, Flags, HeapFlags, JitCacheFlags, LogFlags, OperationFlags, OptimizerFlags, OptionFlags,
    RuntimeFlags, StressFlags, TieringFlags,
};
pub use value::Size;

/// How alike a misspelt name and a flag's must be for a suggestion, from 0 to 1.
const NEAR_MISS: f64 = 0.7;

/// A refused option, in HotSpot's words.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlagError {
    #[error("Unrecognized VM option '{setting}'{}", meant.iter().map(|it| format!("\nDid you mean '{it}'?")).collect::<String>())]
    Unrecognized { setting: String, meant: Option<String> },
    #[error("Improperly specified VM option '{0}'")]
    Improper(String),
    #[error("Missing +/- setting for VM option '{0}'")]
    MissingSign(String),
    #[error("Unexpected +/- setting in VM option '{0}'")]
    UnexpectedSign(String),
    #[error(
        "intx {name}={value} is outside the allowed range [ {} ... {} ]\nImproperly specified VM option '{name}={value}'",
        range.start(),
        range.end()
    )]
    OutOfRange { name: String, value: i64, range: RangeInclusive<i64> },
    /// A value that does not go with the others, or a file that cannot be read.
    #[error("{0}")]
    Conflict(String),
}

/// Where a flag's value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Default,
    CommandLine,
    Environment,
    Ergonomic,
    /// Changed over JMX.
    Management,
    /// Changed by a tool that has attached.
    Attach,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Origin::Default => "default",
            Origin::CommandLine => "command line",
            Origin::Environment => "environment",
            Origin::Ergonomic => "ergonomic",
            Origin::Management => "management",
            Origin::Attach => "attach",
        }
    }
}

/// One flag and its value.
pub struct Description {
    pub name: &'static str,
    pub type_name: &'static str,
    pub value: String,
    pub range: Option<RangeInclusive<i64>>,
    pub help: &'static str,
}

impl Flags {
    pub fn origin(&self, name: &str) -> Origin {
        self.origins.get(name).copied().unwrap_or(Origin::Default)
    }

    /// Any flag that is accepted, with its present value. `origin` tells where that came from.
    pub fn describe(&self, name: &str) -> Option<Description> {
        self.settings().into_iter().find(|flag| flag.name == name)
    }

    /// Whether the user gave it.
    pub fn is_set(&self, name: &str) -> bool {
        matches!(self.origin(name), Origin::CommandLine | Origin::Environment)
    }

    /// What `-XX:+PrintFlagsFinal` prints.
    pub fn listing(&self) -> String {
        let mut settings = self.settings();
        settings.sort_by_key(|flag| flag.name);
        let line = |Description { name, type_name, value, .. }| {
            format!("{type_name:>9} {name:<40} = {value:<30} {:>20} {{{}}}\n", "{product}", self.origin(name).name())
        };
        "[Global flags]\n".to_owned() + &settings.into_iter().map(line).collect::<String>()
    }

    /// The usage of the flag whose name is most like `name`, if one is near.
    fn near_miss(&self, name: &str) -> Option<String> {
        let likeness = |flag: &Description| strsim::sorensen_dice(&name.to_lowercase(), &flag.name.to_lowercase());
        let flag = self.settings().into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
        let usage =
            if flag.type_name == "bool" { format!("(+/-){}", flag.name) } else { format!("{}=<value>", flag.name) };
        (likeness(&flag) >= NEAR_MISS).then_some(usage)
    }

    /// Applies what follows `-XX:` on the command line.
    pub fn set(&mut self, option: &str) -> Result<(), FlagError> {
        self.set_from(option, Origin::CommandLine)
    }

    pub fn set_from(&mut self, option: &str, origin: Origin) -> Result<(), FlagError> {
        let sign = option.starts_with(['+', '-']).then(|| option.starts_with('+'));
        let setting = &option[usize::from(sign.is_some())..];
        let (name, text) = setting.split_once('=').map_or((setting, None), |(name, text)| (name, Some(text)));
        let Some((field, range)) = self.field(name) else {
            return Err(FlagError::Unrecognized { setting: setting.into(), meant: self.near_miss(name) });
        };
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
        self.origins.insert(name.into(), origin);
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
            (flags.tiering.tiered_stop_at_level, flags.heap.max_heap_size.0, &*flags.optimizer.target_cpu),
            (1, 2 << 30, "x86-64")
        );
    }

    #[test]
    fn faults_read_as_in_hotspot() {
        for (option, message) in [
            ("+Foo", "Unrecognized VM option 'Foo'"),
            ("MaxInlineSize=x", "Improperly specified VM option 'MaxInlineSize=x'"),
            ("MaxHeapSize=99999999999t", "Improperly specified VM option 'MaxHeapSize=99999999999t'"),
            ("+printcompilation", "Unrecognized VM option 'printcompilation'\nDid you mean '(+/-)PrintCompilation'?"),
            ("Tier3DelayOnn=1", "Unrecognized VM option 'Tier3DelayOnn=1'\nDid you mean 'Tier3DelayOn=<value>'?"),
            ("CompileThresholdScaling=-1", "Improperly specified VM option 'CompileThresholdScaling=-1'"),
            (
                "TieredStopAtLevel=5",
                "intx TieredStopAtLevel=5 is outside the allowed range [ 0 ... 4 ]\n\
                 Improperly specified VM option 'TieredStopAtLevel=5'",
            ),
            ("TieredCompilation", "Missing +/- setting for VM option 'TieredCompilation'"),
            ("+MaxInlineSize", "Unexpected +/- setting in VM option 'MaxInlineSize'"),
        ] {
            assert_eq!(Flags::default().set(option).unwrap_err().to_string(), message);
        }
    }
}
