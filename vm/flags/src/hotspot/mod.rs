//! The flags of HotSpot's release builds that Lanner does not implement. Each either has no effect or is refused.
//!
//! In the two lists, a line that starts with `> ` gives the reason for the flags below it. A flag's line is
//! `TYPE NAME=DEFAULT`, and then any of:
//!
//! - `LOW..=HIGH`: its range.
//! - `keeps`: it reads as its default whatever was given, since programs compute from it.
//! - `warns`: giving it another value prints the reason.

mod retired;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

pub use self::retired::JdkRelease;
pub(crate) use self::retired::present_name;
use crate::setting::Setting;
use crate::value::{FlagValue, parse_number};
use crate::{Description, FlagError, Flags};

static WITHOUT_EFFECT: LazyLock<Vec<Group>> = LazyLock::new(|| read_list(include_str!("without_effect.txt")));
static REFUSED: LazyLock<Vec<Group>> = LazyLock::new(|| read_list(include_str!("refused.txt")));

pub struct Group {
    pub reason: &'static str,
    flags: Vec<Flag>,
}

pub(crate) struct Flag {
    type_name: &'static str,
    name: &'static str,
    default: &'static str,
    range: Option<RangeInclusive<i128>>,
    keeps_default: bool,
    warns: bool,
    reason: &'static str,
}

pub fn without_effect() -> &'static [Group] {
    &WITHOUT_EFFECT
}

/// Each is accepted with its default, which is what Lanner does anyway.
pub fn refused() -> &'static [Group] {
    &REFUSED
}

fn flags_in(groups: &'static [Group]) -> impl Iterator<Item = &'static Flag> {
    groups.iter().flat_map(|group| &group.flags)
}

fn all() -> impl Iterator<Item = &'static Flag> {
    flags_in(without_effect()).chain(flags_in(refused()))
}

pub(crate) fn find(name: &str) -> Option<&'static Flag> {
    all().find(|flag| flag.name == name)
}

fn read_list(text: &'static str) -> Vec<Group> {
    let read_group = |paragraph: &'static str| {
        let mut lines = paragraph.lines().filter(|line| !line.is_empty());
        let reason = lines.next().expect("a group starts with its reason");
        let flags = lines.map(|line| Flag::read(line, reason).unwrap_or_else(|| panic!("'{line}' is a flag")));
        Group { reason, flags: flags.collect() }
    };
    text.split("\n> ").skip(1).map(read_group).collect()
}

impl Group {
    /// With their defaults.
    pub fn flags(&self) -> impl Iterator<Item = Description> {
        self.flags.iter().map(|flag| flag.describe(flag.default))
    }
}

impl Flag {
    fn read(line: &'static str, reason: &'static str) -> Option<Flag> {
        let mut words = line.split(' ');
        let (type_name, (name, default)) = (words.next()?, words.next()?.split_once('=')?);
        let mut flag = Flag { type_name, name, default, range: None, keeps_default: false, warns: false, reason };
        for word in words {
            match word {
                "keeps" => flag.keeps_default = true,
                "warns" => flag.warns = true,
                _ => {
                    let (low, high) = word.split_once("..=")?;
                    flag.range = Some(low.parse().ok()?..=high.parse().ok()?);
                }
            }
        }
        Some(flag)
    }

    /// A place for a value of its type.
    fn blank(&self) -> Box<dyn FlagValue> {
        let integer = |limits| Box::new(Integer { type_name: self.type_name, limits, value: 0 });
        match self.type_name {
            "bool" => Box::new(false),
            "double" => Box::new(Real(0.0)),
            "ccstr" | "ccstrlist" => Box::new(String::new()),
            "int" => integer(i32::MIN.into()..=i32::MAX.into()),
            "uint" => integer(0..=u32::MAX.into()),
            "intx" => integer(i64::MIN.into()..=i64::MAX.into()),
            _ => integer(0..=u64::MAX.into()),
        }
    }

    fn describe(&self, value: &str) -> Description {
        let Flag { name, type_name, reason: help, .. } = *self;
        Description { name, type_name, value: value.into(), range: self.range.clone(), help }
    }
}

/// Of any of HotSpot's integer types.
struct Integer {
    type_name: &'static str,
    limits: RangeInclusive<i128>,
    value: i128,
}

impl FlagValue for Integer {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn parse(&mut self, text: &str) -> Result<(), Option<FlagError>> {
        self.value = parse_number(text).filter(|value| self.limits.contains(value)).ok_or(None)?;
        Ok(())
    }

