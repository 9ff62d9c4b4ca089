//! A loaded class.

use std::fmt;
use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crossbeam::atomic::AtomicCell;
use lanner_classfile::{Access, ClassFile, InnerClass, Reader, Type};
use once_cell::sync::OnceCell;
use parking_lot::{Condvar, Mutex};
use strum::EnumCount;

use super::amendments::Amendments;
use super::field::{Field, FieldRef};
use super::identity::ClassKey;
use super::known::try_known;
use super::loader::{Loader, LoaderRef};
use super::method::{Dispatch, KeptString, Method, MethodRef};
use super::module::ModuleRef;
use super::revision::RevisionRef;
use super::stored::Provenance;
use super::supertypes::Supertypes;
use crate::base::{Global, Kept, Meta};

pub type ClassRef = Meta<Class>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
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
pub enum Strength {
    Soft,
    Weak,
    Final,
    Phantom,
}

/// Where an instance names metadata, which the collector then keeps alive.
#[derive(Clone, Copy, PartialEq)]
pub enum MetadataLink {
    /// The offset of an `int` that the VM has added.
    Address(u32),
    /// The offset of a throwable's array of frames.
    Backtrace(u32),
    /// The offset of the `long` that leads from a `Continuation` to its frames.
    Fiber(u32),
}

/// What reflection asks of a class, and compiled code reads as one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumCount)]
pub enum ClassFact {
    IsArray,
    IsInterface,
    IsPrimitive,
    IsHidden,
}

/// The vtable follows it in memory. As `derive_class` leaves them, it and its members point only into its arena and its
/// file, so that a snapshot can hold them.
#[repr(C)]
pub struct Class {
    pub(crate) supertypes: Supertypes,
    pub(crate) inline_size: u32,
    pub(crate) element_class: Option<ClassRef>,
    pub(crate) mirror: Global,
    pub(crate) state: AtomicU32,
    pub(crate) facts: [bool; ClassFact::COUNT],
    pub instance_size: u32,
    pub shape: Shape,
    pub(crate) strength: Option<Strength>,
    pub(crate) metadata_link: Option<MetadataLink>,
    /// Where an instance holds references, inherited ones included. A referent is not among them.
    pub(crate) reference_offsets: Kept<u32>,

    /// Where a subclass's fields may begin.
    pub(super) fields_end: u32,
    pub(super) name: &'static str,
    pub access: Access,
    pub is_hidden: bool,
    pub has_finalizer: bool,
    pub superclass: Option<ClassRef>,
    /// The direct superinterfaces.
    pub(crate) interfaces: Kept<ClassRef>,
    /// An array's component type, primitive or not.
    pub(crate) component: Option<ClassRef>,
    pub(crate) loader: LoaderRef,
    pub(crate) module: OnceCell<ModuleRef>,
    pub(crate) nest_host: OnceCell<ClassRef>,
    /// Why the host that its file names is not its host.
    pub(crate) nest_fault: OnceCell<Box<str>>,
    /// What `Class.getDeclaringClass` gives, once the two classes have been found to agree.
    pub(crate) declaring_class: OnceCell<Option<ClassRef>>,
    /// That attribute. Reflection asks for it whenever it tells a class's kind.
    pub(crate) enclosing_method: OnceCell<Option<Box<[u8]>>>,
    pub(super) modifiers: OnceCell<u16>,
    /// The file that it was defined from. It decides all that no redefinition can change.
    pub(crate) definition: RevisionRef,
    /// The file that is in effect.
    pub(crate) revision: AtomicCell<RevisionRef>,
    pub(super) amendments: Mutex<Option<Box<Amendments>>>,
    /// The size of its file, unless that is mapped.
    pub(crate) copied_bytes: AtomicU32,
    pub(super) fields: &'static [Field],
    pub(super) methods: &'static [Method],
    pub(super) vtable: &'static [MethodRef],
    pub(crate) array_class: OnceCell<ClassRef>,
    /// The same for compiled code. It stays 0 for a primitive.
    pub(crate) array_address: AtomicU32,
    /// The classes and interfaces that name this one as a direct supertype.
    pub(crate) subtypes: Mutex<Vec<ClassRef>>,
    pub(crate) initialization: Initialization,
    /// For stack traces: its name, its source file, and its module's name and version.
    pub(crate) trace_strings: [KeptString; 4],
    /// Only under `JitCache`.
    pub(crate) key: OnceCell<ClassKey>,
    /// Only for a class that a snapshot could hold.
    pub(crate) provenance: OnceCell<Provenance>,
    /// For the next snapshot: how this run has inflated its file.
    pub(crate) inflation: OnceCell<Box<[u8]>>,
}

impl Class {
    /// In internal form: `java/lang/String`, `[I`, or `int`.
    #[inline]
    pub fn name(&self) -> &str {
        self.name
    }

