//! The features of the class library whose native methods the VM lacks. `docs/compatibility.md` has each by this name.

/// The start of a method's `class.name`, and its feature. It counts only for a method that is not built in.
pub const REFUSED: &[(&str, &str)] = &[
    ("jdk/internal/foreign/abi/Programmable", "Calling C through CLinker"),
    ("jdk/internal/invoke/NativeEntryPoint.", "Calling C through CLinker"),
    ("jdk/internal/misc/Unsafe.writeback", "Writing back to non-volatile memory"),
    ("jdk/jfr/internal/JVM.", "The flight recorder's internal event writer"),
    ("jdk/vm/ci/", "JVMCI"),
    ("sun/management/HotspotThread.", "HotspotThreadMBean"),
    ("sun/management/VMManagementImpl.", "HotspotClassLoadingMBean"),
];

pub fn feature_of(method: &str) -> Option<&'static str> {
    REFUSED.iter().find(|(start, _)| method.starts_with(start)).map(|&(_, feature)| feature)
}
