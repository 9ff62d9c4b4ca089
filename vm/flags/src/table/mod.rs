//! The flag table, one file for each subject.

use std::ops::RangeInclusive;

use crate::Description;
use crate::value::FlagValue;

const COUNT: RangeInclusive<i64> = 0..=i32::MAX as i64;

type Field<'a> = (&'a mut dyn FlagValue, Option<RangeInclusive<i64>>);

macro_rules! flags {
    ($group:ident: $($(#[doc = $help:literal])+ $name:ident $field:ident: $ty:ty = $default:expr $(, in $range:expr)?;)*) => {
        #[derive(Clone, Debug)]
        pub struct $group {
            $($(#[doc = $help])+ pub $field: $ty,)*
        }

        impl Default for $group {
            fn default() -> Self {
                $group { $($field: $default,)* }
            }
        }

        impl $group {
            pub(super) fn field(&mut self, name: &str) -> Option<super::Field<'_>> {
                match name {
                    $(stringify!($name) => Some((&mut self.$field, None$(.or(Some($range)))?)),)*
                    _ => None,
                }
            }

            pub(super) fn describe() -> Vec<crate::Description> {
                let defaults = Self::default();
                vec![$(crate::Description {
                    name: stringify!($name),
                    default: crate::value::FlagValue::show(&defaults.$field),
                    range: None$(.or(Some($range)))?,
                    help: concat!($($help),+).trim(),
                },)*]
            }
        }
    };
}

mod logs;
mod optimizer;
mod runtime;
mod tiering;

pub use logs::LogFlags;
pub use optimizer::OptimizerFlags;
pub use runtime::RuntimeFlags;
pub use tiering::TieringFlags;

#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub runtime: RuntimeFlags,
    pub tiering: TieringFlags,
    pub optimizer: OptimizerFlags,
    pub logs: LogFlags,
}

impl Flags {
    pub(crate) fn field(&mut self, name: &str) -> Option<Field<'_>> {
        let Flags { runtime, tiering, optimizer, logs } = self;
        runtime.field(name).or(tiering.field(name)).or(optimizer.field(name)).or(logs.field(name))
    }

    pub fn describe() -> Vec<Description> {
        let groups = [RuntimeFlags::describe, TieringFlags::describe, OptimizerFlags::describe, LogFlags::describe];
        groups.into_iter().flat_map(|describe| describe()).collect()
    }
}
