//! Runs every workload in every column, in rounds, so that a slow spell of the machine falls on all columns alike.
//!
//! It gives back `Results`, and must not format or save them. All that it shows is its progress.

mod jit_log;
mod process;
mod warm_up;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{FormattedDuration, ProgressBar, ProgressStyle};
use lanner_host::{error_line, limits};
use process::{DRIVER, JIT_CACHE, Limits, Stop};

use crate::request::column::Column;
use crate::request::options::Compare;
use crate::request::workload::{self, Workload};
use crate::results::{self, Cell, Figure, Measured, Results, statistics};

/// A process may take between these multiples of its share of the time, as the earlier ones have overrun or saved.
const SHARES: (f64, f64) = (0.6, 3.0);
/// A run that is planned to be shorter may take up to this long, for processes that are slow to settle.
const PATIENCE_SECONDS: f64 = 300.0;
/// With this many failures and no success, the fault is the workload's, and its other columns are not tried.
const FAILURES_TO_GIVE_UP: usize = 2;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

struct Schedule<'a> {
    options: &'a Compare,
    folder: &'a Path,
    bar: ProgressBar,
    /// Seconds: the shares of the processes still to run, and what the earlier ones left unused.
    planned: f64,
    saved: f64,
}

pub fn all(options: &Compare, columns: &[Column]) -> Result<Results> {
    let names: Vec<_> = options.workloads.iter().map(|request| workload::name_of(request)).collect();
    for (index, name) in names.iter().enumerate() {
        ensure!(!names[..index].contains(name), "two workloads are named '{name}'");
    }
    ctrlc::set_handler(|| INTERRUPTED.store(true, Relaxed))?;
    let folder =
        tempfile::Builder::new().prefix("lanner-bench-").tempdir().context("cannot make a temporary folder")?;
    let driver = folder.path().join(format!("{DRIVER}.java"));
    std::fs::write(&driver, include_str!("LannerBenchDriver.java"))?;
    let compiled = workload::javac(&driver, &[folder.path().into()], folder.path());
    compiled.or_else(|error| if is_interrupted() { Ok(()) } else { Err(error) })?;
    let prepare = |(index, request): (usize, &String)| {
        workload::prepare(request, options.class_path.as_deref(), &folder.path().join(index.to_string()))
    };
    let prepared: Vec<_> =
        options.workloads.iter().enumerate().map(prepare).take_while(|_| !is_interrupted()).collect();

    let shares = prepared.iter().flatten().map(|workload| options.seconds(workload.is_application));
    let planned = shares.sum::<f64>() * (columns.len() * options.processes() + usize::from(options.cached)) as f64;
    let style = ProgressStyle::with_template("{bar:30} {prefix} {wide_msg}")?;
    let bar = ProgressBar::new(planned.ceil() as u64).with_style(style);
    let spare = (PATIENCE_SECONDS - planned).clamp(0.0, planned * (SHARES.1 - 1.0));
    let saved = if options.has_default_length() { spare } else { 0.0 };
    let bound = if options.has_fixed_length() { "" } else { "up to " };
    error_line!("This takes {bound}about {}.", FormattedDuration(Duration::from_secs_f64(planned + saved)));
    let mut schedule = Schedule { options, folder: folder.path(), bar, planned, saved };
    let mut workloads = Vec::new();
    for (name, workload) in names.into_iter().zip(prepared).take_while(|_| !is_interrupted()) {
        workloads.push(match workload {
            Ok(workload) => Measured { cells: schedule.measure(&name, &workload, columns), name, failure: None },
            Err(error) => Measured { name, failure: Some(format!("{error:#}")), cells: Vec::new() },
        });
    }
    schedule.bar.finish_and_clear();
    Ok(Results {
        format: results::FORMAT.into(),
        version: results::VERSION,
        figure: Figure::WorkOverTime,
        machine: machine(),
        is_rough: options.quick,
        is_complete: !is_interrupted(),
        workloads,
    })
}

