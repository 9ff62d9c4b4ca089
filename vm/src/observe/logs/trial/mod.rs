//! What a test may ask about the compiles of its trial. The Java library fetches the answers as text.

mod calls;
mod claims;
mod loops;

use std::fmt::Write;

use lanner_policy::Cause;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use self::calls::Call;
pub use self::claims::Unwanted;
use self::loops::Loops;
use super::explain::Stories;
use super::names::{self, plain};
use super::tally::Shares;
use super::views::phases::{FINAL_LLVM, FINAL_SSA};
use crate::code::{Notes, Remark, Task, Wanted, expectation};
use crate::event::{Event, Reader};
use crate::model::MethodRef;
use crate::tiering::trial;

#[derive(Default)]
pub struct Report {
    /// Of the subject's latest compile, as the next three are.
    pub ssa: String,
    pub llvm: String,
    pub inlining: String,
    own_calls: Vec<Call>,
    /// Those of the compiles of its callees.
    further_calls: Vec<Call>,
    /// Why the latest compile was given up.
    pub failure: Option<String>,
    /// Each compile and deoptimization, with places in the bytecode only.
    pub log: String,
    /// Each with its place in the source.
    pub deoptimizations: Vec<String>,
    loops: Loops,
    stories: SubjectsStories,
}

struct SubjectsStories(Stories);

impl Default for SubjectsStories {
    fn default() -> Self {
        SubjectsStories(Stories::new(trial::is_subject))
    }
}

static REPORT: Mutex<Option<Report>> = Mutex::new(None);

/// Its holder must reach no safepoint, since events come with the world stopped.
pub fn trial_report() -> MappedMutexGuard<'static, Report> {
    MutexGuard::map(REPORT.lock(), Option::get_or_insert_default)
}

impl Report {
    /// Whether the subject or a callee that has been compiled for it may call this method.
    pub fn may_call(&self, method: MethodRef) -> bool {
        self.own_calls.iter().chain(&self.further_calls).any(|call| call.may_reach(method))
    }

    /// The calls of `callee` in the subject's code that have been inlined, or the others.
    pub fn calls_of(&self, callee: MethodRef, inlined: bool) -> Vec<String> {
        let calls = self.own_calls.iter().filter(|call| call.is_of(callee) && call.is_inlined == inlined);
        calls.map(|call| call.sentence.clone()).collect()
    }

    /// As `ExplainJit` tells it.
    pub fn explanation(&self, subject: MethodRef) -> String {
        self.stories.0.tell(subject, &Shares::default())
    }

    /// `None` if the subject has no level-4 code.
    pub fn objections(&self, subject: MethodRef, unwanted: Unwanted) -> Option<Vec<String>> {
        Some(unwanted.objections(&self.stories.0.facts(subject)?))
    }

    /// The innermost loops that are vectorized, or the others. `None` if the subject has no level-4 code.
    pub fn loops(&self, subject: MethodRef, vectorized: bool) -> Option<Vec<String>> {
        let all = self.loops.reached_from(subject, &self.stories.0.facts(subject)?);
        Some(all.into_iter().filter(|it| it.is_vectorized == vectorized).map(|it| it.sentence).collect())
    }

    fn noted(&mut self, task: &Task, notes: &Notes) {
        _ = writeln!(self.log, "compiled {} at level {}", names::subject(task), task.level as u8);
        self.loops.note(task.body.method, &notes.findings.loops);
        let calls = notes.calls.iter().filter_map(Call::new);
        if !trial::is_subject(task.body.method) {
            return self.further_calls.extend(calls);
        }
        let stage = |heading: &str| {
            let lines = notes.stages.iter().filter(|stage| stage.0 == heading).flat_map(|stage| &stage.1);
            lines.map(|line| plain(line) + "\n").collect()
        };
        (self.ssa, self.llvm, self.inlining) = (stage(FINAL_SSA), stage(FINAL_LLVM), calls::tree(&notes.calls));
        (self.own_calls, self.further_calls) = (calls.collect(), Vec::new());
        for Remark { pass, method, pc, text } in notes.remarks.iter().filter(|remark| remark.pass != Remark::ADVICE) {
            _ = writeln!(self.log, "  {}", plain(format_args!("{method} @ {}: {pass}: {text}", method.bci(*pc))));
        }
    }

    fn deoptimized(&mut self, task: &Task, for_log: &str, for_reader: &str) {
        let subject = names::subject(task);
        _ = writeln!(self.log, "deoptimized {subject}: {}", plain(for_log));
        self.deoptimizations.push(format!("{subject} {}", plain(for_reader)));
    }
}

pub struct Reporter;

impl Reader for Reporter {
    fn want(&self, task: &Task, wanted: &mut Wanted) {
        if task.cause == Cause::Trial {
            wanted.remarks = true;
            wanted.stages |= trial::is_subject(task.body.method);
        }
    }

    fn read(&self, event: &Event) {
        let Some(task) = event.task().filter(|task| task.cause == Cause::Trial) else { return };
        let mut report = trial_report();
        report.stories.0.read(event);
        match *event {
            Event::Noted { notes, code: Some(_), .. } => report.noted(task, notes),
            Event::Skipped { reason, .. } => {
                _ = writeln!(report.log, "gave up {}: {}", names::subject(task), plain(reason));
                report.failure = Some(plain(reason));
            }
            Event::Trapped { trap, .. } => {
                let (reason, method, place) = (trap.reason.name(), trap.method, names::place(trap.method, trap.pc));
                report.deoptimized(
                    task,
                    &format!("{reason} at {method} @ {}", method.bci(trap.pc)),
                    &format!("had assumed at {place} that {} ({reason})", expectation(trap.reason)),
                );
            }
            Event::Invalidated { assumption, new_class, .. } => {
                let change = new_class.map(|class| format!(", until {class} was loaded")).unwrap_or_default();
                let sentence = format!("had assumed that {assumption}{change}");
                report.deoptimized(task, &sentence, &sentence);
            }
            _ => {}
        }
    }
}
