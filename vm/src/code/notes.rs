//! What a compile tells about its decisions. The `Query` gathers it, and it reaches the logs as one event.
//!
//! No compiler reads it back, so the code is the same whoever is listening.

use std::ops::Range;

use lanner_bytecode::{Instruction, Pc};
use lanner_policy::Reason;
use serde::{Deserialize, Serialize};

use super::Position;
use super::findings::Findings;
use crate::model::{ClassRef, Method, MethodRef};

#[derive(Default)]
pub struct Notes {
    /// In the order of parsing: an inlined call is followed by the calls within it.
    pub calls: Vec<Inlining>,
    /// In the order of parsing.
    pub branches: Vec<Branch>,
    pub eliminations: Vec<Elimination>,
    pub remarks: Vec<Remark>,
    /// Only of level 4, and only along with the remarks.
    pub findings: Findings,
    /// The lines of the intermediate form at each stage, under the stage's name.
    pub stages: Vec<(String, Vec<String>)>,
    pub diagrams: Vec<Diagram>,
    pub listing: Listing,
}

/// The parts of the notes that take time to make, and so are made only for a log that shows them.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub remarks: bool,
    pub stages: bool,
    pub diagrams: bool,
    pub listing: bool,
}

impl Notes {
    /// The bytecode of all the methods that were inlined, in bytes.
    pub fn inlined_bytes(&self) -> u32 {
        let inlined = self.calls.iter().filter(|call| call.verdict.is_inlined() && call.verdict != Verdict::Intrinsic);
        inlined.map(Inlining::callee_size).sum()
    }
}

/// What became of one target of one call.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Inlining {
    pub caller: MethodRef,
    pub pc: Pc,
    /// 0 for a call in the compiled method itself.
    pub depth: usize,
    /// The target, or the declared method of a virtual call. `None` if the call has not been linked to a method.
    pub callee: Option<MethodRef>,
    pub verdict: Verdict,
    /// How often the profile has seen the call reach this target.
    pub count: Option<u64>,
    /// The class for which the profile has seen this target.
    pub receiver: Option<ClassRef>,
}

/// What the profile said of an `if` that level 4 has parsed.
#[derive(Clone, Copy)]
pub struct Branch {
    pub method: MethodRef,
    pub pc: Pc,
    pub target: Pc,
    /// As that of an `Inlining`.
    pub depth: usize,
    /// How many of `Notes::calls` were parsed before it.
    pub calls_before: usize,
    pub taken: u64,
    pub not_taken: u64,
}

/// An allocation or a lock that escape analysis has removed from every path.
pub struct Elimination {
    /// Its instruction, and then each call that this is inlined into.
    pub frames: Vec<Position>,
    /// `None` for a lock.
    pub allocated: Option<ClassRef>,
}

/// A method as a class file names it, with slashes in the class.
#[derive(Clone, Copy)]
pub struct MethodName<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
}

impl<'a> MethodName<'a> {
    pub fn of(method: &'a Method) -> Self {
        MethodName { class: method.holder.name(), name: method.name(), descriptor: method.descriptor() }
    }
}

impl Inlining {
    pub fn bci(&self) -> u16 {
        self.caller.bci(self.pc)
    }

    pub fn callee_size(&self) -> u32 {
        self.callee.map_or(0, |callee| callee.bytecode_size)
    }

    /// From the caller's constant pool, if the call is not linked.
    pub fn callee_name(&self) -> MethodName<'_> {
        if let Some(callee) = &self.callee {
            return MethodName::of(callee);
        }
        let named = self.caller.body().and_then(|body| match body.code.at(self.pc) {
            Instruction::Invoke(invoke) => self.caller.revision.file().pool.method(invoke.index).ok(),
            _ => None,
        });
        match named {
            Some(it) => MethodName { class: it.class, name: it.name, descriptor: it.descriptor },
            None => MethodName { class: "java/lang/invoke/CallSite", name: "invokedynamic", descriptor: "()V" },
        }
    }
}

