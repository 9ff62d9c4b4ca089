//! Derives a class from a class file (JVMS 5.3.5).

use std::borrow::Cow;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use lanner_classfile::{Access, ClassFile, FormatError};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::dispatch::{self, InterfaceMethods};
use super::supertypes::Supertypes;
use super::{
    Class, ClassRef, Loader, LoaderRef, MethodRef, Resolved, Shape, State, Strength, members, parents, unload,
};
use crate::Result;
use crate::events::{self, Event};
use crate::heap::{self, Global, Local};
use crate::java::exceptions::Exception;
use crate::java::known::try_known;
use crate::jit::{assumptions, saved, stable};
use crate::memory::{Arena, Meta};
use crate::thread::{Thread, monitor};

/// No allocation buffer is this large.
pub(super) const NEVER_INLINE: u32 = 1 << 30;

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
    match definition.loader.serial_lock().filter(|_| !definition.is_hidden) {
        Some(lock) => monitor::synchronized(thread, &lock, || derive(thread, bytes, &definition)),
        None => derive(thread, bytes, &definition),
    }
}

/// Checks what can be checked without taking any metadata, so that a class that is tried again and again takes none.
/// Gives the superclass, if there is one, and then the interfaces.
fn examine(thread: &Thread, file: &ClassFile, definition: &Definition) -> Result<Vec<ClassRef>> {
    let (loader, own_name) = (definition.loader, file.pool.class_name(file.this_class));
    let refuse = |error| throw_format_error(thread, error, definition.name.or(own_name.clone().ok()));
    super::verify::check_format(file, loader).map_err(refuse)?;
    let name = own_name.clone().map_err(refuse)?;
    if let Some(expected) = definition.name.filter(|&expected| expected != name && !definition.is_hidden) {
        return Err(thread.throw(Exception::NoClassDefFound, format_args!("{expected} (wrong name: {name})")));
    }
    if name.starts_with("java/") && !loader.is_builtin() {
        let (loader, package) = (loader.description(), super::package_of(name).replace('/', "."));
        let message = format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}");
        return Err(thread.throw(Exception::Security, message));
    }
    let load = |&index: &u16| {
        let supertype = file.pool.class_name(index).map_err(refuse)?;
        let loaded = match definition.is_hidden {
            true => loader.load(thread, supertype)?,
            false => loader.load_supertype(thread, name, supertype)?,
        };
        loader.admit(thread, loaded, definition.protection_domain).map(|()| loaded)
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

fn derive(thread: &Thread, bytes: Cow<'static, [u8]>, definition: &Definition) -> Result<ClassRef> {
    let (arena, loader) = (definition.arena, definition.loader);
    if !loader.is_builtin() || !arena.is_permanent() {
        unload::make_room(thread)?;
    }
    let refuse = |error| throw_format_error(thread, error, definition.name);
    let (parents, bytes, file) = match bytes {
        Cow::Borrowed(mapped) => {
            let file = ClassFile::parse(mapped).map_err(refuse)?;
            (examine(thread, &file, definition)?, mapped, file)
        }
        Cow::Owned(copy) => {
            let parents = examine(thread, &ClassFile::parse(&copy).map_err(refuse)?, definition)?;
            let kept = arena.keep::<[u8]>(copy);
            (parents, kept, ClassFile::parse(kept).map_err(refuse)?)
        }
    };
    let file = arena.add(file).get();
    let name = file.pool.class_name(file.this_class).map_err(refuse)?;
    let class = build(file, name, &parents, definition).map_err(refuse)?;
    parents::check(thread, class)?;
    create_mirror(thread, class, definition.protection_domain, definition.class_data)?;
    definition.nest_host.inspect(|&host| class.keep_loaded(host));
    class.resolved_entry(file.this_class).map(|entry| entry.set(Resolved::Class(class)));
    let is_taken = || !class.is_hidden && loader.find_loaded(name).is_some();
    if !is_taken() {
        saved::register_class(class, bytes, definition.gives_hints || loader.is_builtin());
        unload::register(class);
        assumptions::class_added(thread, class);
        DEFINED_CLASSES.fetch_add(1, Relaxed);
        events::emit(Event::ClassLoaded { class });
    }
    match if class.is_hidden { class } else { loader.record(thread, class)? } {
        earlier if earlier != class && !definition.may_race => Err(refuse_duplicate(thread, loader, earlier)),
        recorded => Ok(recorded),
    }
}

fn refuse_duplicate(thread: &Thread, loader: LoaderRef, class: ClassRef) -> crate::Thrown {
    let (loader, kind, lineage) = (loader.description(), class.kind(), class.lineage());
    let message = format!("loader {loader} attempted duplicate {kind} definition for {class}. ({lineage})");
    thread.throw(Exception::Linkage, message)
}

fn throw_format_error(thread: &Thread, error: FormatError, name: Option<&str>) -> crate::Thrown {
    let exception = match error {
        FormatError::UnsupportedVersion { .. } => Exception::UnsupportedClassVersion,
        FormatError::Module => Exception::NoClassDefFound,
        _ => Exception::ClassFormat,
    };
    thread.throw(exception, error.message(name.unwrap_or("<Unknown>")))
}

/// Space for a class and its vtable. The reference is not to be followed before `Class::place`.
pub(super) fn reserve(arena: &Arena, vtable_length: usize) -> ClassRef {
    // SAFETY: as the comment says.
    unsafe { Meta::from_address(arena.bytes(size_of::<Class>() + 4 * vtable_length) as u32).unwrap_unchecked() }
}

impl Class {
    /// A class with no members, to be placed at `this`.
    pub(super) fn blank(
        this: ClassRef,
        name: &'static str,
        loader: LoaderRef,
        access: Access,
        shape: Shape,
        supertypes: Supertypes,
    ) -> Class {
        static EMPTY: once_cell::sync::Lazy<ClassFile> = once_cell::sync::Lazy::new(ClassFile::default);
        Class {
            supertypes,
            inline_size: NEVER_INLINE,
            element_class: None,
            mirror: Global::for_arena(this.arena(), None),
            state: AtomicU32::new(State::Initialized as u32),
            instance_size: 0,
            shape,
            strength: None,
            metadata_link: None,
            reference_offsets: Box::default(),
            name,
            access,
            is_hidden: false,
            has_finalizer: false,
            superclass: None,
            interfaces: Box::default(),
            component: None,
            loader,
            module: OnceCell::new(),
            nest_host: OnceCell::new(),
            nest_fault: OnceCell::new(),
            modifiers: OnceCell::new(),
            file: &EMPTY,
            fields: &[],
            methods: &[],
            vtable: &[],
            resolved: OnceCell::new(),
            failed_call_sites: Default::default(),
            array_class: OnceCell::new(),
            subtypes: Mutex::default(),
            initialization: Default::default(),
            key: OnceCell::new(),
        }
    }

    /// # Safety
    /// `this` came from `reserve`, for at least this vtable, and has not been placed.
    pub(super) unsafe fn place(self, this: ClassRef, vtable: &[MethodRef]) -> ClassRef {
        let start = this.address() as usize as *mut Class;
        // SAFETY: the caller's promise.
        unsafe {
            let entries = start.add(1).cast::<MethodRef>();
            entries.copy_from_nonoverlapping(vtable.as_ptr(), vtable.len());
            start.write(Class { vtable: std::slice::from_raw_parts(entries, vtable.len()), ..self });
            this.arena().adopt(start, 1);
        }
        this
    }
}

/// `parents` is the superclass, if there is one, and then the interfaces.
fn build(
    file: &'static ClassFile,
    given_name: &'static str,
    parents: &[ClassRef],
    definition: &Definition,
) -> lanner_classfile::Result<ClassRef> {
    let (loader, superclass) = (definition.loader, parents.first().copied());
    let is_boot = loader == Loader::boot();
    let inherited = superclass.filter(|_| !file.access.is_interface()).map_or(&[][..], |superclass| superclass.vtable);
    let this = reserve(definition.arena, inherited.len() + file.methods.len());
    let name = match definition.name.unwrap_or(given_name) {
        base if definition.is_hidden => {
            definition.arena.keep::<str>(format!("{base}+{:#018x}", stable::hidden_class_number(base, this.address())))
        }
        _ => given_name,
    };
    let trust = members::Trust {
        is_boot,
        gives_hints: definition.gives_hints || loader.is_builtin(),
        is_hidden: definition.is_hidden,
    };
    let layout = members::lay_out_fields(this, name, file, superclass, trust)?;
    let methods = members::read_methods(this, name, file, trust)?;
    let (methods, vtable) = dispatch::build_vtable(this, methods, superclass, file, loader, name);

    let mut interface_methods = InterfaceMethods::new(this, name, &vtable);
    let has_instances = !file.access.is_abstract() && !file.access.is_interface();
    let supertypes = Supertypes::new(this, !file.access.is_interface(), parents, |interface, all| {
        (has_instances && interface.is_interface()).then(|| interface_methods.of(interface, all))
    });
    let own_finalizer = methods
        .iter()
        .find(|method| method.name == "finalize" && method.descriptor == "()V" && !method.access.is_static());
    let has_finalizer = own_finalizer.map_or(superclass.is_some_and(|superclass| superclass.has_finalizer), |method| {
        method.bytecode_size > 1 || method.access.is_native()
    });
    let strength = match name.strip_prefix("java/lang/ref/").filter(|_| is_boot) {
        Some("SoftReference") => Some(Strength::Soft),
        Some("WeakReference") => Some(Strength::Weak),
        Some("FinalReference") => Some(Strength::Final),
        Some("PhantomReference") => Some(Strength::Phantom),
        _ => superclass.and_then(|superclass| superclass.strength),
    };
    // Old compilers left an interface's `abstract` out.
    let access = Access(file.access.0 | if file.access.is_interface() { Access::ABSTRACT } else { 0 });
    let class = Class {
        inline_size: if has_finalizer { NEVER_INLINE } else { layout.instance_size },
        state: AtomicU32::new(State::Loaded as u32),
        instance_size: layout.instance_size,
        strength,
        metadata_link: layout.metadata_link,
        reference_offsets: layout.reference_offsets,
        is_hidden: definition.is_hidden,
        has_finalizer,
        superclass,
        interfaces: parents.iter().skip(1).copied().collect(),
        nest_host: definition.nest_host.map_or_else(OnceCell::new, OnceCell::with_value),
        file,
        fields: layout.fields,
        methods,
        ..Class::blank(this, name, loader, access, Shape::Instance, supertypes)
    };
    // SAFETY: the vtable has at most the inherited entries and one for each method.
    Ok(unsafe { class.place(this, &vtable) })
}

/// Does nothing before `java.lang.Class` is loaded. The boot then calls it again for the classes so far.
pub fn create_mirror(
    thread: &Thread,
    class: ClassRef,
    protection_domain: Option<&Local>,
    class_data: Option<&Local>,
) -> Result<()> {
    let Some(known) = try_known() else { return Ok(()) };
    let mirror = heap::new_object(thread, known.class)?;
    mirror.set(known.class_address, class.address() as i32);
    mirror.set_ref(known.class_loader_field, class.loader.object.get().as_ref());
    mirror.set_ref(known.class_module, class.module().object.get().as_ref());
    mirror.set_ref(known.class_component_type, class.component.map(|component| component.mirror()).as_ref());
    mirror.set_ref(known.class_protection_domain, protection_domain);
    mirror.set_ref(known.class_data, class_data);
    class.mirror.set(Some(&mirror));
    Ok(())
}

/// The boot loader's named classes, the primitives, and their arrays, each after its component.
pub fn all_boot_classes() -> impl Iterator<Item = ClassRef> {
    let bottoms = Loader::boot().classes().into_iter().chain(super::arrays::primitives());
    bottoms.flat_map(|class| std::iter::successors(Some(class), |class| class.array_class.get().copied()))
}
