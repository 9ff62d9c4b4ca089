//! Lays a new class out in metadata: from a class file (JVMS 5.3.5), or for an array or a primitive (JVMS 5.3.3).

use std::sync::atomic::AtomicU32;

use lanner_classfile::{Access, ClassFile, Type};
use once_cell::sync::{Lazy, OnceCell};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::class::{Class, ClassFact, ClassRef, Shape, State, Strength};
use super::dispatch::InterfaceMethods;
use super::loader::{Loader, LoaderRef};
use super::method::{Method, MethodRef};
use super::revision::{Revision, RevisionRef};
use super::supertypes::Supertypes;
use super::{dispatch, members};
use crate::base::{Arena, Global, Kept, Meta, flags, is_output_stable};

/// Where a class is made, and on whose behalf.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub loader: LoaderRef,
    /// The loader's, unless the class can be unloaded before it.
    pub arena: &'static Arena,
    /// For a hidden class: the name that its own starts with.
    pub hidden_name: Option<&'a str>,
    pub nest_host: Option<ClassRef>,
    /// Whether its annotations may instruct the VM.
    pub gives_hints: bool,
    /// The JDK's own file, if a patch or an agent has given the boot loader another.
    pub stands_in_for: Option<&'a ClassFile<'a>>,
}

/// No allocation buffer is this large.
const NEVER_INLINE: u32 = 1 << 30;

/// Space for a class and its vtable. The reference is not to be followed before `Class::place`.
fn reserve(arena: &Arena, vtable_length: usize) -> ClassRef {
    // SAFETY: as the comment says.
    unsafe { Meta::from_address(arena.bytes(size_of::<Class>() + 4 * vtable_length) as u32).unwrap_unchecked() }
}

impl Class {
    /// A class with no members, to be placed at `this`.
    fn blank(
        this: ClassRef,
        name: &'static str,
        loader: LoaderRef,
        access: Access,
        shape: Shape,
        supertypes: Supertypes,
        definition: RevisionRef,
    ) -> Class {
        Class {
            supertypes,
            inline_size: NEVER_INLINE,
            element_class: None,
            mirror: Global::for_arena(this.arena()),
            state: AtomicU32::new(State::Initialized as u32),
            facts: Default::default(),
            instance_size: 0,
            shape,
            strength: None,
            metadata_link: None,
            reference_offsets: Kept::default(),
            fields_end: 0,
            name,
            access,
            is_hidden: false,
            has_finalizer: false,
            superclass: None,
            interfaces: Kept::default(),
            component: None,
            loader,
            module: OnceCell::new(),
            nest_host: OnceCell::new(),
            nest_fault: OnceCell::new(),
            declaring_class: OnceCell::new(),
            modifiers: OnceCell::new(),
            definition,
            revision: definition.into(),
            amendments: Mutex::default(),
            copied_bytes: AtomicU32::new(0),
            fields: &[],
            methods: &[],
            vtable: &[],
            array_class: OnceCell::new(),
            array_address: AtomicU32::new(0),
            subtypes: Mutex::default(),
            enclosing_method: OnceCell::new(),
            initialization: Default::default(),
            trace_strings: Default::default(),
            key: OnceCell::new(),
            provenance: OnceCell::new(),
            inflation: OnceCell::new(),
        }
    }

