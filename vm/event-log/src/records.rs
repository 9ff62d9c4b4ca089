//! One type for each object of the log. `docs/event-log.md` is their manual.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A field that is `None` is not written.
macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$attribute:meta])* $field:ident: $ty:ty,)* } optional { $($(#[$optional_doc:meta])* $optional:ident: $inner:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct $name {
            $($(#[$attribute])* pub $field: $ty,)*
            $($(#[$optional_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $optional: Option<$inner>,)*
        }
    )*};
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Start {
        version: u32,
        vm: String,
    },
    Queued(Queued),
    /// The task left the queue without being compiled.
    Dropped {
        #[serde(flatten)]
        compile: Compile,
        reason: String,
    },
    /// Comes before `Compiled` or `Failed`, if there is anything to tell.
    Decided {
        #[serde(flatten)]
        compile: Compile,
        calls: Vec<Call>,
        remarks: Vec<Remark>,
    },
    Compiled(Compiled),
    Failed(Failed),
    NotCompilable {
        method: Method,
        level: u8,
        reason: String,
    },
    /// A guard failed. The frames are those that the interpreter takes over, innermost first.
    Deoptimized {
        #[serde(flatten)]
        compile: Compile,
        reason: String,
        action: String,
        guard: Place,
        frames: Vec<Place>,
    },
    Invalidated(Invalidated),
    /// No new call enters the code.
    Retired {
        #[serde(flatten)]
        compile: Compile,
        cause: String,
    },
    Freed(Freed),
    CodeCacheFull {
        segment: String,
    },
    CompilationResumed,
    JitCache(JitCache),
    Exit,
    /// Written by a later release.
    #[serde(other)]
    Unknown,
}

records! {
    struct Record {
        #[serde(flatten)]
        event: Event,
    } optional {
        /// Since the VM started.
        time_ns: u64,
    }

    /// One compile, and the code that comes of it.
    struct Compile {
        id: u32,
        level: u8,
        method: Method,
    } optional {
        osr_bci: u16,
    }

    struct Method {
        /// As `Class.getName` spells it.
        class: String,
        name: String,
        descriptor: String,
    } optional {}

    struct Place {
        method: Method,
        bci: u16,
    } optional {
        line: u16,
    }

    struct Cause {
        kind: String,
        text: String,
    } optional {
        crossed: Crossing,
    }

    struct Crossing {
        counter: String,
        count: u64,
        threshold: u64,
        flag: String,
    } optional {}

    struct Queued {
        #[serde(flatten)]
        compile: Compile,
        cause: Cause,
        calls: u64,
        back_edges: u64,
        /// Of this level's compiler, this task included.
        queue_length: u64,
    } optional {}

    struct Compiled {
        #[serde(flatten)]
        compile: Compile,
        cause: Cause,
        bytecode_bytes: u32,
        inlined_bytes: u32,
        code_bytes: u64,
        assumptions: Vec<String>,
    } optional {
        queue_wait_ns: u64,
        compile_ns: u64,
        cpu_ns: u64,
        address: u64,
        cache_used_bytes: u64,
    }

    struct Failed {
        #[serde(flatten)]
        compile: Compile,
        cause: Cause,
        reason: String,
    } optional {
        queue_wait_ns: u64,
        compile_ns: u64,
        cpu_ns: u64,
    }

    struct Invalidated {
        #[serde(flatten)]
        compile: Compile,
        assumption: String,
        live_frames: u64,
    } optional {
        /// The class whose loading broke it.
        class: String,
    }

    struct Freed {
        #[serde(flatten)]
        compile: Compile,
        freed_bytes: u64,
    } optional {
        cache_used_bytes: u64,
    }

    /// What has become of an entry of `-XX:JitCache`.
    struct JitCache {
        method: Method,
        /// `loaded`, `skipped`, `saved` or `not_saved`.
        outcome: String,
    } optional {
        osr_bci: u16,
        /// The file's name.
        entry: String,
        /// Of the code that was loaded or saved.
        id: u32,
        reason: String,
    }

    struct Call {
        at: Place,
        /// 0 in the compiled method itself.
        depth: u32,
        callee: Method,
        inlined: bool,
        reason: String,
    } optional {
        count: u64,
        receiver: String,
    }

    struct Remark {
        pass: String,
        at: Place,
        text: String,
    } optional {}
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}::{}", self.class, self.name)
    }
}
