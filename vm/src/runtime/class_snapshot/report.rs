//! What the snapshot has done for this run.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use strum::EnumCount;

use super::home::Scope;
use super::{STATE, save};

#[derive(Clone, Copy, EnumCount)]
pub enum Outcome {
    Taken,
    /// No unit has its bytes.
    Unknown,
    /// One has, but it has other supertypes or another kind of loader, or is in use.
    DerivedOtherwise,
    NotInflated,
    ProofHeld,
    ProofFailed,
}

static COUNTS: [AtomicUsize; Outcome::COUNT] = [const { AtomicUsize::new(0) }; _];

pub(super) fn count(outcome: Outcome) {
    COUNTS[outcome as usize].fetch_add(1, Relaxed);
}

pub struct Report {
    /// The snapshot in use, or why there is none.
    pub usage: Result<Usage, String>,
    /// Why the program's own is not used, if the JDK's is in its place.
    pub passed_over: Option<String>,
    /// The one that this run would save.
    pub file: Option<String>,
    /// The number of classes that it has saved, or why that has failed.
    pub saved: Option<Result<usize, String>>,
}

pub struct Usage {
    /// Whether it has only the JDK's classes.
    pub is_of_library: bool,
    pub classes: usize,
    pub has_damage: bool,
    pub taken: usize,
    pub unknown: usize,
    pub derived_otherwise: usize,
    pub not_inflated: usize,
    pub proofs_held: usize,
    pub proofs_failed: usize,
}

pub fn report() -> Option<Report> {
    let (state, counted) = (STATE.get()?, |outcome: Outcome| COUNTS[outcome as usize].load(Relaxed));
    let usage = state.shelf.as_ref().map(|(shelf, scope)| Usage {
        is_of_library: *scope == Scope::Library,
        classes: shelf.unit_count(),
        has_damage: shelf.has_damage(),
        taken: counted(Outcome::Taken),
        unknown: counted(Outcome::Unknown),
        derived_otherwise: counted(Outcome::DerivedOtherwise),
        not_inflated: counted(Outcome::NotInflated),
        proofs_held: counted(Outcome::ProofHeld),
        proofs_failed: counted(Outcome::ProofFailed),
    });
    Some(Report {
        usage: usage.map_err(String::clone),
        passed_over: state.passed_over.clone(),
        file: state.home.as_ref().ok().map(|home| home.file_text()),
        saved: save::RECORD.try_lock().and_then(|record| record.outcome.clone()),
    })
}
