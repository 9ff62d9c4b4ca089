//! How error messages speak of classes, modules and loaders. The words are HotSpot's, since programs match them.

use super::module::Module;
use super::{Class, Loader};
use crate::heap::Local;
use crate::java::known::known;

/// For a `java.lang.ClassLoader`, or null.
fn describe_loader(object: Option<Local>) -> String {
    let Some(object) = object else { return "'bootstrap'".into() };
    object.get_ref(known().loader_name_and_id).map_or_else(|| object.class().to_string(), |name| name.text())
}

impl Loader {
    pub fn description(&self) -> String {
        describe_loader(self.object.get())
    }
}

impl Module {
    /// Tells one unnamed module from another.
    pub(super) fn description(&self) -> String {
        match &self.name {
            Some(name) => format!("module {name}"),
            None => format!("unnamed module @{:#x}", self.object.get().map_or(0, |object| object.identity_hash())),
        }
    }

    /// The JDK's own modules go without their version.
    fn with_version(&self) -> String {
        let Some(name) = &self.name else { return "unnamed module".into() };
        let is_jdks = |location: &String| location.starts_with("jrt:/java.") || location.starts_with("jrt:/jdk.");
        let details = self.details.get().filter(|details| !details.location.as_ref().is_some_and(is_jdks));
        match details.and_then(|details| details.version.as_ref()) {
            Some(version) => format!("module {name}@{version}"),
            None => format!("module {name}"),
        }
    }
}

impl Class {
    pub(crate) fn kind(&self) -> &'static str {
        if self.is_interface() {
            "interface"
        } else if self.access.is_abstract() {
            "abstract class"
        } else {
            "class"
        }
    }

    /// Such as `module java.base of loader 'bootstrap'`.
    pub(super) fn origin(&self) -> String {
        format!("{} of loader {}", self.module().with_version(), self.loader.description())
    }

    /// A sentence with the class's origin, and the parent of a loader that is not the JDK's.
    pub(super) fn lineage(&self) -> String {
        let place = format!("{self} is in {}", self.origin());
        match self.loader.object.get().filter(|_| !self.loader.arena().is_permanent()) {
            Some(loader) => {
                format!("{place}, parent loader {}", describe_loader(loader.get_ref(known().loader_parent)))
            }
            None => place,
        }
    }
}

/// The parenthesis of a message that names two classes.
pub fn origins(first: &Class, second: &Class) -> String {
    if first.module() == second.module() {
        return format!("({first} and {second} are in {})", first.origin());
    }
    format!("({first} is in {}; {second} is in {})", first.origin(), second.origin())
}

/// The same, where the loaders are at fault.
pub(super) fn lineages(first: &Class, second: &Class) -> String {
    format!("({}; {})", first.lineage(), second.lineage())
}
