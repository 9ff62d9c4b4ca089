//! The flags that HotSpot warns of: deprecated ones, which still work, and obsolete ones, which it skips.

/// Such as 17. The warnings are those of its HotSpot.
#[derive(Clone, Copy, Debug)]
pub struct JdkRelease(pub u32);

impl Default for JdkRelease {
    fn default() -> Self {
        JdkRelease(17)
    }
}

/// By the release that deprecated them.
const DEPRECATED: [(u32, &[&str]); 9] = [
    (8, &["MaxGCMinorPauseMillis"]),
    (10, &["MaxRAMFraction", "MinRAMFraction", "InitialRAMFraction"]),
    (12, &["TLABStats"]),
    (13, &["AllowRedefinitionToAddDeleteMethods", "FlightRecorder"]),
    (15, &BIASED_LOCKING),
    (16, &["CriticalJNINatives"]),
    (17, &["AlwaysLockClassLoader"]),
    (24, &["LockingMode"]),
    (25, &["ShenandoahPacing", "UseCompressedClassPointers", "UseOprofile"]),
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
/// By the release since which HotSpot skips them. Some releases later it no longer knows them, but Lanner still does.
const OBSOLETE: [(u32, &[&str]); 7] = [
    (17, &["SuspendRetryCount", "SuspendRetryDelay", "AssertOnSuspendWaitFailure", "TraceSuspendWaitFailures"]),
    (18, &BIASED_LOCKING),
    (19, &["DumpSharedSpaces", "DynamicDumpSharedSpaces", "RequireSharedSpaces", "UseSharedSpaces"]),
    (20, &G1_REFINEMENT),
    (
        21,
        &[
            "G1ConcRSHotCardLimit",
            "G1ConcRSLogCacheSize",
            "G1UsePreventiveGC",
            "MetaspaceReclaimPolicy",
            "RefDiscoveryPolicy",
        ],
    ),
    (24, &["ZGenerational"]),
    (25, &["PerfDataSamplingInterval", "UseLinuxPosixThreadCPUClocks", "ZMarkStackSpaceLimit"]),
];
const G1_REFINEMENT: [&str; 6] = [
    "G1ConcRefinementGreenZone",
    "G1ConcRefinementRedZone",
    "G1ConcRefinementServiceIntervalMillis",
    "G1ConcRefinementThresholdStep",
    "G1ConcRefinementYellowZone",
    "G1UseAdaptiveConcRefinement",
];

/// `None` for a flag that is obsolete on the JDK's release.
pub fn present_name<'a>(name: &'a str, jdk: JdkRelease, warnings: &mut Vec<String>) -> Option<&'a str> {
    let since = |table: &[(u32, &[&str])]| {
        table.iter().find(|(release, names)| *release <= jdk.0 && names.contains(&name)).map(|row| row.0)
    };
    let deprecation = |release| {
        format!("Option {name} was deprecated in version {release}.0 and will likely be removed in a future release.")
    };
    if let Some(release) = since(&OBSOLETE) {
        warnings.push(format!("Ignoring option {name}; support was removed in {release}.0"));
        return None;
    }
    if let Some(&(_, release, new_name)) = RENAMED.iter().find(|row| row.0 == name) {
        warnings.push(format!("{} Use option {new_name} instead.", deprecation(release)));
        return Some(new_name);
    }
    warnings.extend(since(&DEPRECATED).map(deprecation));
    Some(name)
}