    /// # Safety
    /// `this` came from `reserve`, for at least this vtable, and has not been placed.
    unsafe fn place(mut self, this: ClassRef, vtable: &[MethodRef]) -> ClassRef {
        for (fact, holds) in [
            (ClassFact::IsArray, self.is_array()),
            (ClassFact::IsInterface, self.is_interface()),
            (ClassFact::IsPrimitive, self.is_primitive()),
            (ClassFact::IsHidden, self.is_hidden),
        ] {
            self.facts[fact as usize] = holds;
        }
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
pub fn derive_class(
    (file, bytes): (&'static ClassFile, &'static [u8]),
    given_name: &'static str,
    parents: &[ClassRef],
    origin: Origin,
) -> lanner_classfile::Result<ClassRef> {
    let (loader, superclass) = (origin.loader, parents.first().copied());
    let is_boot = loader == Loader::boot();
    let inherited = superclass.filter(|_| !file.access.is_interface()).map_or(&[][..], |superclass| superclass.vtable);
    let this = reserve(origin.arena, inherited.len() + file.methods.len());
    let name = match origin.hidden_name {
        Some(base) => origin.arena.text(&format!("{base}+{:#018x}", hidden_class_number(base, this.address()))),
        None => given_name,
    };
    let is_hidden = origin.hidden_name.is_some();
    let trust = members::Trust { is_boot, gives_hints: origin.gives_hints, is_hidden };
    let definition = Revision::new(origin.arena, this, file, bytes);
    let layout = members::lay_out_fields(this, name, file, superclass, trust)?;
    let mut methods = members::read_methods(definition, name, trust)?;
    if let Some(library) = origin.stands_in_for {
        let is_alike = library.numbers_constants_as(file);
        let is_kept = |it: &Method| is_alike && library.method(it.name, it.descriptor).is_some_and(|own| it.is_as(own));
        methods.iter_mut().filter(|it| it.intrinsic.is_some() && !is_kept(it)).for_each(Method::forgo_intrinsic);
    }
    let (methods, vtable) = dispatch::build_vtable(this, methods, superclass, file, loader, name);

    let mut interface_methods = InterfaceMethods::new(definition, name, &vtable);
    let has_instances = !file.access.is_abstract() && !file.access.is_interface();
    let supertypes = Supertypes::new(this, !file.access.is_interface(), parents, |interface, all| {
        (has_instances && interface.is_interface()).then(|| interface_methods.of(interface, all))
    });
    let own_finalizer = methods
        .iter()
        .find(|method| method.name == "finalize" && method.descriptor == "()V" && !method.access.is_static());
    let has_finalizer = own_finalizer.map_or(superclass.is_some_and(|superclass| superclass.has_finalizer), |method| {
        (method.bytecode_size > 1 || method.access.is_native()) && flags().runtime.finalization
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
    let instance_size = layout.fields_end.next_multiple_of(8);
    let class = Class {
        inline_size: if has_finalizer { NEVER_INLINE } else { instance_size },
        state: AtomicU32::new(State::Loaded as u32),
        instance_size,
        fields_end: layout.fields_end,
        strength,
        metadata_link: layout.metadata_link,
        reference_offsets: layout.reference_offsets,
        is_hidden,
        has_finalizer,
        superclass,
        interfaces: origin.arena.list(parents.get(1..).unwrap_or_default()),
        nest_host: origin.nest_host.map_or_else(OnceCell::new, OnceCell::with_value),
        fields: layout.fields,
        methods,
        ..Class::blank(this, name, loader, access, Shape::Instance, supertypes, definition)
    };
    // SAFETY: the vtable has at most the inherited entries and one for each method.
    Ok(unsafe { class.place(this, &vtable) })
}

/// What makes a hidden class's name unique: its address, or in stable output its place among those of that name.
fn hidden_class_number(name: &str, address: u32) -> u32 {
    static COUNTS: Mutex<Option<FxHashMap<String, u32>>> = Mutex::new(None);
    if !is_output_stable() {
        return address;
    }
    *COUNTS.lock().get_or_insert_default().entry(name.into()).and_modify(|count| *count += 1).or_insert(1)
}

fn without_file(class: ClassRef) -> RevisionRef {
    static EMPTY: Lazy<ClassFile> = Lazy::new(ClassFile::default);
    Revision::new(class.arena(), class, &EMPTY, &[])
}

/// `None` is `void`.
pub(super) fn derive_primitive(ty: Option<Type>) -> ClassRef {
    let (this, name) = (reserve(Arena::permanent(), 0), ty.map_or("void", Type::name));
    let access = Access(Access::PUBLIC | Access::FINAL | Access::ABSTRACT);
    let supertypes = Supertypes::new(this, true, &[], |_, _| None);
    let class = Class::blank(this, name, Loader::boot(), access, Shape::Primitive(ty), supertypes, without_file(this));
    // SAFETY: it was just reserved.
    unsafe { class.place(this, &[]) }
}

/// The class of arrays of `component`, which is not `void`. `parents` are its direct supertypes, and the last
/// argument has `Object`, `Cloneable` and `Serializable`.
pub fn derive_array(
    component: ClassRef,
    parents: &[ClassRef],
    [object, cloneable, serializable]: [ClassRef; 3],
) -> ClassRef {
    let element = component.value_type().expect("void has no arrays");
    let this = reserve(component.arena(), object.vtable.len());
    let access = Access(component.bottom().access.0 & Access::PUBLIC | Access::FINAL | Access::ABSTRACT);
    let supertypes = Supertypes::new(this, component.display_offset().is_some(), parents, |_, _| None);
    let name = this.arena().text(&format!("[{}", component.descriptor()));
    let class = Class {
        element_class: (element == Type::Ref).then_some(component),
        component: Some(component),
        superclass: Some(object),
        interfaces: this.arena().list(&[cloneable, serializable]),
        ..Class::blank(this, name, component.loader, access, Shape::Array(element), supertypes, without_file(this))
    };
    // SAFETY: it was just reserved, for this vtable.
    unsafe { class.place(this, object.vtable) }
}
