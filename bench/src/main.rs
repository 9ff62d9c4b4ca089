//! `lanner-bench`: measures workloads at each of Lanner's levels and on other JVMs, and reports the results.

mod baseline;
mod column;
mod measure;
mod options;
mod report;
mod results;
mod statistics;
mod workload;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use options::{Command, Compare};
use results::Results;

const WORKLOAD_FAILED: u8 = 1;
const BAD_REQUEST: u8 = 2;
const REGRESSED: u8 = 3;
const INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::List => {
            print(&report::table::of_workloads(&workload::bundled()));
            Ok(0)
        }
        Command::Compare(options) => compare(&options),
        Command::Report { file, html } => {
            let html = html.unwrap_or_else(|| file.with_added_extension("html"));
            report::page_from_file(&file).and_then(|page| write(&html, page.as_bytes())).map(|()| 0)
        }
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        eprintln!("Error: {error:#}");
        BAD_REQUEST
    }))
}

/// A reader that has left, such as `head`, is no error.
fn print(text: &str) {
    _ = std::io::Write::write_all(&mut std::io::stdout(), text.as_bytes());
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("Wrote {}", path.display());
    Ok(())
}

/// Whatever is wrong with the request is found before minutes are spent on it.
fn compare(options: &Compare) -> Result<u8> {
    let columns = column::choose(options)?;
    let baseline = options.baseline.as_deref().map(Results::read).transpose()?;
    baseline.iter().try_for_each(|baseline| baseline::check_fit(baseline, &columns, options.processes()))?;
    for path in [&options.json, &options.csv, &options.html].into_iter().flatten() {
        let is_new = !path.exists();
        let file = std::fs::File::options().append(true).create(true).open(path);
        file.with_context(|| format!("cannot write {}", path.display()))?;
        is_new.then(|| std::fs::remove_file(path)).transpose()?;
    }

    let results = measure::all(options, &columns)?;
    print(&report::table::of_results(&results));
    options.json.iter().try_for_each(|path| write(path, &results.to_json()?))?;
    options.csv.iter().try_for_each(|path| write(path, &report::csv::of_results(&results)?))?;
    options.html.iter().try_for_each(|path| write(path, report::results_page::render(&results)?.as_bytes()))?;
    if !results.is_complete {
        return Ok(INTERRUPTED);
    }
    let mut has_regressed = false;
    if let Some(baseline) = baseline {
        match baseline::compare(&baseline, &results, options.tolerance / 100.0) {
            Ok(changes) => {
                print(&report::table::of_changes(&changes));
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
