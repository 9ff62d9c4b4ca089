//! A loaded class.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering::Acquire};

use lanner_classfile::{Access, ClassFile, InnerClass, Type};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::supertypes::Supertypes;
use super::{Dispatch, Field, FieldRef, Loader, LoaderRef, Method, MethodRef, ModuleRef, Resolved};
use crate::heap::{Global, Local};
use crate::jit::saved::ClassKey;
use crate::memory::{Arena, Meta};

pub type ClassRef = Meta<Class>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum State {
    Loaded,
    Linked,
    Initializing,
    Failed,
    Initialized,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Instance,
    Array(Type),
    /// `None` is `void`.
    Primitive(Option<Type>),
}

/// How the collector treats the referent of a `java.lang.ref.Reference`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// Where an instance names metadata, which the collector then keeps alive.
#[derive(Clone, Copy)]
pub(crate) enum MetadataLink {
    /// The offset of an `int` that the VM has added.
    Address(u32),
    /// The offset of a throwable's array of frames.
    Backtrace(u32),
}

/// The vtable follows it in memory.
#[repr(C)]
pub struct Class {
    pub(crate) supertypes: Supertypes,
    pub(crate) inline_size: u32,
    pub(crate) element_class: Option<ClassRef>,
    pub(crate) mirror: Global,
    pub(crate) state: AtomicU32,
    pub instance_size: u32,
    pub shape: Shape,
    pub(crate) strength: Option<Strength>,
    pub(crate) metadata_link: Option<MetadataLink>,
    /// Where an instance holds references, inherited ones included. A referent is not among them.
    pub(crate) reference_offsets: Box<[u32]>,

    /// In internal form: `java/lang/String`, `[I`, or `int`.
    pub name: &'static str,
    pub access: Access,
    pub is_hidden: bool,
    pub has_finalizer: bool,
    pub superclass: Option<ClassRef>,
    /// The direct superinterfaces.
    pub(crate) interfaces: Box<[ClassRef]>,
    /// An array's component type, primitive or not.
    pub(crate) component: Option<ClassRef>,
    pub(crate) loader: LoaderRef,
    pub(crate) module: OnceCell<ModuleRef>,
    pub(crate) nest_host: OnceCell<ClassRef>,
    /// Why the host that its file names is not its host.
    pub(super) nest_fault: OnceCell<Box<str>>,
    pub(super) modifiers: OnceCell<u16>,
    /// Empty for an array or a primitive.
    pub(crate) file: &'static ClassFile<'static>,
    pub(crate) fields: &'static [Field],
    pub(crate) methods: &'static [Method],
    pub(crate) vtable: &'static [MethodRef],
    /// What each constant-pool entry has resolved to.
    pub(crate) resolved: OnceCell<Box<[OnceCell<Resolved>]>>,
    pub(super) failed_call_sites: super::link::FailedCallSites,
    pub(crate) array_class: OnceCell<ClassRef>,
    /// The classes and interfaces that name this one as a direct supertype.
    pub(crate) subtypes: Mutex<Vec<ClassRef>>,
    pub(crate) initialization: super::initialize::Initialization,
    /// Only under `JitCache`.
    pub(crate) key: OnceCell<ClassKey>,
}

impl Class {
    pub(crate) fn this(&self) -> ClassRef {
        Meta::of(self)
    }

    pub fn is_interface(&self) -> bool {
        self.access.is_interface()
    }

    /// Whether a class constant of its own pool has the name of `other`. A hidden class goes by its full name only.
    pub(crate) fn constant_names(&self, index: u16, other: &Class) -> bool {
        if index == self.file.this_class {
            return self.name == other.name;
        }
        self.file.pool.class_name(index) == Ok(other.name)
    }

    /// Its own entry in its `InnerClasses`.
    pub(crate) fn as_inner(&self) -> Option<InnerClass> {
        self.file.inner_classes().ok()?.into_iter().find(|entry| self.constant_names(entry.inner, self))
    }

    /// For an interface: whether it has a default or a private method.
    pub(super) fn has_instance_code(&self) -> bool {
        self.methods.iter().any(|method| !method.access.is_abstract() && !method.access.is_static())
    }

    /// What `Class.getModifiers` gives.
    pub(crate) fn modifiers(&self) -> u16 {
        *self.modifiers.get_or_init(|| {
            let bottom = self.bottom();
            let own = bottom.as_inner().map_or(bottom.access, |entry| entry.access).0 & 0x7FFF & !Access::SUPER;
            let visibility = Access::PUBLIC | Access::PRIVATE | Access::PROTECTED;
            if self.is_array() { own & visibility | Access::FINAL | Access::ABSTRACT } else { own }
        })
    }

