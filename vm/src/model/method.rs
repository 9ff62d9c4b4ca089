//! A method of a loaded class.

use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use crossbeam::atomic::AtomicCell;
use lanner_bytecode::Pc;
use lanner_classfile::{Access, Attributes, Code, Kind, Signature, Type, descriptor};
use once_cell::sync::OnceCell;

use super::body::{Body, BodyRef};
use super::class::ClassRef;
use super::exception::Exception;
use super::intrinsics::Intrinsic;
use super::known::known;
use super::loader::LoaderRef;
use super::profile::Counters;
use super::revision::RevisionRef;
use crate::base::{Kept, Meta};

pub type MethodRef = Meta<Method>;

/// How a virtual or interface call that resolved to a method finds the one to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// Nothing can override it.
    Direct,
    /// An index into the receiver's vtable.
    Vtable(u32),
    /// An index into the receiver's methods for the interface that holds it.
    Itable(u32),
}

/// The class library's hints to the VM. Only its own classes can give them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    pub force_inline: bool,
    pub dont_inline: bool,
    /// Left out of stack traces.
    pub(crate) hidden: bool,
    pub(crate) caller_sensitive: bool,
    /// It must not be cut short by a `StackOverflowError`.
    pub(crate) reserves_stack: bool,
    /// `Thread.currentThread` may give two threads in one call of it.
    pub changes_current_thread: bool,
    /// It tests that an arena is open, and then touches its memory.
    pub(crate) accesses_scope: bool,
    /// The compiled form of a method handle.
    pub lambda_form: bool,
}

#[repr(C)]
pub struct Method {
    /// What compiled code calls: the method's current code, or the stub that leads to the interpreter.
    pub(crate) entry: AtomicUsize,
    pub holder: ClassRef,
    /// The class file that its attributes are from.
    pub(crate) revision: RevisionRef,
    /// The method of its class's first revision, if this one has been made to replace that.
    pub(super) original: Option<MethodRef>,
    /// Where its calls go once it is replaced: from an original to the current method, and from any other to the original.
    pub(crate) successor: AtomicCell<Option<MethodRef>>,
    /// For an original: the current method is absent. A compiler's thread may ask, which could not look at that one.
    pub(super) is_missing: AtomicBool,
    pub dispatch: Dispatch,
    pub access: Access,
    /// The receiver included.
    pub argument_slots: u8,
    pub result: Option<Type>,
    pub hints: Hints,
    pub intrinsic: Option<Intrinsic>,
    /// Over the method's life, but for what its profile has counted.
    pub counters: Counters,
    pub(super) name: &'static str,
    pub(super) descriptor: &'static str,
    /// The receiver included.
    pub arguments: Kept<Kind>,
    pub(super) attributes: Attributes<'static>,
    /// In bytes; 0 for a method without bytecode.
    pub bytecode_size: u32,
    /// Its name, for stack traces.
    pub(crate) name_string: KeptString,
    pub(crate) body: OnceCell<Meta<Body>>,
    /// From a snapshot. It becomes `body` at the first call.
    pub(crate) stored_body: Option<BodyRef>,
    pub(crate) native: Binding,
    /// For a stand-in in a dispatch table, or for a method that is absent.
    pub(crate) failure: Option<Box<Failure>>,
}

impl Method {
    #[inline]
    pub fn name(&self) -> &str {
        self.name
    }

    #[inline]
    pub fn descriptor(&self) -> &str {
        self.descriptor
    }

