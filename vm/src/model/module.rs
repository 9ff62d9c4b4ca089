//! The VM's copy of the module graph, which access checks consult.

use std::sync::atomic::AtomicBool;

use once_cell::sync::{Lazy, OnceCell};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::class::Class;
use crate::base::{Arena, Global, Meta};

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
    /// Whether an agent has changed one of its classes, since when it reads the unnamed modules that agents are in.
    pub reads_agents: AtomicBool,
    reads: Mutex<FxHashSet<Audience>>,
    exports: Mutex<FxHashSet<(String, Audience)>>,
}

pub struct Details {
    pub is_open: bool,
    pub version: Option<String>,
    pub location: Option<String>,
}

impl Module {
    pub fn new(arena: &Arena, name: Option<String>) -> ModuleRef {
        arena.add(Module {
            name,
            object: Global::for_arena(arena),
            details: OnceCell::new(),
            reads_agents: AtomicBool::new(false),
            reads: Mutex::default(),
            exports: Mutex::default(),
        })
    }

    pub fn java_base() -> ModuleRef {
        static JAVA_BASE: Lazy<ModuleRef> = Lazy::new(|| Module::new(Arena::permanent(), Some("java.base".into())));
        *JAVA_BASE
    }

    /// Lists a named module among those that may refer to others.
    pub fn register(&self) {
        NAMED.lock().push(Meta::of(self));
    }

    pub fn add_reads(&self, other: Audience) {
        if self.name.is_some() {
            self.reads.lock().insert(other);
        }
    }

    pub fn add_export(&self, package: String, audience: Audience) {
        if self.name.is_some() {
            self.exports.lock().insert((package, audience));
        }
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

/// Reading a module, or exporting to it, does not keep it alive.
pub fn forget_dead() {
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
