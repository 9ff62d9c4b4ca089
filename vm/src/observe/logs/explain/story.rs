//! What has been gathered about one method, as text, since the method may be unloaded before it is told.

use std::fmt::Write;

use indexmap::IndexSet;
use lanner_policy::Level;

use super::advice::{self, Advice};
use super::callees::Facts;
use super::details::{Details, advice_on_callees, section};
use super::history::History;
use super::lines::Lines;
use super::words;
use crate::code::Task;
use crate::model::MethodRef;
use crate::observe::logs::names::{MethodKey, plain};
use crate::observe::logs::tally::Shares;
use crate::observe::logs::{names, stable};

pub struct Story {
    key: MethodKey,
    title: String,
    pub history: History,
    /// What level 4 did with the calls of this method.
    pub as_callee: Lines,
    pub advice: IndexSet<Advice>,
    in_use: Vec<InUse>,
    /// Of the latest level-4 code, with its compile's id.
    latest: Option<(u32, Details)>,
}

struct InUse {
    id: u32,
    level: Level,
    text: String,
    is_for_calls: bool,
}

impl Story {
    pub fn new(method: MethodRef) -> Story {
        let line = names::source_line(method, 0).map(|line| line + ", ").unwrap_or_default();
        let title = plain(format_args!("{method}{} ({line}{} bytes)", method.descriptor(), method.bytecode_size));
        let (history, as_callee, advice) = Default::default();
        Story { key: MethodKey::of(method), title, history, as_callee, advice, in_use: Vec::new(), latest: None }
    }

    pub fn advise(&mut self, text: String) {
        self.advice.insert(Advice::on_whole(self.key.clone(), text));
    }

    /// Only level 4 has `details`.
    pub fn installed(&mut self, task: &Task, details: Option<Details>) {
        let text = format!("{}{}, from compile {}", words::level(task.level), entry(task), stable::id(task));
        self.in_use.push(InUse { id: task.id, level: task.level, text, is_for_calls: task.osr_entry.is_none() });
        let Some(details) = details else { return };
        if details.is_for_calls || self.latest.as_ref().is_none_or(|latest| !latest.1.is_for_calls) {
            self.latest = Some((task.id, details));
        }
    }

    pub fn retired(&mut self, task: &Task) {
        self.in_use.retain(|code| code.id != task.id);
    }

    /// Where its latest code relies on the target of a `CallSite`.
    pub fn call_sites(&self) -> Vec<&str> {
        self.latest.iter().flat_map(|latest| latest.1.call_sites.texts()).collect()
    }

    /// `why_interpreted` is for a method that has no code.
    pub fn tell(&self, why_interpreted: Option<String>, facts: Option<&Facts>, shares: &Shares) -> String {
        let mut text = format!("== {} ==\n", self.title);
        let for_calls = self.in_use.iter().find(|code| code.is_for_calls);
        _ = writeln!(text, "Calls run at {}.", for_calls.map_or(words::level(Level::Interpreted), |code| &code.text));
        for code in
            self.in_use.iter().filter(|code| !code.is_for_calls && Some(code.level) > for_calls.map(|it| it.level))
        {
            _ = writeln!(text, "It goes on at {}.", code.text);
        }
        text.extend(why_interpreted.map(|why| why + "\n"));
        section(&mut text, "What happened", self.history.lines().iter().map(String::as_str));
        section(&mut text, "Where level 4 met calls of it", self.as_callee.texts());

        let stop_storm =
            |cause| format!("stop the storm: each time costs a compile, and the time until that is ready ({cause})");
        let mut later: Vec<Advice> = self
            .history
            .cause_of_storm()
            .into_iter()
            .map(|cause| Advice::on_whole(self.key.clone(), stop_storm(cause)))
            .collect();
        if let Some((id, details)) = &self.latest {
            let facts = facts.filter(|_| self.in_use.iter().any(|code| code.id == *id));
            details.tell(&mut text, facts);
            later.extend(details.advice.iter().cloned().chain(facts.into_iter().flat_map(advice_on_callees)));
        }
        let advice = advice::in_order(self.advice.iter().chain(&later), shares);
        section(&mut text, "What you could change", advice.iter().map(String::as_str));
        text
    }
}

/// Says which loop the code is for, if it is for one.
pub fn entry(task: &Task) -> String {
    let line = |pc| names::source_line(task.body.method, pc).map(|line| format!(" ({line})")).unwrap_or_default();
    task.osr_entry.map(|pc| format!(" for the loop @ {}{}", task.body.code.bci(pc), line(pc))).unwrap_or_default()
}
