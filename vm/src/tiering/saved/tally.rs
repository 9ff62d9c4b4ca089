//! What has become of the entries that this run has tried to load or to save.

use std::collections::BTreeMap;

use parking_lot::Mutex;

pub const UNREADABLE: &str = "it is damaged or cannot be read";

/// Why an entry is not used.
pub struct Refusal {
    /// It names no class or method, so that refusals can be counted by it.
    pub kind: &'static str,
    pub reason: String,
}

impl Refusal {
    pub fn plain(kind: &'static str) -> Refusal {
        Refusal { kind, reason: kind.into() }
    }
}

#[derive(Clone)]
pub struct Tally {
    pub loaded: usize,
    /// By `Refusal::kind`.
    pub skipped: BTreeMap<&'static str, usize>,
    pub saved: usize,
    pub not_saved: usize,
    /// Why the last of those was not.
    pub last_failure: Option<String>,
}

pub static TALLY: Mutex<Tally> =
    Mutex::new(Tally { loaded: 0, skipped: BTreeMap::new(), saved: 0, not_saved: 0, last_failure: None });
