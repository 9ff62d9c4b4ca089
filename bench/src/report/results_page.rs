//! The page of a comparison.

use anyhow::Result;
use maud::{Markup, PreEscaped, html};

use super::plots::{self, DEOPTIMIZATION, LEVELS};
use super::{page, profiles, rows};
use crate::results::{Measured, Results};

pub fn render(results: &Results) -> Result<String> {
    let body = html! {
        p.note { (results.machine) }
        @for note in rows::notes(results) { p.note { (note) } }
        @for workload in &results.workloads { (section(workload)?) }
        @if results.workloads.iter().any(profiles::has_any) {
            style { (PreEscaped(lanner_profile::STYLE)) }
            script { (PreEscaped(lanner_profile::SCRIPT)) }
        }
    };
    Ok(page::frame("Lanner benchmark", body))
}

fn section(workload: &Measured) -> Result<Markup> {
    let rows = rows::rows(workload);
    let key = [("level 1", LEVELS[1]), ("level 2", LEVELS[2]), ("level 3", LEVELS[3]), ("level 4", LEVELS[4])];
    Ok(html! {
        h2 { (workload.name) }
        @for failure in rows::failures(workload) { pre.failure { (failure) } }
        @if !rows.is_empty() {
            (page::table(&rows::texts(&rows)))
            @for warning in rows::warnings(&rows) { p.note { (warning) } }
            (plots::speeds(&workload.kind, &rows)?)
            @if rows::has_warm_up(&workload.kind) {
                h3 { "Warm-up" }
                p.note {
                    "The " (rows::iteration_name(&workload.kind).1) " per second in each process, all on one scale. "
                    "For the dark one, compiles are marked below:" (plots::key(&key))
                    ", and above:" (plots::key(&[("deoptimizations", DEOPTIMIZATION)]))
                }
                (plots::warm_ups(&rows)?)
            }
            (profiles::section(workload))
            details {
                summary { "Commands" }
                pre { @for row in &rows { @let column = &row.cell.column; (column.name) ": " (column.command_line()) "\n    " (column.version) "\n" } }
            }
        }
    })
}
