//! One class file of a class, with what its constant pool has resolved to. A class has more than one if agents redefine it.
//!
//! The methods of the first revision, the *originals*, stay in every table and link. Each that has been redefined has a
//! *successor*, to which its entry word leads. A frame keeps the method that it has entered, so it finishes the old body.
//!
//! A later revision has an arena of its own. So it is unloaded once it is not in effect, and no frame or trace names it.

use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::{Access, ClassFile, Member, Result};
use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::class::ClassRef;
use super::intrinsics::Intrinsic;
use super::members::{Trust, read_methods};
use super::method::{Failure, Method, MethodRef};
use super::method_tables;
use super::resolved::{FailedCallSites, ResolvedEntry};
use crate::base::{Arena, Global, Meta};

pub type RevisionRef = Meta<Revision>;

pub struct Revision {
    pub class: ClassRef,
    pub(super) file: &'static ClassFile<'static>,
    bytes: &'static [u8],
    /// What each constant-pool entry has resolved to.
    pub(crate) resolved: OnceCell<Box<[ResolvedEntry]>>,
    pub(crate) failed_call_sites: FailedCallSites,
    later: OnceCell<Box<Later>>,
}

/// What all but the first have.
struct Later {
    fingerprint: u64,
    /// One for each original that the class had then. For one that this revision has not changed, that is itself.
    methods: Box<[MethodRef]>,
    anchor: Global,
}

impl Revision {
    /// `class` need not exist yet.
    pub(super) fn new(arena: &Arena, class: ClassRef, file: &'static ClassFile, bytes: &'static [u8]) -> RevisionRef {
        let (resolved, failed_call_sites, later) = Default::default();
        arena.add(Revision { class, file, bytes, resolved, failed_call_sites, later })
    }

    pub(super) fn later(
        arena: &Arena,
        class: ClassRef,
        file: &'static ClassFile,
        bytes: &'static [u8],
    ) -> Result<RevisionRef> {
        let revision = Revision::new(arena, class, file, bytes);
        let (methods, anchor) = (revision.derive_methods()?, Global::for_arena(arena));
        revision.later.get_or_init(|| Box::new(Later { fingerprint: xxh3_64(bytes), methods, anchor }));
        Ok(revision)
    }

    #[inline]
    pub(crate) fn file(&self) -> &ClassFile<'_> {
        self.file
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes
    }

    /// It tells the revisions of a class apart, in every run alike. It is 0 for the first.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.later.get().map_or(0, |later| later.fingerprint)
    }

    /// For a later revision: the root of an object that keeps it loaded, as a mirror does its class.
    pub(crate) fn anchor(&self) -> Option<&Global> {
        self.later.get().map(|later| &later.anchor)
    }

    pub(crate) fn source_file(&self) -> Option<&str> {
        self.file.pool.utf8(self.file.attributes.index(&self.file.pool, "SourceFile")?).ok()
    }

    /// One for each of `Class::original_methods`. Those that it lacks are absent.
    pub(crate) fn methods(&self) -> Vec<MethodRef> {
        let (own, mut all) = (self.later.get().map_or(&[][..], |later| &later.methods), self.class.original_methods());
        all[..own.len()].copy_from_slice(own);
        all
    }

    /// New calls run its methods from now on. Gives those that they have replaced. The world is stopped.
    pub(crate) fn take_effect(&self) -> Vec<MethodRef> {
        self.class.revision.store(Meta::of(self));
        let mut replaced = Vec::new();
        for method in self.methods() {
            let (original, earlier) = (method.original(), method.original().current());
            if earlier != method {
                if method.access.is_native() && earlier.access.is_native() {
                    method.native.function.store(earlier.native.function.load(Relaxed), Relaxed);
                }
                // Only an original leads to a method that can be unloaded before it.
                earlier.give_way_to(original);
                original.give_way_to(method);
                original.is_missing.store(method.is_absent(), Relaxed);
                method.take_over();
                replaced.push(earlier);
            }
        }
        replaced
    }

    /// Reads its methods, but for those that are as in the class's definition.
    fn derive_methods(&self) -> Result<Box<[MethodRef]>> {
        let (this, class) = (Meta::of(self), self.class);
        let trust = Trust { is_boot: class.is_boot(), gives_hints: class.loader.is_builtin(), ..Trust::default() };
        let read = read_methods(this, class.name, trust)?;
        let known: FxHashSet<_> = class.original_methods().iter().map(|method| method.identity()).collect();
        for (name, descriptor, access) in read.iter().map(Method::identity).filter(|it| !known.contains(it)) {
            class.add_method(name, descriptor, Access(access))?;
        }
        let mut read: FxHashMap<_, _> = read.into_iter().map(|method| (method.identity(), method)).collect();
        let is_numbered_alike = class.file().numbers_constants_as(self.file);
        let method_for = |original: MethodRef| {
            let identity @ (name, descriptor, access) = original.identity();
            let absent = || Method::absent(this, name, descriptor, Access(access));
            let new = read.remove(&identity).map_or_else(absent, Ok)?;
            let is_same = is_numbered_alike && original.is_declared_as(&new);
            Ok(if is_same { original } else { new.placed_after(original) })
        };
        class.original_methods().into_iter().map(method_for).collect()
    }
}

impl Method {
    /// What all its revisions have alike.
    fn identity(&self) -> (&'static str, &'static str, u16) {
        (self.name, self.descriptor, self.access.0 & !Access::NATIVE)
    }

    pub(super) fn absent(
        revision: RevisionRef,
        name: &'static str,
        descriptor: &'static str,
        access: Access,
    ) -> Result<Method> {
        let method = Method::new(revision, name, descriptor, access)?;
        Ok(Method { failure: Some(Box::new(Failure::Absent)), is_missing: true.into(), ..method })
    }

    /// Whether it stands for a method that its revision does not have.
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self.failure.as_deref(), Some(Failure::Absent))
    }

    /// For an original: whether the revision in effect has such a method.
    pub(super) fn is_present(&self) -> bool {
        !self.is_missing.load(Relaxed)
    }

    fn is_declared_as(&self, other: &Method) -> bool {
        self.access.0 == other.access.0 && self.attributes == other.attributes && self.is_absent() == other.is_absent()
    }

    /// Whether it is as `member` of a file that numbers its constants alike.
    pub(super) fn is_as(&self, member: &Member) -> bool {
        self.attributes == member.attributes
    }

    /// An intrinsic stands for the class library's own bytecode, which this method does not have.
    pub(super) fn forgo_intrinsic(&mut self) {
        if !self.access.is_native() && self.intrinsic != Some(Intrinsic::Blackhole) {
            self.intrinsic = None;
        }
    }

    fn placed_after(mut self, original: MethodRef) -> MethodRef {
        self.forgo_intrinsic();
        Method { dispatch: original.dispatch, original: Some(original), ..self }.place()
    }

    pub(super) fn place(self) -> MethodRef {
        let placed = self.revision.arena().slice([self].into_iter());
        method_tables::register_slice(placed);
        Meta::of(&placed[0])
    }
}
