//! One line for each workload and column.

use anyhow::Result;

use super::rows::{Row, rows};
use crate::results::{Allocation, Kind, Results};

type Figure = fn(&Row) -> Option<f64>;

const FIGURES: [(&str, Figure); 16] = [
    ("processes", |row| Some(row.cell.processes.len() as f64)),
    ("steady_processes", |row| Some(row.steady as f64)),
    ("top_level", |row| Some(row.levels?.0.into())),
    ("iterations_per_second", |row| Some(row.peak.value)),
    ("low_95", |row| Some(row.peak.interval?.0)),
    ("high_95", |row| Some(row.peak.interval?.1)),
    ("ratio_to_first", |row| Some(row.against_first?.value)),
    ("seconds_to_90_percent", |row| row.seconds_to_90_percent),
    ("bytes_per_iteration", |row| row.bytes_per_iteration),
    ("compile_cpu_seconds", |row| row.compile_cpu_seconds),
    ("level_1_cpu_seconds", |row| Some(row.compile_cpu_seconds_by_level?[0])),
    ("level_2_cpu_seconds", |row| Some(row.compile_cpu_seconds_by_level?[1])),
    ("level_3_cpu_seconds", |row| Some(row.compile_cpu_seconds_by_level?[2])),
    ("level_4_cpu_seconds", |row| Some(row.compile_cpu_seconds_by_level?[3])),
    ("deoptimizations", |row| row.deoptimizations),
    ("resident_bytes", |row| row.resident_bytes),
];

type Text = fn(&Row) -> Option<String>;

/// They follow `failure`, so that the earlier fields keep their places.
const LAST_FIELDS: [(&str, Text); 7] = [
    ("longest_seconds", |row| Some(row.longest?.seconds.to_string())),
    ("counts_all_threads", |row| {
        row.bytes_per_iteration.map(|_| (row.allocation == Allocation::AllThreads).to_string())
    }),
    ("jmh_score", |row| Some(row.jmh_score.as_ref()?.0.to_string())),
    ("jmh_unit", |row| Some(row.jmh_score.as_ref()?.1.clone())),
    ("program_seconds", |row| (*row.kind == Kind::Program).then(|| (1.0 / row.peak.value).to_string())),
    ("program_cpu_seconds", |row| Some(row.cpu_seconds?.to_string())),
    ("class_library", |row| row.cell.column.library.as_deref().map(text)),
];

/// A spreadsheet would take some beginnings for a formula.
fn text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    format!("{}{text}", if is_formula { "'" } else { "" })
}

pub fn of_results(results: &Results) -> Result<Vec<u8>> {
    let mut out = csv::Writer::from_writer(Vec::new());
    let headings = ["workload", "column"].into_iter().chain(FIGURES.map(|figure| figure.0)).chain(["failure"]);
    out.write_record(headings.chain(LAST_FIELDS.map(|field| field.0)))?;
    for workload in &results.workloads {
        let mut write = |column: &str, row: Option<&Row>, failure: &str| {
            let figures = FIGURES.map(|figure| row.and_then(figure.1).map(|it| it.to_string()).unwrap_or_default());
            let last = LAST_FIELDS.map(|field| row.and_then(field.1).unwrap_or_default());
            let names = [text(&workload.name), text(column)];
            out.write_record(names.into_iter().chain(figures).chain([text(failure)]).chain(last))
        };
        rows(workload).iter().try_for_each(|row| write(&row.cell.column.name, Some(row), ""))?;
        workload.failure.iter().try_for_each(|failure| write("", None, failure))?;
        for cell in &workload.cells {
            cell.failure.iter().try_for_each(|failure| write(&cell.column.name, None, failure))?;
        }
    }
    Ok(out.into_inner()?)
}
