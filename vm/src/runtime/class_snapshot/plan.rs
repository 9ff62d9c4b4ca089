//! Which classes a new snapshot would hold, and how much work it would save.

use rustc_hash::{FxHashMap, FxHashSet};

use super::home::Scope;
use super::recipe::{Setting, key_of};
use crate::base::{Pin, jdk};
use crate::model::stored::Provenance;
use crate::model::{ClassRef, try_known};
use crate::object::NoCollection;

/// To prepare a byte of bytecode takes about as long as to define a class from this many bytes.
const BYTECODE_WEIGHT: usize = 20;
/// More classes with the same bytes would make each slow to find.
const MOST_TWINS: usize = 16;

/// Classes of this run, which it keeps loaded. Each comes after its supertypes.
pub struct Plan {
    pub classes: Vec<(ClassRef, Provenance)>,
    _pins: Vec<Pin>,
}

impl Plan {
    /// Quick, but `narrow` may leave more out.
    pub fn gather(scope: Scope, _: &NoCollection) -> Plan {
        let all = try_known().map(|known| known.object.with_all_subclasses()).unwrap_or_default();
        let with_provenance = all.into_iter().filter_map(|class| Some((class, *class.provenance.get()?)));
        let is_wanted = |&(class, provenance): &(ClassRef, Provenance)| {
            scope == Scope::Program || provenance.is_from_image || is_in_module_of_jdk(class)
        };
        let classes: Vec<_> = with_provenance.filter(is_wanted).collect();
        let arenas = classes.iter().map(|(class, _)| class.arena()).filter(|arena| !arena.is_permanent());
        Plan { _pins: arenas.map(|arena| arena.pin()).collect(), classes }
    }

    pub fn narrow(&mut self, scope: Scope) {
        self.classes.sort_by_key(|(_, provenance)| provenance.serial);
        let (mut twins, mut kept) = (FxHashMap::<u32, usize>::default(), FxHashSet::default());
        self.classes.retain(|&(class, provenance)| {
            let twins = twins.entry(key_for(class, provenance)).or_default();
            let is_kept = *twins < MOST_TWINS
                && class.parents().all(|parent| kept.contains(&parent))
                && setting_of(&class, provenance).is_some()
                && (scope == Scope::Program || provenance.is_from_image || is_as_in_image(class));
            if is_kept {
                *twins += 1;
                kept.insert(class);
            }
            is_kept
        });
    }

    /// The work that this run has done itself, in bytes of class files or their like.
    pub fn missed_work(&self) -> usize {
        let missed = |&(class, provenance): &(ClassRef, Provenance)| {
            let prepared = class.methods().iter().filter(|it| it.body().is_some() && it.stored_body.is_none());
            let bytecode: usize = prepared.map(|method| method.bytecode_size as usize).sum();
            let is_wholly_served = provenance.is_taken && class.inflation.get().is_none();
            bytecode * BYTECODE_WEIGHT + if is_wholly_served { 0 } else { class.definition.bytes().len() }
        };
        self.classes.iter().map(missed).sum()
    }
}

/// One that the platform loader or the application's has defined.
fn is_in_module_of_jdk(class: ClassRef) -> bool {
    let module = class.module();
    let location = module.details.get().and_then(|details| details.location.as_deref());
    !class.is_boot()
        && !class.is_hidden
        && class.arena().is_permanent()
        && location.is_some_and(|it| it.starts_with("jrt:"))
}

/// No patch or agent has changed it, so it says nothing of the program.
fn is_as_in_image(class: ClassRef) -> bool {
    let in_image = class.module().name.as_deref().and_then(|module| jdk().class_bytes(module, class.name()));
    in_image.is_some_and(|bytes| *bytes == *class.definition.bytes())
}

pub fn key_for(class: ClassRef, provenance: Provenance) -> u32 {
    if provenance.is_from_image { key_of(class.name().as_bytes()) } else { key_of(class.definition.bytes()) }
}

pub fn setting_of(class: &ClassRef, provenance: Provenance) -> Option<Setting<'_>> {
    let hidden_name = class.name().rsplit_once('+').filter(|_| class.is_hidden).map(|(given, _)| given);
    Setting::new(class.loader, class.superclass, hidden_name, provenance.gives_hints)
}
