//! The modes in which a VM can be measured: held to one level, or free to use them all.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    #[value(name = "0")]
    Level0,
    #[value(name = "1")]
    Level1,
    #[value(name = "2")]
    Level2,
    #[value(name = "3")]
    Level3,
    #[value(name = "4")]
    Level4,
    Tiered,
}

impl Tier {
    pub(super) fn name(self) -> String {
        if self == Tier::Tiered { "tiered".into() } else { format!("level {}", self.top_level()) }
    }

    pub(super) fn flag(self) -> Option<String> {
        match self {
            Tier::Level0 => Some("-Xint".into()),
            Tier::Level4 => Some("-XX:-TieredCompilation".into()),
            Tier::Tiered => None,
            _ => Some(format!("-XX:TieredStopAtLevel={}", self.top_level())),
        }
    }

    pub fn top_level(self) -> u8 {
        (self as u8).min(4)
    }
}
