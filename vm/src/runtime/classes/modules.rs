//! Defines named modules, and finds the module of a `java.lang.Module`.

use rustc_hash::FxHashSet;

use super::loader::loader_of;
use super::wording::describe_loader;
use crate::event::{self, Event};
use crate::model::{Details, Exception, Loader, LoaderRef, Module, ModuleRef, all_boot_classes, known};
use crate::object::Local;
use crate::runtime::java::exceptions::Throw;
use crate::thread::{Result, Thread};

/// That of a `java.lang.Module`.
pub fn module_of(thread: &Thread, object: &Local) -> Result<ModuleRef> {
    match object.named_module() {
        Some(module) => Ok(module),
        None => Ok(loader_of(thread, object.get_ref(known().module_loader).as_ref())?.unnamed_module),
    }
}

/// `packages` are in internal form.
pub fn define_module(
    thread: &Thread,
    object: &Local,
    name: String,
    details: Details,
    packages: Vec<String>,
) -> Result<()> {
    let loader = loader_of(thread, object.get_ref(known().module_loader).as_ref())?;
    let is_base = name == "java.base";
    let mut names = loader.module_names.lock();
    if let Some((exception, message)) = definition_fault(thread, loader, &names, &name, &packages) {
        drop(names);
        return Err(thread.throw(exception, message));
    }
    names.insert(name.clone());
    let module = if is_base { Module::java_base() } else { Module::new(loader.arena(), Some(name)) };
    module.register();
    object.store_in(&module.object);
    module.details.get_or_init(|| details);
    object.set(known().module_address, module.address() as i32);
    loader.packages.lock().extend(packages.into_iter().map(|package| (package, module)));
    if is_base {
        // No loader lists the hidden classes.
        let hidden = known().object.with_all_subclasses().into_iter().filter(|class| class.is_hidden);
        all_boot_classes().chain(hidden).for_each(|class| thread.mirror(class).set_ref(known().class_module, object));
    }
    drop(names);
    event::emit(Event::ModuleDefined { module });
    Ok(())
}

/// Why `loader`, which has the modules `names`, cannot have this one too.
fn definition_fault(
    thread: &Thread,
    loader: LoaderRef,
    names: &FxHashSet<String>,
    name: &str,
    packages: &[String],
) -> Option<(Exception, String)> {
    if name == "java.base" && loader != Loader::boot() {
        return Some((Exception::IllegalArgument, "Class loader must be the boot class loader".into()));
    }
    let is_reserved = |package: &&String| *package == "java" || package.starts_with("java/");
    if let Some(package) = packages.iter().find(is_reserved).filter(|_| !loader.is_builtin()) {
        let (loader, package) = (describe_loader(thread, loader), package.replace('/', "."));
        let message =
            format!("Class loader (instance of): {loader} tried to define prohibited package name: {package}");
        return Some((Exception::IllegalArgument, message));
    }
    if names.contains(name) {
        return Some((Exception::IllegalState, format!("Module {name} is already defined")));
    }
    // The boot loader has classes before it has modules.
    let classes = if loader == Loader::boot() { Vec::new() } else { loader.classes() };
    let in_use: FxHashSet<_> = classes.iter().filter(|class| class.loader == loader).map(|it| it.package()).collect();
    let modules = loader.packages.lock();
    let package = packages.iter().find(|&package| modules.contains_key(package) || in_use.contains(&package[..]))?;
    let owner = match modules.get(package).and_then(|module| module.name.as_ref()) {
        Some(other) => format!("another module, {other},"),
        None => "the unnamed module".into(),
    };
    let message = format!("Package {package} for module {name} is already in {owner} defined to the class loader");
    Some((Exception::IllegalState, message))
}
