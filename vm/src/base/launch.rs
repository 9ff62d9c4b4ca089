//! What the launcher asks the VM to run.

use super::settings::release;

pub enum Main {
    Class(String),
    Jar(String),
    /// `module` or `module/class`.
    Module(String),
    /// The first argument is a source file.
    Source,
}

impl Main {
    /// The mode and the name for the class library's `LauncherHelper`.
    pub(crate) fn target(&self) -> (i32, &str) {
        match self {
            Main::Class(name) => (1, name),
            Main::Jar(path) => (2, path),
            Main::Module(name) => (3, name),
            Main::Source => (4, release().source_launcher),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Error,
}

/// What is answered in place of running a program.
pub enum Question {
    ListModules,
    DescribeModule(String),
    ValidateModules,
    FullVersion(Stream),
    InternalVersion,
}

#[derive(Default)]
pub struct Launch {
    pub main: Option<Main>,
    pub arguments: Vec<String>,
    /// Where to print the version first.
    pub version: Option<Stream>,
    /// The whole `-XshowSettings` option.
    pub shown_settings: Option<String>,
    pub shows_resolved_modules: bool,
    pub question: Option<Question>,
    /// The main class is loaded, and not initialized.
    pub is_dry_run: bool,
    /// System properties. A later one overrides an earlier.
    pub properties: Vec<(String, String)>,
    pub assertions: Assertions,
    /// What follows each `-javaagent:`: the bytes of a jar's name, and perhaps `=` and options.
    pub agents: Vec<String>,
    /// The folders and jars of `-Xbootclasspath/a`, as bytes.
    pub boot_class_path: Vec<String>,
    /// For each `--patch-module`: the module, and its folders and jars as bytes.
    pub patches: Vec<(String, Vec<String>)>,
    pub enables_preview: bool,
    /// The VM's options, as they were given.
    pub options: Vec<String>,
}

impl Launch {
    /// It tells programs apart, wherever their files are.
    pub(crate) fn program_key(&self) -> u64 {
        let name = match &self.main {
            Some(Main::Jar(path)) => path.rsplit('/').next().unwrap_or(path),
            Some(other) => other.target().1,
            None => "",
        };
        xxhash_rust::xxh3::xxh3_64(name.as_bytes())
    }
}

/// Names are dotted. Within a list, a later entry wins.
#[derive(Default)]
pub struct Assertions {
    pub in_boot_classes: bool,
    pub(crate) elsewhere: bool,
    pub(crate) packages: Vec<(String, bool)>,
    pub(crate) classes: Vec<(String, bool)>,
}

impl Assertions {
    /// `scope` is empty, a class, or a package and `...`.
    pub fn set(&mut self, scope: &str, enabled: bool) {
        match scope.strip_suffix("...") {
            Some(package) => self.packages.push((package.into(), enabled)),
            None if scope.is_empty() => self.elsewhere = enabled,
            None => self.classes.push((scope.into(), enabled)),
        }
    }

    /// The class's own setting, else that of the nearest package around it.
    pub(crate) fn are_enabled(&self, class: &str, is_boot: bool) -> bool {
        let setting =
            |list: &[(String, bool)], name: &str| list.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1);
        let mut packages =
            class.rmatch_indices('.').map(|(dot, _)| &class[..dot]).chain((!class.contains('.')).then_some(""));
        let specific =
            setting(&self.classes, class).or_else(|| packages.find_map(|package| setting(&self.packages, package)));
        specific.unwrap_or(if is_boot { self.in_boot_classes } else { self.elsewhere })
    }
}
