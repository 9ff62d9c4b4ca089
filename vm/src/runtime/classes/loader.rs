//! Finds a class by name, from the JDK or by asking its loader.

use lanner_classfile::{Type, descriptor};
use parking_lot::Mutex;

use super::arrays::array_class;
use super::constraints::refuse_second_class;
use super::define::{Definition, define};
use super::underway::{ask_in_turn, join_supertype_load, serial_lock};
use super::unload::keep_loaded;
use super::{boot_path, constraints, unload};
use crate::base::{Arena, Meta, Pin};
use crate::model::{ClassRef, Exception, Loader, LoaderRef, known, primitive};
use crate::object::{Local, args};
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::strings::MakeStrings;
use crate::runtime::stable;
use crate::thread::{Result, Thread};

/// Finds classes by name, and loads them if need be.
pub trait Load {
    /// A class or array by its name in internal form. A user's loader may throw instead of giving `None`.
    fn try_load(&self, thread: &Thread, name: &str) -> Result<Option<ClassRef>>;

    /// As resolution loads: a missing class is a `NoClassDefFoundError`.
    fn load(&self, thread: &Thread, name: &str) -> Result<ClassRef>;

    /// The class for a well-formed descriptor, `V` included.
    fn load_type(&self, thread: &Thread, descriptor: &str) -> Result<ClassRef>;
}

impl Load for Loader {
    fn try_load(&self, thread: &Thread, name: &str) -> Result<Option<ClassRef>> {
        if let Some(component) = name.strip_prefix('[') {
            let component = match Type::of(component).filter(|_| descriptor::is_field_descriptor(name)) {
                Some(Type::Ref) => self.try_load(thread, class_name_in(component))?,
                element => element.map(|element| primitive(Some(element))),
            };
            return component.map(|component| array_class(thread, component)).transpose();
        }
        if let Some(class) = self.find_loaded(name) {
            return Ok(Some(class));
        }
        let this = Meta::of(self);
        let Some(object) = thread.global(&self.object) else { return load_for_boot_loader(thread, this, name) };
        // Its own `loadClass` would pass over a parent that overrides only the public form of that method.
        if self.is_reflections() {
            let class = loader_of(thread, object.get_ref(known().loader_parent).as_ref())?.try_load(thread, name)?;
            return class.map(|class| record(thread, this, class)).transpose();
        }
        match serial_lock(thread, this) {
            Some(lock) => ask_in_turn(thread, this, &lock, name, || ask(thread, this, object, name)),
            None => join_supertype_load(thread, this, name).and_then(|()| ask(thread, this, object, name)),
        }
    }

    fn load(&self, thread: &Thread, name: &str) -> Result<ClassRef> {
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

    fn load_type(&self, thread: &Thread, descriptor: &str) -> Result<ClassRef> {
        match Type::of(descriptor) {
            Some(Type::Ref) => self.load(thread, class_name_in(descriptor)),
            other => Ok(primitive(other)),
        }
    }
}

/// Gives the class that has the name from now on: an earlier one, if there is one.
pub(super) fn record(thread: &Thread, loader: LoaderRef, class: ClassRef) -> Result<ClassRef> {
    let insert = || loader.add_class(class, || keep_loaded(thread, class, loader.arena()));
    constraints::admit(loader, class, insert).map_err(|other| refuse_second_class(thread, loader, class, other))
}

fn ask(thread: &Thread, loader: LoaderRef, object: Local, name: &str) -> Result<Option<ClassRef>> {
    let arguments = args![object, thread.new_string(&name.replace('/', "."))?];
    let descriptor = "(Ljava/lang/String;)Ljava/lang/Class;";
    let mirror =
        stable::off_the_record(|| thread.call_virtual(known().class_loader, "loadClass", descriptor, arguments))?;
    let class = mirror.object().map(|mirror| mirror.mirrored_class());
    let class = class.filter(|class| class.name() == name && !class.is_primitive());
    class.map(|class| record(thread, loader, class)).transpose()
}

fn load_for_boot_loader(thread: &Thread, loader: LoaderRef, name: &str) -> Result<Option<ClassRef>> {
    join_supertype_load(thread, loader, name)?;
    let Some(bytes) = boot_path::find(name) else { return Ok(None) };
    define(thread, bytes, Definition { name: Some(name), may_race: true, ..Definition::by(Loader::boot()) }).map(Some)
}

/// That of a `java.lang.ClassLoader`, or of null. The VM makes it when it first meets the object.
pub fn loader_of(thread: &Thread, object: Option<&Local>) -> Result<LoaderRef> {
    static CREATING: Mutex<()> = Mutex::new(());
    let Some(object) = object else { return Ok(Loader::boot()) };
    if let Some(loader) = object.met_loader() {
        return Ok(loader);
    }
    unload::make_room(thread)?;
    let _one_at_a_time = CREATING.lock();
    let loader = object.met_loader().unwrap_or_else(|| create(object));
    object.set(known().loader_address, loader.address() as i32);
    Ok(loader)
}

fn create(object: &Local) -> LoaderRef {
    // The class library's own loaders never die.
    let is_permanent =
        object.class().name().starts_with("jdk/internal/loader/ClassLoaders$") && object.class().is_boot();
    let pin = (!is_permanent).then(Arena::mortal);
    let name = object.get_ref(known().loader_name).map(|name| name.text());
    let loader = Loader::new(pin.as_ref().map_or(Arena::permanent(), Pin::arena), Some(object.class()), name);
    object.store_in(&loader.object);
    if let Some(module) = object.get_ref(known().loader_unnamed_module) {
        module.store_in(&loader.unnamed_module.object);
    }
    loader
}

fn class_name_in(descriptor: &str) -> &str {
    descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(descriptor)
}
