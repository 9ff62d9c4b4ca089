//! `lanner-bench`: measures workloads at each of Lanner's levels and on other JVMs, and reports the results.
//!
//! Its layers are `request`, `results`, `measure` and `report`. Each names only those before it.

mod measure;
mod report;
mod request;
mod results;

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use lanner_host::error_line;
use report::saving;
use request::options::{Command, Compare, Length};
use request::{column, selection, workload};
use results::{Results, baseline};

const WORKLOAD_FAILED: u8 = 1;
const BAD_REQUEST: u8 = 2;
const REGRESSED: u8 = 3;
const INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::List => print(&report::table::of_workloads(&workload::bundled())).map(|()| 0),
        Command::Compare(options) => compare(&options),
        Command::Report { file, html } => make_page(&file, &html.unwrap_or_else(|| file.with_added_extension("html"))),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        error_line!("Error: {error:#}");
        BAD_REQUEST
    }))
}

/// A reader that has left, such as `head`, is no error.
fn print(text: &str) -> Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write to stdout"),
        _ => Ok(()),
    }
}

fn make_page(file: &Path, html: &Path) -> Result<u8> {
    saving::check_distinct(file, html)?;
    saving::write(html, report::page_from_file(file)?.as_bytes())?;
    Ok(0)
}

/// Whatever is wrong with the request is found before minutes are spent on it.
fn compare(options: &Compare) -> Result<u8> {
    let requests = selection::requests(options)?;
    let columns = column::choose(options)?;
    let baseline = options.baseline.as_deref().map(Results::read).transpose()?;
    if let Some(baseline) = &baseline {
        baseline::check_columns(baseline, &columns, options.processes(Length::Workload))?;
    }
    saving::check(options)?;
    let plan = measure::Plan::new(&requests, options, &columns)?;
    if let (Some(baseline), Some(names)) = (&baseline, plan.names()) {
        baseline::check_workloads(baseline, &names, &columns)?;
    }

    let results = plan.run()?;
    let shown = print(&report::table::of_results(&results));
    saving::save(options, &results)?;
    shown?;
    if !results.is_complete {
        return Ok(INTERRUPTED);
    }
    let mut has_regressed = false;
    if let Some(baseline) = baseline {
        match baseline::compare(&baseline, &results, options.tolerance / 100.0) {
            Ok(changes) => {
                print(&report::table::of_changes(&changes, &baseline))?;
                has_regressed = changes.iter().any(|change| change.is_regression);
            }
            Err(error) if !results.has_failures() => return Err(error),
            Err(_) => {}
        }
    }
    Ok(match (results.has_failures(), has_regressed) {
        (true, _) => WORKLOAD_FAILED,
        (_, true) => REGRESSED,
        _ => 0,
    })
}
