//! The events.

use std::time::Duration;

use lanner_bytecode::Pc;
use lanner_policy::{Action, Level};

use super::collection::Collection;
use super::sample::Sample;
use crate::code::{Assumption, Code, CompiledMethod, Notes, Scope, SegmentUsage, Task, Trap};
use crate::model::{BodyRef, ClassRef, MethodRef, ModuleRef, RevisionRef};

/// Why code stopped being entrant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Retirement {
    Replaced,
    Trapped,
    AssumptionBroken,
    /// Evicted from a code cache that is nearly full.
    Cold,
    /// It allocates in a heap that is full, and only other code can throw the error.
    HeapFull,
    /// It belongs to, or relies on, a class that is being unloaded.
    Unloaded,
    /// A test's trial starts or ends, which it does with no compiled code.
    Trial,
    /// An agent has redefined its method, or one that it has inlined.
    Redefined,
}

/// Why a task left its queue without being compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DropReason {
    Stale,
    CodeCacheFull,
    Unloaded,
    NoThread,
}

/// What has become of an entry of the `JitCache`. Each text is a reason.
#[derive(Clone, Copy)]
pub enum CacheOutcome<'a> {
    Loaded(&'a Task),
    Skipped(&'a str),
    Saved(&'a Task),
    NotSaved(&'a str),
}

impl Retirement {
    pub fn name(self) -> &'static str {
        match self {
            Retirement::Replaced => "replaced",
            Retirement::Trapped => "trapped",
            Retirement::AssumptionBroken => "assumption_broken",
            Retirement::Cold => "cold",
            Retirement::HeapFull => "heap_full",
            Retirement::Unloaded => "unloaded",
            Retirement::Trial => "trial",
            Retirement::Redefined => "redefined",
        }
    }
}

impl DropReason {
    pub fn name(self) -> &'static str {
        match self {
            DropReason::Stale => "stale",
            DropReason::CodeCacheFull => "code_cache_full",
            DropReason::Unloaded => "unloaded",
            DropReason::NoThread => "no_thread",
        }
    }
}

#[allow(dead_code, reason = "no reader needs every field")]
pub enum Event<'a> {
    /// The process is about to end in an orderly way.
    Exiting,
    ClassLoaded {
        class: ClassRef,
    },
    /// The world is stopped, and the class's metadata is about to be freed.
    ClassUnloaded {
        class: ClassRef,
    },
    /// One that an agent had given a class.
    RevisionUnloaded {
        revision: RevisionRef,
    },
    ClassInitializing {
        class: ClassRef,
    },
    ModuleDefined {
        module: ModuleRef,
    },
    /// It has its C function, by `RegisterNatives` or else by its name.
    NativeLinked {
        method: MethodRef,
        is_registered: bool,
    },
    /// The world is stopped.
    Collected {
        collection: &'a Collection,
    },
    /// A concurrent marking has been finished, or dropped for a full collection. It has the number of its first pause.
    MarkingEnded {
        number: u64,
        time: Duration,
        is_finished: bool,
    },
    /// It has ended. `reaching` is the part of `total` that the threads took to stop.
    Safepoint {
        purpose: &'static str,
        reaching: Duration,
        total: Duration,
    },
    /// These threads have not stopped within `SafepointTimeoutDelay`.
    SafepointLate {
        threads: &'a [String],
    },
    /// The current thread is a virtual one, and has kept its carrier while it waited.
    Pinned {
        operation: &'a str,
        reason: &'static str,
        time: Duration,
    },
    /// Code at `level` consults the policy.
    Notified {
        body: BodyRef,
        level: Level,
        loop_head: Option<Pc>,
    },
    /// The task says why. The length is that before it.
    Queued {
        task: &'a Task,
        queue_length: usize,
    },
    /// Its level changed while it was queued.
    Updated {
        task: &'a Task,
    },
    Dropped {
        task: &'a Task,
        reason: DropReason,
    },
    Compiling {
        task: &'a Task,
    },
    /// The compiler has returned. If it has made code, that is not yet installed at the address given.
    Noted {
        task: &'a Task,
        notes: &'a Notes,
        code: Option<(&'a Code, usize)>,
    },
    /// Code from the `JitCache` is about to be announced as `Compiled`. These are the notes of the compile that made it.
    Recalled {
        task: &'a Task,
        notes: &'a Notes,
    },
    /// The code is in the cache, and is about to take the place of any older.
    Compiled {
        task: &'a Task,
        code: &'a CompiledMethod,
        inlined_bytes: u32,
        queue_wait: Duration,
        time: Duration,
        cpu_time: Duration,
    },
    /// The code is not installed, because this has stopped being true during its compile.
    Outdated {
        task: &'a Task,
        assumption: Assumption,
    },
    Skipped {
        task: &'a Task,
        reason: &'a str,
        queue_wait: Duration,
        time: Duration,
        cpu_time: Duration,
    },
    /// The compiler of `level` will not be asked about the method again.
    NotCompilable {
        body: BodyRef,
        level: Level,
        reason: &'a str,
    },
    /// The code is about to be retired. A call site's new target has no class.
    Invalidated {
        task: &'a Task,
        assumption: Assumption,
        new_class: Option<ClassRef>,
        live_frames: usize,
    },
    Retired {
        task: &'a Task,
        cause: Retirement,
    },
    /// The scopes are the frame's, outermost first.
    Trapped {
        task: &'a Task,
        trap: Trap,
        action: Action,
        scopes: &'a [Scope],
    },
    /// Level 4 now waits for a new profile.
    Reprofiling {
        body: BodyRef,
    },
    /// The world is stopped. Code that has no frame may now be freed, and after a marking classes too.
    Sweeping,
    /// It comes a little after it was taken, from any thread.
    Sampled {
        sample: &'a Sample<'a>,
    },
    /// Retired code had no frame left, which made it a zombie, and its space is free again.
    Freed {
        task: &'a Task,
        start: usize,
        size: usize,
    },
    /// Of the methods `freed`, `evicted` were cold. Sizes are the bytes in use. The world is stopped.
    Swept {
        freed: usize,
        evicted: usize,
        before: usize,
        after: usize,
        time: Duration,
    },
    /// Compilation stops.
    CodeCacheFull {
        segment: SegmentUsage,
        is_first: bool,
    },
    CompilationResumed,
    /// `entry` is a file's name. Loaded code has just been announced as `Compiled`.
    JitCache {
        method: MethodRef,
        osr_entry: Option<Pc>,
        entry: Option<&'a str>,
        outcome: CacheOutcome<'a>,
    },
}

impl Event<'_> {
    /// The method whose compilation it is about, if it is about one.
    pub fn method(&self) -> Option<MethodRef> {
        use Event::*;
        match *self {
            Notified { body, .. } | NotCompilable { body, .. } | Reprofiling { body } => Some(body.method),
            JitCache { method, .. } => Some(method),
            _ => self.task().map(|task| task.body.method),
        }
    }

    /// The compile that it is about, if it is about one.
    pub fn task(&self) -> Option<&Task> {
        use Event::*;
        match *self {
            Queued { task, .. }
            | Updated { task }
            | Dropped { task, .. }
            | Compiling { task }
            | Noted { task, .. }
            | Recalled { task, .. }
            | Compiled { task, .. }
            | Outdated { task, .. }
            | Skipped { task, .. }
            | Invalidated { task, .. }
            | Retired { task, .. }
            | Trapped { task, .. }
            | Freed { task, .. } => Some(task),
            _ => None,
        }
    }
}
