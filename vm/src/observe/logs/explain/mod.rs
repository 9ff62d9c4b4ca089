//! The story of a method, in plain words. `-XX:ExplainJit` prints those of the methods that match, at exit.

mod advice;
mod callees;
mod details;
mod history;
mod lines;
mod stories;
mod story;
mod words;

use std::collections::BTreeMap;

use lanner_host::streams::print;

pub use self::callees::Facts;
pub use self::stories::Stories;
use super::names::{MethodKey, plain};
use super::stable;
use super::tally::TALLY;
use crate::base::flags;
use crate::code::{Task, Wanted};
use crate::event::{Event, Reader};
use crate::model::{MethodRef, known};

pub struct Explainer(Stories);

fn is_subject(method: MethodRef) -> bool {
    stable::matches(&flags().logs.explain_jit, method)
}

impl Default for Explainer {
    fn default() -> Self {
        Explainer(Stories::new(is_subject))
    }
}

impl Explainer {
    fn tell(&self) {
        let shares = &TALLY.lock().shares();
        let (called, unused): (Vec<_>, Vec<_>) = subjects().into_iter().partition(|method| method.body().is_some());
        let mut stories: BTreeMap<MethodKey, String> =
            called.into_iter().map(|method| (MethodKey::of(method), self.0.tell(method, shares))).collect();
        for key in self.0.keys() {
            if !stories.contains_key(&key) {
                stories.extend(self.0.tell_of_unloaded(&key, shares).map(|story| (key, story)));
            }
        }
        let (mut parts, mut unused) = (
            Vec::from_iter(stories.into_values()),
            Vec::from_iter(unused.iter().filter(|it| !it.is_replaced()).map(plain)),
        );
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
    let methods = known().object.with_all_subclasses().into_iter().flat_map(|class| class.methods_of_all_revisions());
    methods.filter(|&method| method.bytecode_size > 0 && is_subject(method)).collect()
}

impl Reader for Explainer {
    fn want(&self, task: &Task, wanted: &mut Wanted) {
        self.0.want(task, wanted);
    }

    fn read(&self, event: &Event) {
        match event {
            Event::Exiting => self.tell(),
            _ => self.0.read(event),
        }
    }
}
