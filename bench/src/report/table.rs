//! What the terminal shows.

use super::grid::table;
use super::profiles;
use super::rows::{self, number};
use crate::request::workload::{Bundled, jdk_for};
use crate::results::baseline::Change;
use crate::results::{Figure, Results};

/// A longer name gets a line of its own, above its table.
const WIDEST_CORNER: usize = 24;

pub fn of_workloads(workloads: &[Bundled]) -> String {
    let row = |it: &Bundled| {
        let need = jdk_for(it.source).ok().flatten().map(|jdk| format!(" (JDK {jdk} or later)")).unwrap_or_default();
        vec![it.name.into(), it.sort.into(), it.subject.replace('`', "") + &need]
    };
    table(workloads.iter().map(row).collect(), usize::MAX)
}

pub fn of_results(results: &Results) -> String {
    let mut text = String::new();
    for workload in &results.workloads {
        let rows = rows::rows(workload);
        text += "\n";
        if !rows.is_empty() {
            let mut texts = rows::texts(&rows);
            if workload.name.chars().count() > WIDEST_CORNER {
                text += &format!("{}\n", workload.name);
            } else {
                texts[0][0] = workload.name.clone();
            }
            text += &table(texts, 1);
        }
        text.extend(rows::warnings(&rows).into_iter().chain(rows::failures(workload)).map(|line| line + "\n"));
        text += &profiles::text(workload);
    }
    text + &rows::notes(results).iter().map(|note| format!("\n{note}")).collect::<String>() + "\n"
}

const OTHER_FIGURE: &str = "\
The baseline's figures mean something else: an older lanner-bench saved median slices, which leave pauses out, and these
speeds are work over time. A workload that pauses seems slower by that alone. Measure the baseline again.
";

pub fn of_changes(changes: &[Change], baseline: &Results) -> String {
    let row = |change: &Change| {
        let verdict = match change.ratio {
            None => "not in the baseline",
            Some(_) if change.is_regression => "REGRESSION",
            Some(ratio) if ratio.is_within_noise() => "inside the noise",
            Some(ratio) if ratio.value < 1.0 => "slower, but may be within the tolerance",
            Some(_) => "faster",
        };
        let checksum = if change.has_new_checksum { " (the checksum has changed)" } else { "" };
        let unsteady = if change.has_unsteady_baseline { " (the baseline had no steady state)" } else { "" };
        // However wide, an interval that leaves 1 out is what the verdict rests on.
        let interval = change.ratio.and_then(|ratio| match ratio.interval? {
            _ if ratio.is_within_noise() && ratio.useful_interval().is_none() => Some(rows::TOO_WIDE.into()),
            (low, high) => Some(format!("{} to {}", number(low), number(high))),
        });
        vec![
            change.workload.clone(),
            change.column.clone(),
            change.ratio.map_or_else(String::new, rows::ratio),
            interval.unwrap_or_default(),
            format!("{verdict}{checksum}{unsteady}"),
        ]
    };
    let heading = ["Against the baseline", "", "speed", "interval", ""].map(String::from).into();
    let note = if baseline.figure == Figure::MedianSlice { OTHER_FIGURE } else { "" };
    format!("\n{}{note}", table([heading].into_iter().chain(changes.iter().map(row)).collect(), usize::MAX))
}
