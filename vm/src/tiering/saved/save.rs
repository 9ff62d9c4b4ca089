//! Makes an entry of a finished compile.

use std::sync::Once;

use lanner_policy::Level;

use super::entry::Entry;
use super::experience::Experience;
use super::tally::TALLY;
use super::{CACHE, claim, entry};
use crate::base::has_jit_cache;
use crate::code::{Code, Learned, Premise, Slot, Task, Writer};
use crate::event;
use crate::event::{CacheOutcome, Event};
use crate::model::{MethodRef, NameHash, identity};
use crate::thread::{Thread, activations, safepoint};
use crate::tiering::query::Query;

/// A caller further out says little about the method's profile.
const FARTHEST_SPONSOR: usize = 200;

/// An entry that is yet to be written.
pub struct Draft(Option<Entry>);

/// The class library serves every program, and each gives it other profiles. So its code is saved for the program
/// that has this class.
pub fn sponsor(thread: &Thread, method: MethodRef, level: Level) -> Option<NameHash> {
    let is_needed = level == Level::Optimized && method.holder.is_boot() && has_jit_cache();
    let callers = is_needed.then(|| activations(thread))?.take(FARTHEST_SPONSOR);
    callers
        .map(|it| it.method.holder)
        .find(|class| !class.is_boot() && !class.is_hidden)
        .map(|it| NameHash::of(it.name()))
}

impl Draft {
    /// `None` if the code is not to be saved.
    pub fn new(query: &Query, code: &Code, notes: Vec<u8>, _: &safepoint::Exclusion) -> Option<Draft> {
        Some(Draft(describe(query, &query.learned.take()?, code, notes)))
    }

    pub fn write(self, task: &Task) {
        let (Some(cache), method, osr_entry) = (CACHE.get(), task.body.method, task.osr_entry) else { return };
        let write = |entry: Entry| {
            let written = cache.folder.write(entry::subject(method, osr_entry), &entry.to_bytes(cache.environment));
            written.map(|name| name.to_string()).map_err(|fault| fault.to_string())
        };
        let written = self.0.ok_or_else(|| "it names a method that no class declares".into()).and_then(write);
        let (entry, outcome) = match &written {
            Ok(name) => (Some(&**name), CacheOutcome::Saved(task)),
            Err(reason) => (None, CacheOutcome::NotSaved(reason)),
        };
        event::emit(Event::JitCache { method, osr_entry, entry, outcome });
        let mut tally = TALLY.lock();
        match written {
            Ok(_) => tally.saved += 1,
            Err(reason) => (tally.not_saved, tally.last_failure) = (tally.not_saved + 1, Some(reason)),
        }
        drop(tally);
        static TIDYING: Once = Once::new();
        TIDYING.call_once(|| cache.folder.remove_outdated(|start| Entry::is_outdated(start, cache.environment)));
    }
}

fn describe(query: &Query, learned: &Learned, code: &Code, notes: Vec<u8>) -> Option<Entry> {
    let Task { body, osr_entry, sponsor, .. } = query.task;
    let names = Writer { slots: query.objects.iter().map(|it| Slot(it.address())).collect(), ..Writer::default() };
    names.index_of(body.method.holder);
    let premises = learned.premises.iter().try_fold(Vec::new(), |bytes, premise| names.write(premise, bytes))?;
    let readings = learned.readings.iter().try_fold(Vec::new(), |bytes, reading| names.write(reading, bytes))?;
    let product = names.write(&(body.method, osr_entry, &query.assumptions, code), Vec::new())?;
    let needed_classes = names.classes.borrow().len();
    let inlined = learned.premises.iter().filter_map(|it| if let Premise::Parsed(it) = it { it.body() } else { None });
    let experience: Vec<_> = inlined.chain([body]).map(|body| Experience::of(&body, &names)).collect();
    let experience = names.write(&experience, Vec::new())?;
    let classes = names.classes.take().into_iter().map(|class| Some((*class.key.get()?, class.name().into())));
    Some(Entry {
        generation: claim::next_generation(body.method, osr_entry),
        sponsor,
        opening: identity::opening(),
        classes: classes.collect::<Option<_>>()?,
        needed_classes,
        premises: premises.into(),
        readings: readings.into(),
        product: product.into(),
        experience: experience.into(),
        notes: notes.into(),
    })
}
