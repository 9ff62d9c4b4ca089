//! Derives a class from a class file (JVMS 5.3.5).

use std::borrow::Cow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::{ClassFile, FormatError};

use super::arrays::create_primitives;
use super::loader::{Load, record};
use super::package_access::admit;
use super::underway::{load_supertype, serial_lock};
use super::unload::keep_loaded;
use super::verify::FormatCheck;
use super::wording::{describe_loader, lineage};
use super::{boot_path, parents, unload};
use crate::base::{Arena, launch, release};
use crate::event;
use crate::event::Event;
use crate::model::stored::Provenance;
use crate::model::{
    ClassRef, Exception, Loader, LoaderRef, Origin, all_boot_classes, derive_class, find_known, identity, package_of,
    try_known,
};
use crate::object::Local;
use crate::runtime::agents::transform::{self, Occasion, Subject};
use crate::runtime::class_snapshot::{Familiar, inflation};
use crate::runtime::java::call::CallJava;
use crate::runtime::java::exceptions::Throw;
use crate::runtime::java::objects;
use crate::thread::{Result, Thread, Thrown, monitor, upcalls};

pub static DEFINED_CLASSES: AtomicUsize = AtomicUsize::new(0);

pub struct Definition<'a> {
    pub loader: LoaderRef,
    /// The loader's, unless the class can be unloaded before it.
    pub arena: &'static Arena,
    /// The name that the class must have, in internal form.
    pub name: Option<&'a str>,
    pub protection_domain: Option<&'a Local>,
    pub class_data: Option<&'a Local>,
    pub is_hidden: bool,
    pub nest_host: Option<ClassRef>,
    /// Whether its annotations may instruct the VM, although it is no part of the class library.
    pub gives_hints: bool,
    /// Whether another thread may be defining the same class, so that the first wins without an error.
    pub may_race: bool,
}

impl Definition<'_> {
    pub fn by(loader: LoaderRef) -> Self {
        Definition {
            loader,
            arena: loader.arena(),
            name: None,
            protection_domain: None,
            class_data: None,
            is_hidden: false,
            nest_host: None,
            gives_hints: false,
            may_race: false,
        }
    }
}

/// No class file can hold a longer name.
pub fn check_name_length(thread: &Thread, name: &str, exception: Exception) -> Result<()> {
    if name.len() <= u16::MAX.into() {
        return Ok(());
    }
    Err(thread.throw(exception, format_args!("Class name exceeds maximum length of {}: {name}", u16::MAX)))
}

pub fn define(thread: &Thread, bytes: Cow<'static, [u8]>, definition: Definition) -> Result<ClassRef> {
    check_name_length(thread, definition.name.unwrap_or_default(), Exception::NoClassDefFound)?;
    match serial_lock(thread, definition.loader).filter(|_| !definition.is_hidden) {
        Some(lock) => monitor::synchronized(thread, &lock, || transform_and_derive(thread, bytes, &definition)),
        None => transform_and_derive(thread, bytes, &definition),
    }
}

fn transform_and_derive(thread: &Thread, bytes: Cow<'static, [u8]>, definition: &Definition) -> Result<ClassRef> {
    if definition.is_hidden || !transform::has_transformers() {
        return derive(thread, bytes, None, definition);
    }
    let (loader, name, domain) = (definition.loader, definition.name, definition.protection_domain);
    let transformed = transform::transform(thread, &Subject { loader, name, domain, occasion: Occasion::Load }, &bytes);
    let Some(changed) = transformed.bytes else { return derive(thread, bytes, None, definition) };
    let class = derive(thread, changed.into(), transformed.before_retransformers, definition)?;
    transform::let_read_agents(thread, class)?;
    Ok(class)
}

fn check_version(file: &ClassFile) -> lanner_classfile::Result<()> {
    file.check_version(release().class_file_major(), launch().enables_preview)
}

pub fn check_format(file: &ClassFile, loader: LoaderRef) -> lanner_classfile::Result<()> {
    check_version(file)?;
    FormatCheck::of(loader).apply(file)
}

