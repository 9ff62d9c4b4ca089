//! One class file of a class, with what its constant pool has resolved to. A class has more than one if agents redefine it.
//!
//! The methods of the first revision stay in every table and link. Each that has been redefined has a *successor*, to
//! which its entry word leads. A frame keeps the method that it has entered, so it finishes the old body.

use std::sync::atomic::Ordering::Relaxed;

use lanner_classfile::{Access, ClassFile, Member, Result};
use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::class::{Class, ClassRef};
use super::intrinsics::Intrinsic;
use super::members::{Trust, read_methods};
use super::method::{Failure, Method, MethodRef};
use super::method_tables;
use super::resolved::{FailedCallSites, ResolvedEntry};
use crate::base::{Arena, Meta};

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
    /// One for each original that the class had then. One that this revision has not changed is an earlier revision's.
    methods: Box<[MethodRef]>,
}

/// What agents have done to a class.
#[derive(Default)]
pub struct Amendments {
    later_revisions: Vec<RevisionRef>,
    /// One for each method that a later revision has and the first lacks. It has no code, and stands for that in links.
    added_methods: Vec<MethodRef>,
    /// The file that a retransformation starts from, unless that is the current one.
    pub retransformed_from: Option<Vec<u8>>,
    /// The entries of later revisions that reflection sees after those of the first revision's pool.
    appended_constants: Vec<(RevisionRef, u16)>,
}

impl Revision {
    /// `class` need not exist yet.
    pub(super) fn new(arena: &Arena, class: ClassRef, file: &'static ClassFile, bytes: &'static [u8]) -> RevisionRef {
        let (resolved, failed_call_sites, later) = Default::default();
        arena.add(Revision { class, file, bytes, resolved, failed_call_sites, later })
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
                original.give_way_to(method);
                earlier.give_way_to(method);
                method.take_over();
                replaced.push(earlier);
            }
        }
        replaced
    }

    /// The index under which reflection finds one of its constants. An annotation is parsed long after its bytes were
    /// taken, so an index must keep its meaning through redefinitions. `None` if there are too many.
    pub(crate) fn reflected_index(&self, index: u16) -> Option<u16> {
        let (constant, first) = (self.file.pool.get(index), &self.class.definition.file.pool);
        if first.get(index).is_same(constant) {
            return Some(index);
        }
        self.class.amend(|Amendments { appended_constants: all, .. }| {
            let known = all.iter().position(|(revision, index)| revision.file.pool.get(*index).is_same(constant));
            let position = known.unwrap_or_else(|| {
                all.push((Meta::of(self), index));
                all.len() - 1
            });
            (first.entries().len() + position).try_into().ok()
        })
    }

    /// Reads its methods, but for those that the class has as they are.
    fn derive_methods(&self) -> Result<Box<[MethodRef]>> {
        let (class, loader) = (self.class, self.class.loader);
        let trust = Trust { is_boot: class.is_boot(), gives_hints: loader.is_builtin(), ..Trust::default() };
        let read = read_methods(Meta::of(self), class.name, trust)?;
        let known: FxHashSet<_> = class.original_methods().iter().map(|method| method.identity()).collect();
        for method in read.iter().filter(|method| !known.contains(&method.identity())) {
            let added = method.absent_in(class.definition)?.place();
            class.amend(|amendments| amendments.added_methods.push(added));
        }
        let mut read: FxHashMap<_, _> = read.into_iter().map(|method| (method.identity(), method)).collect();
        let mut alike = class.revisions();
        alike.retain(|other| other.file.numbers_constants_as(self.file));
        let method_for = |original: MethodRef| {
            let new = read.remove(&original.identity()).map_or_else(|| original.absent_in(Meta::of(self)), Ok)?;
            let is_same = |old: &MethodRef| alike.contains(&old.revision) && old.is_declared_as(&new);
            Ok([original.current(), original].into_iter().find(is_same).unwrap_or_else(|| new.placed_after(original)))
        };
        class.original_methods().into_iter().map(method_for).collect()
    }
}

