//! Which of a method's entries to load, and how long to wait for one.
//!
//! The thread that consults the policy does the work, so a method's entries are tried as often as it is warm.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use lanner_bytecode::Pc;
use lanner_policy::Tier;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::entry::Entry;
use super::folder::Name;
use super::restore::Candidate;
use super::tally::{Refusal, TALLY, UNREADABLE};
use super::{CACHE, JitCache, entry, restore};
use crate::base::flags;
use crate::event;
use crate::event::{CacheOutcome, Event};
use crate::model::{BodyRef, MethodRef};
use crate::thread::Thread;
use crate::tiering::methods;

const SUPERSEDED: &str = "a newer entry was loaded";

/// A method, or one of its loops.
type Subject = (MethodRef, Option<Pc>);

#[derive(Clone, Copy, PartialEq)]
pub enum Prospect {
    Loaded,
    /// Neither a profile nor LLVM is likely to be needed.
    Soon,
    None,
}

#[derive(Default)]
struct Claim {
    /// The newest first. `None` until the folder has been searched.
    waiting: Option<Vec<Waiting>>,
    /// A thread has taken `waiting`, and works on it.
    is_busy: bool,
    last_generation: u32,
}

struct Waiting {
    name: Name,
    candidate: Candidate,
    last_progress: Option<Instant>,
    reason: String,
}

static CLAIMS: Mutex<Option<FxHashMap<Subject, Claim>>> = Mutex::new(None);

fn with_claim<T>(subject: Subject, work: impl FnOnce(&mut Claim) -> T) -> T {
    work(CLAIMS.lock().get_or_insert_default().entry(subject).or_default())
}

fn tell((method, osr_entry): Subject, name: Name, outcome: CacheOutcome) {
    event::emit(Event::JitCache { method, osr_entry, entry: Some(&name.to_string()), outcome });
}

fn skip(subject: Subject, name: Name, kind: &'static str, reason: &str) {
    *TALLY.lock().skipped.entry(kind).or_default() += 1;
    tell(subject, name, CacheOutcome::Skipped(reason));
}

/// For a subject without level-4 code. May reach a safepoint.
pub fn try_to_load(thread: &Thread, body: BodyRef, osr_entry: Option<Pc>) -> Prospect {
    let (Some(cache), subject) = (CACHE.get(), (body.method, osr_entry)) else { return Prospect::None };
    let take = |claim: &mut Claim| {
        if claim.is_busy {
            return None;
        }
        claim.is_busy = true;
        Some(claim.waiting.take())
    };
    let Some(taken) = with_claim(subject, take) else {
        return if may_wait() { Prospect::Soon } else { Prospect::None };
    };
    let mut waiting = taken.unwrap_or_else(|| gather(thread, cache, body, subject));
    let prospect = try_each(thread, body, subject, &mut waiting);
    with_claim(subject, |claim| (claim.waiting, claim.is_busy) = (Some(waiting), false));
    prospect
}

/// Where threads wait for their compiles, the clock must not decide what is compiled.
fn may_wait() -> bool {
    flags().tiering.background_compilation && flags().tiering.use_interpreter
}

/// Why the method is to be left to the compilers.
fn objection(body: BodyRef, osr_entry: Option<Pc>) -> Option<&'static str> {
    let wanted = event::wanted(&restore::task(0, body, osr_entry));
    let is_watched = wanted.stages || wanted.diagrams || wanted.listing;
    methods::obstacle(&body, Tier::Optimizing).or(is_watched.then_some("a flag asks to see the method being compiled"))
}

fn gather(thread: &Thread, cache: &JitCache, body: BodyRef, subject: Subject) -> Vec<Waiting> {
    let (mut waiting, names) = (Vec::new(), cache.folder.entries_of(entry::subject(subject.0, subject.1)));
    if let Some(reason) = names.first().and_then(|_| objection(body, subject.1)) {
        names.iter().for_each(|&name| skip(subject, name, "the flags leave it to the compilers", reason));
        return waiting;
    }
    for &name in names {
        let bytes = thread.blocking(|| cache.folder.read(name));
        let bytes = bytes.map_err(|fault| Refusal { kind: UNREADABLE, reason: fault.to_string() });
        match bytes.and_then(|bytes| Entry::from_bytes(&bytes, cache.environment)).map(Candidate::new) {
            Ok(candidate) => waiting.push(Waiting { name, candidate, last_progress: None, reason: String::new() }),
            Err(Refusal { kind, reason }) => skip(subject, name, kind, &reason),
        }
    }
    waiting.sort_by_key(|it| Reverse(it.candidate.entry.generation));
    let newest = waiting.first().map_or(0, |it| it.candidate.entry.generation);
    with_claim(subject, |claim| claim.last_generation = newest);
    waiting
}

/// An older entry is likely to fail as it did in its own run. It serves until then, when a newer one may be ready.
fn try_each(thread: &Thread, body: BodyRef, subject: Subject, waiting: &mut Vec<Waiting>) -> Prospect {
    let patience = Duration::from_millis(flags().jit_cache.wait_millis.into());
    let (mut index, mut prospect) = (0, Prospect::None);
    while let Some(it) = waiting.get_mut(index) {
        let progress = it.candidate.progress();
        match thread.without_collection(|token| it.candidate.restore(token, body, subject.1)) {
            Ok(task) => {
                TALLY.lock().loaded += 1;
                tell(subject, it.name, CacheOutcome::Loaded(&task));
                let older = waiting.drain(index..).skip(1);
                older.for_each(|it| skip(subject, it.name, SUPERSEDED, SUPERSEDED));
                waiting.iter_mut().for_each(|newer| newer.last_progress = None);
                return Prospect::Loaded;
            }
            Err(obstacle) if obstacle.is_final => {
                skip(subject, waiting.remove(index).name, "something that it relies on has changed", &obstacle.reason);
            }
            Err(obstacle) => {
                let since = it.last_progress.filter(|_| it.candidate.progress() == progress);
                let since = it.last_progress.insert(since.unwrap_or_else(Instant::now));
                if may_wait() && it.candidate.is_sponsored() && since.elapsed() < patience {
                    prospect = Prospect::Soon;
                }
                it.reason = obstacle.reason;
                index += 1;
            }
        }
    }
    prospect
}

pub(super) fn next_generation(method: MethodRef, osr_entry: Option<Pc>) -> u32 {
    with_claim((method, osr_entry), |claim| {
        claim.last_generation = claim.last_generation.saturating_add(1);
        claim.last_generation
    })
}

fn abandon(subject: Subject, claim: &mut Claim) {
    for it in claim.waiting.iter_mut().flat_map(std::mem::take) {
        skip(subject, it.name, "the run did not do all that it relies on", &it.reason);
    }
}

/// LLVM has compiled the subject after all.
pub fn give_up(method: MethodRef, osr_entry: Option<Pc>) {
    with_claim((method, osr_entry), |claim| abandon((method, osr_entry), claim));
}

pub(super) fn give_up_all() {
    CLAIMS.lock().iter_mut().flatten().for_each(|(&subject, claim)| abandon(subject, claim));
}

pub(super) fn waiting_count() -> usize {
    CLAIMS.lock().iter().flat_map(FxHashMap::values).map(|claim| claim.waiting.as_ref().map_or(0, Vec::len)).sum()
}

pub fn forget_dead() {
    CLAIMS.lock().iter_mut().for_each(|claims| claims.retain(|subject, _| subject.0.is_live()));
}