    fn show(&self) -> String {
        self.value.to_string()
    }
}

/// Unlike those of Lanner's own flags, it may be negative.
struct Real(f64);

impl FlagValue for Real {
    fn type_name(&self) -> &'static str {
        self.0.type_name()
    }

    fn parse(&mut self, text: &str) -> Result<(), Option<FlagError>> {
        self.0 = text.parse().ok().filter(|value: &f64| value.is_finite()).ok_or(None)?;
        Ok(())
    }

    fn show(&self) -> String {
        self.0.show()
    }
}

impl Flags {
    pub(crate) fn set_unimplemented(&mut self, flag: &'static Flag, setting: &Setting) -> Result<(), FlagError> {
        let mut value = flag.blank();
        setting.apply(&mut *value, flag.range.clone())?;
        self.unimplemented.insert(flag.name, value.show());
        Ok(())
    }

    /// `flag`, if it was given another value than its default.
    fn changed(&self, flag: &Flag) -> Option<Description> {
        self.unimplemented.get(flag.name).filter(|&value| value != flag.default).map(|value| flag.describe(value))
    }

    /// After the last option, since a later one may take an earlier back.
    pub(crate) fn judge_unimplemented(&mut self) -> Result<(), FlagError> {
        if self.unimplemented.is_empty() {
            return Ok(());
        }
        if let Some(flag) = flags_in(refused()).find_map(|flag| self.changed(flag)) {
            return Err(FlagError::Refused { setting: flag.as_setting(), reason: flag.help });
        }
        for flag in flags_in(without_effect()).filter(|flag| flag.warns) {
            if let Some(flag) = self.changed(flag) {
                let reason = flag.help.split_inclusive('.').next().unwrap_or_default();
                self.warnings.push(format!("Option {} has no effect. {reason}", flag.name));
            }
        }
        Ok(())
    }

    pub(crate) fn describe_unimplemented(&self) -> impl Iterator<Item = Description> {
        all().map(|flag| {
            let given = self.changed(flag).filter(|_| !flag.keeps_default);
            given.unwrap_or_else(|| flag.describe(flag.default))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Origin;

    fn finished(options: &str) -> Result<Flags, String> {
        let mut flags = Flags::default();
        let outcome = options.split(' ').try_for_each(|option| flags.set(option)).and_then(|()| flags.finish(2));
        outcome.map(|()| flags).map_err(|fault| fault.to_string())
    }

    #[test]
    fn no_flag_is_listed_twice() {
        let all = Flags::default().settings();
        assert_eq!(all.windows(2).find(|pair| pair[0].name == pair[1].name).map(|pair| pair[0].name), None);
    }

    #[test]
    fn a_flag_without_effect_reads_as_given_unless_that_would_mislead() {
        let flags = finished("StringTableSize=1k +UseG1GC -UseCompressedClassPointers").unwrap();
        let names = ["StringTableSize", "UseG1GC", "UseCompressedClassPointers", "ObjectAlignmentInBytes"];
        assert_eq!(names.map(|name| flags.describe(name).unwrap().value), ["1024", "false", "true", "8"]);
        assert_eq!(flags.origin("StringTableSize"), Origin::CommandLine);
    }

    #[test]
    fn its_value_is_checked() {
        for (option, fault) in [
            ("G1ReservePercent=51", "uintx G1ReservePercent=51 is outside the allowed range [ 0 ... 50 ]"),
            ("G1HeapRegionSize=16x", "Improperly specified VM option 'G1HeapRegionSize=16x'"),
            ("ZCollectionInterval=soon", "Improperly specified VM option 'ZCollectionInterval=soon'"),
            ("UseNUMA=true", "Missing +/- setting for VM option 'UseNUMA=true'"),
            ("+TLABSize", "Unexpected +/- setting in VM option 'TLABSize'"),
        ] {
            assert_eq!(finished(option).unwrap_err().lines().next(), Some(fault));
        }
    }

    #[test]
    fn a_refused_flag_is_accepted_with_what_lanner_does_anyway() {
        assert!(finished("ObjectAlignmentInBytes=0x8 +CheckJNICalls -CheckJNICalls").is_ok());
        let fault = finished("ObjectAlignmentInBytes=16").unwrap_err();
        assert!(fault.starts_with("VM option 'ObjectAlignmentInBytes=16' is not implemented. Objects"), "{fault}");
    }
}
