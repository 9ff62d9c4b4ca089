//! The figures of one workload, which the table, the CSV file and the page all show.

use std::collections::BTreeMap;

use std::collections::BTreeSet;

use crate::results::statistics::{self, CONFIDENCE, Estimate};
use crate::results::{Allocation, Cell, Figure, Kind, Longest, Measured, Mode, Process, Results};

/// An interval whose upper end is this many times its figure would hide most differences of interest.
const WIDE_INTERVAL: f64 = 1.2;
pub const TOO_WIDE: &str = "too wide";

/// Figures other than speeds and `longest` are medians over the processes.
pub struct Row<'a> {
    pub cell: &'a Cell,
    pub kind: &'a Kind,
    pub peak: Estimate,
    /// The peak in the benchmark's own mode and unit.
    pub jmh_score: Option<(f64, String)>,
    pub longest: Option<Longest>,
    /// `None` for the first row.
    pub against_first: Option<Estimate>,
    pub against_peers: Vec<Estimate>,
    pub steady: usize,
    /// The lowest and the highest of the processes' top levels.
    pub levels: Option<(u8, u8)>,
    pub seconds_to_90_percent: Option<f64>,
    pub bytes_per_iteration: Option<f64>,
    pub allocation: Allocation,
    pub cpu_seconds: Option<f64>,
    pub compile_cpu_seconds: Option<f64>,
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
        let (kind, peak, first) = (&workload.kind, statistics::mean(&cell.speeds()), &cell.processes[0]);
        let by_level: Option<[f64; 4]> = levels().next().map(|_| std::array::from_fn(at_level));
        Row {
            cell,
            kind,
            peak,
            jmh_score: match kind {
                Kind::Jmh(scoring) => scoring.score(peak.value, first.threads.unwrap_or(1)),
                _ => None,
            },
            longest: cell.processes.iter().filter_map(|it| it.longest).max_by(|a, b| a.seconds.total_cmp(&b.seconds)),
            against_first: (index > 0).then(|| against(&cells[0])),
            against_peers: cells.iter().filter(|other| other.column.is_peer_of(&cell.column)).map(against).collect(),
            steady: cell.processes.iter().filter(|process| process.is_steady).count(),
            levels: levels().min().zip(levels().max()),
            seconds_to_90_percent: has_warm_up(kind).then(|| always(|process| process.seconds_to_90_percent)),
            bytes_per_iteration: (first.allocation != Allocation::NotCounted)
                .then(|| always(|it| it.bytes_per_iteration)),
            allocation: first.allocation,
            cpu_seconds: cell.median(|process| process.cpu_seconds),
            // The threads of a VM that ends by itself may be gone before they have been looked at.
            compile_cpu_seconds: match has_warm_up(kind) {
                true => Some(always(|process| process.compile_cpu_seconds)),
                false => by_level.map(|levels| levels.iter().sum()),
            },
            compile_cpu_seconds_by_level: by_level,
            deoptimizations: cell.median(|process| Some(process.jit.as_ref()?.deoptimizations as f64)),
            resident_bytes: cell.median(|process| Some(process.resident_bytes? as f64)),
        }
    };
    cells.iter().enumerate().map(row).collect()
}

/// Whether it is run until it reaches its peak.
pub fn has_warm_up(kind: &Kind) -> bool {
    match kind {
        Kind::Workload => true,
        Kind::Jmh(scoring) => scoring.mode != Mode::SingleShot,
        Kind::Program => false,
    }
}

/// What its speed counts, in short and in full.
pub fn iteration_name(kind: &Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Jmh(_) => ("op", "operations"),
        _ => ("iter", "iterations"),
    }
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

pub fn duration(seconds: f64) -> String {
    match seconds {
        0.0 => "0".into(),
        1.0.. => format!("{} s", number(seconds)),
        1e-3.. => format!("{} ms", number(seconds * 1e3)),
        1e-6.. => format!("{} us", number(seconds * 1e6)),
        _ => format!("{} ns", number(seconds * 1e9)),
    }
}

/// Of iterations that were timed together, each took less than they all did.
fn longest(longest: Longest) -> String {
    format!("{}{}", if longest.iterations > 1 { "<" } else { "" }, duration(longest.seconds))
}

fn margin(estimate: Estimate) -> Option<String> {
    estimate.interval?;
    let percent = |(_, high): (f64, f64)| format!("±{:.1}%", (high / estimate.value - 1.0) * 100.0);
    Some(estimate.useful_interval().map_or_else(|| TOO_WIDE.into(), percent))
}

/// `~` marks a ratio that may well be 1.
pub fn ratio(ratio: Estimate) -> String {
    format!("{}{}x", if ratio.is_within_noise() { "~" } else { "" }, number(ratio.value))
}

