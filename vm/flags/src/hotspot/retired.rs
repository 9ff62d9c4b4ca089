//! The flags that HotSpot 17 warns of: deprecated ones, which still work, and obsolete ones, which it skips.

/// By the release that deprecated them.
const DEPRECATED: [(u32, &[&str]); 7] = [
    (8, &["MaxGCMinorPauseMillis"]),
    (10, &["MaxRAMFraction", "MinRAMFraction", "InitialRAMFraction"]),
    (12, &["TLABStats"]),
    (13, &["AllowRedefinitionToAddDeleteMethods", "FlightRecorder"]),
    (15, &BIASED_LOCKING),
    (16, &["CriticalJNINatives"]),
    (17, &["AlwaysLockClassLoader"]),
];
const BIASED_LOCKING: [&str; 8] = [
    "UseBiasedLocking",
    "BiasedLockingStartupDelay",
    "BiasedLockingBulkRebiasThreshold",
    "BiasedLockingBulkRevokeThreshold",
    "BiasedLockingDecayTime",
    "UseOptoBiasInlining",
    "PrintBiasedLockingStatistics",
    "PrintPreciseBiasedLockingStatistics",
];
/// The old name, the release that deprecated it, and the new name.
const RENAMED: [(&str, u32, &str); 2] =
    [("DefaultMaxRAMFraction", 8, "MaxRAMFraction"), ("CreateMinidumpOnCrash", 9, "CreateCoredumpOnCrash")];
const OBSOLETE: [&str; 4] =
    ["SuspendRetryCount", "SuspendRetryDelay", "AssertOnSuspendWaitFailure", "TraceSuspendWaitFailures"];

/// `None` for a flag that is obsolete.
pub fn present_name<'a>(name: &'a str, warnings: &mut Vec<String>) -> Option<&'a str> {
    let deprecation = |release| {
        format!("Option {name} was deprecated in version {release}.0 and will likely be removed in a future release.")
    };
    if OBSOLETE.contains(&name) {
        warnings.push(format!("Ignoring option {name}; support was removed in 17.0"));
        return None;
    }
    if let Some(&(_, release, new_name)) = RENAMED.iter().find(|row| row.0 == name) {
        warnings.push(format!("{} Use option {new_name} instead.", deprecation(release)));
        return Some(new_name);
    }
    if let Some(&(release, _)) = DEPRECATED.iter().find(|(_, names)| names.contains(&name)) {
        warnings.push(deprecation(release));
    }
    Some(name)
}