    #[inline]
    pub(crate) fn attributes(&self) -> Attributes<'_> {
        self.attributes
    }

    pub fn signature(&self) -> Signature<'_> {
        Signature::parse(self.descriptor).expect("descriptors are checked when a class is defined")
    }

    /// The decoded bytecode. `None` if there is none, or if the method has never been called.
    #[inline]
    pub fn body(&self) -> Option<BodyRef> {
        self.body.get().copied()
    }

    pub(crate) fn code(&self) -> Option<Code<'_>> {
        let pool = &self.revision.file.pool;
        Code::parse(self.attributes.find(pool, "Code")?, pool).ok()
    }

    pub fn line_at(&self, bci: u16) -> Option<u16> {
        self.code()?.line_at(&self.revision.file.pool, bci)
    }

    /// The byte offset of one of its instructions.
    pub fn bci(&self, pc: Pc) -> u16 {
        self.body().map_or(0, |body| body.code.bci(pc))
    }

    pub fn opcode_at(&self, bci: u16) -> Option<u8> {
        self.code()?.bytecode.get(usize::from(bci)).copied()
    }

    /// Such as `if_icmpge`. For a `wide` instruction, that of the one that it widens.
    pub fn mnemonic_at(&self, bci: u16) -> &'static str {
        match self.opcode_at(bci).and_then(lanner_bytecode::mnemonic).unwrap_or_default() {
            "wide" => self.mnemonic_at(bci + 1),
            mnemonic => mnemonic,
        }
    }

    /// The first slot and the kind of each argument.
    #[inline]
    pub fn argument_positions(&self) -> impl Iterator<Item = (usize, Kind)> {
        self.arguments.iter().scan(0, |next, &kind| Some((std::mem::replace(next, *next + kind.slots()), kind)))
    }

    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    pub(crate) fn is_virtual(&self) -> bool {
        !self.access.is_static() && !self.access.is_private() && !self.is_constructor()
    }

    /// Whether a method of this run-time package can override it directly (JVMS 5.4.5).
    pub(crate) fn is_overridable_from(&self, loader: LoaderRef, package: &str) -> bool {
        !self.is_package_private() || (self.holder.loader == loader && self.holder.package() == package)
    }

    pub(super) fn is_package_private(&self) -> bool {
        self.access.0 & (Access::PUBLIC | Access::PROTECTED | Access::PRIVATE) == 0
    }

    pub(crate) fn has_name_and_type_of(&self, other: &Method) -> bool {
        self.name == other.name && self.descriptor == other.descriptor
    }

    /// As error messages spell it: `int a.B.f(long, char)`.
    pub(crate) fn source_name(&self) -> String {
        self.source_name_in(self.holder)
    }

    /// The same, as a member of a class that may only inherit it.
    pub(crate) fn source_name_in(&self, class: ClassRef) -> String {
        spell_method(&format!("{class}.{}", self.name), self.signature())
    }

    #[inline(always)]
    pub(crate) fn compiled_entry(&self) -> Option<usize> {
        Some(self.entry.load(Acquire)).filter(|&entry| entry != INTERPRETER_ENTRY.load(Relaxed))
    }

    /// Sends its calls to `entry`, unless they go to its successor.
    pub(crate) fn connect(&self, entry: usize) {
        let unless_forwarded = |now| (now != FORWARDING_ENTRY.load(Relaxed)).then_some(entry);
        _ = self.entry.fetch_update(Release, Relaxed, unless_forwarded);
    }

    /// The method that stands for it in tables, links and compiled calls, whatever agents do to its class.
    pub fn original(&self) -> MethodRef {
        self.original.unwrap_or(Meta::of(self))
    }

    /// The method that a new call of it runs. That is good until the next safepoint.
    #[inline]
    pub(crate) fn current(&self) -> MethodRef {
        match self.successor.load() {
            None => Meta::of(self),
            Some(_) => self.original().successor.load().unwrap_or(self.original()),
        }
    }

    pub(crate) fn is_replaced(&self) -> bool {
        self.successor.load().is_some()
    }

    pub(super) fn give_way_to(&self, successor: MethodRef) {
        self.successor.store(Some(successor));
        self.entry.store(FORWARDING_ENTRY.load(Relaxed), Release);
    }

    pub(super) fn take_over(&self) {
        self.successor.store(None);
        self.entry.store(INTERPRETER_ENTRY.load(Relaxed), Release);
    }

    /// Sends its calls to the interpreter, unless they no longer go to `entry`.
    pub(crate) fn disconnect(&self, entry: usize) {
        _ = self.entry.compare_exchange(entry, INTERPRETER_ENTRY.load(Relaxed), Release, Relaxed);
    }

    /// Whether the VM may read an object from a frame of it: an access-control context, bindings or an arena.
    pub fn has_watched_locals(&self) -> bool {
        self.hints.accesses_scope || (self.hints.hidden && !self.hints.lambda_form && !self.holder.is_hidden)
    }

    /// Whether it only carries a reflective or method-handle call, so that it is never anyone's caller.
    pub fn is_plumbing(&self) -> bool {
        self.hints.lambda_form
            || (self.holder == known().reflect_method && self.name == "invoke")
            || (self.holder.is_reflection_accessor() && self.name.starts_with("invoke"))
    }
}

pub fn spell_method(name: &str, signature: Signature) -> String {
    let parameters: Vec<_> = signature.parameter_descriptors().map(descriptor::source_name).collect();
    format!("{} {name}({})", descriptor::source_name(signature.result_descriptor()), parameters.join(", "))
}

/// A reference to a method that may not exist, in quotes.
pub fn quote(class: ClassRef, name: &str, descriptor: &str) -> String {
    let spelled = Signature::parse(descriptor).map(|signature| spell_method(&format!("{class}.{name}"), signature));
    format!("'{}'", spelled.as_deref().unwrap_or(name))
}

/// As compile logs spell it: `a.B::f`.
impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}::{}", self.holder, self.name)
    }
}

/// Why there is no method to run.
pub enum Failure {
    /// A redefinition has deleted it.
    Absent,
    /// With the interface's method, and what the class's default methods have to say about it.
    NoImplementation(MethodRef, Option<NoDefault>),
    /// With the class's method, which only a virtual call may run.
    NotPublic(MethodRef),
}

/// The error for default methods that conflict, or that are all abstract. `invokeinterface` does not report it.
pub type NoDefault = (Exception, String);

/// The address of a root that holds an interned string, or 0 until that is first needed.
pub type KeptString = AtomicU32;

/// What a native method runs. Each word is 0 until it is known.
#[derive(Default)]
pub struct Binding {
    /// The VM's own function, as `natives` encodes it.
    pub builtin: AtomicUsize,
    /// The C function.
    pub function: AtomicUsize,
}

/// The entry of each method that has no code: the stub that leads to the interpreter. It is set before any is made.
pub static INTERPRETER_ENTRY: AtomicUsize = AtomicUsize::new(0);
/// The entry of each method that has been replaced: the stub that goes on to its successor's.
pub static FORWARDING_ENTRY: AtomicUsize = AtomicUsize::new(0);
