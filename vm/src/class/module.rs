//! The VM's copy of the module graph, which access checks consult.

use once_cell::sync::{Lazy, OnceCell};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::{Class, Loader, LoaderRef};
use crate::Result;
use crate::heap::{Global, Local};
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::memory::{Arena, Meta};
use crate::thread::Thread;

pub type ModuleRef = Meta<Module>;

static NAMED: Mutex<Vec<ModuleRef>> = Mutex::new(Vec::new());

/// Whom a package is exported to, or whom a module reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Audience {
    Everyone,
    AllUnnamed,
    One(ModuleRef),
}

pub struct Module {
    pub name: Option<String>,
    /// Null for the boot loader's modules until the class library has made them.
    pub object: Global,
    pub details: OnceCell<Details>,
    reads: Mutex<FxHashSet<Audience>>,
    exports: Mutex<FxHashSet<(String, Audience)>>,
}

pub struct Details {
    pub is_open: bool,
    pub version: Option<String>,
    pub location: Option<String>,
}

impl Module {
    fn create(arena: &Arena, name: Option<String>) -> ModuleRef {
        arena.add(Module {
            name,
            object: Global::for_arena(arena, None),
            details: OnceCell::new(),
            reads: Mutex::default(),
            exports: Mutex::default(),
        })
    }

    pub(super) fn unnamed(arena: &Arena, object: Option<&Local>) -> ModuleRef {
        let module = Module::create(arena, None);
        module.object.set(object);
        module
    }

    pub fn java_base() -> ModuleRef {
        static JAVA_BASE: Lazy<ModuleRef> = Lazy::new(|| Module::create(Arena::permanent(), Some("java.base".into())));
        *JAVA_BASE
    }

    /// That of a `java.lang.Module`.
    pub fn of(thread: &Thread, object: &Local) -> Result<ModuleRef> {
        // SAFETY: only `define` writes the field.
        let named = unsafe { ModuleRef::from_address(object.get::<i32>(known().module_address) as u32) };
        match named {
            Some(module) => Ok(module),
            None => Ok(Loader::of(thread, object.get_ref(known().module_loader).as_ref())?.unnamed_module),
        }
    }

    /// `packages` are in internal form.
    pub fn define(
        thread: &Thread,
        object: &Local,
        name: String,
        details: Details,
        packages: Vec<String>,
    ) -> Result<()> {
        let loader = Loader::of(thread, object.get_ref(known().module_loader).as_ref())?;
        let is_base = name == "java.base";
        let mut names = loader.module_names.lock();
        if let Some((exception, message)) = definition_fault(loader, &names, &name, &packages) {
            drop(names);
            return Err(thread.throw(exception, message));
        }
        names.insert(name.clone());
        let module = if is_base { Module::java_base() } else { Module::create(loader.arena(), Some(name)) };
        NAMED.lock().push(module);
        module.object.set(Some(object));
        module.details.get_or_init(|| details);
        object.set(known().module_address, module.address() as i32);
        loader.packages.lock().extend(packages.into_iter().map(|package| (package, module)));
        if is_base {
            super::define::all_boot_classes().for_each(|class| class.mirror().set_ref(known().class_module, object));
        }
        Ok(())
    }

    pub fn add_reads(&self, other: Audience) {
        self.name.as_ref().map(|_| self.reads.lock().insert(other));
    }

    pub fn add_export(&self, package: String, audience: Audience) {
        self.name.as_ref().map(|_| self.exports.lock().insert((package, audience)));
    }

    fn audiences(&self) -> impl Iterator<Item = Audience> + use<> {
        [Audience::Everyone, Audience::One(Meta::of(self))]
            .into_iter()
            .chain(self.name.is_none().then_some(Audience::AllUnnamed))
    }

    pub fn can_read(&self, other: ModuleRef) -> bool {
        self.name.is_none()
            || other == Module::java_base()
            || other.audiences().any(|audience| self.reads.lock().contains(&audience))
    }

    pub fn exports_to(&self, package: &str, reader: ModuleRef) -> bool {
        self.details.get().is_none_or(|details| details.is_open)
            || reader.audiences().any(|audience| self.exports.lock().contains(&(package.into(), audience)))
    }
}

/// Why `loader`, which has the modules `names`, cannot have this one too.
fn definition_fault(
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
        let (loader, package) = (loader.description(), package.replace('/', "."));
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
    let owner = match modules.get(package).and_then(|module| module.get().name.as_ref()) {
        Some(other) => format!("another module, {other},"),
        None => "the unnamed module".into(),
    };
    let message = format!("Package {package} for module {name} is already in {owner} defined to the class loader");
    Some((Exception::IllegalState, message))
}

/// Reading a module, or exporting to it, does not keep it alive.
pub(super) fn forget_dead() {
    let is_live = |audience: &Audience| !matches!(audience, Audience::One(module) if !module.is_live());
    let mut named = NAMED.lock();
    named.retain(|module| module.is_live());
    for module in named.iter() {
        module.reads.lock().retain(is_live);
        module.exports.lock().retain(|export| is_live(&export.1));
    }
}

impl Class {
    pub(crate) fn module(&self) -> ModuleRef {
        // The first classes load before the class library has said what the packages of `java.base` are.
        let is_early = || self.is_boot() && Module::java_base().details.get().is_none();
        *self.module.get_or_init(|| match self.loader.packages.lock().get(self.package()) {
            Some(&module) => module,
            None if self.bottom().is_primitive() || is_early() => Module::java_base(),
            None => self.loader.unnamed_module,
        })
    }
}
