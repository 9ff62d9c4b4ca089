//! Follows the events, and keeps the story of each method that is asked about.

use std::collections::BTreeMap;

use lanner_policy::Level;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::advice::Advice;
use super::callees::{CodeInUse, Facts};
use super::details::Details;
use super::history::Kind;
use super::story::{self, Story};
use super::words;
use crate::code::findings::Findings;
use crate::code::{Assumption, CompiledMethod, Notes, Task, Trap, Wanted, expectation};
use crate::event::{CacheOutcome, Event, Reader, Retirement};
use crate::model::{ClassRef, MethodRef};
use crate::observe::logs::names::{MethodKey, plain};
use crate::observe::logs::stable;
use crate::observe::logs::tally::Shares;
use crate::tiering::ASSUMPTION_BROKE;

pub struct Stories {
    is_subject: fn(MethodRef) -> bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    stories: BTreeMap<MethodKey, Story>,
    /// By the compile's id, until its code is installed. Only a subject has details.
    pending: FxHashMap<u32, (Findings, Option<Details>)>,
    code: CodeInUse,
}

impl Stories {
    pub fn new(is_subject: fn(MethodRef) -> bool) -> Stories {
        Stories { is_subject, state: Mutex::default() }
    }

    /// What the method's level-4 code in use does, and the methods that it calls. It is good until the next safepoint.
    pub fn facts(&self, method: MethodRef) -> Option<Facts> {
        self.state.lock().code.facts(method)
    }

    /// For a method that has been called.
    pub fn tell(&self, method: MethodRef, shares: &Shares) -> String {
        let State { stories, code, .. } = &mut *self.state.lock();
        let story = stories.entry(MethodKey::of(method)).or_insert_with(|| Story::new(method));
        story.tell(
            story.history.is_empty().then(|| words::why_interpreted(method)),
            code.facts(method).as_ref(),
            shares,
        )
    }

    /// The story of a method that has been unloaded, if it has one.
    pub fn tell_of_unloaded(&self, key: &MethodKey, shares: &Shares) -> Option<String> {
        Some(self.state.lock().stories.get(key)?.tell(None, None, shares))
    }

    pub fn keys(&self) -> Vec<MethodKey> {
        self.state.lock().stories.keys().cloned().collect()
    }

    fn about(&self, method: MethodRef, add: impl FnOnce(&mut Story)) {
        if (self.is_subject)(method) {
            add(self.state.lock().stories.entry(MethodKey::of(method)).or_insert_with(|| Story::new(method)));
        }
    }

    fn happened(&self, task: &Task, kind: Kind, what: impl FnOnce() -> String) {
        self.about(task.body.method, |story| {
            story.history.add(Some(task.id), kind, format!("Compile {} {}", stable::id(task), what()))
        });
    }

    fn remark(&self, method: MethodRef, what: impl FnOnce() -> String) {
        self.about(method, |story| story.history.add(None, Kind::Notable, what()));
    }

    fn noted(&self, task: &Task, notes: &Notes) {
        let details = (self.is_subject)(task.body.method).then(|| Details::new(task, notes));
        self.state.lock().pending.insert(task.id, (notes.findings.clone(), details));
        for (call, callee) in notes.calls.iter().filter_map(|call| Some((call, call.callee?))) {
            self.about(callee, |story| {
                let (place, root) = (words::place(call.caller, call.pc), plain(task.body.method));
                let within = if call.depth > 0 { format!(", within {root}") } else { String::new() };
                story.as_callee.add(format!("{place}{within}: {}", words::outcome(call)));
                story.advice.extend(Advice::on_call(call));
            });
        }
    }

    fn installed(&self, task: &Task, code: &CompiledMethod) {
        let pending = self.state.lock().pending.remove(&task.id);
        let details = pending.and_then(|(findings, details)| {
            self.state.lock().code.add(task, findings);
            let mut details = details?;
            code.assumptions.iter().for_each(|assumption| details.assumed.add(plain(assumption)));
            Some(details)
        });
        self.about(task.body.method, |story| story.installed(task, details));
    }

    fn trapped(&self, task: &Task, trap: Trap) {
        let (root, host) = (task.body.method, trap.method);
        for method in std::iter::once(root).chain((host != root).then_some(host)) {
            let of = if method == root { String::new() } else { format!(" of {}", plain(root)) };
            self.remark(method, || {
                let (id, place, reason) = (stable::id(task), words::place(host, trap.pc), trap.reason);
                format!(
                    "Compile {id}{of} deoptimized at {place} with {}: it had assumed that {}",
                    reason.name(),
                    expectation(reason)
                )
            });
            self.about(method, |story| _ = story.advice.insert(Advice::on_trap(trap)));
        }
    }

