//! Makes a new snapshot, of this run's classes and of those that the old one had, when that is worth its time.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lanner_classfile::version;
use lanner_host::limits;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::home::{Home, Scope};
use super::plan::{Plan, key_for, setting_of};
use super::recipe::{Recipe, Setting, key_of};
use super::{CLASSES_OF_START, STATE, State, inflation, proof, proof_for};
use crate::base::{Arena, FileKind, GRANULE, metadata_has_room};
use crate::model::stored::{Provenance, Shelf, Workshop};
use crate::model::{ClassRef, Loader, LoaderRef};
use crate::object::NoCollection;
use crate::runtime::classes::verify::{FormatCheck, among_loaded};

/// Making a snapshot takes about as long as the work that it holds. It is made if so many runs would repay that.
const RUNS_TO_REPAY: usize = 40;
/// A program's class is dropped once so many snapshots in a row have been made without its being used.
const MOST_IDLENESS: u8 = 2;
/// A program that generates other classes in each run would save a snapshot at each exit. After this many in a row, it
/// has to wait.
const LONGEST_STREAK: u32 = 4;
const END_OF_STREAK: Duration = Duration::from_secs(3600);

/// What the saves of this run have come to.
#[derive(Default)]
pub struct Record {
    /// What the plan had missed at the last try.
    missed_work: usize,
    /// The number of classes saved, or why none were.
    pub outcome: Option<Result<usize, String>>,
}

/// It is locked for the whole of a save.
pub static RECORD: Mutex<Record> = Mutex::new(Record { missed_work: 0, outcome: None });

pub fn save_at_exit(stopped: &NoCollection) {
    if let Some((state, home)) = STATE.get().and_then(|state| Some((state, state.home.as_ref().ok()?))) {
        save_if_worthwhile(state, home, Plan::gather(home.scope, stopped));
    }
}

pub(super) fn save_if_worthwhile(state: &'static State, home: &Home, mut plan: Plan) {
    let mut record = RECORD.lock();
    let old = state.shelf.as_ref().ok().filter(|(_, scope)| *scope == home.scope).map(|(shelf, _)| shelf);
    let is_due = record.outcome.is_none() && old.is_none_or(Shelf::has_damage);
    let cost = old.map_or(record.missed_work, Shelf::size);
    let is_worthwhile = |plan: &Plan| is_due || plan.missed_work() > record.missed_work + cost / RUNS_TO_REPAY;
    if !is_worthwhile(&plan) {
        return;
    }
    plan.narrow(home.scope);
    if !is_worthwhile(&plan) {
        return;
    }
    let is_recent = home.scope == Scope::Program && home.age().is_some_and(|age| age < END_OF_STREAK);
    let streak = old.filter(|old| is_recent && !old.has_damage()).map_or(0, |old| old.streak() + 1);
    let place = state.shelf.as_ref().map_or(0, |(shelf, _)| 1 - shelf.place());
    record.missed_work = plan.missed_work();
    record.outcome = Some(match streak {
        ..LONGEST_STREAK => save(home, &plan, old, place, streak).map_err(|error| error.to_string()),
        _ => Err(format!("{LONGEST_STREAK} have been saved in a row, the last within an hour")),
    });
}

fn save(home: &Home, plan: &Plan, old: Option<&'static Shelf>, place: usize, streak: u32) -> io::Result<usize> {
    let own_bytes: usize = plan.classes.iter().map(|(class, _)| class.definition.bytes().len()).sum();
    let likely_size = old.map_or(0, Shelf::size) + 2 * plan.missed_work();
    let folder = home.folder()?;
    let claim = folder.claim(&home.name, likely_size as u64)?;
    if limits::resident_memory() + 2 * likely_size > limits::memory() {
        return Err(io::Error::other("too little memory is left"));
    }
    // The classes beyond it are left out. The address space that a snapshot takes is lost to the run's other classes.
    let most_metadata = if home.scope == Scope::Library { 48 << 20 } else { 160 << 20 };
    let metadata_size =
        (old.map_or(0, Shelf::size) + 3 * own_bytes + 2 * GRANULE * plan.classes.len()).min(most_metadata);
    if !metadata_has_room(metadata_size + (64 << 20)) {
        return Err(io::Error::other("metadata is too full"));
    }
    let workshop = Workshop::new(place, 2 * likely_size + 8 * own_bytes, metadata_size)?;
    let mut maker = Maker { workshop, classes: Vec::new(), loaders: Vec::new(), of_old: FxHashMap::default() };
    let mut of_run = FxHashMap::default();
    for &(class, provenance) in &plan.classes {
        let index = maker.add_of_run(class, provenance, &of_run);
        of_run.extend(index.map(|index| (class, index)));
        maker.of_old.extend(provenance.unit.filter(|_| provenance.is_taken && old.is_some()).zip(index));
    }
    if let Some(old) = old {
        (0..old.unit_count() as u32).for_each(|index| _ = maker.carry_over(old, index, home.scope));
    }
    let count = maker.classes.len();
    let common = plan.classes.partition_point(|(_, it)| (it.serial as usize) < CLASSES_OF_START.load(Relaxed));
    claim.write(
        &maker.workshop.finish(streak, common as u32).ok_or_else(|| io::Error::other("there are no classes"))?,
    )?;
    match home.scope {
        Scope::Library => folder.remove_old(FileKind::Classes, |name| name != home.name),
        Scope::Program => folder.remove_old_variants(FileKind::Classes, &home.name),
    }
    Ok(count)
}

