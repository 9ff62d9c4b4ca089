//! The VM's `-XX` flags. One row of the table gives a flag's name, type, default, range and help.
//! `hotspot` lists those of HotSpot's flags that have no row.

mod commands;
mod directives;
mod ergonomics;
mod hotspot;
mod intrinsics;
mod listing;
mod pattern;
mod recorder;
mod setting;
mod sizes;
mod table;
mod value;

use std::ops::RangeInclusive;

pub use commands::{Command, CompileCommands};
pub use directives::{Directive, Directives};
pub use ergonomics::scaled_period_log;
pub use hotspot::{Group, JdkRelease, refused, without_effect};
pub use listing::Description;
pub use pattern::{MethodPattern, MethodPatterns};
pub use recorder::RecorderOptions;
use setting::Setting;
pub use table::{
    CodeCacheFlags, Flags, HeapFlags, JitCacheFlags, LogFlags, OperationFlags, OptimizerFlags, OptionFlags,
    RuntimeFlags, StressFlags, TieringFlags,
};
pub use value::{Percentage, Size};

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
        "{type_name} {name}={value} is outside the allowed range [ {} ... {} ]\nImproperly specified VM option '{name}={value}'",
        range.start(),
        range.end()
    )]
    OutOfRange { type_name: &'static str, name: String, value: i128, range: RangeInclusive<i128> },
    #[error("VM option '{setting}' is not implemented. {reason}")]
    Refused { setting: String, reason: &'static str },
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
    /// That of `-XX:Flags`.
    ConfigFile,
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
            Origin::ConfigFile => "config file",
            Origin::Ergonomic => "ergonomic",
            Origin::Management => "management",
            Origin::Attach => "attach",
        }
    }
}

impl Flags {
    pub fn origin(&self, name: &str) -> Origin {
        self.origins.get(name).copied().unwrap_or(Origin::Default)
    }

    /// Whether the user gave it.
    pub fn is_set(&self, name: &str) -> bool {
        !matches!(self.origin(name), Origin::Default | Origin::Ergonomic)
    }

    /// Applies what follows `-XX:` on the command line.
    pub fn set(&mut self, option: &str) -> Result<(), FlagError> {
        self.set_from(option, Origin::CommandLine)
    }

    pub fn set_from(&mut self, option: &str, origin: Origin) -> Result<(), FlagError> {
        let mut setting = Setting::parse(option);
        let Some(name) = hotspot::present_name(setting.name, self.jdk_release, &mut self.warnings) else {
            return Ok(());
        };
        setting.name = name;
        if let Some((field, range)) = self.field(name) {
            setting.apply(field, range)?;
        } else if let Some(flag) = hotspot::find(name) {
            self.set_unimplemented(flag, &setting)?;
        } else {
            return Err(FlagError::Unrecognized { setting: setting.text.into(), meant: self.near_miss(name) });
        }
        self.origins.insert(name.into(), origin);
        Ok(())
    }

    /// The usage of the flag whose name is most like `name`, if one is near.
    fn near_miss(&self, name: &str) -> Option<String> {
        let likeness = |flag: &Description| strsim::sorensen_dice(&name.to_lowercase(), &flag.name.to_lowercase());
        let flag = self.settings().into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
        let usage =
            if flag.type_name == "bool" { format!("(+/-){}", flag.name) } else { format!("{}=<value>", flag.name) };
        (likeness(&flag) >= NEAR_MISS).then_some(usage)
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
    fn a_list_adds_up_until_it_is_reset() {
        let mut flags = Flags::default();
        for option in ["OnError=a", "OnError:=b", "OnError=c=d"] {
            flags.set(option).unwrap();
        }
        assert_eq!(flags.operations.on_error, ["b", "c=d"]);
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
            (
                "SurvivorRatio=0",
                "uintx SurvivorRatio=0 is outside the allowed range [ 1 ... 18446744073709551615 ]\n\
                 Improperly specified VM option 'SurvivorRatio=0'",
            ),
            ("MaxRAMPercentage=101", "Improperly specified VM option 'MaxRAMPercentage=101'"),
            ("TieredCompilation", "Missing +/- setting for VM option 'TieredCompilation'"),
            ("+MaxInlineSize", "Unexpected +/- setting in VM option 'MaxInlineSize'"),
        ] {
            assert_eq!(Flags::default().set(option).unwrap_err().to_string(), message);
        }
    }
}
