//! What one task decided: the calls and branches that it parsed, with those of each inlined method nested inside, and
//! then the allocations and locks that it removed.

use lanner_bytecode::Pc;
use lanner_classfile::{Signature, descriptor};
use lanner_policy::Level;
use rustc_hash::FxHashMap;

use super::calls;
use super::tag::tag;
use crate::code::notes::{Branch, Elimination};
use crate::code::{Inlining, MethodName, Notes, Position, Task, Verdict};
use crate::model::MethodRef;
use crate::observe::logs::stable;

/// Types and methods get an id by an element that comes before their first use.
#[derive(Default)]
struct Writer {
    text: String,
    ids: FxHashMap<String, usize>,
    /// How many `parse` elements of inlined methods are open.
    depth: usize,
}

pub fn describe(task: &Task, notes: &Notes) -> String {
    let mut writer = Writer::default();
    let is_quick = task.level < Level::Optimized;
    let phase = |name| if is_quick { tag("phase").with("name", name).stamped().open() } else { String::new() };
    let phase_done = || if is_quick { tag("phase_done").stamped().empty() + "</phase>\n" } else { String::new() };
    writer.text += &phase("buildIR");
    writer.open_parse(task.body.method);
    writer.text += &phase("parse_hir");
    let mut branches = notes.branches.iter().peekable();
    for (index, call) in notes.calls.iter().enumerate() {
        while let Some(branch) = branches.next_if(|branch| branch.calls_before <= index) {
            writer.branch(branch);
        }
        writer.call(call);
    }
    branches.for_each(|branch| writer.branch(branch));
    writer.return_to(0);
    writer.text += &phase_done();
    writer.close_parse();
    writer.text += &phase_done();
    notes.eliminations.iter().for_each(|elimination| writer.elimination(elimination));
    writer.text
}

impl Writer {
    fn define(&mut self, key: String, element: impl FnOnce(usize) -> String) -> usize {
        let next = self.ids.len() + 1;
        *self.ids.entry(key).or_insert_with(|| {
            self.text += &element(next);
            next
        })
    }

    fn class(&mut self, name: &str) -> usize {
        self.define(format!("L{name}"), |id| tag("klass").with("id", id).with("name", name).empty())
    }

    fn type_of(&mut self, spelled: &str) -> usize {
        match spelled.strip_prefix('L').and_then(|name| name.strip_suffix(';')) {
            Some(name) => self.class(name),
            None if spelled.starts_with('[') => self.class(spelled),
            None => {
                let name = descriptor::source_name(spelled);
                self.define(spelled.into(), |id| tag("type").with("id", id).with("name", name).empty())
            }
        }
    }

    fn method(&mut self, name: MethodName, loaded: Option<MethodRef>) -> usize {
        let (holder, signature) = (self.class(name.class), Signature::parse(name.descriptor));
        let result = self.type_of(signature.map_or("V", |it| it.result_descriptor()));
        let parameters = signature.into_iter().flat_map(|it| it.parameter_descriptors());
        let arguments: Vec<String> = parameters.map(|it| self.type_of(it).to_string()).collect();
        self.define(format!("{holder}.{}{}", name.name, name.descriptor), |id| {
            let element =
                tag("method").with("id", id).with("holder", holder).with("name", name.name).with("return", result);
            let element = element.maybe("arguments", (!arguments.is_empty()).then(|| arguments.join(" ")));
            match loaded {
                Some(it) => {
                    element.with("flags", it.access.0).with("bytes", it.bytecode_size).with("iicount", calls(it))
                }
                None => element.with("unloaded", 1),
            }
            .empty()
        })
    }

    fn open_parse(&mut self, method: MethodRef) {
        let id = self.method(MethodName::of(&method), Some(method));
        self.text += &tag("parse").with("method", id).with("uses", calls(method)).stamped().open();
    }

    fn close_parse(&mut self) {
        self.text += &(tag("parse_done").stamped().empty() + "</parse>\n");
    }

    fn return_to(&mut self, depth: usize) {
        (depth..self.depth).for_each(|_| self.close_parse());
        self.depth = depth;
    }

    fn instruction(&mut self, method: MethodRef, pc: Pc, depth: usize) {
        self.return_to(depth);
        let bci = method.bci(pc);
        self.text += &tag("bc").maybe("code", method.opcode_at(bci)).with("bci", bci).empty();
    }

    fn branch(&mut self, branch: &Branch) {
        let Branch { method, taken, not_taken, .. } = *branch;
        if !stable::shows_class(&method.holder) {
            return;
        }
        self.instruction(method, branch.pc, branch.depth);
        let element = tag("branch").with("target_bci", method.bci(branch.target));
        let element = element.with("taken", taken).with("not_taken", not_taken);
        let probability = match (taken, not_taken) {
            (0, 0) => None,
            (0, _) => Some("never".into()),
            (_, 0) => Some("always".into()),
            _ => Some(format!("{:.6}", taken as f64 / (taken + not_taken) as f64)),
        };
        self.text += &element.with("cnt", taken + not_taken).maybe("prob", probability).empty();
    }

    fn elimination(&mut self, elimination: &Elimination) {
        let name = if elimination.allocated.is_some() { "eliminate_allocation" } else { "eliminate_lock" };
        let class = elimination.allocated.map(|class| self.class(class.name()));
        let mut frames = String::new();
        for &Position { method, pc, .. } in &elimination.frames {
            let id = self.method(MethodName::of(&method), Some(method));
            frames += &tag("jvms").with("bci", method.bci(pc)).with("method", id).empty();
        }
        self.text += &format!("{}{frames}</{name}>\n", tag(name).maybe("type", class).open());
    }

    /// It leaves the `parse` of an inlined callee open.
    fn call(&mut self, call: &Inlining) {
        self.instruction(call.caller, call.pc, call.depth);
        let receiver = call.receiver.as_ref().map(|class| self.class(class.name()));
        let callee = self.method(call.callee_name(), call.callee);
        let is_virtual = receiver.is_some() || call.verdict == Verdict::Virtual;
        let element = tag("call").with("method", callee).maybe("count", call.count).with("prof_factor", 1);
        let element = element.maybe("virtual", is_virtual.then_some(1)).with("inline", 1);
        self.text += &element.maybe("receiver", receiver).maybe("receiver_count", receiver.and(call.count)).empty();

        let reason = |outcome| tag(outcome).with("reason", call.verdict.message()).empty();
        self.text += &match call.verdict {
            Verdict::Intrinsic => tag("intrinsic").with("id", format_args!("_{}", call.callee_name().name)).empty(),
            Verdict::Virtual => reason("inline_fail") + &tag("virtual_call").with("bci", call.bci()).empty(),
            verdict => reason(if verdict.is_inlined() { "inline_success" } else { "inline_fail" }),
        };
        if let Some(callee) = call.callee.filter(|_| call.verdict.is_inlined() && call.verdict != Verdict::Intrinsic) {
            self.open_parse(callee);
            self.depth += 1;
        }
    }
}