impl Schedule<'_> {
    fn measure(&mut self, name: &str, workload: &Workload, columns: &[Column]) -> Vec<Cell> {
        let blank = |column: &Column| Cell { column: column.clone(), failure: None, peak: None, processes: Vec::new() };
        let mut cells: Vec<_> = columns.iter().map(blank).collect();
        let (share, rounds) = (self.options.seconds(workload.is_application), self.options.processes());
        for cell in cells.iter_mut().filter(|cell| cell.column.is_cached) {
            _ = std::fs::remove_dir_all(self.folder.join(JIT_CACHE));
            self.bar.set_message(format!("{name}: {}, training", cell.column.name));
            self.run(cell, workload, share);
            cell.processes.clear();
            self.planned -= share;
        }
        for round in 0..rounds {
            // Back and forth. It starts at the fast end, where a broken workload shows soonest.
            for step in 0..cells.len() {
                let index = if round % 2 == 0 { cells.len() - 1 - step } else { step };
                let is_hopeless = cells.iter().all(|cell| cell.processes.is_empty())
                    && cells.iter().filter(|cell| cell.failure.is_some()).count() >= FAILURES_TO_GIVE_UP;
                let cell = &mut cells[index];
                if cell.failure.is_none() && !is_hopeless && !is_interrupted() {
                    self.bar.set_message(format!("{name}: {}, process {} of {rounds}", cell.column.name, round + 1));
                    self.run(cell, workload, share);
                }
                self.planned -= share;
            }
        }
        cells.retain(|cell| cell.failure.is_some() || !cell.processes.is_empty());
        check_checksums(&mut cells);
        for cell in &mut cells {
            cell.peak = Some(cell.speeds()).filter(|speeds| !speeds.is_empty()).map(|speeds| statistics::mean(&speeds));
        }
        cells
    }

    fn limits(&self, cell: &Cell, share: f64) -> Limits {
        let allowed = (share + self.saved / 2.0).clamp(share * SHARES.0, share * SHARES.1);
        // A column's first process takes all its time, and so shows whether a steady speed lasts.
        let may_stop_early = !cell.processes.is_empty() && cell.processes.iter().all(|it| it.passing_speed.is_none());
        let (seconds, stop) = match self.options.has_fixed_length() {
            true => (share, Stop::AfterLength),
            false => (allowed, if may_stop_early { Stop::OnceSteady } else { Stop::InTime }),
        };
        Limits {
            length: Duration::from_secs_f64(seconds),
            stop,
            timeout: Duration::from_secs_f64(self.options.timeout),
        }
    }

    fn run(&mut self, cell: &mut Cell, workload: &Workload, share: f64) {
        let (limits, start) = (self.limits(cell, share), Instant::now());
        let tick = || {
            let left = (self.planned - start.elapsed().as_secs_f64().min(share)).max(0.0);
            self.bar.set_position(self.bar.length().unwrap_or(0).saturating_sub(left as u64));
            self.bar.set_prefix(format!("{} left", FormattedDuration(Duration::from_secs_f64(left))));
        };
        match process::run(&cell.column, workload, &limits, self.folder, tick) {
            Ok(process) => {
                cell.processes.push(process);
                self.saved += share - start.elapsed().as_secs_f64();
            }
            Err(_) if is_interrupted() => {}
            Err(error) => cell.failure = Some(format!("{error:#}").trim_end().into()),
        }
    }
}

/// The right checksum is the one that most processes have, or else that of the first column.
fn check_checksums(cells: &mut [Cell]) {
    let all: Vec<_> =
        cells.iter().flat_map(|cell| cell.processes.iter().map(|it| (&it.checksum, &cell.column.name))).collect();
    let votes = |checksum| all.iter().filter(|other| other.0 == checksum).count();
    let Some((right, witness)) = all.iter().rev().max_by_key(|it| votes(it.0)).map(|it| (it.0.clone(), it.1.clone()))
    else {
        return;
    };
    for cell in cells {
        if let Some(wrong) = cell.processes.iter().find(|process| process.checksum != right) {
            cell.failure = Some(format!(
                "wrong checksum: {}, where '{witness}' has {right}. Either the VM computes wrongly, or run() depends on \
                 something that varies",
                wrong.checksum
            ));
        }
    }
}

fn machine() -> String {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let cores = limits::processors();
    format!("{}, {cores} cores", model.map_or("unknown processor", |(_, name)| name.trim()))
}
