//! Runs every workload in every column, in rounds, so that a slow spell of the machine falls on all columns alike.
//!
//! It gives back `Results`, and must not format or save them. All that it shows is its progress.

mod death;
mod jit_log;
mod jmh;
mod process;
mod profile;
mod program;
mod schedule;
mod subjects;
mod vm;
mod warm_up;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use lanner_host::limits;
use schedule::Schedule;
use subjects::Prepared;
use tempfile::TempDir;
use vm::Files;

use crate::request::column::Column;
use crate::request::options::Compare;
use crate::request::selection::Request;
use crate::results::{self, Figure, Kind, Measured, Results};

/// How the names of the drivers' classes begin.
const OWN_CLASSES: &str = "LannerBench";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// All is compiled, and nothing has been measured yet.
pub struct Plan<'a> {
    options: &'a Compare,
    columns: &'a [Column],
    prepared: Vec<Prepared>,
    folder: TempDir,
}

impl<'a> Plan<'a> {
    pub fn new(requests: &[Request], options: &'a Compare, columns: &'a [Column]) -> Result<Self> {
        ctrlc::set_handler(|| INTERRUPTED.store(true, Relaxed))?;
        let folder =
            tempfile::Builder::new().prefix("lanner-bench-").tempdir().context("cannot make a temporary folder")?;
        let prepared = subjects::prepare(requests, options, columns, &Files::in_folder(folder.path()));
        let prepared = if is_interrupted() { Vec::new() } else { prepared? };
        Ok(Plan { options, columns, prepared, folder })
    }

    /// `None` unless all that was asked for can be run.
    pub fn names(&self) -> Option<Vec<&str>> {
        let is_whole = !is_interrupted() && self.prepared.iter().all(|it| it.subject.is_ok());
        is_whole.then(|| self.prepared.iter().map(|it| it.name.as_str()).collect())
    }

    pub fn run(self) -> Result<Results> {
        let files = Files::in_folder(self.folder.path());
        let subjects: Vec<_> = self.prepared.iter().flat_map(|it| &it.subject).collect();
        let mut schedule = Schedule::new(self.options, self.columns, &files, &subjects)?;
        let measure = |Prepared { name, subject }: &Prepared| {
            let (kind, failure, cells) = match subject {
                Ok(subject) => (subject.kind.clone(), None, schedule.measure(name, subject)),
                Err(error) => (Kind::Workload, Some(format!("{error:#}")), Vec::new()),
            };
            Measured { name: name.clone(), kind, failure, cells }
        };
        let workloads = self.prepared.iter().take_while(|_| !is_interrupted()).map(measure).collect();
        Ok(Results {
            format: results::FORMAT.into(),
            version: results::VERSION,
            figure: Figure::WorkOverTime,
            machine: machine(),
            is_rough: self.options.quick,
            is_complete: !is_interrupted(),
            workloads,
        })
    }
}

fn machine() -> String {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let cores = limits::processors();
    format!("{}, {cores} cores", model.map_or("unknown processor", |(_, name)| name.trim()))
}