    fn invalidated(&self, task: &Task, assumption: Assumption, new_class: Option<ClassRef>, live_frames: usize) {
        self.about(task.body.method, |story| {
            let in_general = words::change(assumption, &story.call_sites());
            let change = new_class.map_or_else(|| in_general.clone(), |class| format!("the loading of {}", plain(class)));
            let (id, assumption) = (stable::id(task), plain(assumption));
            let text = format!("Compile {id} was invalidated by {change}: it had assumed that {assumption} (live frames: {live_frames})");
            story.history.add(Some(task.id), Kind::Invalidation(in_general), text);
            new_class.into_iter().for_each(|class| story.advise(format!("load {} before warm-up", plain(class))));
        });
    }

    fn outdated(&self, task: &Task, assumption: Assumption) {
        let Some((_, Some(details))) = self.state.lock().pending.remove(&task.id) else { return };
        let cause = words::change(assumption, &Vec::from_iter(details.call_sites.texts()));
        self.happened(task, Kind::LostRace(cause.clone()), || format!("failed: {ASSUMPTION_BROKE}, by {cause}"));
    }

    fn skipped(&self, task: &Task, reason: &str) {
        self.state.lock().pending.remove(&task.id);
        if reason != ASSUMPTION_BROKE {
            self.happened(task, Kind::Notable, || format!("failed: {}", plain(reason)));
        }
        if reason.contains("cache is full") {
            self.about(task.body.method, |story| story.advise("raise -XX:ReservedCodeCacheSize".into()));
        }
    }

    fn cached(&self, method: MethodRef, outcome: CacheOutcome) {
        match outcome {
            CacheOutcome::Loaded(task) => {
                self.happened(task, Kind::Routine, || format!("was loaded from the JitCache{}", story::entry(task)))
            }
            CacheOutcome::Saved(task) => self.happened(task, Kind::Routine, || "was saved in the JitCache".into()),
            CacheOutcome::Skipped(reason) => {
                self.remark(method, || format!("An entry of the JitCache was not loaded: {}", plain(reason)))
            }
            CacheOutcome::NotSaved(reason) => {
                self.remark(method, || format!("Its code was not saved in the JitCache: {}", plain(reason)))
            }
        }
    }
}

impl Reader for Stories {
    /// Any method may turn out to be a subject's callee.
    fn want(&self, _: &Task, wanted: &mut Wanted) {
        wanted.remarks = true;
    }

    fn read(&self, event: &Event) {
        match *event {
            Event::Queued { task, .. } => self.happened(task, Kind::Routine, || {
                format!("was queued for level {}{}, because {}", task.level as u8, story::entry(task), task.cause)
            }),
            Event::Dropped { task, reason } => {
                self.happened(task, Kind::Routine, || format!("left the queue ({})", reason.name().replace('_', " ")))
            }
            Event::Updated { task } => {
                self.happened(task, Kind::Routine, || format!("was moved to level {}", task.level as u8))
            }
            Event::Noted { task, notes, .. } | Event::Recalled { task, notes } if task.level == Level::Optimized => {
                self.noted(task, notes)
            }
            Event::Compiled { task, code, .. } => self.installed(task, code),
            Event::Outdated { task, assumption } => self.outdated(task, assumption),
            Event::Skipped { task, reason, .. } => self.skipped(task, reason),
            Event::NotCompilable { body, level, reason } => {
                self.remark(body.method, || format!("It was barred from level {}: {reason}", level as u8))
            }
            Event::Trapped { task, trap, .. } => self.trapped(task, trap),
            Event::Invalidated { task, assumption, new_class, live_frames } => {
                self.invalidated(task, assumption, new_class, live_frames)
            }
            Event::Retired { task, cause } => {
                self.state.lock().code.remove(task);
                self.about(task.body.method, |story| story.retired(task));
                if cause != Retirement::Replaced {
                    self.happened(task, Kind::Routine, || {
                        format!("was thrown away ({})", cause.name().replace('_', " "))
                    });
                }
            }
            Event::JitCache { method, outcome, .. } => self.cached(method, outcome),
            _ => {}
        }
    }
}