/// Each figure under its heading.
fn figures(row: &Row) -> Vec<(String, Option<String>)> {
    let (is_program, each) = (*row.kind == Kind::Program, iteration_name(row.kind).0);
    let levels = |(low, high): (u8, u8)| if low == high { low.to_string() } else { format!("{low}-{high}") };
    let speed = number(row.peak.value) + if row.steady < row.cell.processes.len() { "*" } else { "" };
    let by_level = row.compile_cpu_seconds_by_level.map(|levels| {
        let used = (1..).zip(levels).filter(|level| level.1 > 0.0);
        used.map(|(level, seconds)| format!("L{level} {:.0}", seconds * 1e3)).collect::<Vec<_>>().join(", ")
    });
    let in_all = row.compile_cpu_seconds.map(|seconds| format!("{:.0}", seconds * 1e3));
    let peers: Vec<_> = row.against_peers.iter().copied().map(ratio).collect();
    let (speed_heading, bytes_heading) = (format!("{each}/s"), format!("alloc/{each}"));
    let figures = [
        ("", Some(row.cell.column.name.clone())),
        ("level", row.levels.map(levels)),
        ("time", is_program.then(|| duration(1.0 / row.peak.value))),
        (&speed_heading, (!is_program).then_some(speed)),
        ("95%", margin(row.peak)),
        ("score", row.jmh_score.as_ref().map(|(score, unit)| format!("{} {unit}", number(*score)))),
        ("longest", row.longest.map(longest)),
        ("vs first", row.against_first.map(ratio)),
        ("vs peer", (!peers.is_empty()).then(|| peers.join(" "))),
        ("90% at", row.seconds_to_90_percent.map(|seconds| format!("{seconds:.2} s"))),
        (&bytes_heading, row.bytes_per_iteration.map(bytes)),
        ("CPU", row.cpu_seconds.map(duration)),
        ("compile ms", by_level.filter(|text| !text.is_empty()).or(in_all)),
        ("deopts", row.deoptimizations.map(|count| format!("{count:.0}"))),
        ("peak RSS", row.resident_bytes.map(bytes)),
    ];
    figures.map(|(heading, text)| (heading.to_owned(), text)).into()
}

/// The heading, then the rows, without the columns that are empty throughout.
pub fn texts(rows: &[Row]) -> Vec<Vec<String>> {
    let body: Vec<_> = rows.iter().map(figures).collect();
    let Some(first) = body.first() else { return Vec::new() };
    let used: Vec<_> = (0..first.len()).filter(|&index| body.iter().any(|row| row[index].1.is_some())).collect();
    let heading = used.iter().map(|&index| first[index].0.clone()).collect();
    let texts = body.iter().map(|row| used.iter().map(|&index| row[index].1.clone().unwrap_or_default()).collect());
    [heading].into_iter().chain(texts).collect()
}

pub fn failures(workload: &Measured) -> Vec<String> {
    let of_cell =
        |cell: &Cell| Some(format!("{} FAILED in '{}': {}", workload.name, cell.column.name, cell.failure.as_ref()?));
    let whole = workload.failure.iter().map(|cause| format!("{} FAILED: {cause}", workload.name));
    let of_profile = |cell: &Cell| {
        let cause = cell.profile_failure.as_ref()?;
        Some(format!("{} FAILED to be profiled in '{}': {cause}", workload.name, cell.column.name))
    };
    whole.chain(workload.cells.iter().flat_map(|cell| [of_cell(cell), of_profile(cell)]).flatten()).collect()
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
        // A short run need not get hot.
        let found = [low, high].into_iter().find(|&level| level != expected && has_warm_up(row.kind))?;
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
        let each = iteration_name(row.kind).0;
        Some(format!("In '{}', an earlier speed of {speed} {each}/s did not last.", row.cell.column.name))
    };
    // Only a column that repeats its own output can be held to another's.
    let other_output = |row: &Row| {
        let first = rows[0].cell;
        let is_repeated = first.processes.len() > 1 && *row.kind == Kind::Program;
        let differs = is_repeated && first.checksum().is_some() && row.cell.checksum() != first.checksum();
        differs
            .then(|| format!("The output of '{}' differs from that of '{}'.", row.cell.column.name, first.column.name))
    };
    let of_rows =
        rows.iter().flat_map(|row| [changed(row), other_level(row), barred(row), other_output(row)]).flatten();
    unsteady.into_iter().chain(of_rows).collect()
}

/// About the results as a whole.
pub fn notes(results: &Results) -> Vec<String> {
    let all: Vec<_> = results.workloads.iter().flat_map(rows).collect();
    let mut ratios = all.iter().flat_map(|row| row.against_first.iter().chain(&row.against_peers));
    let is_wide = |row: &Row| row.peak.interval.is_some_and(|(_, high)| high > row.peak.value * WIDE_INTERVAL);
    let notes = [
        (all.iter().any(is_wide), "Some intervals are wide. Stop other work on the machine, or raise --processes."),
        (ratios.any(|ratio| ratio.is_within_noise()), "~ The difference is inside the noise."),
        (
            all.iter().any(|row| row.allocation == Allocation::CallingThread),
            "Some allocation figures count only the calling thread: their VM, or an older lanner-bench, had no total.",
        ),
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
    libraries(&all).into_iter().chain(notes.into_iter().filter(|note| note.0).map(|note| note.1.into())).collect()
}

/// Says which class library each column ran on.
fn libraries(rows: &[Row]) -> Vec<String> {
    let mut names_by_library = BTreeMap::<&str, Vec<&str>>::new();
    for column in rows.iter().map(|row| &row.cell.column) {
        let Some(library) = &column.library else { continue };
        let names = names_by_library.entry(library).or_default();
        if !names.contains(&&*column.name) {
            names.push(&column.name);
        }
    }
    let is_shared = names_by_library.len() == 1;
    let note = |(library, names): (&str, Vec<&str>)| match is_shared {
        true => format!("All ran on the class library of JDK {library}."),
        false => format!("On the class library of JDK {library}: {}.", names.join("; ")),
    };
    names_by_library.into_iter().map(note).collect()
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
