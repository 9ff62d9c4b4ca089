//! The figures of one workload, which the table, the CSV file and the page all show.

use std::collections::BTreeSet;

use crate::results::statistics::{self, CONFIDENCE, Estimate};
use crate::results::{Cell, Figure, Longest, Measured, Process, Results};

/// An interval whose upper end is this many times its figure would hide most differences of interest.
const WIDE_INTERVAL: f64 = 1.2;

/// Figures other than speeds and `longest` are medians over the processes.
pub struct Row<'a> {
    pub cell: &'a Cell,
    pub peak: Estimate,
    pub longest: Option<Longest>,
    /// `None` for the first row.
    pub against_first: Option<Estimate>,
    pub against_peers: Vec<Estimate>,
    pub steady: usize,
    /// The lowest and the highest of the processes' top levels.
    pub levels: Option<(u8, u8)>,
    pub seconds_to_90_percent: f64,
    pub bytes_per_iteration: f64,
    pub compile_cpu_seconds: f64,
    pub compile_cpu_seconds_by_level: Option<[f64; 4]>,
    pub deoptimizations: Option<f64>,
    pub resident_bytes: Option<f64>,
}

pub fn rows<'a>(workload: &'a Measured) -> Vec<Row<'a>> {
    let cells: Vec<_> = workload.cells.iter().filter(|cell| !cell.speeds().is_empty()).collect();
    let row = |(index, &cell): (usize, &&'a Cell)| {
        let against = |other: &&Cell| statistics::ratio(&cell.speeds(), &other.speeds(), CONFIDENCE);
        let always = |figure: fn(&Process) -> f64| cell.median(|process| Some(figure(process))).unwrap_or(0.0);
        let levels = || cell.processes.iter().filter_map(|process| Some(process.jit.as_ref()?.top_level));
        let at_level =
            |level: usize| cell.median(|it| Some(it.jit.as_ref()?.compile_cpu_seconds[level])).unwrap_or(0.0);
        Row {
            cell,
            peak: statistics::mean(&cell.speeds()),
            longest: cell.processes.iter().filter_map(|it| it.longest).max_by(|a, b| a.seconds.total_cmp(&b.seconds)),
            against_first: (index > 0).then(|| against(&cells[0])),
            against_peers: cells.iter().filter(|other| other.column.is_peer_of(&cell.column)).map(against).collect(),
            steady: cell.processes.iter().filter(|process| process.is_steady).count(),
            levels: levels().min().zip(levels().max()),
            seconds_to_90_percent: always(|process| process.seconds_to_90_percent),
            bytes_per_iteration: always(|process| process.bytes_per_iteration),
            compile_cpu_seconds: always(|process| process.compile_cpu_seconds),
            compile_cpu_seconds_by_level: levels().next().map(|_| std::array::from_fn(at_level)),
            deoptimizations: cell.median(|process| Some(process.jit.as_ref()?.deoptimizations as f64)),
            resident_bytes: cell.median(|process| Some(process.resident_bytes? as f64)),
        }
    };
    cells.iter().enumerate().map(row).collect()
}

/// Three significant digits.
pub fn number(value: f64) -> String {
    match value {
        1e9.. => number(value / 1e9) + "G",
        1e6.. => number(value / 1e6) + "M",
        1e4.. => number(value / 1e3) + "k",
        0.001.. => format!("{value:.*}", (2.0 - value.log10().floor()).max(0.0) as usize),
        0.0 => "0".into(),
        _ => format!("{value:.1e}"),
    }
}

pub fn bytes(count: f64) -> String {
    match count {
        1048576.0.. => number(count / 1048576.0) + " MB",
        1024.0.. => number(count / 1024.0) + " KB",
        _ => format!("{count:.0} B"),
    }
}

/// Of iterations that were timed together, each took less than they all did.
fn longest(longest: Longest) -> String {
    let bound = if longest.iterations > 1 { "<" } else { "" };
    match longest.seconds {
        1.0.. => format!("{bound}{} s", number(longest.seconds)),
        _ => format!("{bound}{} ms", number(longest.seconds * 1e3)),
    }
}

/// `~` marks a ratio that may well be 1.
pub fn ratio(ratio: Estimate) -> String {
    format!("{}{}x", if ratio.is_within_noise() { "~" } else { "" }, number(ratio.value))
}

