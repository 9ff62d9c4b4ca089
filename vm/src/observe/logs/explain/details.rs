//! What one level-4 compile has decided, and what its code still does, as text.

use std::fmt::Write;

use super::advice::{Advice, ON_MANY_RECEIVERS};
use super::callees::{Fact, Facts};
use super::lines::Lines;
use super::words;
use crate::code::findings::{Findings, Work};
use crate::code::{Inlining, Notes, Remark, Task};
use crate::observe::logs::names::plain;
use crate::observe::logs::{names, stable};

const MAX_LINES_ON_CALLEES: usize = 12;

#[derive(Default)]
pub struct Details {
    heading: String,
    pub is_for_calls: bool,
    calls: Vec<String>,
    pub assumed: Lines,
    optimized: Lines,
    loops: Vec<String>,
    /// What is in no loop.
    remains: Lines,
    has_calls: bool,
    pub advice: Vec<Advice>,
    /// The places in the program where it has relied on the target of a `CallSite`.
    pub call_sites: Lines,
}

impl Details {
    pub fn new(task: &Task, notes: &Notes) -> Details {
        let heading = format!("In the code of compile {}", stable::id(task));
        let mut details = Details { heading, is_for_calls: task.osr_entry.is_none(), ..Details::default() };
        for (index, call) in notes.calls.iter().enumerate() {
            let (indent, place) = ("  ".repeat(call.depth), words::place(call.caller, call.pc));
            details.calls.push(format!("{indent}{place}: {} is {}", names::callee(call), words::outcome(call)));
            details.advice.extend(Advice::on_call(call));
            if reads_call_site(call) {
                let user = notes.calls[..=index]
                    .iter()
                    .rfind(|it| !it.caller.holder.package().starts_with("java/lang/invoke"));
                user.into_iter().for_each(|user| details.call_sites.add(words::place(user.caller, user.pc)));
            }
        }
        for remark in &notes.remarks {
            let line = format!("{}: {}", words::place(remark.method, remark.pc), plain(&remark.text));
            match remark.pass {
                Remark::ASSUMED => details.assumed.add(line),
                Remark::ADVICE => details.advice.push(Advice::at(remark.method, remark.pc, &plain(&remark.text))),
                Remark::REMAINS | Remark::VECTORS => {}
                _ => details.optimized.add(line),
            }
        }
        details.add_findings(&notes.findings);
        details
    }

    fn add_findings(&mut self, findings: &Findings) {
        let within = |in_loop: Option<usize>| {
            let remnants = findings.remnants.iter().filter(move |remnant| remnant.in_loop == in_loop);
            remnants.map(|it| format!("{}: {}", words::place(it.method, it.pc), plain(it.work)))
        };
        for (index, found) in findings.loops.iter().enumerate() {
            let indent = "  ".repeat(found.depth);
            self.loops.push(format!("{indent}{}: {}", words::place(found.method, found.pc), plain(&found.vectors)));
            self.loops.extend(within(Some(index)).map(|line| format!("{indent}  {line}")));
        }
        within(None).for_each(|line| self.remains.add(line));
        self.has_calls = findings.remnants.iter().any(|it| matches!(it.work, Work::Call(_) | Work::IndirectCall(_)));
    }

    /// `facts` are there if this code is still in use.
    pub fn tell(&self, text: &mut String, facts: Option<&Facts>) {
        let mut tell = |title: &str, lines: Vec<&str>| section(text, &format!("{}, {title}", self.heading), lines);
        tell("the calls", self.calls.iter().map(String::as_str).collect());
        tell("it is assumed that", self.assumed.texts().collect());
        tell("the passes found that", self.optimized.texts().collect());
        tell("the loops, each with what remains in it", self.loops.iter().map(String::as_str).collect());
        let mut remains: Vec<&str> = self.remains.texts().collect();
        remains.extend(remains.is_empty().then_some("no allocation, lock or check, and no call"));
        tell(if self.loops.is_empty() { "there remain" } else { "outside of loops there remain" }, remains);
        if let Some(facts) = facts.filter(|_| self.has_calls) {
            tell("the methods that it calls have", on_callees(facts).iter().map(String::as_str).collect());
        }
    }
}

fn reads_call_site(call: &Inlining) -> bool {
    call.callee.is_some_and(|it| it.name() == "getTarget" && it.holder.package() == "java/lang/invoke")
}

fn costly_in_callees(facts: &Facts) -> impl Iterator<Item = &Fact> {
    let is_costly = |fact: &&Fact| matches!(fact.work, Work::Allocation(_) | Work::Lock | Work::IndirectCall(_));
    facts.work.iter().filter(|fact| !fact.through.is_empty()).filter(is_costly)
}

fn on_callees(facts: &Facts) -> Vec<String> {
    let mut lines: Vec<String> = costly_in_callees(facts).take(MAX_LINES_ON_CALLEES).map(Fact::text).collect();
    let is_opaque = |fact: &Fact| match fact.work {
        Work::Call(callee) => callee.access.is_native(),
        work => matches!(work, Work::IndirectCall(_)),
    };
    if facts.is_cut_short || costly_in_callees(facts).count() > lines.len() {
        lines.push("and more, further from it".into());
    } else if lines.is_empty() && facts.work.iter().any(is_opaque) {
        lines.push("whatever its virtual and native calls lead to; the others neither allocate nor lock".into());
    } else if lines.is_empty() {
        lines.push("no allocation, lock or virtual call".into());
    }
    lines
}

/// A callee's profile is shared by all its callers, so the remedy may lie with this one.
pub fn advice_on_callees(facts: &Facts) -> Vec<Advice> {
    let advise = |fact: &Fact| {
        let (method, pc) = fact.at;
        let is_megamorphic =
            matches!(fact.work, Work::IndirectCall(Some(_))) && !words::receivers(method, pc).is_empty();
        let text = || format!("{ON_MANY_RECEIVERS}, as by giving this caller its own copy of {}", plain(method));
        (is_megamorphic && fact.is_in_loop && !fact.is_from_bytecode).then(|| Advice::at(method, pc, &text()))
    };
    costly_in_callees(facts).take(MAX_LINES_ON_CALLEES).filter_map(advise).collect()
}

pub fn section<'a>(text: &mut String, heading: &str, lines: impl IntoIterator<Item = &'a str>) {
    let lines: String = lines.into_iter().map(|line| format!("  {line}\n")).collect();
    if !lines.is_empty() {
        _ = write!(text, "{heading}:\n{lines}");
    }
}
