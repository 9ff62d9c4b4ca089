//! Derives a class from a class file (JVMS 5.3.5).

use std::borrow::Cow;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use lanner_classfile::{Access, ClassFile, FormatError};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::dispatch::{self, InterfaceMethods};
use super::supertypes::Supertypes;
use super::{Class, ClassRef, Loader, LoaderRef, MethodRef, Resolved, Shape, State, Strength, access, members, unload};
use crate::Result;
use crate::events::{self, Event};
use crate::heap::{self, Global, Local};
use crate::java::exceptions::Exception;
use crate::java::known::try_known;
use crate::jit::{assumptions, saved, stable};
use crate::memory::{Arena, Meta};
use crate::thread::Thread;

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

pub fn define(thread: &Thread, bytes: Cow<'static, [u8]>, definition: Definition) -> Result<ClassRef> {
    let arena = definition.arena;
    if !definition.loader.is_builtin() || !arena.is_permanent() {
        unload::make_room(thread)?;
    }
    let bytes = match bytes {
        Cow::Borrowed(mapped) => mapped,
        Cow::Owned(copy) => arena.keep::<[u8]>(copy),
    };
    let refuse = |error| throw_format_error(thread, error, definition.name);
    let file = arena.add(ClassFile::parse(bytes).map_err(refuse)?).get();
    super::verify::check_format(file, definition.loader).map_err(refuse)?;
    let (name, loader) = (file.pool.class_name(file.this_class).map_err(refuse)?, definition.loader);
    if let Some(expected) = definition.name.filter(|&expected| expected != name && !definition.is_hidden) {
        return Err(thread.throw(Exception::NoClassDefFound, format_args!("{expected} (wrong name: {name})")));
    }
    if name.starts_with("java/") && !loader.is_builtin() {
        let package = super::package_of(name).replace('/', ".");
        return Err(thread.throw(Exception::Security, format_args!("Prohibited package name: {package}")));
    }

    thread.defining.borrow_mut().push((loader, if definition.is_hidden { "" } else { name }));
    let load = |&index: &u16| loader.load(thread, file.pool.class_name(index).map_err(refuse)?);
    let is_root = name == "java/lang/Object" && file.super_class == 0;
    let parents: Result<Vec<_>> =
        file.interfaces.iter().chain((!is_root).then_some(&file.super_class)).map(load).collect();
    thread.defining.borrow_mut().pop();
    let mut parents = parents?;
    parents.iter().try_for_each(|&parent| loader.admit(thread, parent, definition.protection_domain))?;
    parents.rotate_right(usize::from(!is_root));

    let class = build(file, name, &parents, &definition).map_err(refuse)?;
    check_supertypes(thread, class)?;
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
        earlier if earlier != class && !definition.may_race => {
            let message = format!(
                "loader {} attempted duplicate class definition for {class}. ({class} is in {})",
                loader.description(),
                class.origin()
            );
            Err(thread.throw(Exception::Linkage, message))
        }
        recorded => Ok(recorded),
    }
}

fn throw_format_error(thread: &Thread, error: FormatError, name: Option<&str>) -> crate::Thrown {
    let name = name.unwrap_or("<Unknown>");
    match error {
        FormatError::Truncated => thread.throw(Exception::ClassFormat, error),
        FormatError::Malformed(_) => thread.throw(Exception::ClassFormat, format_args!("{error} in class file {name}")),
        FormatError::UnsupportedVersion { major: 62.., .. } => thread.throw(
            Exception::UnsupportedClassVersion,
            format_args!(
                "{name} has been compiled by a more recent version of the Java Runtime ({error}), this version of the \
                 Java Runtime only recognizes class file versions up to 61.0"
            ),
        ),
        FormatError::UnsupportedVersion { .. } => {
            thread.throw(Exception::UnsupportedClassVersion, format_args!("{name} ({error}) is not supported"))
        }
    }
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
            modifiers: OnceCell::new(),
            file: &EMPTY,
            fields: &[],
            methods: &[],
            vtable: &[],
            resolved: OnceCell::new(),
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
    let (methods, vtable) = dispatch::build_vtable(this, methods, inherited, file.access, loader, name);

    let mut interface_methods = InterfaceMethods::new(this, name, &vtable);
    let has_instances = !file.access.is_abstract() && !file.access.is_interface();
    let supertypes = Supertypes::new(this, !file.access.is_interface(), parents, |interface, all| {
        (has_instances && interface.is_interface()).then(|| interface_methods.of(interface, all))
    });
    let own_finalizer = methods
        .iter()
        .find(|method| method.name == "finalize" && method.descriptor == "()V" && !method.access.is_static());
    let has_finalizer = own_finalizer
        .map_or(superclass.is_some_and(|superclass| superclass.has_finalizer), |method| method.bytecode_size > 1);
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

fn check_supertypes(thread: &Thread, class: ClassRef) -> Result<()> {
    let incompatible = |message: String| Err(thread.throw(Exception::IncompatibleClassChange, message));
    let parents = class
        .superclass
        .iter()
        .map(|&parent| (parent, false))
        .chain(class.interfaces.iter().map(|&parent| (parent, true)));
    for (parent, is_implemented) in parents.filter(|_| !class.is_boot()) {
        let may_extend = |parent: ClassRef| {
            parent.lists("PermittedSubclasses", class.name)
                && parent.module() == class.module()
                && (class.access.is_public() || class.shares_package_with(&parent))
        };
        let is_sealed = parent.file.major_version >= 61 && parent.file.attribute("PermittedSubclasses").is_some();
        match (is_implemented, parent.is_interface()) {
            (false, true) => return incompatible(format!("class {class} has interface {parent} as super class")),
            (true, false) => {
                return incompatible(format!(
                    "class {class} can not implement {parent}, because it is not an interface"
                ));
            }
            _ if parent.access.is_final() => {
                return incompatible(format!("class {class} cannot inherit from final class {parent}"));
            }
            (false, _) if is_sealed && !may_extend(parent) => {
                return incompatible(format!("class {class} cannot inherit from sealed class {parent}"));
            }
            (true, _) if is_sealed && !may_extend(parent) => {
                return incompatible(format!("class {class} cannot implement sealed interface {parent}"));
            }
            _ => access::check_class(thread, class, parent)?,
        }
        let is_generated = || {
            class
                .loader
                .object
                .get()
                .is_some_and(|loader| loader.class().name == "jdk/internal/reflect/DelegatingClassLoader")
        };
        if class.is_reflection_accessor() && !is_generated() {
            return Err(thread
                .throw(Exception::IllegalAccess, format_args!("class {class} cannot access its superclass {parent}")));
        }
    }
    let inherited = class.superclass.map_or(&[][..], |superclass| superclass.vtable);
    match inherited.iter().zip(class.vtable).find(|(before, after)| before.access.is_final() && before != after) {
        Some((overridden, _)) => incompatible(format!(
            "class {class} overrides final method {}.{}{}",
            overridden.holder, overridden.name, overridden.descriptor
        )),
        None => Ok(()),
    }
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