macro_rules! verdicts {
    ($($(#[$doc:meta])* $variant:ident $is_inlined:literal $message:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Verdict {
            $($(#[$doc])* $variant,)*
        }

        impl Verdict {
            pub const fn is_inlined(self) -> bool {
                match self {
                    $(Verdict::$variant => $is_inlined,)*
                }
            }

            /// HotSpot's words, where it has the same reason.
            pub const fn message(self) -> &'static str {
                match self {
                    $(Verdict::$variant => $message,)*
                }
            }
        }
    };
}

verdicts! {
    Small true "inline",
    Hot true "inline (hot)",
    /// A call would have to allocate the vectors that it takes or gives.
    PassesVectors true "inline (passes vectors)",
    Accessor true "accessor",
    Intrinsic true "intrinsic",
    ForcedByAnnotation true "force inline by annotation",
    ForcedByCommand true "force inline by CompileCommand",
    ForcedByChance true "force inline by StressInlining",

    /// The quick tier inlines only intrinsics, accessors, and at levels 1 and 2 small callees that are simple enough.
    NotAnAccessor false "callee is too large",
    /// The quick tier does not choose among receivers.
    NoStaticBinding false "no static binding",
    /// The call had not run when it was compiled.
    NotLinked false "not linked yet",
    Disabled false "not inlining: -XX:-Inline",
    BarredByAnnotation false "don't inline by annotation",
    BarredByCommand false "disallowed by CompileCommand",
    BarredByChance false "disallowed by StressInlining",
    Native false "native method",
    NeverExecuted false "never executed",
    UnbalancedMonitors false "unbalanced monitors",
    /// Over `MaxInlineSize`, at a call that is not frequent.
    TooBig false "too big",
    /// Over `FreqInlineSize`.
    HotButTooBig false "hot method too big",
    /// Over `InlineSmallCode`.
    BigCode false "already compiled into a big method",
    Busy false "callee spends its time in its own loops",
    Rare false "call site is too rare",
    TooDeep false "inlining too deep",
    TooRecursive false "recursive inlining is too deep",
    OverBudget false "the compile's size budget is spent",
    Virtual false "virtual call",
    UnknownHandle false "method handle is not constant",
}

/// Something that a pass did, or had to leave, at one instruction.
pub struct Remark {
    /// A short name in lower case, such as `loops`.
    pub pass: &'static str,
    pub method: MethodRef,
    pub pc: Pc,
    /// A plain sentence without its full stop.
    pub text: String,
}

/// Values of `Remark::pass` that `ExplainJit` gives a heading of their own.
impl Remark {
    /// A speculation in the finished code.
    pub const ASSUMED: &str = "assumed";
    /// An allocation, lock or check in the finished code.
    pub const REMAINS: &str = "remains";
    /// What became of a loop in LLVM.
    pub const VECTORS: &str = "llvm";
    /// What the user could change.
    pub const ADVICE: &str = "advice";
    /// An allocation that escape analysis has removed, and one that it has left on some paths.
    pub const ELIMINATED: &str = "eliminated";
    pub const ESCAPES: &str = "escapes";
}

/// What code takes to be true where it has a trap of this reason.
pub fn expectation(reason: Reason) -> &'static str {
    match reason {
        Reason::NullCheck => "the reference is not null",
        Reason::RangeCheck => "the index is in bounds",
        Reason::DivisionByZero => "the divisor is not 0",
        Reason::ClassCheck => "the object has the class that is asked for",
        Reason::ArrayCheck => "the element fits the array's class",
        Reason::ProfiledClass | Reason::ProfiledClassAgain => "the object has a class that the profile has seen",
        Reason::Intrinsic => "the arguments suit the intrinsic's fast form",
        Reason::UnstableIf => "the branch goes only where it has gone so far",
        Reason::Unloaded => "this instruction, which has never run, is not reached",
        Reason::Unreached => "no exception reaches a handler that has never run",
        Reason::Predicate | Reason::RoughPredicate => {
            "the checks that were moved out of the loop hold for all its iterations"
        }
        Reason::ProfilePredicate => "the checks that only some iterations of the loop make would hold for all",
        Reason::LoopLimitCheck => "the loop's counter gets to its limit without wrapping",
        Reason::LongLoop => "the loop is short",
        Reason::Context => "this caller meets only the branches and classes that a study has seen it meet",
        Reason::Unhandled => "a rare case, which is left to the interpreter, does not arise",
    }
}

/// `int[]` for an array.
pub fn source_name(class: ClassRef) -> String {
    class.component.map_or_else(|| class.to_string(), |component| source_name(component) + "[]")
}

/// What it takes to show the machine code.
#[derive(Default)]
pub struct Listing {
    /// In the order of the code.
    pub marks: Vec<Mark>,
    /// The offsets that hold tables and constants, in order.
    pub data: Vec<Range<u32>>,
    /// Names for addresses that the method's own bytecode does not explain.
    pub symbols: Vec<(usize, String)>,
}

pub struct Mark {
    pub offset: u32,
    pub part: Part,
    /// Where the compiler had its values at that point.
    pub state: String,
}

/// What a stretch of machine code is for.
#[derive(Clone, Copy)]
pub enum Part {
    Entry,
    Instruction(Pc),
    SlowEntry,
    SlowPath(Pc),
    Handler(Pc),
}

/// Blocks of text and the arrows between them.
#[derive(Default)]
pub struct Diagram {
    pub stage: String,
    pub blocks: Vec<Vec<String>>,
    pub arrows: Vec<Arrow>,
}

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub label: String,
    pub is_exceptional: bool,
}
