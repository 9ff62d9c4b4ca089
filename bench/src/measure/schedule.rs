//! Runs one workload in every column, in rounds, and shares the time out among the processes.

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{FormattedDuration, ProgressBar, ProgressStyle};
use lanner_host::error_line;

use super::process::{self, Limits, Stop};
use super::subjects::{Runs, Subject};
use super::vm::{Files, Recording};
use super::{is_interrupted, profile, program};
use crate::request::column::Column;
use crate::request::options::Compare;
use crate::results::{Cell, Kind, Process, statistics};

/// A process may take between these multiples of its share of the time, as the earlier ones have overrun or saved.
const SHARES: (f64, f64) = (0.6, 3.0);
/// A run that is planned to be shorter may take up to this long, for processes that are slow to settle.
const PATIENCE_SECONDS: f64 = 300.0;
/// With this many failures and no success, the fault is the workload's, and its other columns are not tried.
const FAILURES_TO_GIVE_UP: usize = 2;

/// Unless the user has set a length, a profiled process runs this many shares, so that its warm-up weighs little.
const PROFILED_SHARES: f64 = 3.0;

pub struct Schedule<'a> {
    options: &'a Compare,
    columns: &'a [Column],
    files: &'a Files,
    bar: ProgressBar,
    /// Seconds: the shares of the processes still to run, and what the earlier ones left unused.
    planned: f64,
    saved: f64,
}

impl<'a> Schedule<'a> {
    /// Says how long it will take.
    pub fn new(options: &'a Compare, columns: &'a [Column], files: &'a Files, subjects: &[&Subject]) -> Result<Self> {
        let trainings = columns.iter().filter(|column| column.is_cached).count();
        let profiles = columns.iter().filter(|column| options.profile && !column.is_peer).count();
        let seconds = |it: &&Subject| {
            let timed = columns.len() * options.processes(it.length) + trainings;
            options.seconds(it.length) * timed as f64 + profiled_seconds(options, it) * profiles as f64
        };
        let planned: f64 = subjects.iter().map(seconds).sum();
        let style = ProgressStyle::with_template("{bar:30} {prefix} {wide_msg}")?;
        let bar = ProgressBar::new(planned.ceil() as u64).with_style(style);
        let spare = (PATIENCE_SECONDS - planned).clamp(0.0, planned * (SHARES.1 - 1.0));
        let saved = if options.has_default_length() { spare } else { 0.0 };
        if planned > 0.0 {
            let bound = if options.has_fixed_length() { "" } else { "up to " };
            let more = if subjects.iter().any(|it| seconds(it) == 0.0) { ", and what runs to its own end" } else { "" };
            let length = FormattedDuration(Duration::from_secs_f64(planned + saved));
            error_line!("This takes {bound}about {length}{more}.");
        }
        Ok(Schedule { options, columns, files, bar, planned, saved })
    }

    pub fn measure(&mut self, name: &str, subject: &Subject) -> Vec<Cell> {
        let mut cells: Vec<_> = self.columns.iter().cloned().map(Cell::empty).collect();
        let (share, rounds) = (self.options.seconds(subject.length), self.options.processes(subject.length));
        _ = std::fs::remove_dir_all(&self.files.jit_cache);
        for (index, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| cell.column.is_cached) {
            self.bar.set_message(format!("{name}: {}, training", cell.column.name));
            self.run(index, cell, subject, share);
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
                    self.run(index, cell, subject, share);
                }
                self.planned -= share;
            }
        }
        for (index, cell) in cells.iter_mut().enumerate() {
            if !cell.column.is_peer && !cell.speeds().is_empty() && !is_interrupted() {
                self.observe(name, index, cell, subject);
            }
        }
        cells.retain(|cell| cell.failure.is_some() || !cell.processes.is_empty());
        // A program may well print what varies, such as a time.
        if subject.kind == Kind::Workload {
            check_checksums(&mut cells);
        }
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

    /// Adds a timed process.
    fn run(&mut self, index: usize, cell: &mut Cell, subject: &Subject, share: f64) {
        // Writing the event log would be part of a program's time. It is no part of a peak speed.
        let is_logged = !cell.column.is_peer && subject.kind != Kind::Program;
        let (recording, start) = (if is_logged { Recording::Events } else { Recording::Nothing }, Instant::now());
        match self.run_process(index, subject, &self.limits(cell, share), share, recording) {
            Ok(process) => {
                cell.processes.push(process);
                self.saved += if share > 0.0 { share - start.elapsed().as_secs_f64() } else { 0.0 };
            }
            Err(error) => cell.failure = failure(&error),
        }
    }

    /// Records what would have disturbed the timed processes, in further ones.
    fn observe(&mut self, name: &str, index: usize, cell: &mut Cell, subject: &Subject) {
        let seconds = profiled_seconds(self.options, subject);
        let limits =
            Limits { length: Duration::from_secs_f64(seconds), stop: Stop::AfterLength, ..self.limits(cell, 0.0) };
        if subject.kind == Kind::Program {
            self.bar.set_message(format!("{name}: {}, with the event log", cell.column.name));
            match self.run_process(index, subject, &limits, seconds, Recording::Events) {
                Ok(process) => cell.processes[0].jit = process.jit,
                Err(error) => cell.failure = failure(&error),
            }
        }
        if self.options.profile && cell.failure.is_none() && !is_interrupted() {
            self.bar.set_message(format!("{name}: {}, with the profiler", cell.column.name));
            let process = self.run_process(index, subject, &limits, seconds, Recording::Profile);
            match process.and_then(|process| profile::read(&self.files.profile, &subject.kind, &process)) {
                Ok(profiled) => cell.profile = Some(profiled),
                Err(error) => cell.profile_failure = failure(&error),
            }
            self.planned -= seconds;
        }
    }

    /// `share` is its part of the planned time.
    fn run_process(
        &self,
        index: usize,
        subject: &Subject,
        limits: &Limits,
        share: f64,
        recording: Recording,
    ) -> Result<Process> {
        let start = Instant::now();
        let tick = || {
            let left = (self.planned - start.elapsed().as_secs_f64().min(share)).max(0.0);
            self.bar.set_position(self.bar.length().unwrap_or(0).saturating_sub(left as u64));
            if left > 0.0 {
                self.bar.set_prefix(format!("{} left", FormattedDuration(Duration::from_secs_f64(left))));
            }
        };
        let (column, files) = (&self.columns[index], self.files);
        match &subject.runs {
            Runs::Alike(run) => process::run(column, run, limits, recording, files, tick),
            Runs::ByColumn(runs) => process::run(column, &runs[index], limits, recording, files, tick),
            Runs::Program(program) => program::run(column, program, limits.timeout, recording, files, tick),
        }
    }
}

fn profiled_seconds(options: &Compare, subject: &Subject) -> f64 {
    options.seconds(subject.length) * if options.has_default_length() { PROFILED_SHARES } else { 1.0 }
}

/// What Ctrl-C has cut short has not failed.
fn failure(error: &anyhow::Error) -> Option<String> {
    (!is_interrupted()).then(|| format!("{error:#}").trim_end().into())
}

impl Drop for Schedule<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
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
