//! What the level-4 code in use still does, and what the methods that it calls do in turn.

use std::collections::VecDeque;

use lanner_bytecode::{Instruction, InvokeKind, Pc};
use rustc_hash::{FxHashMap, FxHashSet};

use super::words;
use crate::code::Task;
use crate::code::findings::{Findings, Remnant, Work};
use crate::model::{Body, Dispatch, Link, MethodRef, primitive_array};
use crate::observe::logs::names::plain;

/// The calls of a large program lead everywhere.
const MAX_CALLEES: usize = 100;

/// The code's own constants keep the classes that its findings name loaded, until it is retired.
#[derive(Default)]
pub struct CodeInUse(FxHashMap<MethodRef, Vec<Installed>>);

struct Installed {
    id: u32,
    is_for_calls: bool,
    findings: Findings,
}

/// One piece of work that a call of a method may lead to.
pub struct Fact {
    pub work: Work,
    /// Its method, and the instruction there.
    pub at: (MethodRef, Pc),
    /// Whether a loop repeats it, in its own method or on the way there.
    pub is_in_loop: bool,
    /// The methods that were called on the way, without being inlined.
    pub through: Vec<MethodRef>,
    /// The last of those has no level-4 code, so this is what its bytecode says.
    pub is_from_bytecode: bool,
}

pub struct Facts {
    /// The method's own come first.
    pub work: Vec<Fact>,
    /// Not all of the callees were looked at.
    pub is_cut_short: bool,
}

impl Fact {
    pub fn text(&self) -> String {
        let receivers = match self.work {
            Work::IndirectCall(Some(_)) => words::receivers(self.at.0, self.at.1),
            _ => String::new(),
        };
        let when = if self.is_in_loop { ", in a loop" } else { "" };
        let through: Vec<String> = self.through.iter().map(plain).collect();
        let way = match (through.join(" > "), self.is_from_bytecode) {
            (way, _) if way.is_empty() => way,
            (way, false) => format!(", in {way}"),
            (way, true) => format!(", in {way}, which has no level-4 code"),
        };
        format!("{}: {}{receivers}{when}{way}", words::place(self.at.0, self.at.1), plain(self.work))
    }
}

impl CodeInUse {
    pub fn add(&mut self, task: &Task, findings: Findings) {
        let installed = Installed { id: task.id, is_for_calls: task.osr_entry.is_none(), findings };
        self.0.entry(task.body.method).or_default().push(installed);
    }

    pub fn remove(&mut self, task: &Task) {
        let Some(all) = self.0.get_mut(&task.body.method) else { return };
        all.retain(|installed| installed.id != task.id);
        if all.is_empty() {
            self.0.remove(&task.body.method);
        }
    }

    /// That for calls, or else the latest for a loop.
    fn findings_of(&self, method: MethodRef) -> Option<&Findings> {
        Some(&self.0.get(&method)?.iter().max_by_key(|installed| installed.is_for_calls)?.findings)
    }

    /// `None` if the method has no level-4 code in use.
    pub fn facts(&self, method: MethodRef) -> Option<Facts> {
        self.findings_of(method)?;
        let mut facts = Facts { work: Vec::new(), is_cut_short: false };
        let (mut pending, mut seen) =
            (VecDeque::from([(method, Vec::new(), false)]), FxHashSet::from_iter([(method, false)]));
        while let Some((method, through, is_repeated)) = pending.pop_front() {
            let findings = self.findings_of(method);
            let of_code =
                |findings: &Findings| findings.remnants.iter().map(|it| (*it, it.in_loop.is_some())).collect();
            for (remnant, is_in_loop) in findings.map_or_else(|| in_bytecode(method), of_code) {
                let (Remnant { method, pc, work, .. }, is_in_loop) = (remnant, is_in_loop || is_repeated);
                if let Work::Call(callee) = work {
                    facts.is_cut_short |= seen.len() > MAX_CALLEES;
                    if !facts.is_cut_short && seen.insert((callee, is_in_loop)) {
                        pending.push_back((callee, [&through[..], &[callee]].concat(), is_in_loop));
                    }
                }
                let (through, is_from_bytecode) = (through.clone(), findings.is_none());
                facts.work.push(Fact { work, at: (method, pc), is_in_loop, through, is_from_bytecode });
            }
        }
        Some(facts)
    }
}

/// What the lower levels do for the instructions that may have run, each with whether it may be in a loop.
fn in_bytecode(method: MethodRef) -> Vec<(Remnant, bool)> {
    let Some(body) = method.body() else { return Vec::new() };
    let blocks = &body.analysis().blocks;
    let spans = |block: &lanner_bytecode::Block| {
        let heads = block.successors.iter().map(|&next| blocks.all[next].start).filter(|&start| start <= block.start);
        heads.map(|start| start..block.end).collect::<Vec<_>>()
    };
    let loops: Vec<_> = blocks.all.iter().flat_map(spans).collect();
    let own_lock = method.access.is_synchronized().then_some((0, Work::Lock));
    let work = (0..body.code.instructions.len() as Pc).filter_map(|pc| Some((pc, work_at(&body, pc)?)));
    let located =
        |(pc, work)| (Remnant { method, pc, in_loop: None, work }, loops.iter().any(|span| span.contains(&pc)));
    own_lock.into_iter().chain(work).map(located).collect()
}

fn work_at(body: &Body, pc: Pc) -> Option<Work> {
    use Instruction::*;
    Some(match (body.code.at(pc), body.link(pc)) {
        (New(_), Some(Link::Class(class))) => Work::Allocation(Some(class)),
        (NewRefArray(_) | NewMultiArray(..), Some(_)) => Work::Allocation(None),
        (NewArray(element), _) => Work::Allocation(Some(primitive_array(element))),
        (MonitorEnter, _) => Work::Lock,
        (ArrayLoad(_) | ArrayStore(_), _) => Work::Check(lanner_policy::Reason::RangeCheck),
        (Invoke(invoke), Some(Link::Call { method, .. })) => match invoke.kind {
            InvokeKind::Virtual | InvokeKind::Interface if method.dispatch != Dispatch::Direct => {
                Work::IndirectCall(Some(method))
            }
            _ => Work::Call(method),
        },
        (Invoke(invoke), None) if invoke.kind == InvokeKind::Basic => Work::IndirectCall(None),
        _ => return None,
    })
}
