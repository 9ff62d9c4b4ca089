//! The calls that a trial's compiles have met, in a form that outlives their classes.

use crate::code::{Inlining, Verdict};
use crate::model::MethodRef;
use crate::observe::logs::names::{self, plain};

pub struct Call {
    pub is_inlined: bool,
    /// Its place in the source, and the verdict.
    pub sentence: String,
    is_virtual: bool,
    name: String,
    descriptor: String,
    /// The addresses of the callee's class and then of its supertypes. They are never followed.
    classes: Vec<u32>,
}

fn classes_of(method: MethodRef) -> Vec<u32> {
    let holder = method.holder;
    holder.ancestry().chain(holder.all_interfaces()).map(|class| class.address()).collect()
}

impl Call {
    /// `None` if it is not linked to a method.
    pub fn new(call: &Inlining) -> Option<Call> {
        let (callee, place) = (call.callee?, names::place(call.caller, call.pc));
        Some(Call {
            is_inlined: call.verdict.is_inlined(),
            sentence: format!("{place} calls {}: {}", plain(callee), call.verdict.message()),
            is_virtual: matches!(call.verdict, Verdict::Virtual | Verdict::NoStaticBinding),
            name: callee.name().into(),
            descriptor: callee.descriptor().into(),
            classes: classes_of(callee),
        })
    }

    fn has_signature_of(&self, method: MethodRef) -> bool {
        self.name == method.name() && self.descriptor == method.descriptor()
    }

    /// Whether the callee is `method`, or overrides it.
    pub fn is_of(&self, method: MethodRef) -> bool {
        let classes = if method.is_virtual() { &self.classes[..] } else { &self.classes[..1] };
        self.has_signature_of(method) && classes.contains(&method.holder.address())
    }

    /// Whether the code may get to `method` by this call. A class may take its method for an interface from a
    /// superclass that does not implement that, so a virtual call goes by the signature alone.
    pub fn may_reach(&self, method: MethodRef) -> bool {
        let fits = if self.is_virtual { method.is_virtual() } else { self.classes[0] == method.holder.address() };
        !self.is_inlined && fits && self.has_signature_of(method)
    }
}

/// As `PrintInlining`, but without the sizes and counts, which change when the caller's code does not.
pub fn tree(calls: &[Inlining]) -> String {
    let line = |call: &Inlining| {
        let (indent, callee) = ("  ".repeat(call.depth), names::callee(call));
        let receiver = call.receiver.map(|class| format!(" for {}", plain(class))).unwrap_or_default();
        format!("{indent}@ {} {callee}{receiver}: {}\n", call.bci(), call.verdict.message())
    };
    calls.iter().map(line).collect()
}
