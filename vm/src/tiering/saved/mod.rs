//! `-XX:JitCache`: level-4 code and counts that one run saves and another loads. `docs/jit-cache.md` gives the design.

pub mod claim;
mod counts;
mod entry;
mod experience;
mod folder;
pub mod notes;
mod restore;
pub mod save;
mod tally;

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use lanner_policy::{MethodState, Tier};
use once_cell::sync::OnceCell;

pub use self::claim::{give_up, try_to_load};
use self::counts::{Carried, exit_limit};
use self::entry::Environment;
use self::folder::Folder;
pub use self::save::sponsor;
pub use self::tally::Tally;
use super::broker::broker;
use super::levels;
use crate::base::{flags, jit_cache_folder};
use crate::model::Body;
use crate::object::NoCollection;

struct JitCache {
    folder: Folder,
    environment: Environment,
    counts: Option<Carried>,
    /// The number of methods whose counts were saved at exit, or why none were.
    saved_counts: OnceCell<Result<usize, String>>,
}

static CACHE: OnceCell<JitCache> = OnceCell::new();

/// Before the first class is defined.
pub fn open() -> Result<(), String> {
    if let Some(files) = jit_cache_folder() {
        let refuse = |fault| format!("JitCache: cannot use '{}': {fault}", flags().jit_cache.folder);
        let (folder, counts) = (Folder::list(files).map_err(refuse)?, Carried::open(files));
        if counts.as_ref().is_some_and(Carried::has_awaited_promotions) {
            levels::notify_often();
        }
        _ = CACHE.set(JitCache { folder, environment: Environment::current(), counts, saved_counts: OnceCell::new() });
    }
    Ok(())
}

fn counts() -> Option<&'static Carried> {
    CACHE.get()?.counts.as_ref()
}

pub fn before_first_call(body: &Body) {
    counts().into_iter().for_each(|counts| counts.apply_to(body));
}

/// `None` unless earlier runs have made the method hot.
pub(super) fn promoted_scale(body: &Body) -> Option<f64> {
    counts()?.promoted_scale(body)
}

/// Whether the thread is to wait for the method's compile at level 4.
pub(super) fn is_awaited(body: &Body) -> bool {
    counts().is_some_and(|counts| counts.is_awaited(body))
}

pub(super) fn is_lukewarm(body: &Body, state: &MethodState) -> bool {
    counts().is_some_and(|counts| counts.is_lukewarm(body, state.total, state.traits))
}

/// Tells the logs what each entry that is not yet loaded still waits for.
pub fn report_at_exit() {
    claim::give_up_all();
}

/// Lets level 4 go on with its queue for a while, and saves the counts. The program has stopped after `run`.
pub fn finish(stopped: &NoCollection, run: Duration, meanwhile: impl FnOnce()) {
    let start = Instant::now();
    let Some((cache, counts)) = CACHE.get().zip(counts()) else { return meanwhile() };
    broker().keep_all_tasks();
    let mut credit = counts.credit;
    credit.earn(run, exit_limit());
    let is_of_use = broker().is_busy(Tier::Optimizing) && cache.folder.is_writable();
    let patience = if is_of_use { credit.for_waiting(exit_limit()) } else { Duration::ZERO };
    meanwhile();
    let has_only_failed = || matches!(*tally::TALLY.lock(), Tally { saved: 0, not_saved: 1.., .. });
    while broker().is_busy(Tier::Optimizing) && start.elapsed() < patience && !has_only_failed() {
        std::thread::sleep(Duration::from_millis(1));
    }
    credit.spend(start.elapsed().min(patience));
    _ = cache.saved_counts.set(counts.save(stopped, run, credit).map_err(|fault| fault.to_string()));
}

pub struct Report {
    /// In the folder, at the start of the run.
    pub entries: usize,
    /// Those that may yet become usable.
    pub waiting: usize,
    pub tally: Tally,
    pub counts: Option<CountsReport>,
}

pub struct CountsReport {
    /// The number of methods, or why the file was skipped.
    pub carried: Result<usize, String>,
    pub head_starts: usize,
    pub promotions: usize,
    pub saved: Option<Result<usize, String>>,
}

/// `None` without a `JitCache`.
pub fn report() -> Option<Report> {
    let cache = CACHE.get()?;
    let counts = cache.counts.as_ref().map(|counts| CountsReport {
        carried: counts.fault.clone().map_or(Ok(counts.method_count()), Err),
        head_starts: counts.head_starts.load(Relaxed),
        promotions: counts.promotions.load(Relaxed),
        saved: cache.saved_counts.get().cloned(),
    });
    let tally = tally::TALLY.lock().clone();
    Some(Report { entries: cache.folder.entry_count(), waiting: claim::waiting_count(), tally, counts })
}