    /// That of its definition. Empty for an array or a primitive.
    #[inline]
    pub(crate) fn file(&self) -> &ClassFile<'_> {
        self.definition.file()
    }

    #[inline]
    pub(crate) fn fields(&self) -> &[Field] {
        self.fields
    }

    #[inline]
    pub(crate) fn methods(&self) -> &[Method] {
        self.methods
    }

    #[inline]
    pub(crate) fn vtable(&self) -> &[MethodRef] {
        self.vtable
    }

    pub(crate) fn declared_methods(&self) -> impl Iterator<Item = MethodRef> + use<> {
        self.methods.iter().map(Meta::of)
    }

    pub(crate) fn this(&self) -> ClassRef {
        Meta::of(self)
    }

    pub fn is_interface(&self) -> bool {
        self.access.is_interface()
    }

    /// Whether a class constant of its own pool has the name of `other`. A hidden class goes by its full name only.
    pub(crate) fn constant_names(&self, index: u16, other: &Class) -> bool {
        if index == self.file().this_class {
            return self.name == other.name;
        }
        self.file().pool.class_name(index) == Ok(other.name)
    }

    /// Its own entry in its `InnerClasses`.
    pub(crate) fn as_inner(&self) -> Option<InnerClass> {
        self.file().inner_classes().ok()?.into_iter().find(|entry| self.constant_names(entry.inner, self))
    }

    /// For an interface: whether it has a default or a private method.
    pub(crate) fn has_instance_code(&self) -> bool {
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

    pub fn fact(&self, fact: ClassFact) -> bool {
        self.facts[fact as usize]
    }

    /// What `Class.getSuperclass` gives.
    pub fn reflected_superclass(&self) -> Option<ClassRef> {
        self.superclass.filter(|_| !self.is_interface())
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

    /// Whether the collector may clear the referent of an instance, and hand that to another thread.
    pub fn is_reference(&self) -> bool {
        self.strength.is_some()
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
        let this = self.this();
        self.superclass.into_iter().chain((0..self.interfaces.len()).map(move |index| this.interfaces[index]))
    }

    /// It, and all that extend it directly or not. For `Object` that is every class and interface, once each.
    pub(crate) fn with_all_subclasses(&self) -> Vec<ClassRef> {
        let (mut all, mut next) = (vec![self.this()], 0);
        while let Some(&class) = all.get(next) {
            all.extend(class.subtypes.lock().iter().filter(|subtype| subtype.superclass == Some(class)));
            next += 1;
        }
        all
    }

    /// The innermost component of an array; otherwise the class itself.
    pub(crate) fn bottom(&self) -> ClassRef {
        self.component.map_or(self.this(), |component| component.bottom())
    }

    pub(crate) fn package(&self) -> &str {
        package_of(self.bottom().name)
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

    /// The address of the slot that holds the `java.lang.Class`.
    pub fn mirror_slot(&self) -> u32 {
        self.mirror.address()
    }

    /// Inherited ones included.
    pub fn instance_fields(&self) -> impl Iterator<Item = FieldRef> + use<> {
        self.ancestry().flat_map(|class| class.fields).filter(|field| !field.access.is_static()).map(Meta::of)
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
        let is_wanted = |method: &MethodRef| method.name == name && method.descriptor == descriptor;
        if self.revision.load() == self.definition {
            self.declared_methods().find(is_wanted)
        } else {
            self.present_methods().find(is_wanted)
        }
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

    /// The accessors that reflection generates skip access checks and verification.
    pub(crate) fn is_reflection_accessor(&self) -> bool {
        try_known().and_then(|known| known.magic_accessor).is_some_and(|magic| self.is_subtype_of(magic))
    }

    /// Whether an attribute that is a list of classes has `name`.
    pub(crate) fn lists(&self, attribute: &str, name: &str) -> bool {
        self.file()
            .list(attribute, Reader::u16)
            .unwrap_or_default()
            .iter()
            .any(|&index| self.file().pool.class_name(index) == Ok(name))
    }

    pub(crate) fn has_state(&self, state: State) -> bool {
        self.state.load(Acquire) == state as u32
    }

    pub(crate) fn is_linked(&self) -> bool {
        !self.has_state(State::Loaded)
    }

    pub(crate) fn kind(&self) -> &'static str {
        if self.is_interface() {
            "interface"
        } else if self.access.is_abstract() {
            "abstract class"
        } else {
            "class"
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

/// Of a class name in internal form.
pub fn package_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(package, _)| package)
}

#[derive(Default)]
pub struct Initialization {
    /// The address of the thread that is running the initializer, or 0. A thread that looks for itself needs no lock.
    pub owner: AtomicUsize,
    /// Held to change `owner`.
    pub lock: Mutex<()>,
    pub finished: Condvar,
    /// An `ExceptionInInitializerError` that tells later users of the class why it failed.
    pub failure: OnceCell<Global>,
}

/// The address of the method of an element of a backtrace.
#[inline]
pub fn method_address_in(word: i64) -> u32 {
    (word >> 32) as u32
}