struct Maker {
    workshop: Workshop,
    /// By the index of their units.
    classes: Vec<ClassRef>,
    /// They stand for all but the boot loader, since only which classes share one matters.
    loaders: Vec<LoaderRef>,
    /// The new index of each unit of the old snapshot.
    of_old: FxHashMap<u32, u32>,
}

impl Maker {
    fn add_of_run(
        &mut self,
        class: ClassRef,
        provenance: Provenance,
        of_run: &FxHashMap<ClassRef, u32>,
    ) -> Option<u32> {
        let mut bodies = vec![0; class.methods().len().div_ceil(8)];
        for (position, method) in class.methods().iter().enumerate() {
            bodies[position / 8] |= u8::from(method.body().or(method.stored_body).is_some()) << (position % 8);
        }
        let old_proof = proof_for(class).filter(|_| provenance.is_taken);
        let is_verifiable = !class.is_boot() && class.is_linked() && class.file().major_version >= version::JAVA_6;
        let holds = |proof| proof::replay(proof, class, &mut among_loaded(class)) == Ok(true);
        let is_needed = is_verifiable && !class.is_reflection_accessor() && !old_proof.is_some_and(holds);
        let new_proof = is_needed.then(|| proof::make(class, &mut among_loaded(class))).flatten();
        let module = class.module();
        let recipe = Recipe {
            setting: setting_of(&class, provenance)?,
            module: module.name.as_deref().filter(|_| provenance.is_from_image),
            parents: class.parents().map(|parent| of_run.get(&parent).copied()).collect::<Option<_>>()?,
            bodies: &bodies,
            proof: new_proof.as_deref().or(old_proof),
            inflation: inflation::transcript_of(class),
            idleness: 0,
        };
        self.add(key_for(class, provenance), class.definition.bytes(), &recipe)
    }

    /// For a unit of the old snapshot, unless this run has used it.
    fn carry_over(&mut self, old: &'static Shelf, index: u32, scope: Scope) -> Option<()> {
        let unit = old.unit(index).filter(|_| !self.of_old.contains_key(&index))?;
        let mut recipe = Recipe::of(unit).filter(|it| scope == Scope::Library || it.idleness < MOST_IDLENESS)?;
        recipe.idleness = recipe.idleness.saturating_add(1);
        recipe.parents = recipe.parents.iter().map(|it| self.of_old.get(it).copied()).collect::<Option<_>>()?;
        let name = unit.file().pool.class_name(unit.file().this_class).ok()?;
        let key = key_of(if recipe.module.is_some() { name.as_bytes() } else { unit.bytes() });
        let new_index = self.add(key, unit.bytes(), &recipe)?;
        self.of_old.insert(index, new_index);
        Some(())
    }

    fn add(&mut self, key: u32, bytes: &[u8], recipe: &Recipe) -> Option<u32> {
        let parents: Vec<_> = recipe.parents.iter().map(|&index| self.classes[index as usize]).collect();
        let Setting { hidden_name, gives_hints, .. } = recipe.setting;
        let origin = (self.loader_for(recipe.setting, parents.first().copied()), hidden_name, gives_hints);
        let text = postcard::to_stdvec(recipe).ok()?;
        let keys = Vec::from_iter([key].into_iter().chain(recipe.inflation.as_ref().map(|it| key_of(&it.input))));
        let class = self.workshop.add((&keys, bytes, &text), &parents, origin, |position| recipe.has_body(position))?;
        self.classes.push(class);
        Some(self.classes.len() as u32 - 1)
    }

    fn loader_for(&mut self, setting: Setting, superclass: Option<ClassRef>) -> LoaderRef {
        let of_ancestors = || superclass.into_iter().flat_map(|class| class.ancestry()).map(|class| class.loader);
        if setting.format_check == FormatCheck::of(Loader::boot()) {
            return Loader::boot();
        }
        let shared = of_ancestors().nth(setting.shares_loader.trailing_zeros() as usize);
        let unshared = || self.loaders.iter().copied().find(|&loader| of_ancestors().all(|other| other != loader));
        shared.or_else(unshared).unwrap_or_else(|| {
            self.loaders.push(Loader::new(Arena::permanent(), None, None));
            self.loaders[self.loaders.len() - 1]
        })
    }
}
