//! What the class snapshot and the JIT cache have done for this run: `PrintCacheSummary`, and `jcmd`'s `VM.caches`.

use lanner_host::streams;

use crate::base::flags;
use crate::runtime::class_snapshot::{self, Report, Usage};

fn classes_in_words(Report { usage, saved, .. }: &Report) -> Vec<String> {
    let mut clauses = match usage {
        Err(reason) => vec![format!("no snapshot ({reason})")],
        Ok(usage) => usage_in_words(usage),
    };
    clauses.extend(saved.as_ref().map(|saved| match saved {
        Ok(count) => format!("{count} saved"),
        Err(reason) => format!("not saved ({reason})"),
    }));
    clauses
}

fn usage_in_words(usage: &Usage) -> Vec<String> {
    let owner = if usage.is_of_library { "the JDK's" } else { "the program's" };
    let mut clauses = vec![format!("{} used of {} in {owner} snapshot", usage.taken, usage.classes)];
    let others = [
        (usage.unknown, "not in it"),
        (usage.derived_otherwise, "skipped (other supertypes or another loader)"),
        (usage.proofs_held, "not verified again"),
        (usage.proofs_failed, "verified again (other classes have changed)"),
    ];
    clauses.extend(others.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")));
    clauses.extend(usage.has_damage.then(|| "some skipped (damaged)".into()));
    clauses
}

pub fn print_summary() {
    if flags().jit_cache.print_cache_summary {
        let classes = class_snapshot::report().as_ref().map(classes_in_words).unwrap_or_default();
        streams::print_error(&format!("Caches: classes: {}\n", classes.join(", ")));
    }
}
