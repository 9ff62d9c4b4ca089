//! Tells which class of this run is which class of another.
//!
//! Invariant: two classes with one key have the same layout, dispatch tables and bytecode, and supertypes with the same
//! keys. No two loaded classes have one key, but that of an unloaded class may be given out again.

use std::hash::Hash;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::class::ClassRef;
use crate::base::{has_jit_cache, launch};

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
    twins: FxHashMap<[u8; 16], Twins>,
    /// How many loaded classes have each, hidden ones aside.
    names: FxHashMap<NameHash, u32>,
    /// The number of the first classes that are not the boot loader's, and the sum of their names.
    opening: (usize, u64),
}

/// The classes with one fingerprint, since there last was none.
#[derive(Default)]
struct Twins {
    defined: u32,
    loaded: u32,
}

/// So many classes tell one program from another that has the same main class.
const OPENING_CLASSES: usize = 64;

static REGISTRY: Mutex<Option<Registry>> = Mutex::new(None);

impl NameHash {
    pub(crate) fn of(name: &str) -> NameHash {
        NameHash(xxh3_64(name.as_bytes()))
    }

    fn of_class(class: ClassRef) -> Option<NameHash> {
        (!class.bottom().is_hidden).then(|| NameHash::of(class.name))
    }

    pub(crate) fn is_loaded(self) -> bool {
        REGISTRY.lock().as_ref().is_some_and(|registry| registry.names.contains_key(&self))
    }
}

impl ClassKey {
    /// It is good until the next safepoint.
    pub(crate) fn find(self) -> Option<ClassRef> {
        REGISTRY.lock().as_ref()?.classes.get(&self).copied()
    }

    /// For a table in which a collision does no harm.
    pub(crate) fn digest(self) -> u64 {
        u128::from_le_bytes(self.fingerprint) as u64 ^ u64::from(self.twin)
    }

    /// Whether this run has something else under the class's name.
    pub(crate) fn is_displaced(self, name: &str) -> bool {
        let is_displaced =
            |it: &Registry| it.names.contains_key(&NameHash::of(name)) && !it.twins.contains_key(&self.fingerprint);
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
    let twins = registry.twins.entry(fingerprint).or_default();
    let key = ClassKey { fingerprint, twin: twins.defined };
    *twins = Twins { defined: twins.defined + 1, loaded: twins.loaded + 1 };
    registry.classes.insert(key, class);
    NameHash::of_class(class).into_iter().for_each(|name| *registry.names.entry(name).or_default() += 1);
    _ = class.key.set(key);
    let (count, sum) = &mut registry.opening;
    if *count < OPENING_CLASSES
        && let Some(name) = NameHash::of_class(class).filter(|_| !class.is_boot())
    {
        (*count, *sum) = (*count + 1, sum.wrapping_add(name.0));
    }
}

/// The most entries that any of its tables has.
pub fn classes_remembered() -> usize {
    REGISTRY.lock().as_ref().map_or(0, |it| it.classes.len().max(it.twins.len()).max(it.names.len()))
}

/// The same in each run of a program that begins in the same way. `None` until it has loaded enough classes.
pub fn opening() -> Option<u64> {
    let (count, sum) = REGISTRY.lock().as_ref()?.opening;
    (count == OPENING_CLASSES).then(|| sum ^ launch().program_key())
}

/// Before their arenas are freed.
pub fn forget_dead() {
    let Some(Registry { classes, twins, names, .. }) = &mut *REGISTRY.lock() else { return };
    for (key, class) in classes.extract_if(|_, class| !class.is_live()) {
        twins.entry(key.fingerprint).and_modify(|twins| twins.loaded -= 1);
        NameHash::of_class(class).map(|name| names.entry(name).and_modify(|count| *count -= 1));
    }
    twins.retain(|_, twins| twins.loaded > 0);
    names.retain(|_, count| *count > 0);
}