    pub fn is_array(&self) -> bool {
        self.element_type().is_some()
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self.shape, Shape::Primitive(_))
    }

    pub fn element_type(&self) -> Option<Type> {
        if let Shape::Array(element) = self.shape { Some(element) } else { None }
    }

    /// The class of a reference array's elements.
    pub fn element_class(&self) -> Option<ClassRef> {
        self.element_class
    }

    /// How a value of this class is stored; `None` for `void`.
    pub fn value_type(&self) -> Option<Type> {
        if let Shape::Primitive(primitive) = self.shape { primitive } else { Some(Type::Ref) }
    }

    /// Whether no other class can ever be a subtype.
    pub fn is_final(&self) -> bool {
        self.element_class.map_or(self.access.is_final(), |element| element.is_final())
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Acquire) == State::Initialized as u32
    }

    /// If not, `Runtime::New` must make each instance.
    pub fn allocates_inline(&self) -> bool {
        self.inline_size == self.instance_size
    }

    pub(crate) fn is_boot(&self) -> bool {
        self.loader == Loader::boot()
    }

    /// This class, then its superclasses.
    pub(crate) fn ancestry(&self) -> impl Iterator<Item = ClassRef> + use<> {
        std::iter::successors(Some(self.this()), |class| class.superclass)
    }

    /// The direct supertypes of a class or interface.
    pub(crate) fn parents(&self) -> impl Iterator<Item = ClassRef> + use<> {
        let this = self.this().get();
        this.superclass.iter().chain(&this.interfaces).copied()
    }

    /// Keeps `other` loaded as long as this class is.
    pub(crate) fn keep_loaded(&self, other: ClassRef) {
        other.keep_for(self.this().arena());
    }

    pub(super) fn keep_for(&self, holder: &Arena) {
        let own = self.this().arena();
        if !own.is_permanent() && !std::ptr::eq(own, holder) {
            holder.root(Some(&self.mirror()));
        }
    }

    /// The innermost component of an array; otherwise the class itself.
    pub(crate) fn bottom(&self) -> ClassRef {
        self.component.map_or(self.this(), |component| component.bottom())
    }

    pub(crate) fn package(&self) -> &'static str {
        super::package_of(self.bottom().name)
    }

    pub(crate) fn shares_package_with(&self, other: &Class) -> bool {
        self.loader == other.loader && self.package() == other.package()
    }

    pub(crate) fn descriptor(&self) -> String {
        match self.shape {
            Shape::Instance => format!("L{};", self.name),
            Shape::Array(_) => self.name.into(),
            Shape::Primitive(primitive) => primitive.map_or('V', Type::letter).into(),
        }
    }

    pub(crate) fn mirror(&self) -> Local {
        self.mirror.get().expect("a class gets its mirror when it is defined")
    }

    /// The address of the slot that holds the `java.lang.Class`.
    pub fn mirror_slot(&self) -> u32 {
        self.mirror.address()
    }

    /// Inherited ones included.
    pub fn instance_fields(&self) -> impl Iterator<Item = FieldRef> + use<> {
        self.ancestry().flat_map(|class| class.get().fields).filter(|field| !field.access.is_static()).map(Meta::of)
    }

    /// Only the class's own.
    pub fn static_fields(&self) -> impl Iterator<Item = FieldRef> + use<> {
        self.fields.iter().filter(|field| field.access.is_static()).map(Meta::of)
    }

    /// The class of arrays of this one, if any has been needed.
    pub fn loaded_array_class(&self) -> Option<ClassRef> {
        self.array_class.get().copied()
    }

    pub fn declared_field(&self, name: &str) -> Option<FieldRef> {
        self.fields.iter().find(|field| field.name == name).map(Meta::of)
    }

    pub fn declared_method(&self, name: &str, descriptor: &str) -> Option<MethodRef> {
        self.methods.iter().find(|method| method.name == name && method.descriptor == descriptor).map(Meta::of)
    }

    /// The method that a virtual or interface call of `resolved` runs on an instance of this class (JVMS 5.4.6).
    /// `None` if the class is no subtype of the method's holder, or is abstract and has no entry for it.
    #[inline]
    pub fn select(&self, resolved: MethodRef) -> Option<MethodRef> {
        match resolved.dispatch {
            Dispatch::Itable(index) => self.supertypes.interface_method(&resolved.holder, index),
            _ if !self.is_subtype_of(resolved.holder) => None,
            Dispatch::Direct => Some(resolved),
            Dispatch::Vtable(index) => self.vtable.get(index as usize).copied(),
        }
    }
}

/// As `Class.getName` spells it.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = self.name.replace('/', ".");
        match name.rsplit_once('+').filter(|_| self.bottom().is_hidden) {
            Some((given, suffix)) => write!(f, "{given}/{suffix}"),
            None => f.write_str(&name),
        }
    }
}
