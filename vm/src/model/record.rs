//! What the tiering policy knows of a method, and the code that the method has.

use std::sync::Arc;

use lanner_bytecode::Pc;
use lanner_policy::{Counts, History, Level, MethodState};
use parking_lot::Mutex;

use super::body::Body;
use super::profile::Profile;
use super::study::Study;
use crate::base::Meta;

pub struct Record {
    /// The code in use: at most one for calls, and one for each loop.
    pub code: Vec<Installed>,
    /// The code of the first compile at level 4, while that of a second is in use. It takes over if that one goes.
    pub reserve: Option<Installed>,
    pub history: History,
    /// For the next second compile: a whole study if that is queued, and until then what traps have shown.
    pub study: Option<Arc<Mutex<Study>>>,
}

/// Compiled code, which the code cache finds by its address.
#[derive(Clone, Copy)]
pub struct Installed {
    pub entry: usize,
    pub size: usize,
    pub level: Level,
    pub osr_entry: Option<Pc>,
}

impl Record {
    pub fn code_for(&self, osr_entry: Option<Pc>) -> Option<Installed> {
        self.code.iter().copied().find(|code| code.osr_entry == osr_entry)
    }

    pub fn level_of(&self, osr_entry: Option<Pc>) -> Level {
        self.code_for(osr_entry).map_or(Level::Interpreted, |code| code.level)
    }

    pub fn state(&self, body: &Body, level: Level) -> MethodState {
        let loop_level = self.code.iter().filter(|code| code.osr_entry.is_some()).map(|code| code.level).max();
        self.history.state(level, loop_level, body.total_counts(), body.profile_counts())
    }
}

impl Body {
    pub(crate) fn profile_counts(&self) -> Option<Counts> {
        self.profile().map(|profile| profile.counters.read())
    }

    pub(crate) fn total_counts(&self) -> Counts {
        let (own, profiled) = (self.method.counters.read(), self.profile_counts().unwrap_or_default());
        Counts { calls: own.calls + profiled.calls, back_edges: own.back_edges + profiled.back_edges }
    }

    /// The bytes of its level-4 code, if it has any.
    pub fn optimized_size(&self) -> Option<usize> {
        let code = self.record.lock().as_ref()?.code_for(None)?;
        (code.level == Level::Optimized).then_some(code.size)
    }

    pub(crate) fn start_profile(&self) -> &Profile {
        self.profile.get_or_init(|| Profile::new(Meta::of(self)))
    }
}
