//! The flag table, one file for each subject.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::intrinsics::LibraryMethod;
use crate::value::FlagValue;
use crate::{Description, Directives, JdkRelease, Origin};

const COUNT: RangeInclusive<i128> = 0..=i32::MAX as i128;
const POSITIVE: RangeInclusive<i128> = 1..=usize::MAX as i128;

type Field<'a> = (&'a mut dyn FlagValue, Option<RangeInclusive<i128>>);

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

            pub(crate) fn describe(&self) -> Vec<crate::Description> {
                vec![$(crate::Description {
                    name: stringify!($name),
                    type_name: crate::value::FlagValue::type_name(&self.$field),
                    value: crate::value::FlagValue::show(&self.$field),
                    range: None$(.or(Some($range)))?,
                    help: concat!($($help),+).trim(),
                },)*]
            }
        }
    };
}

mod code_cache;
mod heap;
mod intrinsics;
mod jit_cache;
mod logs;
mod operations;
mod optimizer;
mod options;
mod profiler;
mod runtime;
mod sizing;
mod stress;
mod tiering;

pub use code_cache::CodeCacheFlags;
pub use heap::HeapFlags;
use intrinsics::IntrinsicFlags;
pub use jit_cache::JitCacheFlags;
pub use logs::LogFlags;
pub use operations::OperationFlags;
pub use optimizer::OptimizerFlags;
pub use options::OptionFlags;
pub use profiler::ProfilerFlags;
pub use runtime::RuntimeFlags;
pub use sizing::SizingFlags;
pub use stress::StressFlags;
pub use tiering::TieringFlags;

macro_rules! groups {
    ($($visibility:vis $group:ident: $ty:ty,)*) => {
        #[derive(Clone, Debug, Default)]
        pub struct Flags {
            $($visibility $group: $ty,)*
            /// From `CompilerDirectivesFile`.
            pub directives: Directives,
            /// About the options, for the launcher to print.
            pub warnings: Vec<String>,
            pub jdk_release: JdkRelease,
            pub(crate) disabled_intrinsics: Vec<LibraryMethod>,
            /// The values given to flags that are only HotSpot's.
            pub(crate) unimplemented: BTreeMap<&'static str, String>,
            /// Of the flags that do not have their defaults.
            pub(crate) origins: BTreeMap<String, Origin>,
        }

        impl Flags {
            pub(crate) fn field(&mut self, name: &str) -> Option<Field<'_>> {
                None$(.or_else(|| self.$group.field(name)))*
            }

            /// Every flag that does something, with its present value, by subject.
            pub fn implemented(&self) -> Vec<Description> {
                [$(self.$group.describe()),*].into_iter().flatten().collect()
            }
        }
    };
}

groups! {
    pub heap: HeapFlags,
    pub sizing: SizingFlags,
    pub runtime: RuntimeFlags,
    pub operations: OperationFlags,
    pub tiering: TieringFlags,
    pub code_cache: CodeCacheFlags,
    pub jit_cache: JitCacheFlags,
    pub optimizer: OptimizerFlags,
    pub(crate) intrinsics: IntrinsicFlags,
    pub stress: StressFlags,
    pub logs: LogFlags,
    pub profiler: ProfilerFlags,
    pub options: OptionFlags,
}
