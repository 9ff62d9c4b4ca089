//! Warns at exit of each pattern that has matched nothing, so that a misspelt name does not pass for a quiet log.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use lanner_flags::{MethodPattern, MethodPatterns};
use lanner_host::error_line;
use lanner_policy::Level;

use super::names::plain;
use crate::base::flags;
use crate::event::{Event, Reader};
use crate::model::Method;

pub struct PatternWatcher(Vec<Watched>);

struct Watched {
    flag: &'static str,
    pattern: &'static MethodPattern,
    /// The least that a method has to reach for the flag to show it.
    needed: Level,
    has_loaded_match: AtomicBool,
    has_shown_match: AtomicBool,
}

impl PatternWatcher {
    pub fn if_needed() -> Option<PatternWatcher> {
        let flags = &flags().logs;
        let all = |patterns: &'static Option<MethodPatterns>| patterns.as_ref().map_or(&[][..], MethodPatterns::all);
        // `ExplainJit` says so itself when its only pattern matches nothing.
        let explained = Some(all(&flags.explain_jit)).filter(|patterns| patterns.len() > 1).unwrap_or_default();
        let mut watched = Vec::new();
        for (flag, patterns, needed) in [
            ("PrintIR", all(&flags.print_ir), Level::Optimized),
            ("PrintOnly", all(&flags.print_only), Level::Simple),
            ("ExplainJit", explained, Level::Interpreted),
        ] {
            for pattern in patterns {
                let (has_loaded_match, has_shown_match) = Default::default();
                watched.push(Watched { flag, pattern, needed, has_loaded_match, has_shown_match });
            }
        }
        (!watched.is_empty()).then_some(PatternWatcher(watched))
    }
}

impl Watched {
    fn note(&self, method: &Method, level: Level) {
        if method.bytecode_size > 0 && self.pattern.matches(method.holder.name(), method.name(), method.descriptor()) {
            self.has_loaded_match.store(true, Relaxed);
            self.has_shown_match.fetch_or(level >= self.needed, Relaxed);
        }
    }

    fn warn(&self) {
        let what = match self.needed {
            _ if self.has_shown_match.load(Relaxed) => return,
            _ if !self.has_loaded_match.load(Relaxed) => "no loaded method with bytecode",
            Level::Optimized => "no method that was compiled at level 4",
            _ => "no method that was compiled",
        };
        error_line!("Lanner warning: {}={} matches {what}", self.flag, plain(self.pattern));
    }
}

impl Reader for PatternWatcher {
    fn read(&self, event: &Event) {
        for watched in &self.0 {
            match *event {
                Event::ClassLoaded { class } => {
                    class.methods().iter().for_each(|method| watched.note(method, Level::Interpreted));
                }
                Event::Noted { task, .. } => watched.note(&task.body.method, task.level),
                // Code from the `JitCache` is in the logs, but has no IR.
                Event::Compiled { task, .. } => watched.note(&task.body.method, Level::Simple),
                Event::Exiting => watched.warn(),
                _ => return,
            }
        }
    }
}
