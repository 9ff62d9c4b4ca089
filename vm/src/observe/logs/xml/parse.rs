//! The `parse` elements of one task: the calls that it met, with those of each inlined method nested inside.

use lanner_classfile::{Signature, descriptor};
use lanner_policy::Level;
use rustc_hash::FxHashMap;

use super::calls;
use super::tag::tag;
use crate::code::{Inlining, MethodName, Notes, Task, Verdict};
use crate::model::MethodRef;

/// Types and methods get an id by an element that comes before their first use.
#[derive(Default)]
struct Writer {
    text: String,
    ids: FxHashMap<String, usize>,
}

pub fn describe(task: &Task, notes: &Notes) -> String {
    let mut writer = Writer::default();
    let is_quick = task.level < Level::Optimized;
    let phase = |name| if is_quick { tag("phase").with("name", name).stamped().open() } else { String::new() };
    let phase_done = || if is_quick { tag("phase_done").stamped().empty() + "</phase>\n" } else { String::new() };
    writer.text += &phase("buildIR");
    writer.open_parse(task.body.method);
    writer.text += &phase("parse_hir");
    let mut depth = 0;
    for call in &notes.calls {
        (call.depth..depth).for_each(|_| writer.close_parse());
        depth = call.depth + usize::from(writer.call(call));
    }
    (0..depth).for_each(|_| writer.close_parse());
    writer.text += &phase_done();
    writer.close_parse();
    writer.text + &phase_done()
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

    /// Returns whether it has opened the callee's `parse`.
    fn call(&mut self, call: &Inlining) -> bool {
        self.text += &tag("bc").maybe("code", call.caller.opcode_at(call.bci())).with("bci", call.bci()).empty();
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
        let parsed = call.callee.filter(|_| call.verdict.is_inlined() && call.verdict != Verdict::Intrinsic);
        let Some(callee) = parsed else { return false };
        self.open_parse(callee);
        true
    }
}
