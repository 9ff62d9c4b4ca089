//! The sentences of `-XX:ExplainJit` about calls, failed guards and cold methods, and the advice that goes with them.

use lanner_bytecode::Pc;
use lanner_policy::{Level, Reason};

use crate::base::flags;
use crate::code::{Inlining, Trap, Verdict};
use crate::model::MethodRef;
use crate::observe::logs::names;
use crate::observe::logs::names::plain;
use crate::tiering::broker;

/// `B.java:7 (f @ 12)`: the source line first, since that is what the user can change.
pub fn place(method: MethodRef, pc: Pc) -> String {
    match names::source_line(method, pc) {
        Some(line) => format!("{line} ({} @ {})", plain(method.name()), method.bci(pc)),
        None => names::place(method, pc),
    }
}

pub fn level(level: Level) -> &'static str {
    match level {
        Level::Interpreted => "level 0 (the interpreter)",
        Level::Simple => "level 1 (quick code, final)",
        Level::Counting => "level 2 (quick code that counts)",
        Level::Profiling => "level 3 (quick code that profiles)",
        Level::Optimized => "level 4 (optimized code)",
    }
}

/// `inlined: ` or `not inlined: `, and why.
pub fn outcome(call: &Inlining) -> String {
    let (limits, size) = (&flags().optimizer, call.callee_size());
    let receiver = match call.receiver {
        Some(class) if call.callee.is_none_or(|it| it.holder != class) => format!(" for a {}", plain(class)),
        Some(_) if call.verdict.is_inlined() => " behind a class test".into(),
        _ => String::new(),
    };
    let why = match call.verdict {
        Verdict::Intrinsic => return format!("replaced by an intrinsic{receiver}"),
        Verdict::Hot => "the call is frequent".into(),
        Verdict::Small | Verdict::Accessor => "it is small".into(),
        Verdict::TooBig => {
            format!("its {size} bytes exceed MaxInlineSize={}, and the call is not frequent", limits.max_inline_size)
        }
        Verdict::HotButTooBig => format!("its {size} bytes exceed FreqInlineSize={}", limits.freq_inline_size),
        Verdict::BigCode => format!("its own level-4 code exceeds InlineSmallCode={}", limits.inline_small_code),
        Verdict::TooDeep => format!("it lies deeper than MaxInlineLevel={}", limits.max_inline_level),
        Verdict::Virtual if call.count == Some(0) => return "called for any receiver not seen so far".into(),
        Verdict::Virtual => format!("the target is chosen at run time{}", receivers(call)),
        other => other.message().into(),
    };
    format!("{}{receiver}: {why}", if call.verdict.is_inlined() { "inlined" } else { "not inlined" })
}

fn receivers(call: &Inlining) -> String {
    let seen = call.caller.body().and_then(|body| Some(body.profile()?.receivers(&body.code, call.pc)));
    let Some(seen) = seen.filter(|seen| !seen.classes.is_empty()) else { return String::new() };
    let share = |name: String, count: u64| format!("{name} {:.0}%", 100.0 * count as f64 / seen.total() as f64);
    let others = (seen.others > 0).then(|| share("others".into(), seen.others));
    let shares: Vec<_> = seen.classes.iter().map(|&(class, count)| share(plain(class), count)).chain(others).collect();
    format!(" (seen: {})", shares.join(", "))
}

pub fn advice_on_call(call: &Inlining) -> Option<String> {
    let (callee, size) = (names::callee(call), call.callee_size());
    let advice = match call.verdict {
        Verdict::HotButTooBig => {
            format!("move the rare paths of {callee} into another method, or set -XX:FreqInlineSize={size}")
        }
        Verdict::TooDeep => format!("shorten the chain of calls to {callee}, or raise -XX:MaxInlineLevel"),
        Verdict::OverBudget => format!("force the call with -XX:CompileCommand=inline,{callee}"),
        Verdict::BarredByCommand => format!("drop the CompileCommand that keeps {callee} from being inlined"),
        Verdict::Virtual if call.count != Some(0) => {
            "give each frequent class of receiver a call site of its own".into()
        }
        Verdict::UnknownHandle => "keep the method handle in a static final field".into(),
        _ => return None,
    };
    Some(format!("{}: {advice}", place(call.caller, call.pc)))
}

pub fn advice_on_trap(trap: Trap) -> String {
    let advice = match trap.reason {
        Reason::UnstableIf | Reason::Unloaded | Reason::Unreached => {
            "a new path costs one recompile; if that pause matters, take the path during warm-up"
        }
        Reason::ProfiledClass | Reason::ProfiledClassAgain => {
            "each new class here costs a recompile; show them all during warm-up, or give each a site of its own"
        }
        Reason::NullCheck | Reason::RangeCheck | Reason::DivisionByZero | Reason::ClassCheck | Reason::ArrayCheck => {
            "test for this case first, in place of letting the instruction throw"
        }
        Reason::Predicate => "the loop now makes its checks in each iteration; keep it within bounds and to one class",
        Reason::ProfilePredicate => "the loop now makes the checks under its branches where they stand; that is cheap",
        Reason::LoopLimitCheck => "the loop is no longer counted; keep its limit away from the ends of its type",
        Reason::LongLoop => "the loop ran far longer than in warm-up; warm it up with long runs too",
        Reason::Intrinsic | Reason::Unhandled => "the interpreter handles this case; keep it out of hot code",
    };
    format!("{}: {advice}", place(trap.method, trap.pc))
}

/// Why a method that has run, and that nothing bars, has no code.
pub fn why_interpreted(method: MethodRef) -> String {
    let (flags, counts) = (&flags().tiering, method.body().map(|body| body.total_counts()).unwrap_or_default());
    let (tier, calls, back_edges) = match flags.tiered_compilation {
        true => (3, flags.tier3_invocation_threshold, flags.tier3_back_edge_threshold),
        false => (4, flags.tier4_invocation_threshold, flags.tier4_back_edge_threshold),
    };
    match broker().policy.stop_level {
        Level::Interpreted => "Compilation is turned off.".into(),
        _ => format!(
            "It never got warm. Its calls: {}, against Tier{tier}InvocationThreshold={calls}, which is tested once in {}. \
             Its back edges: {}, against Tier{tier}BackEdgeThreshold={back_edges}.",
            counts.calls,
            1u64 << flags.tier0_invoke_notify_freq_log,
            counts.back_edges,
        ),
    }
}
