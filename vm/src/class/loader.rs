//! Class loaders, and finding a class by name.

use lanner_classfile::{Type, descriptor};
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::define::{Definition, define};
use super::module::Module;
use super::underway::Underway;
use super::{ClassRef, ModuleRef, constraints, package_of, primitive, unload};
use crate::heap::{Global, Local};
use crate::java::exceptions::Exception;
use crate::java::known::known;
use crate::jit::stable;
use crate::memory::{Arena, Meta, Pin};
use crate::thread::Thread;
use crate::{Result, args, vm};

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
    pub(super) module_names: Mutex<FxHashSet<String>>,
    pub unnamed_module: ModuleRef,
    pub(super) admissions: super::package_access::Admissions,
    pub(super) underway: Underway,
}

impl Loader {
    fn create(object: Option<&Local>) -> LoaderRef {
        let module = object.and_then(|object| object.get_ref(known().loader_unnamed_module));
        // The class library's own loaders never die.
        let is_mortal = |object: &&Local| {
            !object.class().name.starts_with("jdk/internal/loader/ClassLoaders$") || !object.class().is_boot()
        };
        let pin = object.filter(is_mortal).map(|_| Arena::mortal());
        let arena = pin.as_ref().map_or(Arena::permanent(), Pin::arena);
        let unnamed_module = Module::unnamed(arena, module.as_ref());
        arena.add(Loader {
            object: Global::for_arena(arena, object),
            class: object.map(Local::class),
            name: object.and_then(|object| object.get_ref(known().loader_name)).map(|name| name.text()),
            classes: Mutex::default(),
            packages: Mutex::default(),
            module_names: Mutex::default(),
            unnamed_module,
            admissions: Default::default(),
            underway: Underway::default(),
        })
    }

    pub fn boot() -> LoaderRef {
        static BOOT: Lazy<LoaderRef> = Lazy::new(|| Loader::create(None));
        *BOOT
    }

    /// That of a `java.lang.ClassLoader`, or of null. The VM makes it when it first meets the object.
    pub fn of(thread: &Thread, object: Option<&Local>) -> Result<LoaderRef> {
        static CREATING: Mutex<()> = Mutex::new(());
        let Some(object) = object else { return Ok(Loader::boot()) };
        if let Some(loader) = Loader::if_met(object) {
            return Ok(loader);
        }
        unload::make_room(thread)?;
        let _one_at_a_time = CREATING.lock();
        let loader = Loader::if_met(object).unwrap_or_else(|| Loader::create(Some(object)));
        object.set(known().loader_address, loader.address() as i32);
        Ok(loader)
    }

    /// A loader that the VM has not met has no classes.
    pub fn if_met(object: &Local) -> Option<LoaderRef> {
        // SAFETY: only `of` writes the field.
        unsafe { LoaderRef::from_address(object.get::<i32>(known().loader_address) as u32) }
    }

    /// The boot loader and the platform loader, whose classes are the class library's.
    pub fn is_builtin(&self) -> bool {
        self.object.get().is_none_or(|object| {
            object.class().is_boot() && object.class().name == "jdk/internal/loader/ClassLoaders$PlatformClassLoader"
        })
    }

    /// The loader that reflection makes for each accessor that it generates.
    pub(super) fn is_reflections(&self) -> bool {
        self.class.is_some_and(|class| class.is_boot() && class.name == "jdk/internal/reflect/DelegatingClassLoader")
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
                element => Some(super::primitive_array(element)),
            },
            _ => None,
        }
    }

    /// Gives the class that has the name from now on: an earlier one, if there is one.
    pub(super) fn record(&self, thread: &Thread, class: ClassRef) -> Result<ClassRef> {
        let this = Meta::of(self);
        let insert = || {
            *self.classes.lock().entry(class.name).or_insert_with(|| {
                class.keep_for(this.arena());
                class
            })
        };
        constraints::admit(this, class, insert).map_err(|other| self.refuse_second_class(thread, class, other))
    }

    /// A class or array by its name in internal form. A user's loader may throw instead of giving `None`.
    pub fn try_load(&self, thread: &Thread, name: &str) -> Result<Option<ClassRef>> {
        if let Some(component) = name.strip_prefix('[') {
            let component = match Type::of(component).filter(|_| descriptor::is_field_descriptor(name)) {
                Some(Type::Ref) => self.try_load(thread, class_name_in(component))?,
                element => element.map(|element| primitive(Some(element))),
            };
            return component.map(|component| component.array_class(thread)).transpose();
        }
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        let Some(object) = self.object.get() else { return self.load_from_image(thread, name) };
        // Its own `loadClass` would pass over a parent that overrides only the public form of that method.
        if self.is_reflections() {
            let class = Loader::of(thread, object.get_ref(known().loader_parent).as_ref())?.try_load(thread, name)?;
            return class.map(|class| self.record(thread, class)).transpose();
        }
        match self.serial_lock() {
            Some(lock) => self.ask_in_turn(thread, &lock, name, || self.ask(thread, object, name)),
            None => self.join_supertype_load(thread, name).and_then(|()| self.ask(thread, object, name)),
        }
    }

    fn ask(&self, thread: &Thread, object: Local, name: &str) -> Result<Option<ClassRef>> {
        let arguments = args![object, thread.new_string(&name.replace('/', "."))?];
        let descriptor = "(Ljava/lang/String;)Ljava/lang/Class;";
        let mirror =
            stable::off_the_record(|| thread.call_virtual(known().class_loader, "loadClass", descriptor, arguments))?;
        let class = mirror.object().map(|mirror| mirror.mirrored_class());
        let class = class.filter(|class| class.name == name && !class.is_primitive());
        class.map(|class| self.record(thread, class)).transpose()
    }

    /// As resolution loads: a missing class is a `NoClassDefFoundError`.
    pub fn load(&self, thread: &Thread, name: &str) -> Result<ClassRef> {
        let cause = match self.try_load(thread, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown) => match thread.catch(thrown) {
                not_found if not_found.is_a(known().class_not_found) => Some(not_found),
                other => return Err(thread.throw_object(&other)),
            },
        };
        Err(thread.throw_with_cause(Exception::NoClassDefFound, name, cause))
    }

    /// The class for a well-formed descriptor, `V` included.
    pub fn load_type(&self, thread: &Thread, descriptor: &str) -> Result<ClassRef> {
        match Type::of(descriptor) {
            Some(Type::Ref) => self.load(thread, class_name_in(descriptor)),
            other => Ok(primitive(other)),
        }
    }

    fn load_from_image(&self, thread: &Thread, name: &str) -> Result<Option<ClassRef>> {
        self.join_supertype_load(thread, name)?;
        let module = self.packages.lock().get(package_of(name)).copied().unwrap_or_else(Module::java_base);
        let Some(bytes) = vm().jdk.class_bytes(module.get().name.as_deref().unwrap_or_default(), name) else {
            return Ok(None);
        };
        define(thread, bytes, Definition { name: Some(name), may_race: true, ..Definition::by(Loader::boot()) })
            .map(Some)
    }
}

fn class_name_in(descriptor: &str) -> &str {
    descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(descriptor)
}