impl Method {
    /// What all its revisions have alike.
    fn identity(&self) -> (&'static str, &'static str, u16) {
        (self.name, self.descriptor, self.access.0 & !Access::NATIVE)
    }

    fn absent_in(&self, revision: RevisionRef) -> Result<Method> {
        let (name, descriptor, access) = self.identity();
        Ok(Method {
            failure: Some(Box::new(Failure::Absent)),
            ..Method::new(revision, name, descriptor, Access(access))?
        })
    }

    /// Whether it stands for a method that its revision does not have.
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self.failure.as_deref(), Some(Failure::Absent))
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

    fn place(self) -> MethodRef {
        let placed = self.holder.arena().slice([self].into_iter());
        method_tables::register_slice(placed);
        Meta::of(&placed[0])
    }
}

impl Class {
    pub(crate) fn amend<T>(&self, change: impl FnOnce(&mut Amendments) -> T) -> T {
        change(self.amendments.lock().get_or_insert_default())
    }

    /// Those of its definition, and then one for each that an agent has added. A method's place among them is its *slot*.
    pub(crate) fn original_methods(&self) -> Vec<MethodRef> {
        let added = self.amendments.lock().as_ref().map(|it| it.added_methods.clone());
        self.declared_methods().chain(added.into_iter().flatten()).collect()
    }

    /// The originals of the methods that it has now.
    pub(crate) fn present_methods(&self) -> impl Iterator<Item = MethodRef> + use<> {
        self.original_methods().into_iter().filter(|method| !method.current().is_absent())
    }

    pub(crate) fn method_in_slot(&self, slot: usize) -> Option<MethodRef> {
        self.methods.get(slot).map(Meta::of).or_else(|| self.original_methods().get(slot).copied())
    }

    pub(crate) fn slot_of(&self, method: MethodRef) -> Option<usize> {
        let original = method.original();
        let among_added = || self.original_methods().iter().position(|&other| other == original);
        self.methods.element_offset(&original).or_else(among_added)
    }

    /// Each revision lives as long as its class.
    pub(crate) fn file_of(&self, revision: RevisionRef) -> &ClassFile<'_> {
        assert!(revision.class == self.this());
        revision.file
    }

    /// The first, and then each that an agent has proposed.
    pub(crate) fn revisions(&self) -> Vec<RevisionRef> {
        let later = self.amendments.lock().as_ref().map(|it| it.later_revisions.clone());
        [self.definition].into_iter().chain(later.into_iter().flatten()).collect()
    }

    /// For a file that a redefinition may give it. An agent that goes back and forth between files takes memory for each once.
    pub(crate) fn revision_for(&self, bytes: Vec<u8>) -> Result<RevisionRef> {
        if let Some(known) = self.revisions().into_iter().find(|revision| revision.bytes == bytes) {
            return Ok(known);
        }
        let arena = self.this().arena();
        let bytes = arena.keep::<[u8]>(bytes);
        let file = &arena.slice([ClassFile::parse(bytes)?].into_iter())[0];
        let revision = Revision::new(arena, self.this(), file, bytes);
        let methods = revision.derive_methods()?;
        revision.later.get_or_init(|| Box::new(Later { fingerprint: xxh3_64(bytes), methods }));
        self.amend(|amendments| amendments.later_revisions.push(revision));
        Ok(revision)
    }

    /// The opposite of `Revision::reflected_index`.
    pub(crate) fn reflected_constant(&self, index: u16) -> Option<(RevisionRef, u16)> {
        match usize::from(index).checked_sub(self.file().pool.entries().len()) {
            None => Some((self.definition, index)),
            Some(position) => self.amendments.lock().as_ref()?.appended_constants.get(position).copied(),
        }
    }

    /// Its methods, and each that has been made to replace one.
    pub(crate) fn methods_of_all_revisions(&self) -> impl Iterator<Item = MethodRef> + use<> {
        let own = |revision: RevisionRef| revision.methods().into_iter().filter(move |it| it.revision == revision);
        self.revisions().into_iter().flat_map(own)
    }
}