/// Checks what can be checked without taking any metadata, so that a class that is tried again and again takes none.
/// Gives the superclass, if there is one, and then the interfaces.
fn examine(thread: &Thread, file: &ClassFile, is_checked: bool, definition: &Definition) -> Result<Vec<ClassRef>> {
    let (loader, own_name) = (definition.loader, file.pool.class_name(file.this_class));
    let refuse = |error| throw_format_error(thread, error, definition.name.or(own_name.clone().ok()));
    if is_checked { check_version(file) } else { check_format(file, loader) }.map_err(refuse)?;
    let name = own_name.clone().map_err(refuse)?;
    if let Some(expected) = definition.name.filter(|&expected| expected != name && !definition.is_hidden) {
        return Err(thread.throw(Exception::NoClassDefFound, format_args!("{expected} (wrong name: {name})")));
    }
    if name.starts_with("java/") && !loader.is_builtin() {
        let (loader, package) = (describe_loader(thread, loader), package_of(name).replace('/', "."));
        let message = format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}");
        return Err(thread.throw(Exception::Security, message));
    }
    let load = |&index: &u16| {
        let supertype = file.pool.class_name(index).map_err(refuse)?;
        let loaded = match definition.is_hidden {
            true => loader.load(thread, supertype)?,
            false => load_supertype(thread, loader, name, supertype)?,
        };
        admit(thread, loader, loaded, definition.protection_domain).map(|()| loaded)
    };
    let is_root = name == "java/lang/Object" && file.super_class == 0;
    let supertypes = file.interfaces.iter().chain((!is_root).then_some(&file.super_class));
    let mut parents = supertypes.map(load).collect::<Result<Vec<_>>>()?;
    parents.rotate_right(usize::from(!is_root));
    match loader.find_loaded(name).filter(|_| !definition.is_hidden && !definition.may_race) {
        Some(earlier) => Err(refuse_duplicate(thread, loader, earlier)),
        None => Ok(parents),
    }
}

fn derive(
    thread: &Thread,
    bytes: Cow<'static, [u8]>,
    retransformed_from: Option<Vec<u8>>,
    definition: &Definition,
) -> Result<ClassRef> {
    let (arena, loader) = (definition.arena, definition.loader);
    if !loader.is_builtin() || !arena.is_permanent() {
        unload::make_room(thread)?;
    }
    let refuse = |error| throw_format_error(thread, error, definition.name);
    let (is_copy, familiar) = (matches!(bytes, Cow::Owned(_)), Familiar::find(&bytes));
    let copied_bytes = if is_copy && familiar.is_none() { bytes.len() as u32 } else { 0 };
    let inflation = is_copy.then(|| inflation::take_for(&bytes)).flatten();
    let keep = |file| &arena.slice([file].into_iter())[0];
    let (parents, bytes, file) = match (bytes, &familiar) {
        (_, Some(it)) => {
            (examine(thread, it.file(), it.has_passed_check_of(loader), definition)?, it.bytes(), it.file())
        }
        (Cow::Borrowed(mapped), None) => {
            let file = ClassFile::parse(mapped).map_err(refuse)?;
            (examine(thread, &file, false, definition)?, mapped, keep(file))
        }
        (Cow::Owned(copy), None) => {
            let parents = examine(thread, &ClassFile::parse(&copy).map_err(refuse)?, false, definition)?;
            let kept = arena.keep::<[u8]>(copy);
            (parents, kept, keep(ClassFile::parse(kept).map_err(refuse)?))
        }
    };
    let name = file.pool.class_name(file.this_class).map_err(refuse)?;
    let is_copy_for_boot = is_copy && !definition.is_hidden && loader == Loader::boot();
    let in_jdk = is_copy_for_boot.then(|| boot_path::find_in_jdk(name)).flatten();
    let in_jdk = in_jdk.as_deref().and_then(|bytes| ClassFile::parse(bytes).ok());
    let origin = Origin {
        stands_in_for: in_jdk.as_ref(),
        loader,
        arena,
        hidden_name: definition.is_hidden.then(|| definition.name.unwrap_or(name)),
        nest_host: definition.nest_host,
        gives_hints: definition.gives_hints || loader.is_builtin(),
    };
    let taken = familiar.as_ref().and_then(|it| it.take(&parents, origin));
    let class = match taken {
        Some((class, _)) => class,
        None => derive_class((file, bytes), name, &parents, origin).map_err(refuse)?,
    };
    class.copied_bytes.store(copied_bytes, Relaxed);
    retransformed_from.into_iter().for_each(|bytes| class.amend(|it| it.retransformed_from = Some(bytes)));
    parents::check(thread, class)?;
    create_mirror(thread, class, definition.protection_domain, definition.class_data)?;
    if let Some(host) = definition.nest_host {
        keep_loaded(thread, host, arena);
    }
    let is_taken = || !class.is_hidden && loader.find_loaded(name).is_some();
    if !is_taken() {
        let provenance = Provenance {
            serial: DEFINED_CLASSES.fetch_add(1, Relaxed) as u32,
            unit: taken.map(|(_, unit)| unit).or(familiar.as_ref().map(Familiar::index)),
            is_taken: taken.is_some(),
            gives_hints: origin.gives_hints,
            is_from_image: !is_copy,
        };
        if origin.stands_in_for.is_none() {
            _ = class.provenance.set(provenance);
            _ = inflation.map(|transcript| class.inflation.set(transcript));
        }
        identity::register_class(class, bytes, origin.gives_hints);
        unload::register(class);
        (upcalls().class_added)(thread, class);
        event::emit(Event::ClassLoaded { class });
    }
    match if class.is_hidden { class } else { record(thread, loader, class)? } {
        earlier if earlier != class && !definition.may_race => Err(refuse_duplicate(thread, loader, earlier)),
        recorded => Ok(recorded),
    }
}

