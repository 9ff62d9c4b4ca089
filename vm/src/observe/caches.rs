//! What the class snapshot and the JIT cache have done for this run: `PrintCacheSummary`, and `jcmd`'s `VM.caches`.

use lanner_host::streams;

use crate::base::flags;
use crate::model::identity;
use crate::runtime::class_snapshot;
use crate::tiering::saved::{self, CountsReport};

/// Those that are not 0.
fn counted<const N: usize>(counts: [(usize, &str); N]) -> impl Iterator<Item = String> {
    counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"))
}

fn saving(outcome: &Option<Result<usize, String>>) -> Option<String> {
    outcome.as_ref().map(|outcome| match outcome {
        Ok(count) => format!("{count} saved"),
        Err(reason) => format!("not saved ({reason})"),
    })
}

fn classes(report: &class_snapshot::Report) -> Vec<String> {
    let mut clauses = Vec::new();
    match &report.usage {
        Err(reason) => clauses.push(format!("no snapshot ({reason})")),
        Ok(usage) => {
            let owner = if usage.is_of_library { "the JDK's" } else { "the program's" };
            clauses.push(format!("{} used of {} in {owner} snapshot", usage.taken, usage.classes));
            clauses.extend(counted([
                (usage.unknown, "not in it"),
                (usage.derived_otherwise, "skipped (other supertypes or another loader)"),
                (usage.not_inflated, "not inflated again"),
                (usage.proofs_held, "not verified again"),
                (usage.proofs_failed, "verified again (other classes have changed)"),
            ]));
            clauses.extend(usage.has_damage.then(|| "some skipped (damaged)".into()));
        }
    }
    clauses.extend(report.passed_over.iter().map(|reason| format!("the program's own is not used ({reason})")));
    clauses.extend(saving(&report.saved));
    clauses
}

fn code(saved::Report { entries, waiting, tally, .. }: &saved::Report) -> Vec<String> {
    let mut clauses = vec![format!("{} loaded of {entries}", tally.loaded)];
    clauses.extend(counted([(*waiting, "not yet usable")]));
    clauses.extend(tally.skipped.iter().map(|(kind, count)| format!("{count} skipped ({kind})")));
    clauses.extend(counted([(tally.saved, "saved")]));
    clauses.extend(tally.last_failure.iter().map(|reason| format!("{} not saved ({reason})", tally.not_saved)));
    clauses
}

fn counts(report: &CountsReport) -> Vec<String> {
    let mut clauses = vec![match &report.carried {
        Ok(count) => format!("{count} carried over"),
        Err(reason) => format!("skipped ({reason})"),
    }];
    clauses.extend(counted([(report.head_starts, "given a head start"), (report.promotions, "promoted")]));
    clauses.extend(saving(&report.saved));
    clauses
}

/// Each with its subject.
fn parts() -> Vec<(&'static str, Vec<String>)> {
    let cache = saved::report();
    let parts = [
        class_snapshot::report().map(|report| ("classes", classes(&report))),
        cache.as_ref().map(|cache| ("code", code(cache))),
        cache.and_then(|cache| cache.counts).map(|report| ("counts", counts(&report))),
    ];
    parts.into_iter().flatten().collect()
}

pub fn print_summary() {
    if flags().jit_cache.print_cache_summary {
        let parts = parts().into_iter().map(|(subject, clauses)| format!("{subject}: {}", clauses.join(", ")));
        streams::print_error(&format!("Caches: {}\n", Vec::from_iter(parts).join("; ")));
    }
}

pub fn text() -> String {
    let file = class_snapshot::report().and_then(|report| report.file).map(|file| format!("Class snapshot: {file}\n"));
    let folder = Some(&flags().jit_cache.folder)
        .filter(|it| !it.is_empty())
        .map(|it| format!("JitCache: {it}, which keeps track of {} classes\n", identity::classes_remembered()));
    let parts = parts().into_iter().map(|(subject, clauses)| format!("{subject}:\n  {}\n", clauses.join("\n  ")));
    file.into_iter().chain(folder).chain(parts).collect()
}
