//! The sentences of `-XX:ExplainJit` about calls, call sites and cold methods.

use lanner_bytecode::Pc;
use lanner_policy::Level;

use crate::base::flags;
use crate::code::{Assumption, Inlining, Verdict};
use crate::model::MethodRef;
use crate::observe::logs::names;
use crate::observe::logs::names::plain;
use crate::thread::{PhysicalFrame, Thread};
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
        Verdict::Virtual => format!("the target is chosen at run time{}", receivers(call.caller, call.pc)),
        other => other.message().into(),
    };
    format!("{}{receiver}: {why}", if call.verdict.is_inlined() { "inlined" } else { "not inlined" })
}

/// Those that the profile has seen at a call, in brackets. Empty if there are none.
pub fn receivers(caller: MethodRef, pc: Pc) -> String {
    let seen = caller.body().and_then(|body| Some(body.profile()?.receivers(&body.code, pc)));
    let Some(seen) = seen.filter(|seen| !seen.classes.is_empty()) else { return String::new() };
    let share = |name: String, count: u64| format!("{name} {:.0}%", 100.0 * count as f64 / seen.total() as f64);
    let others = (seen.others > 0).then(|| share("others".into(), seen.others));
    let shares: Vec<_> = seen.classes.iter().map(|&(class, count)| share(plain(class), count)).chain(others).collect();
    format!(" (seen: {})", shares.join(", "))
}

/// What breaks an assumption of this kind. `users` are the places that rely on a call site.
pub fn change(assumption: Assumption, users: &[&str]) -> String {
    match assumption {
        Assumption::UniqueTarget { .. } | Assumption::UniqueClass { .. } => "the loading of a class".into(),
        Assumption::Initializing(_) => "the end of a static initializer".into(),
        Assumption::NotRedefined(method) => format!("the redefinition of {}", plain(method.holder)),
        Assumption::Unexposed(_) => "reflection".into(),
        Assumption::CallSiteTarget { .. } => change_of_target(users),
    }
}

/// If a Java thread asks, it is the one that has changed the target.
fn change_of_target(users: &[&str]) -> String {
    let setter = Thread::view_current(|thread| {
        let methods = |frame: PhysicalFrame| (0..frame.scope_count()).rev().map(move |scope| frame.activation(scope));
        let mut callers = thread.frames().flat_map(methods);
        callers.find(|it| it.method.holder.package() != "java/lang/invoke").map(|it| place(it.method, it.pc))
    });
    let site = match users {
        [] => "a call site".into(),
        [only] => format!("the call site of {only}"),
        several => format!("one of the call sites of {}", several.join(", ")),
    };
    format!("a new target for {site}{}", setter.flatten().map(|place| format!(", set at {place}")).unwrap_or_default())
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
