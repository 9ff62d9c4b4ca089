//! What has been gathered about one method, as text, since the method may be unloaded before it is told.

use std::fmt::Write;

use lanner_policy::Level;

use super::words;
use crate::code::{Notes, Remark, Task};
use crate::model::MethodRef;
use crate::observe::logs::names::plain;
use crate::observe::logs::{names, stable};

pub struct Story {
    title: String,
    pub history: Lines,
    /// What level 4 did with the calls of this method.
    pub as_callee: Lines,
    pub advice: Lines,
    in_use: Vec<InUse>,
    /// Of the compile that is running, then of the latest level-4 code.
    pending: Option<Details>,
    latest: Option<Details>,
}

struct InUse {
    id: u32,
    level: Level,
    text: String,
    is_for_calls: bool,
}

struct Details {
    heading: String,
    is_for_calls: bool,
    calls: Vec<String>,
    assumed: Lines,
    optimized: Lines,
    remains: Lines,
    advice: Lines,
}

/// Each line once, with how often it was added.
#[derive(Default)]
pub struct Lines(Vec<(String, usize)>);

impl Lines {
    pub fn add(&mut self, line: String) {
        match self.0.iter_mut().rfind(|known| known.0 == line) {
            Some(known) => known.1 += 1,
            None => self.0.push((line, 1)),
        }
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|line| &*line.0)
    }
}

impl Story {
    pub fn new(method: MethodRef) -> Story {
        let line = names::source_line(method, 0).map(|line| line + ", ").unwrap_or_default();
        let title = plain(format_args!("{method}{} ({line}{} bytes)", method.descriptor(), method.bytecode_size));
        let (history, as_callee, advice) = Default::default();
        Story { title, history, as_callee, advice, in_use: Vec::new(), pending: None, latest: None }
    }

    pub fn noted(&mut self, task: &Task, notes: &Notes) {
        let (assumed, optimized, remains, advice) = Default::default();
        let (heading, is_for_calls) =
            (format!("In the code of compile {}", stable::id(task)), task.osr_entry.is_none());
        let mut details = Details { heading, is_for_calls, calls: Vec::new(), assumed, optimized, remains, advice };
        for call in &notes.calls {
            let (indent, place) = ("  ".repeat(call.depth), words::place(call.caller, call.pc));
            details.calls.push(format!("{indent}{place}: {} is {}", names::callee(call), words::outcome(call)));
            words::advice_on_call(call).into_iter().for_each(|advice| details.advice.add(advice));
        }
        for remark in &notes.remarks {
            let lines = match remark.pass {
                Remark::ASSUMED => &mut details.assumed,
                Remark::REMAINS => &mut details.remains,
                Remark::ADVICE => &mut details.advice,
                _ => &mut details.optimized,
            };
            lines.add(format!("{}: {}", words::place(remark.method, remark.pc), plain(&remark.text)));
        }
        self.pending = Some(details);
    }

    pub fn installed(&mut self, task: &Task, assumptions: impl Iterator<Item = String>) {
        let text = format!("{}{}, from compile {}", words::level(task.level), entry(task), stable::id(task));
        self.in_use.push(InUse { id: task.id, level: task.level, text, is_for_calls: task.osr_entry.is_none() });
        let Some(mut details) = self.pending.take_if(|_| task.level == Level::Optimized) else { return };
        assumptions.for_each(|assumption| details.assumed.add(assumption));
        if details.is_for_calls || self.latest.as_ref().is_none_or(|latest| !latest.is_for_calls) {
            self.latest = Some(details);
        }
    }

    pub fn retired(&mut self, task: &Task) {
        self.in_use.retain(|code| code.id != task.id);
    }

    pub fn has_no_history(&self) -> bool {
        self.history.0.is_empty()
    }

    /// `why_interpreted` is for a method that has no code.
    pub fn tell(&self, why_interpreted: Option<String>) -> String {
        let mut text = format!("== {} ==\n", self.title);
        let for_calls = self.in_use.iter().find(|code| code.is_for_calls);
        _ = writeln!(text, "Calls run at {}.", for_calls.map_or(words::level(Level::Interpreted), |code| &code.text));
        for code in
            self.in_use.iter().filter(|code| !code.is_for_calls && Some(code.level) > for_calls.map(|it| it.level))
        {
            _ = writeln!(text, "It goes on at {}.", code.text);
        }
        text.extend(why_interpreted.map(|why| why + "\n"));

        let repeats = |times: usize| if times > 1 { format!(" ({times} times)") } else { String::new() };
        let history: Vec<_> = self.history.0.iter().map(|(line, times)| format!("{line}{}", repeats(*times))).collect();
        section(&mut text, "What happened", history.iter().map(String::as_str));
        section(&mut text, "Where level 4 met calls of it", self.as_callee.texts());
        if let Some(Details { heading, calls, assumed, optimized, remains, .. }) = &self.latest {
            section(&mut text, &format!("{heading}, the calls"), calls.iter().map(String::as_str));
            section(&mut text, &format!("{heading}, it is assumed that"), assumed.texts());
            section(&mut text, &format!("{heading}, the passes found that"), optimized.texts());
            let none = remains.0.is_empty().then_some("no allocation, lock or check");
            section(&mut text, &format!("{heading}, there remain"), remains.texts().chain(none));
        }
        let of_code = self.latest.iter().flat_map(|details| details.advice.texts());
        let of_code = of_code.filter(|&advice| self.advice.texts().all(|other| other != advice));
        section(&mut text, "What you could change", self.advice.texts().chain(of_code));
        text
    }
}

/// Says which loop the code is for, if it is for one.
pub fn entry(task: &Task) -> String {
    let line = |pc| names::source_line(task.body.method, pc).map(|line| format!(" ({line})")).unwrap_or_default();
    task.osr_entry.map(|pc| format!(" for the loop @ {}{}", task.body.code.bci(pc), line(pc))).unwrap_or_default()
}

fn section<'a>(text: &mut String, heading: &str, lines: impl Iterator<Item = &'a str>) {
    let lines: String = lines.map(|line| format!("  {line}\n")).collect();
    if !lines.is_empty() {
        _ = write!(text, "{heading}:\n{lines}");
    }
}