/// The heading, then the rows, without the columns that are empty throughout.
pub fn texts(rows: &[Row]) -> Vec<Vec<String>> {
    let heading = [
        "",
        "level",
        "iter/s",
        "95%",
        "longest",
        "vs first",
        "vs peer",
        "90% at",
        "alloc/iter",
        "compile ms",
        "deopts",
        "peak RSS",
    ];
    let texts = |row: &Row| {
        let by_level = row.compile_cpu_seconds_by_level.map(|levels| {
            let used = (1..).zip(levels).filter(|level| level.1 > 0.0);
            used.map(|(level, seconds)| format!("L{level} {:.0}", seconds * 1e3)).collect::<Vec<_>>().join(", ")
        });
        [
            row.cell.column.name.clone(),
            row.levels.map_or_else(
                String::new,
                |(low, high)| if low == high { low.to_string() } else { format!("{low}-{high}") },
            ),
            number(row.peak.value) + if row.steady < row.cell.processes.len() { "*" } else { "" },
            row.peak
                .interval
                .map_or_else(String::new, |(_, high)| format!("±{:.1}%", (high / row.peak.value - 1.0) * 100.0)),
            row.longest.map_or_else(String::new, longest),
            row.against_first.map_or_else(String::new, ratio),
            row.against_peers.iter().copied().map(ratio).collect::<Vec<_>>().join(" "),
            format!("{:.2} s", row.seconds_to_90_percent),
            bytes(row.bytes_per_iteration),
            by_level.filter(|text| !text.is_empty()).unwrap_or_else(|| format!("{:.0}", row.compile_cpu_seconds * 1e3)),
            row.deoptimizations.map_or_else(String::new, |count| format!("{count:.0}")),
            row.resident_bytes.map_or_else(String::new, bytes),
        ]
    };
    let body: Vec<_> = rows.iter().map(texts).collect();
    let is_used = |index: &usize| body.iter().any(|row| !row[*index].is_empty());
    let keep = |row: &[String; 12]| (0..row.len()).filter(is_used).map(|index| row[index].clone()).collect();
    [heading.map(String::from)].iter().chain(&body).map(keep).collect()
}

pub fn failures(workload: &Measured) -> Vec<String> {
    let of_cell =
        |cell: &Cell| Some(format!("{} FAILED in '{}': {}", workload.name, cell.column.name, cell.failure.as_ref()?));
    let whole = workload.failure.iter().map(|cause| format!("{} FAILED: {cause}", workload.name));
    whole.chain(workload.cells.iter().filter_map(of_cell)).collect()
}

/// What a reader of these rows should be warned of.
pub fn warnings(rows: &[Row]) -> Vec<String> {
    let unsteady: Vec<_> = (rows.iter().filter(|row| row.steady < row.cell.processes.len()))
        .map(|row| {
            format!(
                "{} ({} of {})",
                row.cell.column.name,
                row.cell.processes.len() - row.steady,
                row.cell.processes.len()
            )
        })
        .collect();
    let unsteady = (!unsteady.is_empty()).then(|| {
        format!(
            "* No steady state in processes of: {}. Their last speed is shown; raise --seconds.",
            unsteady.join("; ")
        )
    });
    let other_level = |row: &Row| {
        let (expected, (low, high)) = (row.cell.column.tier?.top_level(), row.levels?);
        let found = [low, high].into_iter().find(|&level| level != expected)?;
        Some(format!("The event log of '{}' shows level {found} at the top, and not {expected}.", row.cell.column.name))
    };
    // The top level may be that of another method, so it cannot show this.
    let barred = |row: &Row| {
        let logs = row.cell.processes.iter().filter_map(|process| process.jit.as_ref());
        let all: BTreeSet<_> = logs.flat_map(|jit| &jit.barred).collect();
        let others = if all.len() > 1 { format!(", and there are {} more bars", all.len() - 1) } else { String::new() };
        Some(format!("In '{}', {}{others}.", row.cell.column.name, all.first()?))
    };
    let changed = |row: &Row| {
        let speed = number(row.cell.median(|process| process.passing_speed)?);
        Some(format!("In '{}', an earlier speed of {speed} iter/s did not last.", row.cell.column.name))
    };
    let of_rows = rows.iter().flat_map(|row| [changed(row), other_level(row), barred(row)]).flatten();
    unsteady.into_iter().chain(of_rows).collect()
}

/// About the results as a whole.
pub fn notes(results: &Results) -> Vec<&'static str> {
    let all: Vec<_> = results.workloads.iter().flat_map(rows).collect();
    let mut ratios = all.iter().flat_map(|row| row.against_first.iter().chain(&row.against_peers));
    let is_wide = |row: &Row| row.peak.interval.is_some_and(|(_, high)| high > row.peak.value * WIDE_INTERVAL);
    let notes = [
        (all.iter().any(is_wide), "Some intervals are wide. Stop other work on the machine, or raise --processes."),
        (ratios.any(|ratio| ratio.is_within_noise()), "~ The difference is inside the noise."),
        (
            results.is_rough,
            "These figures are rough: --quick runs briefly, and one process cannot tell a difference from noise.",
        ),
        (
            results.figure == Figure::MedianSlice,
            "An older lanner-bench measured these speeds. They are median slices, which leave pauses out.",
        ),
        (!results.is_complete, "The run was interrupted. These are the processes that had finished."),
    ];
    notes.into_iter().filter(|note| note.0).map(|note| note.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_three_digits() {
        assert_eq!(
            [0.5123, 1.0, 43.21, 1234.0, 12_345.0, 2.5e8].map(number),
            ["0.512", "1.00", "43.2", "1234", "12.3k", "250M"]
        );
    }
}
