//! How error messages speak of classes, modules and loaders. The words are HotSpot's, since programs match them.

use crate::model::{Class, LoaderRef, ModuleRef, known};
use crate::object::Local;
use crate::thread::Thread;

/// For a `java.lang.ClassLoader`, or null.
fn describe_object(object: Option<Local>) -> String {
    let Some(object) = object else { return "'bootstrap'".into() };
    object.get_ref(known().loader_name_and_id).map_or_else(|| object.class().to_string(), |name| name.text())
}

pub fn describe_loader(thread: &Thread, loader: LoaderRef) -> String {
    describe_object(thread.global(&loader.object))
}

/// The parenthesis of a message that names two classes.
pub fn origins(thread: &Thread, first: &Class, second: &Class) -> String {
    if first.module() == second.module() {
        return format!("({first} and {second} are in {})", origin(thread, first));
    }
    format!("({first} is in {}; {second} is in {})", origin(thread, first), origin(thread, second))
}

/// The same, where the loaders are at fault.
pub(super) fn lineages(thread: &Thread, first: &Class, second: &Class) -> String {
    format!("({}; {})", lineage(thread, first), lineage(thread, second))
}

/// Tells one unnamed module from another.
pub(super) fn describe_module(thread: &Thread, module: ModuleRef) -> String {
    match &module.name {
        Some(name) => format!("module {name}"),
        None => {
            format!("unnamed module @{:#x}", thread.global(&module.object).map_or(0, |object| object.identity_hash()))
        }
    }
}

/// The JDK's own modules go without their version.
fn with_version(module: ModuleRef) -> String {
    let Some(name) = &module.name else { return "unnamed module".into() };
    let is_jdks = |location: &String| location.starts_with("jrt:/java.") || location.starts_with("jrt:/jdk.");
    let details = module.details.get().filter(|details| !details.location.as_ref().is_some_and(is_jdks));
    match details.and_then(|details| details.version.as_ref()) {
        Some(version) => format!("module {name}@{version}"),
        None => format!("module {name}"),
    }
}

/// Such as `module java.base of loader 'bootstrap'`.
pub(super) fn origin(thread: &Thread, class: &Class) -> String {
    format!("{} of loader {}", with_version(class.module()), describe_loader(thread, class.loader))
}

/// A sentence with the class's origin, and the parent of a loader that is not the JDK's.
pub(super) fn lineage(thread: &Thread, class: &Class) -> String {
    let place = format!("{class} is in {}", origin(thread, class));
    match thread.global(&class.loader.object).filter(|_| !class.loader.arena().is_permanent()) {
        Some(loader) => {
            format!("{place}, parent loader {}", describe_object(loader.get_ref(known().loader_parent)))
        }
        None => place,
    }
}
