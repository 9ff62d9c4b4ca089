//! What compiled code takes for granted. `tiering/assumptions.rs` throws the code away when that stops being true.

use std::fmt;
use std::sync::atomic::Ordering::SeqCst;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::compiled::Slot;
use crate::base::HASH_SHIFT;
use crate::model::{ClassRef, FieldRef, MethodRef, known};
use crate::object::{NoCollection, RawRef, ReferenceSlot, RootSlot};

/// A hierarchy with more types than this is not searched, and counts as having many answers.
const LARGEST_HIERARCHY: usize = 256;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Assumption {
    UniqueTarget {
        receiver: ClassRef,
        resolved: MethodRef,
        target: MethodRef,
    },
    UniqueClass {
        class: ClassRef,
        only: ClassRef,
    },
    /// The code would stay right without this one, but would go on testing whether the class is ready.
    Initializing(ClassRef),
    CallSiteTarget {
        site: Slot,
        target: Slot,
    },
    /// Only its constructors write this final field.
    Unexposed(FieldRef),
    /// Nearly all code has some, so they are kept in `Code::inlined`, and are not watched one by one.
    NotRedefined(MethodRef),
}

/// What must change to break an assumption.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Class(ClassRef),
    /// By its identity hash.
    CallSite(i32),
}

impl Subject {
    /// A compiler's thread may ask too. It draws no hashes, so the site's address of the moment makes one.
    pub fn call_site(site: RawRef) -> Subject {
        Subject::CallSite(site.identity_hash_or(|| (site.address() as u32 >> HASH_SHIFT).max(1)))
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Assumption::UniqueTarget { receiver, target, .. } => write!(f, "every {receiver} runs {target}"),
            Assumption::UniqueClass { class, only } => write!(f, "every {class} is exactly a {only}"),
            Assumption::Initializing(class) => write!(f, "{class} is still being initialized"),
            Assumption::CallSiteTarget { .. } => f.write_str("a call site keeps its target"),
            Assumption::Unexposed(field) => write!(f, "nothing replaces the final field {field}"),
            Assumption::NotRedefined(method) => write!(f, "no agent redefines {method}"),
        }
    }
}

/// The one answer that all concrete subtypes of `root` give.
fn unanimous<T: PartialEq>(root: ClassRef, answer: impl Fn(ClassRef) -> Option<T>) -> Option<T> {
    // Arrays are subtypes too, but are not listed.
    if root.is_array() || [known().object, known().cloneable, known().serializable].contains(&root) {
        return None;
    }
    let (mut pending, mut seen, mut found) = (vec![root], FxHashSet::default(), None);
    while let Some(class) = pending.pop() {
        if !class.access.is_abstract() {
            let answer = answer(class)?;
            if found.as_ref().is_some_and(|earlier| *earlier != answer) {
                return None;
            }
            found = Some(answer);
        }
        pending.extend(class.subtypes.lock().iter().filter(|&&subtype| seen.insert(subtype)));
        if seen.len() > LARGEST_HIERARCHY {
            return None;
        }
    }
    found
}

pub fn unique_target(receiver: ClassRef, resolved: MethodRef) -> Option<MethodRef> {
    unanimous(receiver, |class| class.select(resolved).filter(|method| !method.access.is_abstract()))
}

pub fn unique_class(class: ClassRef) -> Option<ClassRef> {
    unanimous(class, Some)
}

impl Assumption {
    pub(crate) fn subject(self, token: &NoCollection) -> Subject {
        match self {
            Assumption::UniqueTarget { receiver: class, .. } | Assumption::UniqueClass { class, .. } => {
                Subject::Class(class)
            }
            Assumption::Initializing(class) => Subject::Class(class),
            Assumption::Unexposed(field) => Subject::Class(field.holder),
            Assumption::NotRedefined(method) => Subject::Class(method.holder),
            Assumption::CallSiteTarget { site, .. } => {
                RootSlot::global(token, site.0).load().map_or(Subject::CallSite(0), Subject::call_site)
            }
        }
    }

    pub fn holds(self, token: &NoCollection) -> bool {
        match self {
            Assumption::UniqueTarget { receiver, resolved, target } => {
                unique_target(receiver, resolved) == Some(target)
            }
            Assumption::UniqueClass { class, only } => unique_class(class) == Some(only),
            Assumption::Initializing(class) => !class.is_initialized(),
            Assumption::Unexposed(field) => !field.is_exposed.load(SeqCst),
            Assumption::NotRedefined(method) => !method.is_replaced(),
            Assumption::CallSiteTarget { site, target } => {
                let [site, target] = [site, target].map(|slot| RootSlot::global(token, slot.0).load());
                site.is_some_and(|site| site.slot(known().call_site_target).load() == target)
            }
        }
    }

    pub(crate) fn is_broken_by(self, new: ClassRef) -> bool {
        match self {
            Assumption::UniqueTarget { receiver, resolved, target } => {
                new.is_subtype_of(receiver) && new.select(resolved) != Some(target)
            }
            Assumption::UniqueClass { class, .. } => new.is_subtype_of(class),
            Assumption::Initializing(_)
            | Assumption::CallSiteTarget { .. }
            | Assumption::Unexposed(_)
            | Assumption::NotRedefined(_) => false,
        }
    }
}
