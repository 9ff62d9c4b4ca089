//! The VM's `-XX` flags. One row of the table gives a flag's name, type, default, range and help.

mod commands;
mod value;

use std::ops::RangeInclusive;

pub use commands::{Command, CompileCommands, MethodPattern};
use value::FlagValue;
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

macro_rules! flags {
    ($($(#[doc = $help:literal])+ $name:ident $field:ident: $ty:ty = $default:expr $(, in $range:expr)?;)*) => {
        #[derive(Clone, Debug)]
        pub struct Flags {
            $($(#[doc = $help])+ pub $field: $ty,)*
        }

        impl Default for Flags {
            fn default() -> Self {
                Flags { $($field: $default,)* }
            }
        }

        impl Flags {
            fn field(&mut self, name: &str) -> Option<(&mut dyn FlagValue, Option<RangeInclusive<i64>>)> {
                match name {
                    $(stringify!($name) => Some((&mut self.$field, None$(.or(Some($range)))?)),)*
                    _ => None,
                }
            }

            pub fn describe() -> Vec<Description> {
                let defaults = Flags::default();
                vec![$(Description {
                    name: stringify!($name),
                    default: defaults.$field.show(),
                    range: None$(.or(Some($range)))?,
                    help: concat!($($help),+).trim(),
                },)*]
            }
        }
    };
}

const COUNT: RangeInclusive<i64> = 0..=i32::MAX as i64;

flags! {
    /// Heap size below which the VM does not collect the old generation (`-Xms`). 0 means 64 MB.
    InitialHeapSize initial_heap_size: Size = Size(0);
    /// Limit of the heap (`-Xmx`). 0 means a quarter of physical memory.
    MaxHeapSize max_heap_size: Size = Size(0);
    /// Stack of each Java thread, in kilobytes (`-Xss` takes bytes).
    ThreadStackSize thread_stack_size: u32 = 1024, in 128..=1 << 20;
    /// Collect every `ScavengeALotInterval` allocations, and overwrite the memory that was freed.
    ScavengeALot scavenge_a_lot: bool = false;
    /// Allocations of one thread between two forced collections.
    ScavengeALotInterval scavenge_a_lot_interval: u32 = 1000, in 1..=1 << 30;
    /// Check every root and every object after each collection, and abort at the first fault.
    VerifyAfterGC verify_after_gc: bool = false;

    /// Compile hot methods. `-Xint` turns this off.
    UseCompiler use_compiler: bool = true;
    /// Use levels 1 to 3. When off, the interpreter profiles for level 4.
    TieredCompilation tiered_compilation: bool = true;
    /// The highest level to compile at.
    TieredStopAtLevel tiered_stop_at_level: u32 = 4, in 0..=4;
    /// Keep running while a method compiles. `-Xbatch` turns this off, which makes logs repeatable.
    BackgroundCompilation background_compilation: bool = true;
    /// Enter compiled code in the middle of a hot loop.
    UseOnStackReplacement use_on_stack_replacement: bool = true;
    /// Leave methods of over 8000 bytecode bytes in the interpreter.
    DontCompileHugeMethods dont_compile_huge_methods: bool = true;
    /// `dontinline,PATTERN`, `inline,PATTERN` or `quiet`. Repeatable.
    CompileCommand compile_commands: CompileCommands = CompileCommands::default();
    /// Space for compiled code, up to 1 GB.
    ReservedCodeCacheSize reserved_code_cache_size: Size = Size(240 << 20), in 1 << 20..=1 << 30;

    /// Inline calls at level 4.
    Inline inline: bool = true;
    /// Largest method, in bytecode bytes, that level 4 inlines at any call that has run.
    MaxInlineSize max_inline_size: u32 = 35, in COUNT;
    /// Largest method, in bytecode bytes, that level 4 inlines at a frequent call.
    FreqInlineSize freq_inline_size: u32 = 325, in COUNT;
    /// Deepest nesting of inlined calls.
    MaxInlineLevel max_inline_level: u32 = 15, in 0..=100;
    /// How often a method may be inlined into itself.
    MaxRecursiveInlineLevel max_recursive_inline_level: u32 = 1, in 0..=100;
    /// The LLVM name of the CPU that level 4 compiles for, such as `x86-64-v3`. Empty means this machine's.
    TargetCPU target_cpu: String = String::new();

    /// Print a line for each compile, each failed compile and each piece of code that is retired.
    PrintCompilation print_compilation: bool = false;
    /// Print a line for each deoptimization, with its reason and place.
    TraceDeoptimization trace_deoptimization: bool = false;
    /// Print the SSA and LLVM IR of the level-4 compiles of the methods that match this pattern.
    PrintIR print_ir: Option<MethodPattern> = None;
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
        assert!(!flags.tiered_compilation);
        assert_eq!((flags.tiered_stop_at_level, flags.max_heap_size.0, &*flags.target_cpu), (1, 2 << 30, "x86-64"));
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