fn refuse_duplicate(thread: &Thread, loader: LoaderRef, class: ClassRef) -> Thrown {
    let (loader, kind, lineage) = (describe_loader(thread, loader), class.kind(), lineage(thread, &class));
    let message = format!("loader {loader} attempted duplicate {kind} definition for {class}. ({lineage})");
    thread.throw(Exception::Linkage, message)
}

pub fn throw_format_error(thread: &Thread, error: FormatError, name: Option<&str>) -> Thrown {
    let exception = match error {
        FormatError::UnsupportedVersion { .. } => Exception::UnsupportedClassVersion,
        FormatError::Module => Exception::NoClassDefFound,
        _ => Exception::ClassFormat,
    };
    thread.throw(exception, error.message(name.unwrap_or("<Unknown>"), release().class_file_major()))
}

/// Does nothing before `java.lang.Class` is loaded. The boot then calls it again for the classes so far.
pub fn create_mirror(
    thread: &Thread,
    class: ClassRef,
    protection_domain: Option<&Local>,
    class_data: Option<&Local>,
) -> Result<()> {
    let Some(known) = try_known() else { return Ok(()) };
    let mirror = objects::new_object(thread, known.class)?;
    mirror.set(known.class_address, class.address() as i32);
    mirror.set_ref(known.class_loader_field, thread.global(&class.loader.object).as_ref());
    mirror.set_ref(known.class_module, thread.global(&class.module().object).as_ref());
    mirror.set_ref(known.class_component_type, class.component.map(|component| thread.mirror(component)).as_ref());
    mirror.set_ref(known.class_superclass, class.reflected_superclass().map(|parent| thread.mirror(parent)).as_ref());
    mirror.set_ref(known.class_protection_domain, protection_domain);
    mirror.set_ref(known.class_data, class_data);
    if let Some((modifiers, is_primitive)) = known.class_modifiers.zip(known.class_is_primitive) {
        mirror.set(modifiers, class.modifiers());
        mirror.set(is_primitive, class.is_primitive());
    }
    mirror.store_in(&class.mirror);
    Ok(())
}

/// The first step of the boot: loads the classes that the VM uses by name, and gives them their mirrors.
pub fn load_core_classes(thread: &Thread) -> Result<()> {
    find_known(|name| thread.boot_class(name))?;
    // A mirror refers to that of its superclass.
    let mut classes = Vec::from_iter(all_boot_classes());
    classes.sort_by_key(|class| class.ancestry().count());
    classes.into_iter().try_for_each(|class| create_mirror(thread, class, None, None))?;
    create_primitives(thread)
}
