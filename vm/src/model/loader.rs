//! A class loader: the classes and modules that it has.

use lanner_classfile::Type;
use once_cell::sync::Lazy;
use parking_lot::{Condvar, Mutex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::class::ClassRef;
use super::module::{Module, ModuleRef};
use super::primitives::primitive_array;
use crate::base::{Arena, Global, Meta};

pub type LoaderRef = Meta<Loader>;

pub struct Loader {
    /// Null for the boot loader.
    pub object: Global,
    /// The object's class and name, for threads that cannot read objects.
    pub class: Option<ClassRef>,
    pub name: Option<String>,
    /// The classes that it has defined, or has got from another loader.
    classes: Mutex<FxHashMap<&'static str, ClassRef>>,
    /// The named module of each of its packages that has one.
    pub packages: Mutex<FxHashMap<String, ModuleRef>>,
    /// Its lock is held while a module is defined.
    pub module_names: Mutex<FxHashSet<String>>,
    pub unnamed_module: ModuleRef,
    pub admissions: Mutex<FxHashSet<Admission>>,
    pub underway: Underway,
}

/// The number of a protection domain, and a class that its code may name.
pub type Admission = (i64, ClassRef);

/// The loads that a loader has begun and not finished.
#[derive(Default)]
pub struct Underway {
    tasks: Mutex<Vec<PendingLoad>>,
    task_ended: Condvar,
}

#[derive(Clone, PartialEq)]
pub struct PendingLoad {
    pub thread: usize,
    pub class: String,
    /// The supertype that the thread is loading for the class. Without one, it is in `loadClass` for the class itself.
    pub supertype: Option<String>,
}

impl Underway {
    pub fn find(&self, is_wanted: impl Fn(&PendingLoad) -> bool) -> Option<PendingLoad> {
        self.tasks.lock().iter().find(|task| is_wanted(task)).cloned()
    }

    pub fn perform<T>(&self, task: PendingLoad, work: impl FnOnce() -> T) -> T {
        self.tasks.lock().push(task.clone());
        let outcome = work();
        self.tasks.lock().retain(|other| *other != task);
        self.task_ended.notify_all();
        outcome
    }

    pub fn await_end_of(&self, task: &PendingLoad) {
        self.task_ended.wait_while(&mut self.tasks.lock(), |tasks| tasks.contains(task));
    }
}

impl Loader {
    /// `class` is that of its object, which is yet to be put in its root, as is that of its unnamed module.
    pub fn new(arena: &Arena, class: Option<ClassRef>, name: Option<String>) -> LoaderRef {
        let unnamed_module = Module::new(arena, None);
        arena.add(Loader {
            object: Global::for_arena(arena),
            class,
            name,
            classes: Mutex::default(),
            packages: Mutex::default(),
            module_names: Mutex::default(),
            unnamed_module,
            admissions: Mutex::default(),
            underway: Underway::default(),
        })
    }

    pub fn boot() -> LoaderRef {
        static BOOT: Lazy<LoaderRef> = Lazy::new(|| Loader::new(Arena::permanent(), None, None));
        *BOOT
    }

    /// The boot loader and the platform loader, whose classes are the class library's.
    pub fn is_builtin(&self) -> bool {
        self.class
            .is_none_or(|class| class.is_boot() && class.name == "jdk/internal/loader/ClassLoaders$PlatformClassLoader")
    }

    /// The loader that reflection makes for each accessor that it generates.
    pub(crate) fn is_reflections(&self) -> bool {
        self.class.is_some_and(|class| class.is_boot() && class.name == "jdk/internal/reflect/DelegatingClassLoader")
    }

    /// Gives the class that has the name from now on. `retain` runs if that is this one, and makes it outlive the loader.
    pub fn add_class(&self, class: ClassRef, retain: impl FnOnce()) -> ClassRef {
        *self.classes.lock().entry(class.name).or_insert_with(|| {
            retain();
            class
        })
    }

    pub fn classes(&self) -> Vec<ClassRef> {
        self.classes.lock().values().copied().collect()
    }

    pub fn find_loaded(&self, name: &str) -> Option<ClassRef> {
        self.classes.lock().get(name).copied()
    }

    /// For a descriptor of a reference type.
    pub fn find_loaded_type(&self, descriptor: &str) -> Option<ClassRef> {
        match descriptor.split_at_checked(1)? {
            ("L", name) => self.find_loaded(name.strip_suffix(';')?),
            ("[", component) => match Type::of(component)? {
                Type::Ref => self.find_loaded_type(component)?.array_class.get().copied(),
                element => Some(primitive_array(element)),
            },
            _ => None,
        }
    }
}
