//! What agents have done to a class: its later revisions, the methods that they add, and the constants that they show.

use lanner_classfile::{Access, ClassFile, Constant, Result};
use parking_lot::Mutex;

use super::class::{Class, ClassRef};
use super::method::{Method, MethodRef};
use super::revision::{Revision, RevisionRef};
use crate::base::{Arena, Global, Meta, Pin};

/// The later revisions of all classes.
static UNLOADABLE: Mutex<Vec<RevisionRef>> = Mutex::new(Vec::new());

#[derive(Default)]
pub struct Amendments {
    /// The list keeps none of them alive.
    later_revisions: Vec<RevisionRef>,
    /// A root of the class, which holds the anchor of the revision in effect.
    pub anchor: Option<Global>,
    /// One for each method that a later revision has and the first lacks. It has no code, and stands for that in links.
    added_methods: Vec<MethodRef>,
    /// The file that a retransformation starts from, unless that is the current one.
    pub retransformed_from: Option<Vec<u8>>,
    /// The entries of later revisions that reflection sees after those of the first revision's pool.
    appended_constants: Vec<Constant<'static>>,
}

impl Class {
    pub(crate) fn amend<T>(&self, change: impl FnOnce(&mut Amendments) -> T) -> T {
        change(self.amendments.lock().get_or_insert_default())
    }

    fn amended<T: Clone>(&self, list: impl FnOnce(&Amendments) -> &Vec<T>) -> Vec<T> {
        self.amendments.lock().as_deref().map(list).cloned().unwrap_or_default()
    }

    /// Those of its definition, and then one for each that an agent has added. A method's place among them is its *slot*.
    pub(crate) fn original_methods(&self) -> Vec<MethodRef> {
        self.declared_methods().chain(self.amended(|it| &it.added_methods)).collect()
    }

    /// The originals of the methods that it has now.
    pub(crate) fn present_methods(&self) -> impl Iterator<Item = MethodRef> + use<> {
        self.original_methods().into_iter().filter(|method| method.is_present())
    }

    pub(crate) fn method_in_slot(&self, slot: usize) -> Option<MethodRef> {
        self.methods.get(slot).map(Meta::of).or_else(|| self.original_methods().get(slot).copied())
    }

    pub(crate) fn slot_of(&self, method: MethodRef) -> Option<usize> {
        let original = method.original();
        let among_added = || self.original_methods().iter().position(|&other| other == original);
        self.methods.element_offset(&original).or_else(among_added)
    }

    /// Gives it an original for a method of a later revision.
    pub(super) fn add_method(&self, name: &str, descriptor: &str, access: Access) -> Result<()> {
        let [name, descriptor] = [name, descriptor].map(|text| self.this().arena().keep::<str>(text));
        let added = Method::absent(self.definition, name, descriptor, access)?.place();
        self.amend(|amendments| amendments.added_methods.push(added));
        Ok(())
    }

    /// The first, and then each that is not yet unloaded. They are good until the next safepoint.
    pub(crate) fn revisions(&self) -> Vec<RevisionRef> {
        [self.definition].into_iter().chain(self.amended(|it| &it.later_revisions)).collect()
    }

    /// For a file that a redefinition may give it. An agent that goes back to an earlier file may find its profiles.
    pub(crate) fn revision_for(&self, bytes: Vec<u8>) -> Result<(RevisionRef, Pin)> {
        if let Some(known) = self.revisions().into_iter().find(|revision| revision.bytes() == bytes) {
            return Ok((known, known.arena().pin()));
        }
        let pin = Arena::mortal();
        let bytes = pin.arena().keep::<[u8]>(bytes);
        let file = &pin.arena().slice([ClassFile::parse(bytes)?].into_iter())[0];
        let revision = Revision::later(pin.arena(), self.this(), file, bytes)?;
        self.amend(|amendments| amendments.later_revisions.push(revision));
        UNLOADABLE.lock().push(revision);
        Ok((revision, pin))
    }

    /// Its methods, and each that has been made to replace one. They are good until the next safepoint.
    pub(crate) fn methods_of_all_revisions(&self) -> impl Iterator<Item = MethodRef> + use<> {
        let own = |revision: RevisionRef| revision.methods().into_iter().filter(move |it| it.revision == revision);
        self.revisions().into_iter().flat_map(own)
    }

    /// The index under which reflection finds what a revision has at `index`. An annotation is parsed long after its
    /// bytes were taken, so an index must keep its meaning through redefinitions. `None` if there are too many.
    pub(crate) fn reflected_index(&self, constant: Constant, index: u16) -> Option<u16> {
        if self.file().pool.get(index).is_same(constant) {
            return Some(index);
        }
        self.amend(|Amendments { appended_constants: all, .. }| {
            let position = all.iter().position(|known| known.is_same(constant)).unwrap_or_else(|| {
                all.push(lasting_copy(self.this(), constant));
                all.len() - 1
            });
            (self.file().pool.entries().len() + position).try_into().ok()
        })
    }

    pub(crate) fn reflected_constant(&self, index: u16) -> Option<Constant<'_>> {
        match usize::from(index).checked_sub(self.file().pool.entries().len()) {
            None => Some(self.file().pool.get(index)),
            Some(position) => self.amendments.lock().as_ref()?.appended_constants.get(position).copied(),
        }
    }
}

/// An annotation names only texts and numbers.
fn lasting_copy(owner: ClassRef, constant: Constant) -> Constant<'static> {
    match constant {
        Constant::Utf8(text) => Constant::Utf8(owner.arena().keep::<str>(text)),
        Constant::Int(value) => Constant::Int(value),
        Constant::Long(value) => Constant::Long(value),
        Constant::Float(value) => Constant::Float(value),
        Constant::Double(value) => Constant::Double(value),
        _ => Constant::Unusable,
    }
}

/// Gives the revisions that a marking has not reached.
pub fn forget_dead() -> Vec<RevisionRef> {
    let dead: Vec<_> = UNLOADABLE.lock().extract_if(.., |revision| !revision.is_live()).collect();
    for revision in &dead {
        revision.class.amend(|amendments| amendments.later_revisions.retain(|other| other.is_live()));
    }
    dead
}
