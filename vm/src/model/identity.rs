//! Tells which class of this run is which class of another.
//!
//! Invariant: two classes with one key have the same layout, dispatch tables and bytecode, and supertypes with the same
//! keys. No two classes of a run ever have one key.

use std::hash::Hash;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::class::ClassRef;
use crate::base::has_jit_cache;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ClassKey {
    fingerprint: [u8; 16],
    /// How many classes with this fingerprint came before it, as when two loaders read one file.
    pub(crate) twin: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NameHash(u64);

#[derive(Default)]
struct Registry {
    classes: FxHashMap<ClassKey, ClassRef>,
    twins: FxHashMap<[u8; 16], u32>,
    /// Of the classes that are not hidden.
    names: FxHashSet<NameHash>,
}

static REGISTRY: Mutex<Option<Registry>> = Mutex::new(None);

impl NameHash {
    pub(crate) fn of(name: &str) -> NameHash {
        NameHash(xxh3_64(name.as_bytes()))
    }

    pub(crate) fn has_been_loaded(self) -> bool {
        REGISTRY.lock().as_ref().is_some_and(|registry| registry.names.contains(&self))
    }
}

impl ClassKey {
    /// It is good until the next safepoint.
    pub(crate) fn find(self) -> Option<ClassRef> {
        REGISTRY.lock().as_ref()?.classes.get(&self).copied()
    }

    /// Whether this run has something else under the class's name.
    pub(crate) fn is_displaced(self, name: &str) -> bool {
        let is_displaced =
            |it: &Registry| it.names.contains(&NameHash::of(name)) && !it.twins.contains_key(&self.fingerprint);
        REGISTRY.lock().as_ref().is_some_and(is_displaced)
    }
}

/// `gives_hints` says whether its annotations count.
pub fn register_class(class: ClassRef, bytes: &[u8], gives_hints: bool) {
    if !has_jit_cache() {
        return;
    }
    let mut hasher = Xxh3Default::new();
    match class.file().pool.class_name(class.file().this_class).ok().filter(|_| class.is_hidden) {
        Some(name) => without_serial_number(bytes, name).hash(&mut hasher),
        None => bytes.hash(&mut hasher),
    }
    (class.is_boot(), class.is_hidden, gives_hints).hash(&mut hasher);
    class.parents().for_each(|parent| parent.key.get().hash(&mut hasher));
    // This decides what overrides a package-private method.
    class.ancestry().for_each(|ancestor| (ancestor.loader == class.loader).hash(&mut hasher));
    register(class, &hasher);
}

/// For an array or a primitive.
pub fn register_derived(class: ClassRef) {
    if has_jit_cache() {
        let mut hasher = Xxh3Default::new();
        match class.component {
            Some(component) => component.key.get().hash(&mut hasher),
            None => class.name.hash(&mut hasher),
        }
        register(class, &hasher);
    }
}

/// A lambda's name ends in a count of all the lambdas before it. Gives the class file around that.
fn without_serial_number<'a>(bytes: &'a [u8], name: &'a str) -> [&'a [u8]; 3] {
    const UTF8_TAG: u8 = 1;
    let constant = [&[UTF8_TAG][..], &(name.len() as u16).to_be_bytes(), name.as_bytes()].concat();
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit()).as_bytes();
    memchr::memmem::find(bytes, &constant)
        .map_or([bytes, &[], &[]], |start| [&bytes[..start], stem, &bytes[start + constant.len()..]])
}

fn register(class: ClassRef, hasher: &Xxh3Default) {
    let (fingerprint, mut registry) = (hasher.digest128().to_le_bytes(), REGISTRY.lock());
    let registry = registry.get_or_insert_default();
    let key = ClassKey { fingerprint, twin: *registry.twins.entry(fingerprint).and_modify(|it| *it += 1).or_default() };
    registry.classes.insert(key, class);
    registry.names.extend((!class.bottom().is_hidden).then(|| NameHash::of(class.name)));
    _ = class.key.set(key);
}

pub fn forget_dead() {
    REGISTRY.lock().iter_mut().for_each(|registry| registry.classes.retain(|_, class| class.is_live()));
}
