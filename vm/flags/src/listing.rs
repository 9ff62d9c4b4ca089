//! The flags and their values as text, for `PrintFlagsFinal`, `jcmd` and the management beans.

use std::ops::RangeInclusive;

use crate::{Flags, Origin};

/// One flag and its value.
pub struct Description {
    pub name: &'static str,
    pub type_name: &'static str,
    pub value: String,
    pub range: Option<RangeInclusive<i128>>,
    pub help: &'static str,
}

impl Description {
    /// What would give the flag this value, after `-XX:`.
    pub fn as_setting(&self) -> String {
        match (self.type_name, &*self.value) {
            ("bool", "true") => format!("+{}", self.name),
            ("bool", _) => format!("-{}", self.name),
            (_, value) => format!("{}={value}", self.name),
        }
    }
}

impl Flags {
    /// Every flag that is known, with its present value, by name.
    pub fn settings(&self) -> Vec<Description> {
        let mut all = self.implemented();
        all.extend(self.describe_unimplemented());
        all.sort_by_key(|flag| flag.name);
        all
    }

    /// Any flag that is known, with its present value. `origin` tells where that came from.
    pub fn describe(&self, name: &str) -> Option<Description> {
        self.settings().into_iter().find(|flag| flag.name == name)
    }

    /// What `-XX:+PrintFlagsFinal` prints.
    pub fn listing(&self) -> String {
        let line = |Description { name, type_name, value, .. }| {
            format!("{type_name:>9} {name:<40} = {value:<30} {:>20} {{{}}}\n", "{product}", self.origin(name).name())
        };
        "[Global flags]\n".to_owned() + &self.settings().into_iter().map(line).collect::<String>()
    }

    /// What `-XX:+PrintCommandLineFlags` prints.
    pub fn as_command_line(&self) -> String {
        let changed = self.settings().into_iter().filter(|flag| self.origin(flag.name) != Origin::Default);
        changed.map(|flag| format!("-XX:{}", flag.as_setting())).collect::<Vec<_>>().join(" ") + "\n"
    }
}
