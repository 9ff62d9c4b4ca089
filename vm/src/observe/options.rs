//! The flags as tools see them, and the few that a tool may change while the VM runs.

use lanner_flags::{Description, FlagError, Flags, OperationFlags, Origin};
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::base::flags;

/// Whoever heeds one of these reads it from here, and not from `flags()`, which stays as it was at the start.
const MANAGEABLE: &[&str] = &[
    "FullGCHeapDumpLimit",
    "HeapDumpAfterFullGC",
    "HeapDumpBeforeFullGC",
    "HeapDumpGzipLevel",
    "HeapDumpOnOutOfMemoryError",
    "HeapDumpPath",
    "PrintClassHistogram",
    "PrintConcurrentLocks",
    "ShowCodeDetailsInExceptionMessages",
    // These have no effect, whenever they are set.
    "G1PeriodicGCInterval",
    "G1PeriodicGCSystemLoadThreshold",
    "MaxHeapFreeRatio",
    "MinHeapFreeRatio",
    "SoftMaxHeapSize",
];

static CURRENT: Lazy<Mutex<Flags>> = Lazy::new(|| Mutex::new(flags().clone()));

pub fn current() -> Flags {
    CURRENT.lock().clone()
}

pub fn operations() -> OperationFlags {
    CURRENT.lock().operations.clone()
}

pub fn explains_null_pointers() -> bool {
    CURRENT.lock().runtime.explains_null_pointers
}

pub fn find(name: &str) -> Option<(Description, Origin)> {
    let flags = CURRENT.lock();
    Some((flags.describe(name)?, flags.origin(name)))
}

pub fn is_manageable(name: &str) -> bool {
    MANAGEABLE.contains(&name)
}

/// The error is in HotSpot's words.
pub fn set(name: &str, value: &str, origin: Origin) -> Result<(), String> {
    let mut flags = CURRENT.lock();
    let flag = flags.describe(name).ok_or_else(|| format!("flag {name} does not exist"))?;
    if !is_manageable(name) {
        return Err("only 'writeable' flags can be set".into());
    }
    let option = match (flag.type_name, &*value.to_lowercase()) {
        ("bool", "true" | "1") => format!("+{name}"),
        ("bool", "false" | "0") => format!("-{name}"),
        ("bool", _) => return Err("flag value must be a boolean (1/0 or true/false)".into()),
        _ => format!("{name}={value}"),
    };
    flags.set_from(&option, origin).map_err(|fault| match fault {
        FlagError::OutOfRange { range, .. } => {
            format!("{name} error: must have value in range [{}...{}]", range.start(), range.end())
        }
        _ if flag.type_name == "double" => "flag value must be a double".into(),
        _ => "flag value must be an integer".into(),
    })
}
