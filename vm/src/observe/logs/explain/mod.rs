//! `-XX:ExplainJit`: at exit, the story of each method that matches, in plain words.

mod story;
mod words;

use std::collections::BTreeMap;

use lanner_host::streams::print;
use lanner_policy::Level;
use parking_lot::Mutex;

use self::story::Story;
use super::names::plain;
use super::stable;
use crate::base::flags;
use crate::code::{Assumption, Task, Wanted, expectation};
use crate::event::{CacheOutcome, Event, Reader, Retirement};
use crate::model::{MethodRef, known};

/// The name sorts the stories. The address tells apart the classes of one name, and is never followed.
type Key = (String, u32);

#[derive(Default)]
pub struct Explainer {
    stories: Mutex<BTreeMap<Key, Story>>,
}

fn is_subject(method: MethodRef) -> bool {
    stable::matches(&flags().logs.explain_jit, method)
}

fn key(method: MethodRef) -> Key {
    (format!("{method}{}", method.descriptor()), method.address())
}

impl Explainer {
    fn about(&self, method: MethodRef, add: impl FnOnce(&mut Story)) {
        if is_subject(method) {
            add(self.stories.lock().entry(key(method)).or_insert_with(|| Story::new(method)));
        }
    }

    fn happened(&self, task: &Task, what: impl FnOnce() -> String) {
        self.about(task.body.method, |story| story.history.add(format!("Compile {} {}", stable::id(task), what())));
    }

    fn tell(&self) {
        let (mut stories, mut reasons, mut unused) = (self.stories.lock(), BTreeMap::new(), Vec::new());
        for method in subjects() {
            if method.body().is_none() {
                unused.push(plain(method));
            } else if stories.entry(key(method)).or_insert_with(|| Story::new(method)).has_no_history() {
                reasons.insert(key(method), words::why_interpreted(method));
            }
        }
        let mut parts: Vec<String> = stories.iter().map(|(key, story)| story.tell(reasons.remove(key))).collect();
        unused.sort();
        if !unused.is_empty() {
            parts.push(format!("Never called: {}\n", unused.join(", ")));
        } else if let Some(pattern) = flags().logs.explain_jit.as_ref().filter(|_| parts.is_empty()) {
            parts.push(format!("ExplainJit: no loaded method with bytecode matches {pattern}\n"));
        }
        print(&parts.join("\n"));
    }
}

/// Those that are loaded and have bytecode.
fn subjects() -> Vec<MethodRef> {
    let (mut classes, mut methods) = (vec![known().object], Vec::new());
    while let Some(class) = classes.pop() {
        let own = class.methods().iter().filter(|method| method.bytecode_size > 0).map(MethodRef::of);
        methods.extend(own.filter(|&method| is_subject(method)));
        classes.extend(class.subtypes.lock().iter().filter(|subtype| subtype.superclass == Some(class)));
    }
    methods
}

impl Reader for Explainer {
    fn want(&self, task: &Task, wanted: &mut Wanted) {
        wanted.remarks |= is_subject(task.body.method);
    }

    fn read(&self, event: &Event) {
        match *event {
            Event::Queued { task, .. } => self.happened(task, || {
                format!("was queued for level {}{}, because {}", task.level as u8, story::entry(task), task.cause)
            }),
            Event::Dropped { task, reason } => {
                self.happened(task, || format!("left the queue ({})", reason.name().replace('_', " ")))
            }
            Event::Updated { task } => self.happened(task, || format!("was moved to level {}", task.level as u8)),
            Event::Noted { task, notes, .. } if task.level == Level::Optimized => {
                self.about(task.body.method, |story| story.noted(task, notes));
                for (call, callee) in notes.calls.iter().filter_map(|call| Some((call, call.callee?))) {
                    self.about(callee, |story| {
                        let (place, root) = (words::place(call.caller, call.pc), plain(task.body.method));
                        let within = if call.depth > 0 { format!(", within {root}") } else { String::new() };
                        story.as_callee.add(format!("{place}{within}: {}", words::outcome(call)));
                        words::advice_on_call(call).into_iter().for_each(|advice| story.advice.add(advice));
                    });
                }
            }
            Event::Compiled { task, code, .. } => {
                self.about(task.body.method, |story| story.installed(task, code.assumptions.iter().map(plain)));
            }
            Event::Skipped { task, reason, .. } => {
                self.happened(task, || format!("failed: {}", plain(reason)));
                if reason.contains("cache is full") {
                    self.about(task.body.method, |story| story.advice.add("raise -XX:ReservedCodeCacheSize".into()));
                }
            }
            Event::NotCompilable { body, level, reason } => self.about(body.method, |story| {
                story.history.add(format!("It was barred from level {}: {reason}", level as u8));
            }),
            Event::Trapped { task, trap, .. } => {
                let (root, host) = (task.body.method, trap.method);
                for method in std::iter::once(root).chain((host != root).then_some(host)) {
                    self.about(method, |story| {
                        let of = if method == root { String::new() } else { format!(" of {}", plain(root)) };
                        let (id, place, reason) = (stable::id(task), words::place(host, trap.pc), trap.reason);
                        story.history.add(format!(
                            "Compile {id}{of} deoptimized at {place} with {}: it had assumed that {}",
                            reason.name(),
                            expectation(reason)
                        ));
                        story.advice.add(words::advice_on_trap(trap));
                    });
                }
            }
            Event::Invalidated { task, assumption, new_class, live_frames } => {
                let change = match (new_class, assumption) {
                    (Some(class), _) => format!("the loading of {}", plain(class)),
                    (None, Assumption::Initializing(_)) => "the end of a static initializer".into(),
                    (None, Assumption::Unexposed(_)) => "reflection".into(),
                    (None, _) => "a change of target".into(),
                };
                self.happened(task, || {
                    let assumption = plain(assumption);
                    format!(
                        "was invalidated by {change}: it had assumed that {assumption} (live frames: {live_frames})"
                    )
                });
                if let Some(class) = new_class {
                    self.about(task.body.method, |story| {
                        story.advice.add(format!("load {} before warm-up", plain(class)))
                    });
                }
            }
            Event::Retired { task, cause } => {
                self.about(task.body.method, |story| story.retired(task));
                if cause != Retirement::Replaced {
                    self.happened(task, || format!("was thrown away ({})", cause.name().replace('_', " ")));
                }
            }
            Event::JitCache { outcome: CacheOutcome::Loaded(task), .. } => {
                self.happened(task, || format!("was loaded from the JitCache{}", story::entry(task)));
                let advice = "run without -XX:JitCache to see what level 4 decides about it";
                self.about(task.body.method, |story| story.advice.add(advice.into()));
            }
            Event::JitCache { outcome: CacheOutcome::Saved(task), .. } => {
                self.happened(task, || "was saved in the JitCache".into())
            }
            Event::JitCache { method, outcome: CacheOutcome::Skipped(reason), .. } => self.about(method, |story| {
                story.history.add(format!("An entry of the JitCache was not loaded: {}", plain(reason)))
            }),
            Event::JitCache { method, outcome: CacheOutcome::NotSaved(reason), .. } => self.about(method, |story| {
                story.history.add(format!("Its code was not saved in the JitCache: {}", plain(reason)))
            }),
            Event::Exiting => self.tell(),
            _ => {}
        }
    }
}
