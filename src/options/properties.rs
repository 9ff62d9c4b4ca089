//! System properties: those of `-D`, and those by which the class library learns of the module options.

use super::Parser;

pub const SOURCE_VERSION: &str = "jdk.internal.javac.source";
const ADDED_MODULES: &str = "jdk.module.addmods.";

/// A name that ends in a dot is numbered.
const MODULE_OPTIONS: [(&str, &str); 11] = [
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--add-modules", ADDED_MODULES),
    ("--add-reads", "jdk.module.addreads."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--source", SOURCE_VERSION),
];
/// They describe the VM, so `-D` does not change them. The manual lists them.
const FIXED_PROPERTIES: [&str; 7] = [
    "java.vm.name",
    "java.vm.vendor",
    "java.vm.version",
    "java.vm.specification.name",
    "java.vm.specification.vendor",
    "java.vm.specification.version",
    "jdk.debug",
];

pub fn module_property(option: &str) -> Option<&'static str> {
    MODULE_OPTIONS.iter().find(|row| row.0 == option).map(|row| row.1)
}

/// Whether only one of `MODULE_OPTIONS` may set it.
fn is_module_property(key: &str) -> bool {
    let unnumbered = key.trim_end_matches(|c: char| c.is_ascii_digit());
    key.starts_with("jdk.module.") && MODULE_OPTIONS.iter().any(|(_, property)| *property == unnumbered)
}

impl Parser {
    pub(super) fn count(&self, prefix: &str) -> usize {
        self.launch.properties.iter().filter(|(key, _)| key.starts_with(prefix)).count()
    }

    pub(super) fn set_property(&mut self, key: &str, value: String) {
        let number = if key.ends_with('.') { self.count(key).to_string() } else { String::new() };
        self.launch.properties.push((format!("{key}{number}"), value));
    }

    pub(super) fn add_module(&mut self, name: &str) {
        self.set_property(ADDED_MODULES, name.into());
    }

    /// What follows `-D`.
    pub(super) fn read_property(&mut self, property: &str) -> Result<(), String> {
        let (key, value) = property.split_once('=').unwrap_or((property, ""));
        let names_folders = !matches!(value, "" | "\"\"");
        let refuse = |remedy| Err(format!("-D{property} is not supported. Use {remedy} instead."));
        match key {
            "java.class.path" => self.class_path = Some(value.into()),
            "java.ext.dirs" if names_folders => return refuse("-classpath"),
            "java.endorsed.dirs" if names_folders => return refuse("--upgrade-module-path"),
            _ if FIXED_PROPERTIES.contains(&key) => {}
            _ if is_module_property(key) => {
                let warning = format!("Ignoring system property option '-D{property}', whose name is reserved.");
                self.flags.warnings.push(warning);
            }
            _ => self.launch.properties.push((key.into(), value.into())),
        }
        Ok(())
    }
}
