//! What speaks against each claim that a test can make of the final code. What cannot be seen speaks against it too.

use crate::code::findings::Work;
use crate::model::MethodRef;
use crate::observe::logs::explain::Facts;

/// What a test claims that the code does not have.
#[derive(Clone, Copy, PartialEq)]
pub enum Unwanted {
    Allocation,
    Lock,
    RangeCheckInLoop,
}

impl Unwanted {
    fn covers(self, work: Work, is_in_loop: bool) -> bool {
        match self {
            Unwanted::Allocation => matches!(work, Work::Allocation(_) | Work::ThrowingCheck(_)),
            Unwanted::Lock => work == Work::Lock,
            Unwanted::RangeCheckInLoop => work.is_range_check() && is_in_loop,
        }
    }

    /// Why it cannot be told whether the claim holds beyond this call.
    fn doubt(self, work: Work) -> Option<&'static str> {
        match work {
            Work::IndirectCall(_) => Some("its target is not known"),
            Work::Call(callee) if callee.access.is_native() => {
                (self != Unwanted::RangeCheckInLoop && !is_harmless_native(callee)).then_some("the callee is native")
            }
            Work::Call(callee) if callee.body().is_none() => Some("the callee has never run"),
            _ => None,
        }
    }

    /// A sentence for each, with its line.
    pub fn objections(self, facts: &Facts) -> Vec<String> {
        let mut objections = Vec::new();
        for fact in &facts.work {
            if self.covers(fact.work, fact.is_in_loop) {
                objections.push(fact.text());
            } else if let Some(doubt) = self.doubt(fact.work) {
                objections.push(format!("{}; {doubt}, so it may have one", fact.text()));
            }
        }
        objections.extend(facts.is_cut_short.then(|| TOO_MANY_CALLEES.into()));
        objections
    }
}

pub const TOO_MANY_CALLEES: &str = "it has too many callees for all to be looked at";

/// It neither allocates nor locks, unless it throws.
fn is_harmless_native(method: MethodRef) -> bool {
    method.holder.is_boot()
        && matches!(
            (method.holder.name(), method.name()),
            ("java/lang/StrictMath", _)
                | ("java/lang/Object", "hashCode" | "getClass")
                | ("java/lang/System", "arraycopy" | "currentTimeMillis" | "identityHashCode" | "nanoTime")
                | ("java/lang/Thread", "currentThread" | "holdsLock" | "yield")
        )
}
