//! The system properties that the VM sets.

use lanner_host::os_text;
use lanner_policy::Level;

use crate::base::{flags, has_narrow_references, jdk, launch};
use crate::runtime::boot_path;
use crate::tiering::broker;

const VM_VERSION: &str = env!("CARGO_PKG_VERSION");

/// One that the VM sets, as it was at the start.
pub fn system_property(key: &str) -> String {
    system_properties().into_iter().rfind(|property| property.0 == key).map(|property| property.1).unwrap_or_default()
}

/// The class library takes these out of the program's sight.
fn sizes_for_the_library() -> impl Iterator<Item = (&'static str, String)> {
    let flags = flags();
    let sizes = [
        ("MaxDirectMemorySize", "sun.nio.MaxDirectMemorySize", flags.sizing.max_direct_memory_size.0),
        ("AutoBoxCacheMax", "java.lang.Integer.IntegerCache.high", flags.optimizer.auto_box_cache_max as usize),
    ];
    let given = sizes.into_iter().filter(|(flag, ..)| flags.is_set(flag));
    given.map(|(_, key, size)| (key, size.min(i64::MAX as usize).to_string()))
}

/// A later one overrides an earlier.
pub fn system_properties() -> Vec<(String, String)> {
    let (jdk, launch) = (jdk(), launch());
    let main = launch.main.iter().map(|main| main.target().1.to_owned());
    let search_path = os_text::variable("LD_LIBRARY_PATH").map(|path| os_text::decode(&path) + ":").unwrap_or_default();
    let mode = match broker().policy.stop_level {
        Level::Interpreted => "interpreted mode",
        _ if !flags().tiering.use_interpreter => "compiled mode",
        Level::Simple => "mixed mode, emulated-client",
        _ => "mixed mode",
    };
    let own = [
        ("java.home", os_text::decode(&os_text::from_os(&jdk.home))),
        ("sun.boot.library.path", os_text::decode(&os_text::from_os(jdk.library_folder()))),
        (
            "java.library.path",
            search_path
                + "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib",
        ),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", jdk.release.number.to_string()),
        ("java.vm.name", "Lanner OpenJDK 64-Bit Server VM".into()),
        ("java.vm.vendor", "Lanner".into()),
        ("java.vm.version", format!("{}+lanner-{VM_VERSION}", jdk.version)),
        ("java.vm.info", mode.into()),
        ("jdk.debug", "release".into()),
        ("sun.java.launcher", "SUN_STANDARD".into()),
        ("sun.java.command", main.chain(launch.arguments.clone()).collect::<Vec<_>>().join(" ")),
        ("sun.management.compiler", "Lanner Tiered Compilers".into()),
    ];
    let narrow = has_narrow_references().then(|| ("java.vm.compressedOopsMode", "Zero based".into()));
    let appended = boot_path::appended_text().map(|path| ("jdk.boot.class.path.append", path));
    let own = own.into_iter().chain(narrow).chain(appended).chain(sizes_for_the_library());
    own.map(|(key, value)| (key.into(), value)).chain(launch.properties.clone()).collect()
}
