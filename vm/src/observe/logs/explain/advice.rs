//! What the user could change, with the costliest place first.

use indexmap::IndexSet;
use lanner_bytecode::Pc;
use lanner_policy::Reason;

use super::words;
use crate::code::{Inlining, Trap, Verdict};
use crate::model::MethodRef;
use crate::observe::logs::names::{self, MethodKey};
use crate::observe::logs::tally::Shares;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Advice {
    method: MethodKey,
    line: Option<u16>,
    text: String,
}

impl Advice {
    pub fn at(method: MethodRef, pc: Pc, text: &str) -> Advice {
        let (line, text) = (method.line_at(method.bci(pc)), format!("{}: {text}", words::place(method, pc)));
        Advice { method: MethodKey::of(method), line, text }
    }

    pub fn on_whole(method: MethodKey, text: String) -> Advice {
        Advice { method, line: None, text }
    }

    pub fn on_call(call: &Inlining) -> Option<Advice> {
        let (callee, size) = (names::callee(call), call.callee_size());
        let text = match call.verdict {
            Verdict::HotButTooBig => {
                format!("move the rare paths of {callee} into another method, or set -XX:FreqInlineSize={size}")
            }
            Verdict::TooDeep => format!("shorten the chain of calls to {callee}, or raise -XX:MaxInlineLevel"),
            Verdict::OverBudget => format!("force the call with -XX:CompileCommand=inline,{callee}"),
            Verdict::BarredByCommand => format!("drop the CompileCommand that keeps {callee} from being inlined"),
            Verdict::Virtual if call.count != Some(0) => ON_MANY_RECEIVERS.into(),
            Verdict::UnknownHandle => "keep the method handle in a static final field".into(),
            _ => return None,
        };
        Some(Advice::at(call.caller, call.pc, &text))
    }

    pub fn on_trap(trap: Trap) -> Advice {
        let text = match trap.reason {
            Reason::UnstableIf | Reason::Unloaded | Reason::Unreached => {
                "a new path costs one recompile; if that pause matters, take the path during warm-up"
            }
            Reason::ProfiledClass | Reason::ProfiledClassAgain => {
                "each new class here costs a recompile; show them all during warm-up, or give each a site of its own"
            }
            Reason::NullCheck
            | Reason::RangeCheck
            | Reason::DivisionByZero
            | Reason::ClassCheck
            | Reason::ArrayCheck => "test for this case first, in place of letting the instruction throw",
            Reason::Predicate | Reason::RoughPredicate => {
                "the loop now makes its checks in each iteration; keep it within bounds and to one class"
            }
            Reason::ProfilePredicate => {
                "the loop now makes the checks under its branches where they stand; that is cheap"
            }
            Reason::LoopLimitCheck => "the loop is no longer counted; keep its limit away from the ends of its type",
            Reason::LongLoop => "the loop ran far longer than in warm-up; warm it up with long runs too",
            Reason::Context => "nothing; if it fails often, the method is studied and compiled again",
            Reason::Intrinsic | Reason::Unhandled => "the interpreter handles this case; keep it out of hot code",
        };
        Advice::at(trap.method, trap.pc, text)
    }
}

pub const ON_MANY_RECEIVERS: &str = "give each frequent class of receiver a call site of its own";

pub fn in_order<'a>(all: impl Iterator<Item = &'a Advice>, shares: &Shares) -> Vec<String> {
    let all: IndexSet<&Advice> = all.collect();
    let mut weighed: Vec<_> =
        all.into_iter().map(|advice| (shares.of(&advice.method, advice.line), &advice.text)).collect();
    weighed.sort_by(|a, b| b.0.unwrap_or(0.0).total_cmp(&a.0.unwrap_or(0.0)));
    let spell = |(share, text): (Option<f64>, &String)| match share {
        Some(share) => format!("{text} ({:.1}% of the time)", 100.0 * share),
        None => text.clone(),
    };
    weighed.into_iter().map(spell).collect()
}
